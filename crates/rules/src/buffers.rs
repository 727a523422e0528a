//! Aligned buffers of scores and of coded activations.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::simd::{Isa, LANES, Vector, load_vector, narrow, vectors, vectors_mut};

/// How activations and weights are read when drive is computed. Weights are learned as floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// Activations are rounded to 127ths of 1, and weights to 127ths of their kernel's strongest.
    #[default]
    Byte,
    /// Nothing is rounded.
    Float,
}

impl Precision {
    /// The bytes of one code.
    #[inline]
    pub const fn width(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Float => 4,
        }
    }

    /// What a code of 1 stands for.
    #[inline]
    pub(crate) const fn unit(self) -> f32 {
        match self {
            Self::Byte => 1.0 / FULL_CODE,
            Self::Float => 1.0,
        }
    }
}

/// The largest byte code. With 7 bits on both sides, AVX2 multiplies them without saturating.
pub(crate) const FULL_CODE: f32 = 127.0;

/// One vector, on a cache line of its own.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [u32; LANES]);

impl Line {
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.0)
    }
}

pub(crate) fn lines(count: usize) -> Box<[Line]> {
    vec![Line::zeroed(); count].into()
}

/// Floats padded with zeros to whole vectors. It derefs to the padded slice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Floats(Box<[Line]>);

impl Floats {
    /// At least `len` zeros.
    pub fn zeros(len: usize) -> Self {
        Self(lines(len.div_ceil(LANES)))
    }

    /// Its first `len` values, for use as scratch. It grows if it is too short.
    pub(crate) fn at_least(&mut self, len: usize) -> &mut [f32] {
        if self.len() < len {
            *self = Self::zeros(len);
        }
        &mut self[..len]
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        cast_slice(&self.0)
    }
}

impl DerefMut for Floats {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        cast_slice_mut(&mut self.0)
    }
}

/// Non-negative values at a [`Precision`], followed by at least one vector of zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct Codes {
    lines: Box<[Line]>,
    len: usize,
    precision: Precision,
}

impl Codes {
    /// `len` zeros.
    pub fn zeros(len: usize, precision: Precision) -> Self {
        let bytes = (len + LANES) * precision.width();
        Self { lines: lines(bytes.div_ceil(size_of::<Line>())), len, precision }
    }

