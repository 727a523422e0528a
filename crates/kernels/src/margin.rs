//! The `margin` rule: an averaged passive-aggressive classifier.
//!
//! It teaches a working value beside each weight. The weight itself, which predictions and `down`
//! read, is the working value's average over time.

use areanet_graph::{Bank, Kernel, valid_weight};
use fearless_simd::Simd;

use crate::codes::Codes;
use crate::floats::Floats;
use crate::simd::{Isa, dot, dots};
use crate::standardise::{self, Moments};

/// What the rule keeps of one projection, beside its weights.
pub struct Port {
    /// A working value for each weight of the bank, in the same order.
    pub working: Vec<f32>,
    /// The moments of its sources.
    pub moments: Moments,
    /// How many sources it has, and how many the head still has over all projections.
    slots: usize,
    all_sources: usize,
    /// From the moments, how far each source moves its weights. Empty until a sample needs them.
    gains: Vec<f32>,
    /// The source activations of the frame being learned, less their means.
    sources: Floats,
    /// Those times their gains.
    direction: Vec<f32>,
}

impl Port {
    /// For a projection from so many of the head's `all_sources`.
    pub fn new(working: Vec<f32>, moments: Moments, [sources, all_sources]: [usize; 2]) -> Self {
        let (gains, direction) = Default::default();
        let (slots, sources) = (sources, Floats::zeros(sources));
        Self { working, moments, slots, all_sources, gains, sources, direction }
    }

    /// Says that so many connected sources of the head have become so many.
    pub fn recount(&mut self, before: usize, after: usize) {
        self.all_sources = self.all_sources + after - before;
        self.gains.clear();
    }

