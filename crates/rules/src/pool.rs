//! Pooling over moves: turns sums into matches while they are in registers, and keeps the best.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::simd::{Vector, load_vector, vectors, vectors_mut};
use crate::tile::Tile;
use crate::view::View;

/// Each neuron's best match so far, short of its kernel's scale.
pub(crate) struct Pool<'a> {
    tile: &'a Tile,
    /// The view's, from the area's first spot on.
    scales: &'a [f32],
    totals: &'a [f32],
    best: &'a mut [Vector],
    best_moves: Option<&'a mut [Vector]>,
}

impl<'a> Pool<'a> {
    #[inline(always)]
    pub(crate) fn new(
        tile: &'a Tile,
        view: &'a View,
        spot: usize,
        up: &'a mut [f32],
        best_moves: Option<&'a mut [f32]>,
    ) -> Self {
        let (best, mut best_moves) = (vectors_mut(up), best_moves.map(vectors_mut));
        best.fill([0.0; 16]);
        if let Some(moves) = &mut best_moves {
            moves.fill([0.0; 16]);
        }
        Self { tile, scales: &view.scales[spot..], totals: &view.sums[spot..], best, best_moves }
    }

    /// How many blocks of 16 neurons the area has.
    #[inline(always)]
    pub(crate) fn blocks(&self) -> usize {
        self.best.len()
    }

    /// Takes `Σ a·w` for `WIDTH` blocks from `first` on, under `MOVES` moves from `shift` on.
    /// The first of those moves is at the offset `cell`, and each next one `step` further.
    #[inline(always)]
    pub(crate) fn take<S: Simd, const MOVES: usize, const WIDTH: usize>(
        &mut self,
        simd: S,
        mut fits: [[f32x16<S>; WIDTH]; MOVES],
        first: usize,
        shift: usize,
        (cell, step): (usize, usize),
    ) {
        if !self.tile.means.is_empty() {
            let means = &vectors(&self.tile.means)[first..][..WIDTH];
            for (index, fits) in fits.iter_mut().enumerate() {
                let total = self.totals[cell + index * step];
                for (fit, means) in fits.iter_mut().zip(means) {
                    *fit -= load_vector(simd, means) * total;
                }
            }
        }
        for (index, fits) in fits.iter_mut().enumerate() {
            let scale = self.scales[cell + index * step];
            for fit in fits.iter_mut() {
                *fit *= scale;
            }
        }
        let best = &mut self.best[first..][..WIDTH];
        if let Some(best_moves) = &mut self.best_moves {
            for (block, its_move) in best_moves[first..][..WIDTH].iter_mut().enumerate() {
                let (mut highest, mut moves) =
                    (load_vector(simd, &best[block]), load_vector(simd, its_move));
                for (index, fits) in fits.iter().enumerate() {
                    moves = fits[block]
                        .simd_gt(highest)
                        .select(f32x16::splat(simd, (shift + index) as i32 as f32), moves);
                    highest = fits[block].max(highest);
                }
                moves.store_array(its_move);
                highest.store_array(&mut best[block]);
            }
        } else {
            for (block, best) in best.iter_mut().enumerate() {
                let mut highest = load_vector(simd, best);
                for fits in &fits {
                    highest = fits[block].max(highest);
                }
                highest.store_array(best);
            }
        }
    }

    /// Turns the best matches into `up`.
    #[inline(always)]
    pub(crate) fn finish<S: Simd>(self, simd: S) {
        let unit = self.tile.precision.unit();
        for (best, scales) in self.best.iter_mut().zip(vectors(&self.tile.scales)) {
            (load_vector(simd, best) * (load_vector(simd, scales) * unit)).store_array(best);
        }
    }
}
