//! A product of small float matrices. A library's would fuse multiplies and adds where the CPU
//! can, and so give other bits on other machines.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::simd::{LANES, load_vector, registers, vectors, vectors_mut};

/// `out[row][column] = Σ left[row][term] · right[starts[term] + column]`, summed in the terms' order.
pub(crate) struct Product<'a> {
    pub left: &'a [f32],
    /// The distance between the rows of `left`.
    pub stride: usize,
    pub right: &'a [f32],
    /// Where each term's row of `right` starts. Rows may overlap, as the shifts of a picture do.
    pub starts: &'a [usize],
    /// The length of a row of `out`, in whole vectors.
    pub columns: usize,
}

impl Product<'_> {
    /// Fills all the rows of `out`.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, out: &mut [f32]) {
        let (rows, mut row) = (out.len() / self.columns, 0);
        macro_rules! for_each_height {
            ($($height:literal)*) => {$(
                while rows - row >= $height {
                    self.write_rows::<S, $height>(simd, row, out);
                    row += $height;
                }
            )*};
        }
        for_each_height!(4 3 1);
    }

    #[inline(always)]
    fn write_rows<S: Simd, const ROWS: usize>(&self, simd: S, row: usize, out: &mut [f32]) {
        let mut column = 0;
        while self.columns - column >= 4 * LANES && 4 * ROWS <= registers::<S>() {
            self.write_block::<S, ROWS, 4>(simd, row, column, out);
            column += 4 * LANES;
        }
        for column in (column..self.columns).step_by(LANES) {
            self.write_block::<S, ROWS, 1>(simd, row, column, out);
        }
    }

    #[inline(always)]
    fn write_block<S: Simd, const ROWS: usize, const WIDTH: usize>(
        &self,
        simd: S,
        row: usize,
        column: usize,
        out: &mut [f32],
    ) {
        let left: [&[f32]; ROWS] = std::array::from_fn(|offset| {
            &self.left[(row + offset) * self.stride..][..self.starts.len()]
        });
        let mut sums = [[f32x16::splat(simd, 0.0); WIDTH]; ROWS];
        for (term, start) in self.starts.iter().enumerate() {
            let right = vectors(&self.right[start + column..][..WIDTH * LANES]);
            for (sums, left) in sums.iter_mut().zip(left) {
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum += load_vector(simd, right) * left[term];
                }
            }
        }
        for (row, sums) in (row..).zip(sums) {
            let out = vectors_mut(&mut out[row * self.columns + column..][..WIDTH * LANES]);
            for (sum, out) in sums.iter().zip(out) {
                sum.store_array(out);
            }
        }
    }
}

/// `left · right`, for square matrices of that `side` whose rows are padded to whole vectors.
#[inline(always)]
pub(crate) fn square_product<S: Simd>(
    simd: S,
    side: usize,
    [left, right]: [&[f32]; 2],
    out: &mut [f32],
) {
    let stride = side.next_multiple_of(LANES);
    let starts: Vec<usize> = (0..side).map(|row| row * stride).collect();
    Product { left, stride, right, starts: &starts, columns: stride }.write(simd, out);
}
