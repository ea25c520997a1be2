//! Counts the primes below its argument.

#[inline(never)]
fn is_prime(number: u64) -> bool {
    number >= 2 && (2..).take_while(|d| d * d <= number).all(|d| number % d != 0)
}

fn main() {
    let limit = std::env::args().nth(1).and_then(|word| word.parse().ok());
    println!("{}", (0..limit.unwrap_or(0)).filter(|&n| is_prime(n)).count());
}
