//! The `spread` head: label propagation along lateral links.
//!
//! A label falls on the neurons that match its frame best, and flows from them along the links
//! until it settles. Every class has one unit of it, so none can flood the others. That is a
//! personalised PageRank for each class, divided by each neuron's degree.

use areanet_graph::{Bank, LARGEST_WEIGHT, Lateral};
use areanet_kernels::Codes;

use super::head::{ArrayNames, Head, HeadSetup, Sample, grow_with_zeros};
use crate::arrays::{Arrays, Store, any};
use crate::error::{Result, within};
use crate::registry::{Named, Settings};

/// The sweeps that settle a class from nothing. Its later labels change less, and take fewer.
const SWEEPS: u32 = 64;
/// Added to each degree, so that a neuron with no links can hold a label.
const LEAK: f32 = 1e-3;
/// A neuron that holds less than this of every label has not been reached.
const TRACE: f32 = 1e-9;
/// A neuron this many widths below the best is too faint to count.
const REACH: f32 = 7.0;
/// The probability that a class has with no vote at all.
const DOUBT: f32 = 1e-4;

inventory::submit!(Named::head(
    "spread",
    "Label propagation: a few labels spread along the `lateral` links of the one layer that it \
     reads, and keep the share `carry` (0.99) at each hop. The best matched neurons then vote, each \
     less by a factor of e for every `width` (0.05) that its activation lies below the best. Where a \
     labelled frame matched less than `sure` (0.7), the neurons that its label reaches count less.",
    |setup, settings| Ok(Box::new(Spread::new(setup, settings)?)),
));

/// Its bank holds how much of each class's label has settled on each neuron.
struct Spread {
    carry: f32,
    width: f32,
    sure: f32,
    classes: Vec<Class>,
    /// By neuron, whether it is a labelled frame itself.
    is_named: Vec<bool>,
    /// By neuron, what its activation counts for in a vote: 1 if it is named, 0 if no label has
    /// reached it, and else the `fit` of the class that it holds most of.
    credits: Vec<f32>,
}

#[derive(Clone)]
struct Class {
    /// How many labels it has had.
    count: u32,
    /// By neuron, the share of those that fell there.
    seeds: Vec<f32>,
    /// The mean of `min(1, best match / sure)` over their frames. It is low for a thing that the
    /// links have never seen, whose label then falls on strangers.
    fit: f32,
}

impl Spread {
    fn new(setup: &HeadSetup, settings: &mut Settings) -> Result<Self> {
        within("the number of layers that a `spread` head reads", setup.banks.len(), 1..=1)?;
        let neurons = setup.banks[0].slots();
        Ok(Self {
            carry: settings.number("carry", 0.99, 0.0..=0.999)?,
            width: settings.number("width", 0.05, 1e-3..=1.0)?,
            sure: settings.number("sure", 0.7, 1e-3..=1.0)?,
            classes: vec![Class::new(neurons); setup.classes],
            is_named: vec![false; neurons],
            credits: vec![0.0; neurons],
        })
    }

    /// The neurons whose `values` are highest, with weights that sum to 1:
    /// `exp((value − best) / width)` over the sum of those.
    fn nearest(&self, values: impl Iterator<Item = f32> + Clone) -> Vec<(usize, f32)> {
        let best = values.clone().fold(0.0, f32::max);
        let active = values.enumerate().filter(|it| it.1 > 0.0);
        let gaps = active.map(|(neuron, value)| (neuron, (best - value) / self.width));
        let close = gaps.filter(|it| it.1 < REACH);
        let mut nearest: Vec<_> = close.map(|(neuron, gap)| (neuron, libm::expf(-gap))).collect();
        let sum: f32 = nearest.iter().map(|it| it.1).sum();
        nearest.iter_mut().for_each(|it| it.1 /= sum);
        nearest
    }

    /// Brings `credits` up to date with the levels in `bank`.
    fn refresh_credits(&mut self, bank: &Bank) {
        let mut leads = vec![TRACE; self.credits.len()];
        self.credits.fill(0.0);
        for (index, class) in self.classes.iter().enumerate().filter(|it| it.1.count > 0) {
            let kernel = bank.kernel(index);
            kernel.for_each_slot(|place, neuron| {
                if kernel.weights[place] > leads[neuron] {
                    leads[neuron] = kernel.weights[place];
                    self.credits[neuron] = if self.is_named[neuron] { 1.0 } else { class.fit };
                }
            });
        }
    }

    /// Moves a class's levels towards `level = (seed + carry · Σ weight · partner's level) / degree`,
    /// by over-relaxed sweeps that start from `kept` times the levels as they are.
    fn settle(&self, bank: &mut Bank, lateral: &Lateral, class: usize, how: (f32, u32)) {
        let ((kept, sweeps), seeds) = (how, &self.classes[class].seeds);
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
    }
}

