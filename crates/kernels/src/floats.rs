//! Buffers that are aligned and padded to whole vectors.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use crate::simd::LANES;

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
pub struct Floats(pub(crate) Box<[Line]>);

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
