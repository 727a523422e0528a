//! From drive to scores, and from an area's scores to its activations.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::buffers::Codes;
use crate::simd::{Isa, LANES, lanes_before, load, store};

/// What drives the neurons of an area. Each slice is padded to whole vectors.
#[derive(Clone, Copy)]
pub struct Drives<'a> {
    /// From below.
    pub up: &'a [f32],
    /// From above, and its weight.
    pub down: Option<(&'a [f32], f32)>,
    /// What is kept of the previous frame's scores.
    pub held: Option<&'a [f32]>,
    /// Whether `down` also reaches neurons with no `up`.
    pub imagining: bool,
}

/// `score = max(up + expectation · down, held)`.
pub fn score(isa: Isa, drives: Drives, scores: &mut [f32]) {
    dispatch!(isa, simd => for start in (0..drives.up.len()).step_by(LANES) {
        let mut score = load(simd, drives.up, start);
        if let Some((down, expectation)) = drives.down {
            let expected = score + load(simd, down, start) * expectation;
            score = if drives.imagining { expected } else { score.simd_gt(0.0).select(expected, score) };
        }
        if let Some(held) = drives.held {
            score = score.max(load(simd, held, start));
        }
        store(score, scores, start);
    });
}

/// How an area turns scores into activations, with `θ = mean + threshold · (max − mean)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// `max(0, score − θ)`, which keeps how good the match was.
    #[default]
    Graded,
    /// `max(0, score − θ) / (max − θ)`, so the winner is 1.
    Scaled,
    /// `exp(score / temperature)` for the best score and those above `θ`, scaled to sum to 1.
    Softmax,
}

/// An area's competition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Competition {
    /// The activation's form.
    pub activation: Activation,
    /// Where `θ` lies between the mean (0) and the maximum (1); `None` cuts nothing off a softmax.
    pub threshold: Option<f32>,
    /// The softmax's temperature.
    pub temperature: f32,
}

impl Competition {
    /// Writes an area's activations and returns its winner. If no score is above zero, the area
    /// is silent and has none. `bias` is added to the scores after that test.
    pub fn activate(
        self,
        isa: Isa,
        scores: &[f32],
        bias: Option<&[f32]>,
        out: &mut Codes,
    ) -> Option<u32> {
        dispatch!(isa, simd => {
            let size = out.len();
            let contest = Contest::new(simd, scores, bias, size);
            if contest.is_silent {
                out.clear();
                return None;
            }
            let (max, mean) = (contest.max, contest.sum / size as f32);
            let cut = self.threshold.map_or(f32::MIN, |threshold| (mean + threshold * (max - mean)).min(max));
            let zero = f32x16::splat(simd, 0.0);
            let total = match self.activation {
                Activation::Softmax => contest.starts().fold(0.0, #[inline(always)] |total, start| {
                    total + self.exponentials(contest.at(start), cut, max).reduce_sum()
                }),
                _ => 1.0,
            };
            for start in contest.starts() {
                let scores = contest.at(start);
                let above = (scores - cut).max(zero);
                out.store(start, match self.activation {
                    Activation::Graded => above,
                    Activation::Scaled if max > cut => above / (max - cut),
                    Activation::Scaled => scores.simd_eq(max).select(zero + 1.0, zero),
                    Activation::Softmax => self.exponentials(scores, cut, max) / total,
                });
            }
            Some(contest.winner())
        })
    }

    #[inline(always)]
    fn exponentials<S: Simd>(self, scores: f32x16<S>, cut: f32, max: f32) -> f32x16<S> {
        let mut values = scores.to_array();
        for value in &mut values {
            let exponent = (*value - max) / self.temperature;
            // Below e⁻²⁰ a share is too small to matter, and its square could be subnormal.
            let counts = (*value > cut || *value == max) && exponent > -20.0;
            *value = if counts { libm::expf(exponent) } else { 0.0 };
        }
        f32x16::load_array(scores.simd, values)
    }
}

/// An area's biased scores and what one pass over them finds.
pub(crate) struct Contest<'a, S: Simd> {
    simd: S,
    scores: &'a [f32],
    bias: Option<&'a [f32]>,
    size: usize,
    max: f32,
    sum: f32,
    pub(crate) is_silent: bool,
}

impl<'a, S: Simd> Contest<'a, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, scores: &'a [f32], bias: Option<&'a [f32]>, size: usize) -> Self {
        let mut contest = Self { simd, scores, bias, size, max: 0.0, sum: 0.0, is_silent: false };
        let zero = f32x16::splat(simd, 0.0);
        let (mut drive, mut max, mut sum) = (zero, f32x16::splat(simd, f32::MIN), zero);
        for start in contest.starts() {
            let biased = contest.at(start);
            drive = drive.max(load(simd, scores, start));
            max = max.max(biased);
            sum += lanes_before(simd, start, size).select(biased, zero);
        }
        contest.is_silent = drive.simd_gt(zero).all_false();
        (contest.max, contest.sum) = (max.reduce_max(), sum.reduce_sum());
        contest
    }

    #[inline(always)]
    fn starts(&self) -> impl Iterator<Item = usize> + use<S> {
        (0..self.size.div_ceil(LANES)).map(|vector| vector * LANES)
    }

    /// The biased scores from `start` on, with the padding as low as can be.
    #[inline(always)]
    fn at(&self, start: usize) -> f32x16<S> {
        let mut scores = load(self.simd, self.scores, start);
        if let Some(bias) = self.bias {
            scores += load(self.simd, bias, start);
        }
        lanes_before(self.simd, start, self.size).select(scores, f32x16::splat(self.simd, f32::MIN))
    }

    /// The lowest index with the highest score.
    #[inline(always)]
    pub(crate) fn winner(&self) -> u32 {
        // From the back and with no early exit, as the winner's place cannot be predicted.
        let mut winner = 0;
        for vector in (0..self.size.div_ceil(LANES)).rev() {
            let lanes = self.at(vector * LANES).simd_eq(self.max).to_bitmask();
            let first = (vector * LANES) as u32 + lanes.trailing_zeros();
            winner = std::hint::select_unpredictable(lanes != 0, first, winner);
        }
        winner
    }
}
