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

/// Each neuron's best match so far, short of its kernel's scale.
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
        let (best, mut best_moves) = (vectors_mut(up), best_moves.map(vectors_mut));
        best.fill([0.0; 16]);
        every_move.fill([0.0; 16]);
        if let Some(moves) = &mut best_moves {
            moves.fill([0.0; 16]);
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
        if !self.every_move.is_empty() {
            for (index, fits) in fits.iter().enumerate() {
                let kept =
                    &mut self.every_move[(shift + index) * self.best.len() + first..][..WIDTH];
                for (fit, kept) in fits.iter().zip(kept) {
                    fit.store_array(kept);
                }
            }
            return;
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

    /// Turns the best matches into `up`.
    #[inline(always)]
    pub(crate) fn finish<S: Simd>(self, simd: S) {
        let unit = self.tile.precision.unit();
        for (best, scales) in self.best.iter_mut().zip(vectors(&self.tile.scales)) {
            (load_vector(simd, best) * (load_vector(simd, scales) * unit)).store_array(best);
        }
    }
}
