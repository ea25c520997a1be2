//! Made-up text for the Rust programs, and their command line.

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    pub fn word(&mut self) -> String {
        const PARTS: [&str; 9] = ["re", "cord", "in", "line", "a", "count", "er", "the", "profile"];
        (0..=self.below(3)).map(|_| PARTS[self.below(PARTS.len())]).collect()
    }
}

/// Makes documents from the seed, gives them to `work` in turn, and prints a sum of the results.
pub fn run(document: fn(&mut Random) -> String, work: fn(&str) -> usize) {
    let mut numbers = std::env::args().skip(1).map(|word| word.parse::<f64>().unwrap() as usize);
    let (seed, rounds) = (numbers.next().unwrap(), numbers.next().unwrap());
    let mut random = Random(seed as u64);
    let documents: Vec<String> = (0..16).map(|_| document(&mut random)).collect();
    println!("{}", documents.iter().cycle().take(rounds).map(|text| work(text)).sum::<usize>());
}