    /// Takes the means from the sources, which the moments first learn from if it `observes`.
    #[inline(always)]
    fn centre(&mut self, observes: bool) {
        if observes && self.standardises() {
            standardise::observe(&mut self.moments, &self.sources[..self.slots]);
        }
        for (source, mean) in self.sources.iter_mut().zip(&self.moments.means) {
            *source -= mean;
        }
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
/// less its mean, `d` is that times its gain, and the step is at most ½. Each port has a bank, and its
/// sources' activations in `inputs`.
///
/// A `resting` class is no rival; if all others rest, their mean stands in and nobody loses. While
/// any rests the moments stand still, because its weights were learned around them.
pub fn update(
    isa: Isa,
    ports: &mut [Port],
    (banks, inputs): (&[Bank], &[&Codes]),
    label: usize,
    resting: &[bool],
    z: &mut [f32],
) {
    dispatch!(isa, simd => {
        z.fill(0.0);
        for ((port, bank), codes) in ports.iter_mut().zip(banks).zip(inputs) {
            codes.decode(simd, &mut port.sources);
            port.centre(!resting.contains(&true));
            let sources = &port.sources[..bank.slots()];
            // Classes that share each load of the sources take half the time.
            let whole = if bank.is_full() { z.len() / 5 * 5 } else { 0 };
            for (z, rows) in z[..whole].as_chunks_mut::<5>().0.iter_mut().zip(port.working.chunks_exact(5 * sources.len())) {
                for (z, dot) in z.iter_mut().zip(dots::<_, 5>(simd, rows, sources)) {
                    *z += dot;
                }
            }
            for (class, z) in z.iter_mut().enumerate().skip(whole) {
                *z += weigh(simd, bank.kernel(class), &port.working[bank.span(class)], sources);
            }
        }
        let others = (0..z.len()).filter(|&class| class != label && !resting[class]);
        let rival = others.reduce(|best, class| if z[class] > z[best] { class } else { best });
        let mean_of_others = || (z.iter().sum::<f32>() - z[label]) / (z.len() - 1) as f32;
        let lead = z[label] - rival.map_or_else(mean_of_others, |rival| z[rival]);
        if z.len() > 1 {
            close_margin(simd, ports, banks, [Some(label), rival], (lead, 2.0));
        }
    });
}

/// Takes `a` for [`score`] and [`step`] from `row`, which has the sources of all ports in turn. If
/// it `observes`, their moments learn from it.
pub fn read(isa: Isa, ports: &mut [Port], mut row: &[f32], observes: bool) {
    dispatch!(isa, _simd => for port in ports {
        let own;
        (own, row) = row.split_at(port.slots);
        port.sources[..own.len()].copy_from_slice(own);
        port.centre(observes);
    });
}

/// Writes `z = v·a` for each of `classes`.
pub fn score(
    isa: Isa,
    ports: &[Port],
    banks: &[Bank],
    classes: impl Iterator<Item = usize>,
    z: &mut [f32],
) {
    dispatch!(isa, simd => for class in classes {
        z[class] = 0.0;
        for (port, bank) in ports.iter().zip(banks) {
            z[class] += weigh(simd, bank.kernel(class), &port.working[bank.span(class)], &port.sources);
        }
    });
}

/// The step of [`update`], in which the first of `movers` gains and the second loses. Where only
/// one is given, it moves twice as far.
pub fn step(isa: Isa, ports: &mut [Port], banks: &[Bank], movers: [Option<usize>; 2], lead: f32) {
    let parts = movers.iter().flatten().count() as f32;
    dispatch!(isa, simd => close_margin(simd, ports, banks, movers, (lead, parts)));
}

/// `Σ value · source` over a kernel's connections, which have these `values`.
#[inline(always)]
fn weigh<S: Simd>(simd: S, kernel: Kernel, values: &[f32], sources: &[f32]) -> f32 {
    if kernel.is_full() {
        return dot(simd, values, sources);
    }
    let mut sums = [0.0; 4];
    kernel.for_each_slot(
        #[inline(always)]
        |place, slot| sums[place % 4] += values[place] * sources[slot],
    );
    sums.iter().sum::<f32>()
}

/// Moves each of `movers` by one of so many `parts` of what would bring the `lead` to 1.
#[inline(always)]
fn close_margin<S: Simd>(
    simd: S,
    ports: &mut [Port],
    banks: &[Bank],
    movers: [Option<usize>; 2],
    (lead, parts): (f32, f32),
) {
    if lead >= 1.0 {
        return;
    }
    let mut energy = 0.0;
    for port in ports.iter_mut() {
        if port.gains.is_empty() {
            standardise::gains(simd, &port.moments, port.all_sources.max(1), &mut port.gains);
            port.direction.resize(port.gains.len(), 0.0);
        }
        for ((direction, gain), source) in
            port.direction.iter_mut().zip(&port.gains).zip(&*port.sources)
        {
            *direction = gain * source;
        }
        energy += dot(simd, port.direction(), &port.sources);
    }

    let longest = if ports[0].standardises() { 1.0 } else { 2.0 };
    let step = ((1.0 - lead) / (parts * energy)).min(longest / parts);
    for (port, bank) in ports.iter_mut().zip(banks) {
        let mut all = std::mem::take(&mut port.working);
        for (class, step) in movers.into_iter().zip([step, -step]) {
            let Some(class) = class else { continue };
            let (kernel, working, direction) =
                (bank.kernel(class), &mut all[bank.span(class)], port.direction());
            if kernel.is_full() {
                working
                    .iter_mut()
                    .zip(direction)
                    .for_each(|(value, towards)| *value += step * towards);
            } else {
                kernel.for_each_slot(
                    #[inline(always)]
                    |place, slot| working[place] += step * direction[slot],
                );
            }
        }
        port.working = all;
    }
}

/// Whether the true class's score is more than `lead` above every other's.
pub fn leads_by(scores: &[f32], label: usize, lead: f32) -> bool {
    let bar = scores[label] - lead;
    scores.iter().filter(|&&score| score >= bar).count() == 1
}

/// The most samples between two updates of the average.
pub const LONGEST_INTERVAL: u64 = 256;

/// The samples between two updates of the average, once there have been `samples`: the largest
/// power of two up to `samples / 16`, within 1..=256. The average moves slowly, so sampling it
/// loses nothing, and frames between two updates can settle side by side.
#[inline]
pub fn interval(samples: u64) -> u64 {
    1 << (samples / 16).clamp(1, LONGEST_INTERVAL).ilog2()
}

/// How far the average moves after sample number `samples`, if it moves then:
/// `min(1, 3 · interval / samples)`, so that a frame counts as the square of its number. Past
/// 2¹⁸ samples the rate stays level, so a long stream never stalls.
#[inline]
pub fn averaging_rate(samples: u64) -> Option<f32> {
    let interval = interval(samples);
    (samples.trailing_zeros() >= interval.ilog2()).then(|| rate(interval, samples))
}

/// The same rate, for an average of `samples` that has yet to take in the `fresh` ones.
#[inline]
pub fn rate(fresh: u64, samples: u64) -> f32 {
    (3.0 * fresh as f32 / samples.min(1 << 18) as f32).min(1.0)
}

/// Moves one class's weights towards its working values by `rate`, but not below zero.
pub fn average_class(isa: Isa, bank: &mut Bank, port: &Port, class: usize, rate: f32) {
    let working = &port.working[bank.span(class)];
    dispatch!(isa, _simd => for (weight, value) in bank.weights_mut(class).iter_mut().zip(working) {
        *weight = valid_weight(*weight + rate * (value - *weight));
    });
}

/// Moves each weight towards its working value by `rate`. Then each source's smallest weight is
/// taken from all of its weights and working values, which changes no prediction; a source that
/// has lost a connection clamps both at zero instead. The sources' moments catch up too.
pub fn average(isa: Isa, bank: &mut Bank, port: &mut Port, rate: f32) {
    let working = &mut port.working;
    let (classes, slots) = (bank.neurons(), bank.slots());
    dispatch!(isa, _simd => {
        if !port.moments.means.is_empty() {
            standardise::fold(&mut port.moments);
        }
        port.gains.clear();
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
