//! From an area's scores to its activations.

use std::iter::repeat_n;
use std::ops::Range;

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
                // Finding a cut is one long chain of steps. Those of several areas overlap if
                // nothing else comes between them.
                let mut found = [(0, Summary::default()); 8];
                for due in due.chunks(found.len()) {
                    let mut count = 0;
                    for row in due.iter().map(|&area| (area as usize).wrapping_sub(first)) {
                        if row >= winners.len() {
                            continue;
                        }
                        let scores = &mut scores[row * length..][..length];
                        if let Some(drives) = drives {
                            drives.score_area(simd, (row, size), scores);
                        }
                        found[count % 8] =
                            (row, Contest::new(simd, scores, bias, size).summary(this.threshold));
                        count += 1;
                    }
                    for &(row, summary) in &found[..count] {
                        let contest =
                            Contest::new(simd, &scores[row * length..][..length], bias, size);
                        let mut out =
                            Codes::in_words(&mut words[row * width..][..width], size, precision);
                        this.activate(&contest, summary, &mut out);
                        winners[row] = contest.winner(summary);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn is_graded(self) -> bool {
        matches!(self.activation, Activation::Graded)
    }

    #[inline(always)]
    fn activate<S: Simd>(self, contest: &Contest<S>, summary: Summary, out: &mut AreaCodesMut) {
        let (Summary { max, cut, is_silent }, simd) = (summary, contest.simd);
        // Silence cannot be predicted, and graded zeros need no branch of their own.
        if (contest.bias.is_some() || !self.is_graded()) && is_silent {
            return out.clear();
        }
        let (count, zero) = (contest.scores.len(), f32x16::splat(simd, 0.0));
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
                    // Few neurons of a large area are active, and a division takes long.
                    if count > 8 && scores.simd_ge(cut).all_false() {
                        return zero;
                    }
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
    dispatch!(isa, simd => Contest::new(simd, vectors(scores), bias, size).best())
}

/// An area's biased scores.
pub(crate) struct Contest<'a, S: Simd> {
    simd: S,
    scores: &'a [Vector],
    bias: Option<&'a [Vector]>,
    size: usize,
}

/// What one pass over them finds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    max: f32,
    /// `θ = mean + threshold · (max − mean)`, or zero with no threshold.
    pub cut: f32,
    is_silent: bool,
}

impl<'a, S: Simd> Contest<'a, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, scores: &'a [Vector], bias: Option<&'a [f32]>, size: usize) -> Self {
        Self { simd, scores, bias: bias.map(|bias| &vectors(bias)[..scores.len()]), size }
    }

    #[inline(always)]
    pub(crate) fn summary(&self, threshold: Option<f32>) -> Summary {
        let zero = f32x16::splat(self.simd, 0.0);
        let (mut drive, mut max, mut sum) = (zero, f32x16::splat(self.simd, f32::MIN), zero);
        // All but the last vector have no padding, and most areas have no bias.
        let plain = if self.bias.is_none() { self.scores.len() - 1 } else { 0 };
        for scores in &self.scores[..plain] {
            let scores = load_vector(self.simd, scores);
            (max, sum) = (max.max(scores), sum + scores);
        }
        for (index, scores) in self.scores.iter().enumerate().skip(plain) {
            drive = drive.max(load_vector(self.simd, scores));
            max = max.max(self.at(index, f32::MIN));
            sum += self.at(index, 0.0);
        }
        let (max, mut cut) = (max.reduce_max(), 0.0);
        if let Some(threshold) = threshold {
            let mean = sum.reduce_sum() * (1.0 / self.size as i32 as f32);
            cut = mean + threshold * (max - mean);
            cut = if cut < max { cut } else { max };
        }
        let is_silent =
            if self.bias.is_some() { drive.simd_gt(zero).all_false() } else { max <= 0.0 };
        Summary { max, cut, is_silent }
    }

    /// The lowest index with the highest score, unless the area is silent.
    #[inline(always)]
    pub(crate) fn best(&self) -> Option<u32> {
        self.winner(self.summary(None))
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

    /// Whether one of these vectors has the highest score, `max`.
    #[inline(always)]
    fn holds(&self, vectors: Range<usize>, max: f32) -> bool {
        let mut highest = f32x16::splat(self.simd, f32::MIN);
        for index in vectors {
            highest = highest.max(self.at(index, f32::MIN));
        }
        highest.simd_eq(max).any_true()
    }

    #[inline(always)]
    fn winner(&self, Summary { max, is_silent, .. }: Summary) -> Option<u32> {
        let (mut winner, mut start) = (0, 0);
        while start + 8 < self.scores.len() && !self.holds(start..start + 4, max) {
            start += 4;
        }
        // From the back and with no early exit, as the winner's place cannot be predicted.
        for index in (start..self.scores.len().min(start + 8)).rev() {
            let lanes = self.at(index, f32::MIN).simd_eq(max).to_bitmask();
            winner = std::hint::select_unpredictable(
                lanes != 0,
                (index * LANES) as u32 + lanes.trailing_zeros(),
                winner,
            );
        }
        std::hint::select_unpredictable(is_silent, None, Some(winner))
    }
}
