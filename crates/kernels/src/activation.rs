//! From an area's scores to its activations.

use std::iter::repeat_n;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use smallvec::SmallVec;

use crate::codes::{AreaCodesMut, Codes, Precision};
use crate::score::Drives;
use crate::simd::{Isa, LANES, Vector, exp, lanes_before, load_vector, vectors, vectors_mut};

/// Under the `sum` match, floats that go round between two layers could grow without end.
pub const MAX_ACTIVATION: f32 = 1e6;

/// How an area turns scores into activations.
#[derive(Clone, Copy, Debug)]
pub enum Activation {
    /// `max(0, score − θ)`.
    Graded,
    /// `max(0, score − θ) / (max − θ)`, and 1 for the best score.
    Scaled,
    /// `exp(score / temperature)` for the best score and those above `θ`, scaled to sum to 1.
    Softmax,
    /// A function that overwrites the scores of a whole area, unless it is silent. Whatever it
    /// leaves negative or not a number counts as zero.
    Function(fn(&mut [f32], Levels)),
}

/// What an [`Activation::Function`] is told of its area.
#[derive(Clone, Copy, Debug)]
pub struct Levels {
    /// The highest score.
    pub max: f32,
    /// `θ = mean + threshold · (max − mean)`.
    pub theta: f32,
    /// The layer's temperature.
    pub temperature: f32,
}

/// An area's competition.
#[derive(Clone, Copy, Debug)]
pub struct Competition {
    /// The activation's form.
    pub activation: Activation,
    /// Where `θ` lies between the mean (0) and the maximum (1); `None` cuts nothing off.
    pub threshold: Option<f32>,
    /// The softmax's temperature.
    pub temperature: f32,
}

/// Neighbouring areas of one layer, each padded to whole vectors.
pub struct Contestants<'a> {
    /// The first one's place in its layer.
    pub first: usize,
    /// The neurons in each.
    pub size: usize,
    /// Their scores.
    pub scores: &'a mut [f32],
    /// The words of their activations, at this precision.
    pub activations: (&'a mut [f32], Precision),
    /// The winner of each.
    pub winners: &'a mut [Option<u32>],
}

impl Competition {
    /// Scores each of `areas` that is `due` afresh if `drives` are given, and writes its activations
    /// and its winner. If no score is above zero, it is silent and has none. `bias` is added to the
    /// scores after that test.
    #[inline]
    pub fn run(
        &self,
        isa: Isa,
        drives: Option<&Drives>,
        bias: Option<&[f32]>,
        areas: &mut Contestants,
        due: &[u32],
    ) {
        let length = areas.size.div_ceil(LANES);
        // The usual small areas get loops of known length, which stay in registers.
        with_token!(isa, simd => match length {
            1..=4 if bias.is_none() && self.is_graded() => match length {
                1 => self.run_apart::<_, 1>(simd, drives, None, areas, due),
                2 => self.run_apart::<_, 2>(simd, drives, None, areas, due),
                3 => self.run_apart::<_, 3>(simd, drives, None, areas, due),
                _ => self.run_apart::<_, 4>(simd, drives, None, areas, due),
            },
            _ => self.run_apart::<_, 0>(simd, drives, bias, areas, due),
        });
    }

