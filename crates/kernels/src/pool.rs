//! Pooling over moves: turns sums into matches while they are in registers, and keeps the best.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::simd::{Vector, load_vector, vectors};
use crate::tile::Tile;
use crate::tiled::Matches;
use crate::view::View;

/// The best matches so far of `WIDTH` blocks of 16 neurons, short of their kernels' scales.
pub(crate) struct Best<S: Simd, const WIDTH: usize> {
    first: usize,
    fits: [f32x16<S>; WIDTH],
    means: [f32x16<S>; WIDTH],
}

/// Where an area's matches end up.
pub(crate) struct Pooler<'a> {
    /// The tile's, and what a code of 1 stands for.
    kernel_scales: &'a [Vector],
    means: &'a [Vector],
    unit: f32,
    /// The view's, from the area's first spot on.
    scales: &'a [f32],
    totals: &'a [f32],
    /// Empty for the mean.
    best: &'a mut [Vector],
    best_moves: Option<&'a mut [Vector]>,
    /// For the mean: every move's matches, move by move. Empty otherwise.
    every_move: &'a mut [Vector],
}

impl<'a> Pooler<'a> {
    /// For the area at this `spot` of the view and this `row` of `out`.
    #[inline(always)]
    pub(crate) fn new(
        tile: &'a Tile,
        view: &'a View,
        spot: usize,
        out: &'a mut Matches,
        row: usize,
    ) -> Self {
        let blocks = vectors(&tile.scales).len();
        Self {
            kernel_scales: vectors(&tile.scales),
            means: vectors(&tile.means),
            unit: tile.precision.unit(),
            scales: &view.scales[spot..],
            totals: &view.sums[spot..],
            best: &mut out.up[row * blocks..],
            best_moves: out.best_moves.get_mut(row * out.moves_apart..).filter(|it| !it.is_empty()),
            every_move: out.every_move,
        }
    }

    /// How many blocks of 16 neurons the area has.
    #[inline(always)]
    pub(crate) fn blocks(&self) -> usize {
        self.kernel_scales.len()
    }

    /// Starts on the blocks from `first` on.
    #[inline(always)]
    pub(crate) fn begin<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        first: usize,
    ) -> Best<S, WIDTH> {
        let zeros = [f32x16::splat(simd, 0.0); WIDTH];
        let mut means = zeros;
        if !self.means.is_empty() {
            for (mean, stored) in means.iter_mut().zip(&self.means[first..][..WIDTH]) {
                *mean = load_vector(simd, stored);
            }
        }
        if let Some(moves) = &mut self.best_moves {
            moves[first..][..WIDTH].fill([0.0; 16]);
        }
        Best { first, fits: zeros, means }
    }

    /// Takes `Σ a·w` under `MOVES` moves from `shift` on. The first of them is at the offset `cell`,
    /// and each next one `step` further.
    #[inline(always)]
    pub(crate) fn take<S: Simd, const MOVES: usize, const WIDTH: usize>(
        &mut self,
        best: &mut Best<S, WIDTH>,
        mut fits: [[f32x16<S>; WIDTH]; MOVES],
        shift: usize,
        (cell, step): (usize, usize),
    ) {
        let (simd, first) = (best.fits[0].simd, best.first);
        if !self.means.is_empty() {
            for (index, fits) in fits.iter_mut().enumerate() {
                let total = self.totals[cell + index * step];
                for (fit, mean) in fits.iter_mut().zip(best.means) {
                    *fit -= mean * total;
                }
            }
        }
        for (index, fits) in fits.iter_mut().enumerate() {
            let scale = self.scales[cell + index * step];
            for fit in fits.iter_mut() {
                *fit *= scale;
            }
        }
        let blocks = self.blocks();
        if !self.every_move.is_empty() {
            for (index, fits) in fits.iter().enumerate() {
                let kept = &mut self.every_move[(shift + index) * blocks + first..][..WIDTH];
                for (fit, kept) in fits.iter().zip(kept) {
                    fit.store_array(kept);
                }
            }
        } else if let Some(best_moves) = &mut self.best_moves {
            for (block, its_move) in best_moves[first..][..WIDTH].iter_mut().enumerate() {
                let (highest, mut moves) = (&mut best.fits[block], load_vector(simd, its_move));
                for (index, fits) in fits.iter().enumerate() {
                    moves = fits[block]
                        .simd_gt(*highest)
                        .select(f32x16::splat(simd, (shift + index) as i32 as f32), moves);
                    *highest = fits[block].max(*highest);
                }
                moves.store_array(its_move);
            }
        } else {
            for fits in &fits {
                for (highest, fit) in best.fits.iter_mut().zip(fits) {
                    *highest = fit.max(*highest);
                }
            }
        }
    }

    /// Turns the best matches into `up`.
    #[inline(always)]
    pub(crate) fn end<S: Simd, const WIDTH: usize>(&mut self, best: Best<S, WIDTH>) {
        if self.best.is_empty() {
            return;
        }
        let (unit, scales) = (self.unit, &self.kernel_scales[best.first..][..WIDTH]);
        for ((up, fit), scales) in
            self.best[best.first..][..WIDTH].iter_mut().zip(best.fits).zip(scales)
        {
            // A flat patch leaves −0, which `max` keeps on some instruction sets. Adding zero clears it.
            (fit * (load_vector(fit.simd, scales) * unit) + 0.0).store_array(up);
        }
    }
}
