//! markdown SEED ROUNDS: renders documents as HTML with pulldown-cmark.
#[path = "../random.rs"]
mod random;

use pulldown_cmark::{html, Options, Parser};
use random::Random;

fn phrase(random: &mut Random) -> String {
    let mut text = String::new();
    for _ in 0..3 + random.below(12) {
        let word = random.word();
        text += &match random.below(40) {
            0 | 1 => format!("*{word}* "),
            2 => format!("**{word}** "),
            3 | 4 => format!("`{word}()` "),
            5 => format!("[{word}](/{word}.html) "),
            6 => format!("{word} &amp; <b>{word}</b> "),
            7 => format!("\"{word}\", "),
            _ => word + " ",
        };
    }
    text.trim_end().to_string()
}

fn lines(random: &mut Random, before: &str, after: &str) -> String {
    (0..1 + random.below(6)).map(|_| format!("{before}{}{after}\n", phrase(random))).collect()
}

fn document(random: &mut Random) -> String {
    let block = |random: &mut Random| match random.below(12) {
        0 => format!("## {}\n", phrase(random)),
        1 | 2 => lines(random, "- ", "") + &lines(random, "  1. ", ""),
        3 => lines(random, "> ", ""),
        4 => format!("```c\n{}```\n", lines(random, "", ";")),
        5 => format!("| a | b |\n|---|--:|\n{}", lines(random, "| ", " | 1 |")),
        _ => lines(random, "", "."),
    };
    (0..100).map(|_| block(random) + "\n").collect()
}

fn main() {
    random::run(document, |text| {
        let mut page = String::new();
        html::push_html(&mut page, Parser::new_ext(text, Options::all()));
        page.len()
    });
}
