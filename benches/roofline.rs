//! The main kernel's multiply-adds a second, against what this core can compute and load.
//!
//! The picture has no zeros, so every product is useful and none is skipped. The kernel's time
//! includes finding the active rows and pooling over moves.

mod common;

use std::hint::black_box;
use std::time::Instant;

use areanet_kernels::Isa;

/// The most calls of `work` in a second, over a few tries.
fn rate<T>(mut work: impl FnMut() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        (0..2000).for_each(|_| drop(black_box(work())));
        2000.0 / start.elapsed().as_secs_f64()
    };
    (0..50).map(once).fold(0.0, f64::max)
}

#[cfg(target_arch = "x86_64")]
mod limits {
    use std::arch::x86_64::*;
    use std::hint::black_box;

    use fearless_simd::Level;

    const ROUNDS: usize = 256;

    /// Defines the arithmetic and load loops of one instruction set. Each gives its vectors of work.
    macro_rules! loops {
        ($token:ident, $vector:ty, $splat:ident, $or:ident, $arithmetic:ident, $loads:ident, $dot:expr) => {
            fearless_simd::kernel!(
                fn $arithmetic(token: $token) -> [$vector; 10] {
                    let (mut sums, w) = black_box(([$splat(1); 10], $splat(3)));
                    for _ in 0..ROUNDS {
                        for sum in &mut sums {
                            // Each sum is its own operand, so that no product can be hoisted.
                            *sum = $dot(*sum, *sum, w);
                        }
                    }
                    sums
                }
            );
            fearless_simd::kernel!(
                fn $loads(token: $token, cached: &[[$vector; 10]]) -> [$vector; 10] {
                    let mut sums = [$splat(0); 10];
                    for values in black_box(cached) {
                        for (sum, &value) in sums.iter_mut().zip(values) {
                            *sum = $or(*sum, value);
                        }
                    }
                    sums
                }
            );
        };
    }
    loops!(
        Avx512,
        __m512i,
        _mm512_set1_epi32,
        _mm512_or_si512,
        arithmetic_512,
        loads_512,
        _mm512_dpbusd_epi32
    );
    loops!(
        Avx2,
        __m256i,
        _mm256_set1_epi32,
        _mm256_or_si256,
        arithmetic_256,
        loads_256,
        |sum, a, w| {
            _mm256_add_epi32(
                sum,
                _mm256_madd_epi16(_mm256_maddubs_epi16(a, w), _mm256_set1_epi16(1)),
            )
        }
    );

    /// Multiply-adds a second, and loads a second from the first cache.
    pub fn of(isa: &str) -> Option<(f64, f64)> {
        let products = |bytes: usize| (10 * ROUNDS * bytes) as f64;
        match isa {
            "avx512" => Level::new().as_avx512().map(|token| {
                let cached = [arithmetic_512(token); 40];
                (
                    super::rate(|| arithmetic_512(token)) * products(64),
                    super::rate(|| loads_512(token, &cached)) * 400.0,
                )
            }),
            "avx2" => Level::new().as_avx2().map(|token| {
                let cached = [arithmetic_256(token); 80];
                (
                    super::rate(|| arithmetic_256(token)) * products(32),
                    super::rate(|| loads_256(token, &cached)) * 800.0,
                )
            }),
            _ => None,
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod limits {
    pub fn of(_: &str) -> Option<(f64, f64)> {
        None
    }
}

fn main() {
    println!(
        "| Set | Area | Arithmetic limit | Load limit | Kernel | Share |\n| --- | --- | --- | --- | --- | --- |"
    );
    for isa in Isa::available() {
        let Some((arithmetic, loads)) = limits::of(isa.name()) else { continue };
        for (kernel, moves, size) in [(7, 4, 64), (8, 3, 64), (8, 5, 48)] {
            // A row loads one word for each move, and the weights of as many neurons as fit in registers.
            let (weight_loads, neurons) =
                if isa.name() == "avx512" { (size / 16, size) } else { (2, 16) };
            let load_limit = loads * (4 * moves * neurons) as f64 / (moves + weight_loads) as f64;
            let up =
                common::area(isa, common::window(kernel, moves), size, &[200; 784], (1.0, 0.0));
            let useful = rate(up) * (kernel * kernel * moves * moves * size) as f64;
            println!(
                "| {} | {size} kernels of {kernel}×{kernel}, {moves}×{moves} moves | {:.0} G/s | {:.0} G/s | {:.0} G/s | {:.0}% |",
                isa.name(),
                arithmetic / 1e9,
                load_limit / 1e9,
                useful / 1e9,
                100.0 * useful / arithmetic.min(load_limit)
            );
        }
    }
}
