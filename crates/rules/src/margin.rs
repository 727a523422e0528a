//! The label's `margin` rule.
//!
//! It teaches a working value beside each weight. The weight itself, which predictions and `down`
//! read, is the working value's average over time.

use areanet_graph::{Bank, Moments};

use crate::buffers::{Codes, Floats};
use crate::simd::{Isa, dot, dots};
use crate::standardise;

/// One projection into the label, as a lesson needs it.
pub struct Pupil {
    /// The bank's working values, lent by [`Bank::take_working`].
    pub working: Vec<f32>,
    /// The projection's moments, lent likewise.
    pub moments: Moments,
    /// How many sources the label has over all projections.
    all_sources: usize,
    /// From the moments, how far each source moves its weights. Empty until a lesson needs them.
    gains: Vec<f32>,
    /// The source activations of the frame being taught, less their means.
    sources: Floats,
    /// Those times their gains.
    direction: Vec<f32>,
}

impl Pupil {
    /// For a projection from so many of the label's `all_sources`. It has been lent nothing yet.
    pub fn new(sources: usize, all_sources: usize) -> Self {
        let (working, moments, gains, direction) = Default::default();
        Self { working, moments, all_sources, gains, sources: Floats::zeros(sources), direction }
    }

    #[inline(always)]
    fn standardises(&self) -> bool {
        !self.moments.means.is_empty()
    }

    /// What a step of 1 adds to the true label's working values.
    #[inline(always)]
    fn direction(&self) -> &[f32] {
        if self.standardises() { &self.direction } else { &self.sources }
    }
}

