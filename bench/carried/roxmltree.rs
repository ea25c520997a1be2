//! roxmltree FILE ROUNDS: parses an XML document into a tree, and walks it.
fn main() {
    let words: Vec<String> = std::env::args().collect();
    let text = std::fs::read_to_string(&words[1]).unwrap();
    let mut sum = 0;
    for _ in 0..words[2].parse().unwrap() {
        for node in roxmltree::Document::parse(&text).unwrap().descendants() {
            sum += node.tag_name().name().len() + node.text().map_or(0, str::len);
            sum += node.attributes().map(|a| a.value().len()).sum::<usize>();
        }
    }
    println!("{sum}");
}
