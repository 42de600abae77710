// The test that ends each loop is inlined from the iterator.
#[inline(never)]
fn work(values: &mut [f64; 1024], n: usize) {
    for i in 0..n {
        values[i & 1023] = values[(i + 7) & 1023].sqrt() + 1.0;
    }
    for i in 0..n {
        values[i & 1023] = values[(i + 9) & 1023] / 3.0 + 1.0;
    }
}

fn main() {
    let mut values = [1.0; 1024];
    work(&mut values, std::env::args().count());
    println!("{}", values[3]);
}
