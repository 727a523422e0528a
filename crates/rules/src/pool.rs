//! Pooling over moves: turns sums into matches while they are in registers, and keeps the best.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::activation::Contest;
use crate::simd::{Vector, load_vector, vectors, vectors_mut};
use crate::tile::Tile;
use crate::view::View;

/// How the matches at a kernel's moves become its `up`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    /// The best of them. The neurons then compete.
    #[default]
    Max,
    /// The neurons compete at every move, with the `graded` activation, and `up` is the square root of
    /// the mean. It is passed on as it is. This suits photographs.
    Mean,
}

/// What [`Pooling::Mean`] needs.
pub struct Mean<'a> {
    /// The activation's threshold.
    pub threshold: f32,
    /// The move to learn at.
    pub shift: usize,
    /// The matches at that move are added here.
    pub sample: &'a mut [f32],
}

/// The best matches so far of `WIDTH` blocks of 16 neurons, short of their kernels' scales.
pub(crate) struct Best<S: Simd, const WIDTH: usize> {
    first: usize,
    fits: [f32x16<S>; WIDTH],
    means: [f32x16<S>; WIDTH],
}

/// Where an area's matches end up.
pub(crate) struct Pool<'a> {
    tile: &'a Tile,
    /// The view's, from the area's first spot on.
    scales: &'a [f32],
    totals: &'a [f32],
    best: &'a mut [Vector],
    best_moves: Option<&'a mut [Vector]>,
    /// For the mean: every move's matches, move by move. Empty otherwise.
    every_move: &'a mut [Vector],
}

impl<'a> Pool<'a> {
    #[inline(always)]
    pub(crate) fn new(
        tile: &'a Tile,
        view: &'a View,
        spot: usize,
        up: &'a mut [f32],
        best_moves: Option<&'a mut [f32]>,
        every_move: &'a mut [Vector],
    ) -> Self {
        let (best, best_moves) = (vectors_mut(up), best_moves.map(vectors_mut));
        if !every_move.is_empty() {
            every_move.fill([0.0; 16]);
        }
        Self {
            tile,
            scales: &view.scales[spot..],
            totals: &view.sums[spot..],
            best,
            best_moves,
            every_move,
        }
    }

    /// How many blocks of 16 neurons the area has.
    #[inline(always)]
    pub(crate) fn blocks(&self) -> usize {
        self.best.len()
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
        if !self.tile.means.is_empty() {
            for (mean, stored) in means.iter_mut().zip(&vectors(&self.tile.means)[first..][..WIDTH])
            {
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
        if !self.tile.means.is_empty() {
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
        if !self.every_move.is_empty() {
            for (index, fits) in fits.iter().enumerate() {
                let kept =
                    &mut self.every_move[(shift + index) * self.best.len() + first..][..WIDTH];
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

    /// Turns the best matches into `up`. For the mean, that leaves zeros to add to.
    #[inline(always)]
    pub(crate) fn end<S: Simd, const WIDTH: usize>(&mut self, best: Best<S, WIDTH>) {
        let (unit, scales) =
            (self.tile.precision.unit(), &vectors(&self.tile.scales)[best.first..][..WIDTH]);
        for ((up, fit), scales) in
            self.best[best.first..][..WIDTH].iter_mut().zip(best.fits).zip(scales)
        {
            (fit * (load_vector(fit.simd, scales) * unit)).store_array(up);
        }
    }

    /// `up = sqrt(mean over moves of max(0, match − θ))`, with each move's own `θ`.
    #[inline(always)]
    pub(crate) fn finish_mean<S: Simd>(self, simd: S, mean: Mean, size: usize) {
        let (unit, zero) = (self.tile.precision.unit(), f32x16::splat(simd, 0.0));
        let share = self.best.len() as f32 / self.every_move.len() as f32;
        for (shift, fits) in self.every_move.chunks_exact_mut(self.best.len()).enumerate() {
            for (fits, scales) in fits.iter_mut().zip(vectors(&self.tile.scales)) {
                (load_vector(simd, fits).max(zero) * (load_vector(simd, scales) * unit))
                    .store_array(fits);
            }
            let cut = Contest::new(simd, fits, None, size).cut(mean.threshold);
            for (sum, fits) in self.best.iter_mut().zip(&*fits) {
                (load_vector(simd, sum) + (load_vector(simd, fits) - cut).max(zero))
                    .store_array(sum);
            }
            if shift == mean.shift {
                mean.sample
                    .iter_mut()
                    .zip(fits.as_flattened())
                    .for_each(|(sample, fit)| *sample += fit);
            }
        }
        for up in self.best {
            (load_vector(simd, up) * share).sqrt().store_array(up);
        }
        if let Some(moves) = self.best_moves {
            moves.fill([mean.shift as f32; 16]);
        }
    }
}
