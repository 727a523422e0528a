//! The `spread` head: label propagation along lateral links.
//!
//! A label falls on the neurons that match its frame best, and flows from them along the links
//! until it settles. Every class has one unit of it, so none can flood the others. That is a
//! personalised PageRank for each class, divided by each neuron's degree.

use areanet_graph::{Bank, LARGEST_WEIGHT, Lateral};
use areanet_kernels::Codes;

use super::head::{ArrayNames, Head, HeadSetup, Sample};
use crate::arrays::{Arrays, Store, any};
use crate::error::{Result, within};
use crate::registry::{Named, Settings};

/// The sweeps that settle a class from nothing. Its later labels change less, and take fewer.
const SWEEPS: u32 = 64;
/// Added to each degree, so that a neuron with no links can hold a label.
const LEAK: f32 = 1e-3;
/// A neuron that holds less than this of all labels together has not been reached.
const TRACE: f32 = 1e-9;
/// A neuron this many widths below the best is too faint to count.
const REACH: f32 = 7.0;
/// The probability that a class has with no vote at all.
const DOUBT: f32 = 1e-4;

inventory::submit!(Named::head(
    "spread",
    "Label propagation: a few labels spread along the `lateral` links of the one layer that it \
     reads, and keep the share `carry` (0.99) at each hop. The best matched neurons then vote, each \
     less by a factor of e for every `width` (0.05) that its activation lies below the best.",
    |setup, settings| Ok(Box::new(Spread::new(setup, settings)?)),
));

/// Its bank holds how much of each class's label has settled on each neuron.
struct Spread {
    carry: f32,
    width: f32,
    /// By class and neuron, the share of the class's labels that fell there.
    seeds: Vec<Vec<f32>>,
    /// By class, how many labels it has had.
    counts: Vec<u32>,
    /// By neuron, whether some label has settled on it.
    is_reached: Vec<bool>,
}

impl Spread {
    fn new(setup: &HeadSetup, settings: &mut Settings) -> Result<Self> {
        within("the number of layers that a `spread` head reads", setup.banks.len(), 1..=1)?;
        let neurons = setup.banks[0].slots();
        Ok(Self {
            carry: settings.number("carry", 0.99, 0.0..=0.999)?,
            width: settings.number("width", 0.05, 1e-3..=1.0)?,
            seeds: vec![vec![0.0; neurons]; setup.classes],
            counts: vec![0; setup.classes],
            is_reached: vec![false; neurons],
        })
    }

    /// The best matched of the active neurons that `take_part`, with weights that sum to 1:
    /// `exp((activation − best) / width)` over the sum of those.
    fn nearest(&self, activations: &Codes, take_part: impl Fn(usize) -> bool) -> Vec<(usize, f32)> {
        let active = activations.iter().enumerate().filter(|it| it.1 > 0.0 && take_part(it.0));
        let best = active.clone().map(|it| it.1).fold(0.0, f32::max);
        let gaps = active.map(|(neuron, activation)| (neuron, (best - activation) / self.width));
        let close = gaps.filter(|it| it.1 < REACH);
        let mut nearest: Vec<_> = close.map(|(neuron, gap)| (neuron, libm::expf(-gap))).collect();
        let sum: f32 = nearest.iter().map(|it| it.1).sum();
        nearest.iter_mut().for_each(|it| it.1 /= sum);
        nearest
    }

    /// Moves a class's levels towards `level = (seed + carry · Σ weight · partner's level) / degree`,
    /// by over-relaxed sweeps that start from `kept` times the levels as they are.
    fn settle(&mut self, bank: &mut Bank, lateral: &Lateral, class: usize, how: (f32, u32)) {
        let ((kept, sweeps), seeds) = (how, &self.seeds[class]);
        let (kernel, mut levels) = (bank.kernel(class), vec![0.0; seeds.len()]);
        kernel.for_each_slot(|place, slot| levels[slot] = kept * kernel.weights[place]);
        let degrees: Vec<f32> = (0..seeds.len()).map(|it| lateral.degree(it) + LEAK).collect();
        let relaxation = 2.0 / (1.0 + (1.0 - self.carry * self.carry).sqrt());
        for sweep in (0..sweeps).rev() {
            // A last plain sweep takes the overshoot out.
            let step = if sweep == 0 { 1.0 } else { relaxation };
            for neuron in 0..seeds.len() {
                let inflow: f32 = lateral.partners(neuron).map(|(at, it)| it * levels[at]).sum();
                let target = (seeds[neuron] + self.carry * inflow) / degrees[neuron];
                let level = levels[neuron] + step * (target - levels[neuron]);
                levels[neuron] = if level > 1e-12 { level.min(LARGEST_WEIGHT) } else { 0.0 };
            }
        }
        bank.update(class, |slot, _| levels[slot]);
        self.is_reached.iter_mut().zip(levels).for_each(|(it, level)| *it |= level > TRACE);
    }
}

