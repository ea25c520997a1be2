//! miniz_oxide FILE ROUNDS: deflates the file at several levels, and inflates it again.
fn main() {
    let words: Vec<String> = std::env::args().collect();
    let data = std::fs::read(&words[1]).unwrap();
    let mut sum = 0;
    for round in 0..words[2].parse().unwrap() {
        let packed = miniz_oxide::deflate::compress_to_vec(&data, [1, 4, 6][round % 3]);
        assert!(miniz_oxide::inflate::decompress_to_vec(&packed).unwrap() == data);
        sum += packed.len();
    }
    println!("{sum}");
}
