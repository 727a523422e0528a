//! Arithmetic on a vector whose lanes fall into areas of `SIZE` neurons.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x4, u32x8, u32x16};

use crate::simd::LANES;

/// Runs `$body` compiled for the instruction set and for `$size`, which is `$known` there.
macro_rules! dispatch_size {
    ($isa:expr, $size:expr, $simd:ident, $known:ident => $body:expr) => {
        match $size {
            4 => dispatch!($isa, $simd => { const $known: usize = 4; $body }),
            8 => dispatch!($isa, $simd => { const $known: usize = 8; $body }),
            _ => dispatch!($isa, $simd => { const $known: usize = 16; $body }),
        }
    };
}

/// Each area's `word` in all its lanes.
#[inline(always)]
pub(super) fn spread<S: Simd, const SIZE: usize>(
    simd: S,
    word: impl Fn(usize) -> u32,
) -> u32x16<S> {
    match SIZE {
        4 => {
            let low = u32x4::splat(simd, word(0)).combine(u32x4::splat(simd, word(1)));
            low.combine(u32x4::splat(simd, word(2)).combine(u32x4::splat(simd, word(3))))
        }
        8 => u32x8::splat(simd, word(0)).combine(u32x8::splat(simd, word(1))),
        _ => u32x16::splat(simd, word(0)),
    }
}

/// Each area's values `joined` into one, in all its lanes. The order is that of `reduce_sum`.
#[inline(always)]
pub(super) fn across<S: Simd, const SIZE: usize>(
    mut values: f32x16<S>,
    joined: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
) -> f32x16<S> {
    if SIZE == 16 {
        let (low, high) = values.split();
        values = joined(values, high.combine(low));
    }
    if SIZE >= 8 {
        let (low, high) = values.split();
        let ((first, second), (third, fourth)) = (low.split(), high.split());
        values = joined(values, second.combine(first).combine(fourth.combine(third)));
    }
    let words: u32x16<S> = values.bitcast();
    let pairs: fearless_simd::u64x8<S> = words.bitcast();
    values = joined(values, ((pairs << 32) | (pairs >> 32)).bitcast());
    joined(values, values.slide_within_blocks::<2>(values))
}

/// For an area, which of its neurons is the first to have the score `max`.
#[inline(always)]
pub(super) fn first_best<S: Simd, const SIZE: usize>(
    scores: f32x16<S>,
    max: f32x16<S>,
) -> impl Fn(usize) -> u32 {
    let lanes = scores.simd_eq(max).to_bitmask() | 1 << LANES;
    #[inline(always)]
    move |area| (lanes >> (area * SIZE)).trailing_zeros() % SIZE as u32
}
