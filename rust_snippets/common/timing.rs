//! Shared by each framework's `benches/workload.rs`.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Prints `name` and the median seconds of `work`, after one run to warm up.
pub fn report<T>(name: &str, mut work: impl FnMut() -> T) {
    black_box(work());
    let (began, mut times) = (Instant::now(), Vec::new());
    while began.elapsed() < Duration::from_millis(200) {
        let start = Instant::now();
        black_box(work());
        times.push(start.elapsed());
    }
    times.sort();
    println!("{name} {}", times[times.len() / 2].as_secs_f64());
}
