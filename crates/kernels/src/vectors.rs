//! Arithmetic on plain rows of floats, with the same bits on every instruction set.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::codes::Codes;
use crate::simd::{self, Isa, LANES, load_vector};

/// Fills `row` with the values of all `sources`, one after another.
pub fn gather(isa: Isa, sources: &[&Codes], row: &mut Vec<f32>) {
    let len = sources.iter().map(|codes| codes.len()).sum();
    row.resize(len + LANES, 0.0);
    dispatch!(isa, simd => {
        let mut start = 0;
        for codes in sources {
            codes.decode(simd, &mut row[start..][..codes.len().next_multiple_of(LANES)]);
            start += codes.len();
        }
    });
    row.truncate(len);
}

/// `Σ a·b`.
pub fn dot(isa: Isa, a: &[f32], b: &[f32]) -> f32 {
    dispatch!(isa, simd => simd::dot(simd, a, b))
}

/// `Σ (a − b)²`.
pub fn squared_distance(isa: Isa, a: &[f32], b: &[f32]) -> f32 {
    let ((a_vectors, a), (b_vectors, b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    dispatch!(isa, simd => {
        let mut sum = f32x16::splat(simd, 0.0);
        for (a, b) in a_vectors.iter().zip(b_vectors) {
            let gap = load_vector(simd, a) - load_vector(simd, b);
            sum += gap * gap;
        }
        a.iter().zip(b).fold(sum.reduce_sum(), |sum, (a, b)| sum + (a - b) * (a - b))
    })
}

/// `row += scale · other`.
pub fn add_scaled(isa: Isa, row: &mut [f32], scale: f32, other: &[f32]) {
    dispatch!(isa, _simd => for (value, other) in row.iter_mut().zip(other) {
        *value += scale * other;
    });
}

/// `row = eʳᵒʷ`, for values in −80..=0.
pub fn exp(isa: Isa, row: &mut [f32]) {
    let (whole, rest) = row.as_chunks_mut();
    let mut last = [0.0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(isa, simd => for vector in whole.iter_mut().chain([&mut last]) {
        simd::exp(load_vector(simd, vector)).store_array(vector);
    });
    rest.copy_from_slice(&last[..rest.len()]);
}

/// `row = unit · bytes − centre`.
pub fn decode_around(isa: Isa, row: &mut [f32], (unit, bytes): (f32, &[u8]), centre: &[f32]) {
    dispatch!(isa, _simd => for ((value, &byte), centre) in row.iter_mut().zip(bytes).zip(centre) {
        *value = unit * f32::from(byte) - centre;
    });
}

/// `deviation = row − mean`, and then `mean += rate · deviation`. Gives `Σ deviation²`.
pub fn follow(isa: Isa, mean: &mut [f32], row: &[f32], rate: f32, deviation: &mut [f32]) -> f32 {
    dispatch!(isa, simd => {
        for ((mean, value), deviation) in mean.iter_mut().zip(row).zip(&mut *deviation) {
            *deviation = value - *mean;
            let moved = *mean + rate * *deviation;
            // A mean that only decays would turn subnormal, and slow every sum.
            *mean = if moved > 1e-12 { moved } else { 0.0 };
        }
        simd::dot(simd, deviation, deviation)
    })
}

/// Rounds `gain · row` to bytes, which saturate, and leaves zeros in `row`.
pub fn drain_to_bytes(isa: Isa, row: &mut [f32], gain: f32, bytes: &mut [u8]) {
    dispatch!(isa, _simd => for (value, byte) in row.iter_mut().zip(bytes) {
        // Adding 2²³ leaves the rounded value in the low bits, and unlike a cast it is vectorised.
        *byte = ((gain * std::mem::take(value)).min(255.0) + 8_388_608.0).to_bits() as u8;
    });
}

/// `Σ |a − b|`.
pub fn byte_distance(isa: Isa, a: &[u8], b: &[u8]) -> u32 {
    dispatch!(isa, _simd => {
        let mut sum = 0_i32;
        for (&a, &b) in a.iter().zip(b) {
            sum = sum.wrapping_add((i32::from(a) - i32::from(b)).abs());
        }
        sum as u32
    })
}

/// Moves `bytes` towards `other` by so many 256ths.
pub fn blend_bytes(isa: Isa, bytes: &mut [u8], other: &[u8], share: u16) {
    dispatch!(isa, _simd => for (byte, &other) in bytes.iter_mut().zip(other) {
        *byte = ((u16::from(*byte) * (256 - share) + u16::from(other) * share + 128) >> 8) as u8;
    });
}

/// `row += scale · bytes`.
pub fn add_bytes(isa: Isa, row: &mut [f32], scale: f32, bytes: &[u8]) {
    dispatch!(isa, _simd => for (value, &byte) in row.iter_mut().zip(bytes) {
        *value += scale * f32::from(byte);
    });
}
