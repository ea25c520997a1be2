//! regex_syntax FILE ROUNDS: parses each line of the file as a pattern, and prints its tree again.
use regex_syntax::{ast, hir};

fn weigh(pattern: &str) -> Option<usize> {
    let tree = ast::parse::Parser::new().parse(pattern).ok()?;
    let mut translator = hir::translate::TranslatorBuilder::new().build();
    Some(tree.to_string().len() + translator.translate(pattern, &tree).is_ok() as usize)
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let text = std::fs::read_to_string(&words[1]).unwrap();
    let mut sum = 0;
    for _ in 0..words[2].parse().unwrap() {
        sum += text.lines().filter_map(weigh).sum::<usize>();
    }
    println!("{sum}");
}