/// With `z = v·a`: `step = min(1, max(0, 1 − (z_true − z_rival)) / (2·a·d))`. The true label gains
/// `step · d`, and its strongest rival loses it. `d` is `a`; where sources are standardised, `a` is
/// less its mean, `d` is that times its gain, and the step is at most ½. `inputs` gives each
/// pupil's bank and sources.
///
/// A `resting` class is no rival; if all others rest, their mean stands in and nobody loses. While
/// any rests the moments stand still, because its weights were learned around them.
pub fn teach(
    isa: Isa,
    pupils: &mut [Pupil],
    inputs: &[(&Bank, &Codes)],
    label: usize,
    resting: &[bool],
    z: &mut [f32],
) {
    dispatch!(isa, simd => {
        z.fill(0.0);
        for (pupil, (bank, codes)) in pupils.iter_mut().zip(inputs) {
            codes.decode(simd, &mut pupil.sources);
            let standardises = pupil.standardises();
            let sources = &mut pupil.sources[..bank.slots()];
            if standardises {
                if !resting.contains(&true) {
                    standardise::observe(&mut pupil.moments, sources);
                }
                for (source, mean) in sources.iter_mut().zip(&pupil.moments.means) {
                    *source -= mean;
                }
            }
            // Classes that share each load of the sources take half the time.
            let whole = if bank.is_full() { z.len() / 5 * 5 } else { 0 };
            for (z, rows) in z[..whole].chunks_exact_mut(5).zip(pupil.working.chunks_exact(5 * sources.len())) {
                for (z, dot) in z.iter_mut().zip(dots::<_, 5>(simd, rows, sources)) {
                    *z += dot;
                }
            }
            for (class, z) in z.iter_mut().enumerate().skip(whole) {
                let (kernel, working) = (bank.kernel(class), &pupil.working[bank.span(class)]);
                if kernel.is_full() {
                    *z += dot(simd, working, sources);
                } else {
                    let mut sums = [0.0; 4];
                    kernel.for_each_slot(#[inline(always)] |place, slot| sums[place % 4] += working[place] * sources[slot]);
                    *z += sums.iter().sum::<f32>();
                }
            }
        }
        let others = (0..z.len()).filter(|&class| class != label && !resting[class]);
        let rival = others.reduce(|best, class| if z[class] > z[best] { class } else { best });
        let mean_of_others = || (z.iter().sum::<f32>() - z[label]) / (z.len() - 1) as f32;
        let lead = z[label] - rival.map_or_else(mean_of_others, |rival| z[rival]);
        if z.len() == 1 || lead >= 1.0 {
            return;
        }
        let mut energy = 0.0;
        for pupil in pupils.iter_mut() {
            if pupil.gains.is_empty() {
                standardise::gains(simd, &pupil.moments, pupil.all_sources, &mut pupil.gains);
                pupil.direction.resize(pupil.gains.len(), 0.0);
            }
            for ((direction, gain), source) in pupil.direction.iter_mut().zip(&pupil.gains).zip(&*pupil.sources) {
                *direction = gain * source;
            }
            energy += dot(simd, pupil.direction(), &pupil.sources);
        }

        let longest = if pupils[0].standardises() { 0.5 } else { 1.0 };
        let step = ((1.0 - lead) / (2.0 * energy)).min(longest);
        for (pupil, (bank, _)) in pupils.iter_mut().zip(inputs) {
            let mut all = std::mem::take(&mut pupil.working);
            for (class, step) in [(label, step)].into_iter().chain(rival.map(|rival| (rival, -step))) {
                let (kernel, working, direction) = (bank.kernel(class), &mut all[bank.span(class)], pupil.direction());
                if kernel.is_full() {
                    working.iter_mut().zip(direction).for_each(|(value, towards)| *value += step * towards);
                } else {
                    kernel.for_each_slot(#[inline(always)] |place, slot| working[place] += step * direction[slot]);
                }
            }
            pupil.working = all;
        }
    });
}

/// Whether the true class's score is more than `lead` above every other's.
pub fn leads_by(scores: &[f32], label: usize, lead: f32) -> bool {
    let bar = scores[label] - lead;
    scores.iter().filter(|&&score| score >= bar).count() == 1
}

/// The most lessons between two updates of the average.
pub const LONGEST_INTERVAL: u64 = 256;

/// The lessons between two updates of the average, once there have been `lessons`: the largest
/// power of two up to `lessons / 16`, within 1..=256. The average moves slowly, so sampling it
/// loses nothing, and frames between two updates can settle side by side.
#[inline]
pub fn interval(lessons: u64) -> u64 {
    1 << (lessons / 16).clamp(1, LONGEST_INTERVAL).ilog2()
}

/// How far the average moves after lesson number `lessons`, if it moves then:
/// `min(1, 3 · interval / lessons)`, so that a frame counts as the square of its number. Past
/// 2¹⁸ lessons the rate stays level, so a long stream never stalls.
#[inline]
pub fn averaging_rate(lessons: u64) -> Option<f32> {
    let interval = interval(lessons);
    let rate = || (3.0 * interval as f32 / lessons.min(1 << 18) as f32).min(1.0);
    (lessons.trailing_zeros() >= interval.ilog2()).then(rate)
}

/// Moves each weight towards its working value by `rate`. Then each source's smallest weight is
/// taken from all of its weights and working values, which changes no prediction; a source that
/// has lost a connection clamps both at zero instead. The sources' moments catch up too.
pub fn average(isa: Isa, bank: &mut Bank, pupil: &mut Pupil, rate: f32) {
    let working = &mut pupil.working;
    let (classes, slots) = (bank.neurons(), bank.slots());
    dispatch!(isa, _simd => {
        if !pupil.moments.means.is_empty() {
            standardise::fold(&mut pupil.moments);
        }
        pupil.gains.clear();
        let mut smallest = vec![f32::MAX; slots];
        for class in 0..classes {
            let span = bank.span(class);
            for (weight, value) in bank.weights_mut(class).iter_mut().zip(&working[span]) {
                *weight += rate * (value - *weight);
            }
            let kernel = bank.kernel(class);
            let lower = |smallest: &mut f32, weight: f32| *smallest = if weight < *smallest { weight } else { *smallest };
            if kernel.is_full() {
                smallest.iter_mut().zip(kernel.weights).for_each(|(smallest, &weight)| lower(smallest, weight));
            } else {
                kernel.for_each_slot(#[inline(always)] |place, slot| lower(&mut smallest[slot], kernel.weights[place]));
            }
        }
        let mut shifts = Vec::new();
        for class in 0..classes {
            let working = &mut working[bank.span(class)];
            if !bank.is_full() {
                shifts.resize(working.len(), 0.0);
                bank.kernel(class).for_each_slot(#[inline(always)] |place, slot| {
                    let is_whole = bank.fan_out(slot) == classes;
                    shifts[place] = if is_whole { smallest[slot] } else { 0.0 };
                    working[place] = if is_whole { working[place] } else { working[place].max(0.0) };
                });
            }
            let shifts = if bank.is_full() { &smallest } else { &shifts };
            for ((weight, value), shift) in bank.weights_mut(class).iter_mut().zip(working).zip(shifts) {
                let shifted = *weight - shift;
                *weight = if shifted > 1e-12 { shifted } else { 0.0 };
                *value -= shift;
            }
        }
    });
}
