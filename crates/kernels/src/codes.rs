//! Activations and weights as drive reads them: 7-bit codes, or floats.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use crate::floats::{Floats, Line};
use crate::simd::{Isa, LANES, Vector, load_vector, narrow, vectors, vectors_mut};

/// How activations and weights are read when drive is computed. Weights are learned as floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

    /// The 32-bit words that so many codes take.
    #[inline]
    pub const fn words(self, codes: usize) -> usize {
        (codes * self.width()).div_ceil(4)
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

/// Non-negative values at a [`Precision`], padded with zeros to whole vectors. Those that own their
/// words are followed by at least one more vector of zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Codes<W = Floats> {
    pub(crate) words: W,
    len: usize,
    precision: Precision,
}

/// The codes of one area, among those of its layer.
pub type AreaCodes<'a> = Codes<&'a [f32]>;
/// The same, to write.
pub type AreaCodesMut<'a> = Codes<&'a mut [f32]>;

impl Codes {
    /// `len` zeros.
    pub fn zeros(len: usize, precision: Precision) -> Self {
        Self { words: Floats::zeros(precision.words(len + LANES)), len, precision }
    }

    /// The lines that hold the values.
    #[inline]
    pub(crate) fn lines(&self) -> &[Line] {
        &self.words.0[..self.precision.words(self.len).div_ceil(LANES)]
    }

    /// The values of an area, where areas of `size` lie `stride` values apart.
    #[inline]
    pub fn area(&self, index: usize, size: usize, stride: usize) -> AreaCodes<'_> {
        let words = self.precision.words(stride);
        Codes { words: &self.words[index * words..][..words], len: size, precision: self.precision }
    }

    /// The words that hold the values, to be dealt out as areas with [`Codes::in_words`].
    #[inline]
    pub fn words_mut(&mut self) -> &mut [f32] {
        &mut self.words
    }

    /// Takes `len` values, with 255 standing for 1.
    pub fn set_bytes(&mut self, isa: Isa, values: &[u8]) {
        dispatch!(isa, _simd => match self.precision {
            // Halving is exactly the rounding of `value · 127 / 255`.
            Precision::Byte => {
                let codes: &mut [u8] = cast_slice_mut(&mut self.words);
                codes.iter_mut().zip(values).for_each(|(code, value)| *code = value >> 1);
            }
            Precision::Float => {
                self.words.iter_mut().zip(values).for_each(|(code, &value)| *code = f32::from(value) / 255.0);
            }
        });
    }

    /// Copies the values in `from` of `source` to `start`. Both must have one precision.
    #[inline(always)]
    pub fn copy_from(&mut self, start: usize, source: &Self, from: Range<usize>) {
        let width = self.precision.width();
        let from = &source.bytes()[from.start * width..from.end * width];
        cast_slice_mut(&mut self.words)[start * width..][..from.len()].copy_from_slice(from);
    }

    /// Takes the values of `other`, which must have the same length and precision.
    pub fn set_codes(&mut self, other: &Self) {
        self.words.copy_from_slice(&other.words);
    }
}

impl<W: Deref<Target = [f32]>> Codes<W> {
    /// The first `len` values in `words`, which are whole vectors of codes.
    #[inline(always)]
    pub fn in_words(words: W, len: usize, precision: Precision) -> Self {
        Self { words, len, precision }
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

    /// How they are stored.
    #[inline]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The codes as they are stored, with their padding.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.words)
    }

    /// The values, which must be at [`Precision::Float`].
    #[inline]
    pub fn floats(&self) -> &[f32] {
        &self.words[..self.len]
    }

    /// The value at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> f32 {
        match self.precision {
            Precision::Byte => f32::from(self.bytes()[index]) * Precision::Byte.unit(),
            Precision::Float => self.words[index],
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
                let floats = vectors(&self.words[start..][..N * LANES]);
                for (codes, floats) in codes.iter_mut().zip(floats) {
                    *codes = load_vector(simd, floats);
                }
            }
        }
        codes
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
            Precision::Float => values.copy_from_slice(&self.words[..values.len()]),
        }
    }
}

impl<W: DerefMut<Target = [f32]>> Codes<W> {
    /// Sets every value to zero.
    #[inline]
    pub fn clear(&mut self) {
        self.words.fill(0.0);
    }

    /// Sets the value at `index` to 1 and the others to zero.
    pub fn set_only(&mut self, index: usize) {
        self.clear();
        match self.precision {
            Precision::Byte => cast_slice_mut(&mut self.words)[index] = FULL_CODE as u8,
            Precision::Float => self.words[index] = 1.0,
        }
    }

    /// Takes `len` non-negative values. Bytes saturate at 1.
    pub fn set_floats(&mut self, isa: Isa, values: &[f32]) {
        let (whole, rest) = values[..self.len].as_chunks::<LANES>();
        let (mut last, count) = ([0.0; LANES], self.len.div_ceil(LANES));
        last[..rest.len()].copy_from_slice(rest);
        dispatch!(isa, simd => {
            self.store(count, #[inline(always)] |index| load_vector(simd, whole.get(index).unwrap_or(&last)));
        });
    }

    /// Overwrites the first `count` vectors with what `vector` gives for each. Their padding must be zero.
    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, count: usize, vector: impl Fn(usize) -> f32x16<S>) {
        match self.precision {
            Precision::Byte => {
                for (index, bytes) in cast_slice_mut::<_, [u8; LANES]>(&mut self.words)[..count]
                    .iter_mut()
                    .enumerate()
                {
                    *bytes = byte_codes(vector(index));
                }
            }
            Precision::Float => {
                for (index, floats) in
                    cast_slice_mut::<_, Vector>(&mut self.words)[..count].iter_mut().enumerate()
                {
                    vector(index).store_array(floats);
                }
            }
        }
    }
}

/// Non-negative values in 127ths, up to 1.
#[inline(always)]
pub(crate) fn byte_codes<S: Simd>(values: f32x16<S>) -> [u8; LANES] {
    narrow::<S>((values * FULL_CODE + 0.5).min(FULL_CODE).to_int())
}

#[inline(always)]
pub(crate) fn widen<S: Simd>(simd: S, bytes: &[u8; LANES]) -> f32x16<S> {
    i32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| bytes[lane].into(),
    )
    .to_float()
}