impl Head for Spread {
    /// A score is the logarithm of the class's share of the votes, raised to be at least 0.
    fn answer(&self, banks: &[Bank], sources: &[&Codes], scores: &mut [f32]) {
        for (neuron, say) in self.nearest(sources[0], |neuron| self.is_reached[neuron]) {
            let level = |class: usize| banks[0].weight(class, neuron).unwrap_or(0.0);
            let share = say / (0..scores.len()).map(level).sum::<f32>().max(TRACE);
            scores.iter_mut().enumerate().for_each(|(class, it)| *it += share * level(class));
        }
        scores.iter_mut().for_each(|score| *score = libm::log1pf(*score / DOUBT));
    }

    fn learn(&mut self, banks: &mut [Bank], sample: &Sample) {
        let (class, neurons) = (sample.label as usize, self.is_reached.len());
        let mut fallen = self.nearest(sample.sources[0], |_| true);
        if !sample.recruits.is_empty() {
            // A recruit was silent, and yet it is this very frame.
            let share = if fallen.is_empty() { 1.0 } else { 0.5 };
            fallen.iter_mut().for_each(|it| it.1 /= 2.0);
            let share = share / sample.recruits.len() as f32;
            fallen.extend(sample.recruits.iter().map(|&(_, neuron)| (neuron, share)));
        }
        if fallen.is_empty() {
            return;
        }
        self.counts[class] = self.counts[class].saturating_add(1);
        let (count, seeds) = (self.counts[class], &mut self.seeds[class]);
        let rate = 1.0 / count as f32;
        seeds.iter_mut().for_each(|seed| *seed *= 1.0 - rate);
        fallen.into_iter().for_each(|(neuron, share)| seeds[neuron] += rate * share);
        let unlinked = &Lateral::new(if sample.lateral.is_some() { 0 } else { neurons });
        let how = (1.0 - rate, (SWEEPS / count).max(2));
        self.settle(&mut banks[0], sample.lateral.unwrap_or(unlinked), class, how);
    }

    fn relinked(&mut self, banks: &mut [Bank], lateral: &Lateral) {
        self.is_reached.fill(false);
        for class in 0..self.counts.len() {
            if self.counts[class] > 0 {
                self.settle(&mut banks[0], lateral, class, (1.0, SWEEPS));
            }
        }
    }

    fn grow(&mut self, banks: &mut [Bank], classes: usize) {
        super::head::grow_with_zeros(banks, classes);
        self.seeds.resize(classes, vec![0.0; self.is_reached.len()]);
        self.counts.resize(classes, 0);
    }

    fn keeps(&self, _: usize) -> bool {
        true
    }

    fn bytes(&self, _: usize) -> usize {
        self.is_reached.len() * (1 + size_of::<f32>() * self.seeds.len())
    }

    fn save(&self, names: &ArrayNames, arrays: &mut Arrays) {
        arrays.put(&names.head, "counts", self.counts.clone());
        arrays.put(&names.head, "seeds", self.seeds.concat());
        arrays.put(
            &names.head,
            "reached",
            self.is_reached.iter().map(|&it| u8::from(it)).collect(),
        );
    }

    fn load(&mut self, _: &[Bank], names: &ArrayNames, arrays: &mut Arrays) -> Result<()> {
        let (owner, classes, neurons) = (&names.head, self.counts.len(), self.is_reached.len());
        self.counts = arrays.take(owner, "counts", classes, any)?;
        let seeds =
            arrays.take(owner, "seeds", classes * neurons, |it| (0.0..1e6).contains(&it))?;
        self.seeds = seeds.chunks(neurons).map(<[f32]>::to_vec).collect();
        let reached = arrays.take(owner, "reached", neurons, |it: u8| it <= 1)?;
        self.is_reached = reached.into_iter().map(|it| it == 1).collect();
        Ok(())
    }
}
