use std::hint::black_box;
use std::time::{Duration, Instant};

trait Area {
    fn area(&self) -> u64;
}

struct Square<T>(T);

#[inline(always)]
fn größe(side: u64) -> u64 {
    (0..side).fold(0, |sum, i| black_box(sum ^ i))
}

impl Area for Square<u64> {
    #[inline(never)]
    fn area(&self) -> u64 {
        größe(self.0)
    }
}

fn main() {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(300) {
        black_box(black_box(Square(100_000u64)).area());
    }
}
