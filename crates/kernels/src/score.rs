//! From drive to scores: `score = max(up + expectation · down, hold · previous score)`.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::readout::Readout;
use crate::simd::{Isa, LANES, Vector, load_vector, vectors, vectors_mut};

/// Where an area's `down` comes from.
#[derive(Clone, Copy)]
pub enum Above<'a> {
    /// It is zero.
    Nothing,
    /// It has been summed.
    Summed(&'a [f32]),
    /// From a `margin` label alone, which is quick enough to read on the way.
    Label {
        /// The label's weights.
        readout: &'a Readout,
        /// What [`Readout::expect`] lists.
        expected: &'a [(usize, f32)],
        /// The first area's first neuron among the label's sources.
        first: usize,
    },
}

/// What drives the neurons of neighbouring areas, each of which is padded to whole vectors.
#[derive(Clone, Copy)]
pub struct Drives<'a> {
    /// From below.
    pub up: &'a [f32],
    /// From above. It reaches only neurons with some `up`.
    pub down: Above<'a>,
    /// The weight of `down`.
    pub expectation: f32,
    /// `hold` times the previous frame's scores, or nothing.
    pub held: &'a [f32],
}

impl Drives<'_> {
    /// Writes the scores of all the areas, which have `size` neurons each.
    pub fn score(&self, isa: Isa, size: usize, scores: &mut [f32]) {
        let areas =
            vectors_mut(&mut scores[..self.up.len()]).chunks_exact_mut(size.div_ceil(LANES));
        dispatch!(isa, simd => for (area, scores) in areas.enumerate() {
            self.score_area(simd, (area, size), scores);
        });
    }

    #[inline(always)]
    pub(crate) fn score_area<S: Simd>(
        &self,
        simd: S,
        (area, size): (usize, usize),
        scores: &mut [Vector],
    ) {
        let (start, neuron) = (area * scores.len(), area * size);
        let (fours, rest) = scores.as_chunks_mut::<4>();
        for (index, scores) in fours.iter_mut().enumerate() {
            self.score_from(simd, (start + 4 * index, neuron + 4 * index * LANES), scores);
        }
        for (index, scores) in (4 * fours.len()..).zip(rest) {
            let place = (start + index, neuron + index * LANES);
            self.score_from(simd, place, std::array::from_mut(scores));
        }
    }

    /// `N` vectors from the one at `start` on, which begins with this `neuron` of the areas.
    #[inline(always)]
    fn score_from<S: Simd, const N: usize>(
        &self,
        simd: S,
        (start, neuron): (usize, usize),
        scores: &mut [Vector; N],
    ) {
        let mut fresh = part::<S, N>(simd, self.up, start);
        let down = match self.down {
            Above::Nothing => None,
            Above::Summed(down) => Some(part::<S, N>(simd, down, start)),
            Above::Label { readout, expected, first } => {
                Some(readout.down(simd, expected, first + neuron))
            }
        };
        if let Some(down) = down {
            for (score, down) in fresh.iter_mut().zip(down) {
                *score = score.simd_gt(0.0).select(*score + down * self.expectation, *score);
            }
        }
        if !self.held.is_empty() {
            for (score, held) in fresh.iter_mut().zip(part::<S, N>(simd, self.held, start)) {
                *score = score.max(held);
            }
        }
        for (fresh, scores) in fresh.iter().zip(scores) {
            fresh.store_array(scores);
        }
    }
}

/// `N` vectors from the one at `start` on.
#[inline(always)]
fn part<S: Simd, const N: usize>(simd: S, values: &[f32], start: usize) -> [f32x16<S>; N] {
    let mut part = [f32x16::splat(simd, 0.0); N];
    for (part, values) in part.iter_mut().zip(&vectors(values)[start..][..N]) {
        *part = load_vector(simd, values);
    }
    part
}