    /// For graded areas of `LENGTH` vectors with no bias or, where that is 0, for any.
    #[inline(never)]
    fn run_apart<S: Simd, const LENGTH: usize>(
        &self,
        simd: S,
        drives: Option<&Drives>,
        bias: Option<&[f32]>,
        areas: &mut Contestants,
        due: &[u32],
    ) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let (this, bias, length) = match LENGTH {
                    0 => (*self, bias, areas.size.div_ceil(LANES)),
                    _ => (Self { activation: Activation::Graded, ..*self }, None, LENGTH),
                };
                let (first, size, precision) = (areas.first, areas.size, areas.activations.1);
                let (scores, words) = (vectors_mut(areas.scores), &mut *areas.activations.0);
                let (winners, width) = (&mut *areas.winners, precision.words(length * LANES));
                for &area in due {
                    let row = (area as usize).wrapping_sub(first);
                    let Some(winner) = winners.get_mut(row) else { continue };
                    let scores = &mut scores[row * length..][..length];
                    if let Some(drives) = drives {
                        drives.score_area(simd, (row, size), scores);
                    }
                    let mut out =
                        Codes::in_words(&mut words[row * width..][..width], size, precision);
                    *winner = this.run_on(simd, scores, bias, &mut out);
                }
            },
        );
    }

    #[inline(always)]
    fn is_graded(self) -> bool {
        matches!(self.activation, Activation::Graded)
    }

    #[inline(always)]
    fn run_on<S: Simd>(
        self,
        simd: S,
        scores: &[Vector],
        bias: Option<&[f32]>,
        out: &mut AreaCodesMut,
    ) -> Option<u32> {
        let contest = Contest::new(simd, scores, bias, out.len());
        // Silence cannot be predicted, and graded zeros need no branch of their own.
        if (bias.is_some() || !self.is_graded()) && contest.is_silent {
            out.clear();
            return None;
        }
        let (count, max, zero) = (scores.len(), contest.max, f32x16::splat(simd, 0.0));
        let cut = self.threshold.map_or(0.0, |threshold| contest.cut(threshold));
        match self.activation {
            Activation::Graded => out.store(
                count,
                #[inline(always)]
                |index| (contest.at(index, f32::MIN) - cut).max(zero).min(MAX_ACTIVATION),
            ),
            Activation::Scaled => out.store(
                count,
                #[inline(always)]
                |index| {
                    let scores = contest.at(index, f32::MIN);
                    scores.simd_eq(max).select(
                        zero + 1.0,
                        (scores - cut).max(zero) / (max - cut).max(f32::MIN_POSITIVE),
                    )
                },
            ),
            Activation::Softmax => {
                // A label seldom has more classes than this one vector holds.
                let first = self.exponentials(contest.at(0, f32::MIN), cut, max);
                let mut total = first;
                for index in 1..count {
                    total += self.exponentials(contest.at(index, f32::MIN), cut, max);
                }
                let total = total.reduce_sum();
                out.store(
                    count,
                    #[inline(always)]
                    |index| match index {
                        0 => first / total,
                        _ => self.exponentials(contest.at(index, f32::MIN), cut, max) / total,
                    },
                );
            }
            Activation::Function(activate) => {
                let mut values: SmallVec<Vector, 16> = repeat_n([0.0; LANES], count).collect();
                for (index, values) in values.iter_mut().enumerate() {
                    contest.at(index, 0.0).store_array(values);
                }
                let levels = Levels { max, theta: cut, temperature: self.temperature };
                activate(&mut values.as_flattened_mut()[..out.len()], levels);
                out.store(
                    count,
                    #[inline(always)]
                    |index| {
                        let values = load_vector(simd, &values[index]);
                        values.simd_gt(zero).select(values.min(MAX_ACTIVATION), zero)
                    },
                );
            }
        }
        contest.winner_if_any()
    }

    #[inline(always)]
    fn exponentials<S: Simd>(self, scores: f32x16<S>, cut: f32, max: f32) -> f32x16<S> {
        let exponents = (scores - max) / self.temperature;
        // Below e⁻²⁰ a share is too small to matter, and its square could be subnormal.
        let cut = if self.threshold.is_some() { cut } else { f32::MIN };
        let counts = (scores.simd_gt(cut) | scores.simd_eq(max)) & exponents.simd_gt(-20.0);
        counts.select(exp(exponents.max(-20.0)), f32x16::splat(scores.simd, 0.0))
    }
}

/// The first of an area's `size` neurons with the highest `score + bias`, unless no score is above zero.
pub fn winner(isa: Isa, scores: &[f32], bias: Option<&[f32]>, size: usize) -> Option<u32> {
    dispatch!(isa, simd => Contest::new(simd, vectors(scores), bias, size).winner_if_any())
}

/// An area's biased scores and what one pass over them finds.
pub(crate) struct Contest<'a, S: Simd> {
    simd: S,
    scores: &'a [Vector],
    bias: Option<&'a [Vector]>,
    size: usize,
    max: f32,
    mean: f32,
    is_silent: bool,
}

impl<'a, S: Simd> Contest<'a, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, scores: &'a [Vector], bias: Option<&'a [f32]>, size: usize) -> Self {
        let bias = bias.map(|bias| &vectors(bias)[..scores.len()]);
        let mut contest = Self { simd, scores, bias, size, max: 0.0, mean: 0.0, is_silent: false };
        let zero = f32x16::splat(simd, 0.0);
        let (mut drive, mut max, mut sum) = (zero, f32x16::splat(simd, f32::MIN), zero);
        for (index, scores) in scores.iter().enumerate() {
            drive = drive.max(load_vector(simd, scores));
            max = max.max(contest.at(index, f32::MIN));
            sum += contest.at(index, 0.0);
        }
        (contest.max, contest.mean) =
            (max.reduce_max(), sum.reduce_sum() * (1.0 / size as i32 as f32));
        contest.is_silent =
            if bias.is_some() { drive.simd_gt(zero).all_false() } else { contest.max <= 0.0 };
        contest
    }

    /// `θ = mean + threshold · (max − mean)`.
    #[inline(always)]
    pub(crate) fn cut(&self, threshold: f32) -> f32 {
        let cut = self.mean + threshold * (self.max - self.mean);
        if cut < self.max { cut } else { self.max }
    }

    /// A vector of biased scores, with `padding` past the last neuron.
    #[inline(always)]
    fn at(&self, index: usize, padding: f32) -> f32x16<S> {
        let mut scores = load_vector(self.simd, &self.scores[index]);
        if let Some(bias) = self.bias {
            scores += load_vector(self.simd, &bias[index]);
        }
        if index + 1 < self.scores.len() {
            return scores;
        }
        lanes_before(self.simd, index * LANES, self.size)
            .select(scores, f32x16::splat(self.simd, padding))
    }

    /// The lowest index with the highest score, unless the area is silent.
    #[inline(always)]
    pub(crate) fn winner_if_any(&self) -> Option<u32> {
        // From the back and with no early exit, as the winner's place cannot be predicted.
        let mut winner = 0;
        for index in (0..self.scores.len()).rev() {
            let lanes = self.at(index, f32::MIN).simd_eq(self.max).to_bitmask();
            winner = std::hint::select_unpredictable(
                lanes != 0,
                (index * LANES) as u32 + lanes.trailing_zeros(),
                winner,
            );
        }
        std::hint::select_unpredictable(self.is_silent, None, Some(winner))
    }
}
