//! Counts the primes below 100 with the help of a C library.

#[link(name = "divide")]
extern "C" {
    fn is_prime(number: std::os::raw::c_long) -> std::os::raw::c_int;
}

fn main() {
    let mut count = 0;
    for number in 0..100 {
        if unsafe { is_prime(number) } != 0 {
            count += 1;
        }
    }
    println!("{count}");
}
