//! config SEED ROUNDS: parses documents with the toml crate, and prints them again.
#[path = "../random.rs"]
mod random;

use random::Random;

fn value(random: &mut Random, depth: usize) -> String {
    match random.below(if depth < 2 { 9 } else { 7 }) {
        0 | 1 => format!("{}", random.below(100000)),
        2 => format!("{}.{}", random.below(1000), random.below(1000)),
        3 => (random.below(2) == 0).to_string(),
        4 => format!("'{}/{}'", random.word(), random.word()),
        5 | 6 => format!("\"{} {}\\n\"", random.word(), random.word()),
        7 => format!("[{}]", vec![value(random, depth + 1); 1 + random.below(5)].join(", ")),
        _ => format!("{{ {} = {} }}", random.word(), value(random, 2)),
    }
}

fn document(random: &mut Random) -> String {
    let mut text = String::new();
    for table in 0..30 {
        text += &format!("\n# {}\n[{}.table{table}]\n", random.word(), random.word());
        for key in 0..1 + random.below(12) {
            text += &format!("{}-{key} = {}\n", random.word(), value(random, 0));
        }
    }
    text
}

fn main() {
    random::run(document, |text| text.parse::<toml::Value>().unwrap().to_string().len());
}