    /// How many values there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn precision(&self) -> Precision {
        self.precision
    }

    /// The lines that hold the values.
    #[inline]
    pub(crate) fn lines(&self) -> &[Line] {
        &self.lines[..(self.len * self.precision.width()).div_ceil(size_of::<Line>())]
    }

    /// The codes as they are stored, with their padding.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.lines)
    }

    /// The values, which must be at [`Precision::Float`].
    pub(crate) fn floats(&self) -> &[f32] {
        &cast_slice(&self.lines)[..self.len]
    }

    /// The value at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> f32 {
        match self.precision {
            Precision::Byte => f32::from(self.bytes()[index]) * Precision::Byte.unit(),
            Precision::Float => cast_slice(&self.lines)[index],
        }
    }

    /// All the values.
    pub fn iter(&self) -> impl Iterator<Item = f32> + Clone {
        (0..self.len).map(|index| self.get(index))
    }

    /// How many values are above zero.
    pub fn count_active(&self) -> usize {
        match self.precision {
            Precision::Byte => {
                self.bytes()[..self.len].iter().map(|&code| u32::from(code > 0)).sum::<u32>()
                    as usize
            }
            Precision::Float => self.floats().iter().filter(|&&value| value > 0.0).count(),
        }
    }

    /// Sets every value to zero.
    #[inline]
    pub fn clear(&mut self) {
        self.lines.fill(Line::zeroed());
    }

    /// Sets the value at `index` to 1 and the others to zero.
    pub fn set_only(&mut self, index: usize) {
        self.clear();
        match self.precision {
            Precision::Byte => cast_slice_mut(&mut self.lines)[index] = FULL_CODE as u8,
            Precision::Float => cast_slice_mut(&mut self.lines)[index] = 1.0_f32,
        }
    }

    /// Takes `len` values, with 255 standing for 1.
    pub fn set_bytes(&mut self, isa: Isa, values: &[u8]) {
        dispatch!(isa, _simd => match self.precision {
            // Halving is exactly the rounding of `value · 127 / 255`.
            Precision::Byte => {
                let codes: &mut [u8] = cast_slice_mut(&mut self.lines);
                codes.iter_mut().zip(values).for_each(|(code, value)| *code = value >> 1);
            }
            Precision::Float => {
                let codes: &mut [f32] = cast_slice_mut(&mut self.lines);
                codes.iter_mut().zip(values).for_each(|(code, &value)| *code = f32::from(value) / 255.0);
            }
        });
    }

    /// Takes `len` non-negative values. Bytes saturate at 1.
    pub fn set_floats(&mut self, isa: Isa, values: &[f32]) {
        let (whole, rest) = values[..self.len].as_chunks::<LANES>();
        let mut last = [0.0; LANES];
        last[..rest.len()].copy_from_slice(rest);
        dispatch!(isa, simd => {
            self.store(whole.len() + 1, #[inline(always)] |index| load_vector(simd, whole.get(index).unwrap_or(&last)));
        });
    }

    /// Takes the values of `other`, which must have the same length and precision.
    pub fn set_codes(&mut self, other: &Self) {
        self.lines.copy_from_slice(&other.lines);
    }

    /// Takes the values of `parts`, end to end. All must have one precision.
    pub fn set_parts<'a>(&mut self, parts: impl Iterator<Item = &'a Self>) {
        let mut start = 0;
        for part in parts {
            self.copy_from(start, part, 0..part.len);
            start += part.len;
        }
    }

    /// Copies the values in `from` of `source` to `start`. Both must have one precision.
    #[inline(always)]
    pub(crate) fn copy_from(&mut self, start: usize, source: &Self, from: Range<usize>) {
        let width = self.precision.width();
        let from = &source.bytes()[from.start * width..from.end * width];
        cast_slice_mut(&mut self.lines)[start * width..][..from.len()].copy_from_slice(from);
    }

    /// `N` vectors of codes from `start` on, unscaled.
    #[inline(always)]
    pub(crate) fn load_codes<S: Simd, const N: usize>(
        &self,
        simd: S,
        start: usize,
    ) -> [f32x16<S>; N] {
        let mut codes = [f32x16::splat(simd, 0.0); N];
        match self.precision {
            Precision::Byte => {
                let bytes = self.bytes()[start..][..N * LANES].as_chunks().0;
                for (codes, bytes) in codes.iter_mut().zip(bytes) {
                    *codes = widen(simd, bytes);
                }
            }
            Precision::Float => {
                let floats = vectors(&cast_slice(&self.lines)[start..][..N * LANES]);
                for (codes, floats) in codes.iter_mut().zip(floats) {
                    *codes = load_vector(simd, floats);
                }
            }
        }
        codes
    }

    /// Overwrites the first `count` vectors with what `vector` gives for each. Their padding must be zero.
    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, count: usize, vector: impl Fn(usize) -> f32x16<S>) {
        match self.precision {
            Precision::Byte => {
                for (index, bytes) in cast_slice_mut::<_, [u8; LANES]>(&mut self.lines)[..count]
                    .iter_mut()
                    .enumerate()
                {
                    let codes: i32x16<S> =
                        (vector(index) * FULL_CODE + 0.5).min(FULL_CODE).to_int();
                    *bytes = narrow(codes);
                }
            }
            Precision::Float => {
                for (index, floats) in
                    cast_slice_mut::<_, Vector>(&mut self.lines)[..count].iter_mut().enumerate()
                {
                    vector(index).store_array(floats);
                }
            }
        }
    }

    /// Writes the values to `values`, which is padded to whole vectors.
    #[inline(always)]
    pub(crate) fn decode<S: Simd>(&self, simd: S, values: &mut [f32]) {
        match self.precision {
            Precision::Byte => {
                for (values, bytes) in
                    vectors_mut(values).iter_mut().zip(self.bytes().as_chunks().0)
                {
                    (widen(simd, bytes) * Precision::Byte.unit()).store_array(values);
                }
            }
            Precision::Float => values.copy_from_slice(&cast_slice(&self.lines)[..values.len()]),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.lines)
    }
}

#[inline(always)]
fn widen<S: Simd>(simd: S, bytes: &[u8; LANES]) -> f32x16<S> {
    i32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| bytes[lane].into(),
    )
    .to_float()
}