impl Head for Spread {
    /// A score is the logarithm of the class's share of the votes, raised to be at least 0.
    fn answer(&self, banks: &[Bank], sources: &[&Codes], scores: &mut [f32]) {
        let votes = sources[0].iter().zip(&self.credits).map(|(activation, it)| activation * it);
        for (neuron, say) in self.nearest(votes) {
            let level = |class: usize| banks[0].weight(class, neuron).unwrap_or(0.0);
            let share = say / (0..scores.len()).map(level).sum::<f32>().max(TRACE);
            scores.iter_mut().enumerate().for_each(|(class, it)| *it += share * level(class));
        }
        scores.iter_mut().for_each(|score| *score = libm::log1pf(*score / DOUBT));
    }

    fn learn(&mut self, banks: &mut [Bank], sample: &Sample) {
        let mut fallen = self.nearest(sample.sources[0].iter());
        if !sample.recruits.is_empty() {
            // A recruit was silent, and yet it is this very frame.
            let share = if fallen.is_empty() { 1.0 } else { 0.5 } / sample.recruits.len() as f32;
            fallen.iter_mut().for_each(|it| it.1 /= 2.0);
            fallen.extend(sample.recruits.iter().map(|&(_, neuron)| (neuron, share)));
            sample.recruits.iter().for_each(|&(_, neuron)| self.is_named[neuron] = true);
        }
        if fallen.is_empty() {
            return;
        }
        let class = &mut self.classes[sample.label as usize];
        class.count = class.count.saturating_add(1);
        let rate = 1.0 / class.count as f32;
        class.fit += rate * ((sample.best_match / self.sure).min(1.0) - class.fit);
        class.seeds.iter_mut().for_each(|seed| *seed *= 1.0 - rate);
        fallen.into_iter().for_each(|(neuron, share)| class.seeds[neuron] += rate * share);
        let how = (1.0 - rate, (SWEEPS / class.count).max(2));
        let unlinked = &Lateral::new(if sample.lateral.is_some() { 0 } else { class.seeds.len() });
        self.settle(&mut banks[0], sample.lateral.unwrap_or(unlinked), sample.label as usize, how);
        self.refresh_credits(&banks[0]);
    }

    fn relinked(&mut self, banks: &mut [Bank], lateral: &Lateral) {
        for class in (0..self.classes.len()).filter(|&class| self.classes[class].count > 0) {
            self.settle(&mut banks[0], lateral, class, (1.0, SWEEPS));
        }
        self.refresh_credits(&banks[0]);
    }

    fn rewired(&mut self, _: usize, _: &Bank, after: &Bank) {
        self.refresh_credits(after);
    }

    fn grow(&mut self, banks: &mut [Bank], classes: usize) {
        grow_with_zeros(banks, classes);
        self.classes.resize(classes, Class::new(self.credits.len()));
    }

    fn keeps(&self, _: usize) -> bool {
        true
    }

    fn bytes(&self, _: usize) -> usize {
        self.credits.len() * (1 + size_of::<f32>() * (1 + self.classes.len()))
    }

    fn save(&self, names: &ArrayNames, arrays: &mut Arrays) {
        let (owner, classes) = (&names.head, || self.classes.iter());
        arrays.put(owner, "counts", classes().map(|class| class.count).collect());
        arrays.put(owner, "fits", classes().map(|class| class.fit).collect());
        arrays.put(owner, "seeds", classes().flat_map(|class| &class.seeds).copied().collect());
        arrays.put(owner, "named", self.is_named.iter().map(|&it| u8::from(it)).collect());
    }

    fn load(&mut self, banks: &[Bank], names: &ArrayNames, arrays: &mut Arrays) -> Result<()> {
        let (owner, classes, neurons) = (&names.head, self.classes.len(), self.credits.len());
        let is_share = |share: f32| (0.0..=2.0).contains(&share);
        let counts = arrays.take(owner, "counts", classes, any)?;
        let fits = arrays.take(owner, "fits", classes, is_share)?;
        let seeds = arrays.take(owner, "seeds", classes * neurons, is_share)?;
        let parts = counts.into_iter().zip(fits).zip(seeds.chunks(neurons));
        self.classes =
            parts.map(|((count, fit), seeds)| Class { count, seeds: seeds.into(), fit }).collect();
        let named = arrays.take(owner, "named", neurons, |it: u8| it <= 1)?;
        self.is_named = named.into_iter().map(|it| it == 1).collect();
        self.refresh_credits(&banks[0]);
        Ok(())
    }
}

impl Class {
    fn new(neurons: usize) -> Self {
        Self { count: 0, seeds: vec![0.0; neurons], fit: 0.0 }
    }
}
