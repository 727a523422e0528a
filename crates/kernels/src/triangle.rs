//! Large symmetric matrices: sums of outer products, and Cholesky's method to solve with them.

use std::ops::Range;

use crate::product::Product;
use crate::simd::{Isa, LANES, dot};

/// The lower half of a square matrix. Each row is padded to whole vectors, and what lies there
/// beyond the diagonal is never read.
#[derive(Clone, Debug, PartialEq)]
pub struct Triangle {
    side: usize,
    /// Row after row.
    pub entries: Vec<f32>,
}

/// Where a row lies. The rows of one band of [`LANES`] have one length.
#[inline(always)]
fn span(row: usize) -> Range<usize> {
    let (band, len) = (row / LANES, (row / LANES + 1) * LANES);
    let start = band * len * LANES / 2 + row % LANES * len;
    start..start + len
}

impl Triangle {
    /// `diagonal` times the identity.
    pub fn new(side: usize, diagonal: f32) -> Self {
        let mut entries = vec![0.0; span(side).start];
        (0..side).for_each(|row| entries[span(row).start + row] = diagonal);
        Self { side, entries }
    }

    /// The entries on its diagonal.
    pub fn diagonal(&self) -> impl Iterator<Item = f32> {
        (0..self.side).map(|row| self.entries[span(row).start + row])
    }

    /// Adds `d·dᵀ` for each `d` of `vectors`, which lie one after another.
    pub fn add_outer_products(&mut self, isa: Isa, vectors: &[f32]) {
        let (side, count) = (self.side, vectors.len() / self.side);
        let right = &[vectors, &[0.0; LANES]].concat();
        let starts: &[usize] = &(0..count).map(|index| index * side).collect::<Vec<_>>();
        let (mut left, mut band) = (Vec::new(), Vec::new());
        dispatch!(isa, simd => for first in (0..side).step_by(LANES) {
            let (rows, columns) = (first..side.min(first + LANES), first + LANES);
            left.clear();
            left.extend(rows.clone().flat_map(|row| starts.iter().map(move |start| right[start + row])));
            band.resize(rows.len() * columns, 0.0);
            Product { left: &left, stride: count, right, starts, columns }.write(simd, &mut band);
            for (entry, sum) in self.entries[span(first).start..].iter_mut().zip(&band) {
                *entry += sum;
            }
        });
    }

    /// The `L` with `L·Lᵀ = scale · self + ridge · I`. Takes `side³ / 6` multiplications.
    pub fn cholesky(&self, isa: Isa, scale: f32, ridge: f32) -> Self {
        let (side, mut factor) = (self.side, Self::new(self.side, 0.0));
        let entries = &mut factor.entries;
        // A band of rows goes through the earlier rows together, while those are in the cache.
        dispatch!(isa, simd => for first in (0..side).step_by(LANES) {
            let end = side.min(first + LANES);
            for column in 0..end {
                let above = span(column).start;
                for row in first.max(column)..end {
                    let own = span(row).start;
                    // The zeros that are still to be filled in make up whole vectors.
                    let len = column.next_multiple_of(LANES);
                    let rest = scale * self.entries[own + column] - dot(simd, &entries[own..][..len], &entries[above..]);
                    let entry = match row == column {
                        // No pivot is below the ridge, except by rounding.
                        true => (rest + ridge).max(ridge).sqrt(),
                        false => rest / entries[above + column],
                    };
                    entries[own + column] = if entry.abs() > 1e-15 { entry } else { 0.0 };
                }
            }
        });
        factor
    }

    /// With this as `L`, replaces each `b` of `vectors` by the `x` with `L·Lᵀ·x = b`.
    pub fn solve(&self, isa: Isa, vectors: &mut [Vec<f32>]) {
        dispatch!(isa, simd => for vectors in vectors.chunks_mut(LANES) {
            for row in 0..self.side {
                let entries = &self.entries[span(row)];
                for vector in vectors.iter_mut() {
                    vector[row] = (vector[row] - dot(simd, &entries[..row], vector)) / entries[row];
                }
            }
            for row in (0..self.side).rev() {
                let entries = &self.entries[span(row)];
                for vector in vectors.iter_mut() {
                    let solved = vector[row] / entries[row];
                    vector[row] = solved;
                    for (value, entry) in vector[..row].iter_mut().zip(entries) {
                        *value -= solved * entry;
                    }
                }
            }
        });
    }
}
