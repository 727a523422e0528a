//! The `discriminant` head: streaming linear discriminant analysis.
//!
//! It keeps sums, and sums do not depend on the order of the frames. So it cannot forget.

use areanet_graph::Bank;
use areanet_kernels::{Codes, Isa, Triangle, margin, vectors};
use parking_lot::Mutex;

use super::class_means::ClassMeans;
use super::head::{ArrayNames, Head, HeadSetup, Sample, grow_with_zeros};
use super::presence::{Heirs, Presence};
use crate::arrays::{Arrays, Store};
use crate::error::{Result, within};
use crate::registry::{Named, Settings};

/// Fitting takes their number cubed.
const MOST_SOURCES: usize = 4096;
/// The deviations that join the scatter together, and the most samples between two new answers.
const BATCH: usize = 32;
/// The scatter is halved at this many deviations, so that it follows a stream that drifts.
const MEMORY: u32 = 1 << 16;
/// The most deviations between two fits.
const LONGEST_INTERVAL: u32 = 2048;
/// The lead of a sure answer, in nats.
const SURE: f32 = 10.0;
/// A class is young for so many frames. The signs of surprise need more, as they take their scale
/// from frames that were answered, and a new class's first ones all look strange.
const YOUNG: u32 = 1024;
/// With fewer sources, chance alone would often take a known frame past the limit of distance.
const FEWEST_SOURCES: usize = 256;

inventory::submit!(Named::head(
    "discriminant",
    "Linear discriminant analysis: the nearest class mean, once the spread within classes is \
     whitened. The order of the frames does not matter. `floor` (0.01) is added to every variance, \
     as a share of their mean.",
    |setup, settings| Ok(Box::new(Discriminant::new(setup, settings)?)),
));

/// Its banks hold a copy of the class means, which is what a picture of a class shows.
struct Discriminant {
    isa: Isa,
    floor: f32,
    /// `L`, where `L·Lᵀ` is the covariance within classes as of the last fit, with its floor.
    factor: Triangle,
    /// By class, once it has a mean.
    filters: Vec<Option<Filter>>,
    heirs: Heirs,
    sums: Mutex<Sums>,
}

/// With `w = C⁻¹·mean`, a class's score is `w·a − w·mean / 2`.
#[derive(Clone)]
struct Filter {
    weights: Vec<f32>,
    offset: f32,
}

/// Aligned, so that writing it does not disturb the threads that read the rest.
#[repr(align(128))]
struct Sums {
    means: ClassMeans,
    presence: Presence,
    /// By class, whether its mean has moved since its filter was made.
    moved: Vec<bool>,
    /// `Σ d·dᵀ` over so many deviations, of which so many came since the last fit.
    scatter: Triangle,
    count: u32,
    unfitted: u32,
    /// The deviations that are still to join it, and how many it waits for.
    pending: Vec<f32>,
    batch: usize,
    scores: Vec<f32>,
}

impl Sums {
    fn take_pending(&mut self, isa: Isa) {
        if let count @ 1.. = (self.pending.len() / self.means.sources()) as u32 {
            self.scatter.add_outer_products(isa, &self.pending);
            self.pending.clear();
            (self.count, self.unfitted) = (self.count + count, self.unfitted + count);
        }
    }
}

impl Discriminant {
    fn new(setup: &HeadSetup, settings: &mut Settings) -> Result<Self> {
        let (&HeadSetup { isa, classes, .. }, floor) =
            (setup, settings.number("floor", 0.01, 1e-3..=1e3)?);
        let sources = setup.banks.iter().map(Bank::slots).sum();
        within("the number of sources of a `discriminant` head", sources, 0..=MOST_SOURCES)?;
        let sums = Sums {
            means: ClassMeans::new(isa, classes, sources, 0.0),
            presence: Presence::new(classes, false),
            moved: vec![false; classes],
            scatter: Triangle::new(sources, 0.0),
            count: 0,
            unfitted: 0,
            pending: Vec::new(),
            // A deviation that waits is saved, and one of the input would be the user's own frame.
            batch: if setup.input.is_some() { 1 } else { BATCH },
            scores: Vec::new(),
        };
        let (factor, heirs) = (Triangle::new(sources, 1.0), sums.presence.heirs());
        Ok(Self { isa, floor, factor, filters: vec![None; classes], heirs, sums: Mutex::new(sums) })
    }

    fn score(&self, row: &[f32], scores: &mut [f32]) {
        let mut lowest = f32::MAX;
        for (score, filter) in scores.iter_mut().zip(&self.filters) {
            if let Some(Filter { weights, offset }) = filter {
                *score = vectors::dot(self.isa, weights, row) - offset;
                lowest = lowest.min(*score);
            }
        }
        // A class with no mean is a sure loser.
        for (score, filter) in scores.iter_mut().zip(&self.filters) {
            *score = if filter.is_some() { *score - lowest + SURE } else { 0.0 };
        }
        self.heirs.apply(scores);
    }

    /// The floor is higher while there are few deviations for so many sources.
    fn fit(&mut self) {
        let Sums { scatter, count, unfitted, means, .. } = self.sums.get_mut();
        let (sources, scale) = (means.sources() as f32, 1.0 / *count as f32);
        let variance = scale * scatter.diagonal().sum::<f32>().max(0.0) / sources;
        let ridge = (self.floor + 0.1 * sources * scale) * variance + 1e-6;
        (self.factor, *unfitted) = (scatter.cholesky(self.isa, scale, ridge), 0);
        if *count >= MEMORY {
            let halved = |entry: f32| if entry.abs() > 1e-15 { 0.5 * entry } else { 0.0 };
            scatter.entries.iter_mut().for_each(|entry| *entry = halved(*entry));
            *count /= 2;
        }
    }

    /// Brings the banks and the filters up to date with the means, and with a new fit if told to.
    fn refresh(&mut self, banks: &mut [Bank], is_fitted_anew: bool) {
        if is_fitted_anew {
            self.fit();
        }
        let Sums { means, presence, moved, .. } = self.sums.get_mut();
        while let Some([one, other]) = presence.next_swap() {
            means.classes.swap(one, other);
            (moved[one], moved[other]) = (true, true);
        }
        self.heirs = presence.heirs();
        let mut stale = Vec::new();
        for (class, mean) in means.classes.iter().enumerate().filter(|it| it.1.count > 0) {
            if std::mem::take(&mut moved[class]) || is_fitted_anew {
                let mut start = 0;
                for bank in &mut *banks {
                    bank.update(class, |slot, _| mean.values[start + slot]);
                    start += bank.slots();
                }
                stale.push(class);
            }
        }
        self.solve(&stale);
    }

    /// Makes the filters of `classes` from their means.
    fn solve(&mut self, classes: &[usize]) {
        let mean = |class: usize| self.sums.get_mut().means.classes[class].values.clone();
        let mut solved: Vec<_> = classes.iter().copied().map(mean).collect();
        self.factor.solve(self.isa, &mut solved);
        for (&class, weights) in classes.iter().zip(solved) {
            let mean = &self.sums.get_mut().means.classes[class].values;
            let offset = 0.5 * vectors::dot(self.isa, &weights, mean);
            self.filters[class] = Some(Filter { weights, offset });
        }
    }
}

impl Head for Discriminant {
    fn answer(&self, _: &[Bank], sources: &[&Codes], scores: &mut [f32]) {
        let mut row = Vec::new();
        vectors::gather(self.isa, sources, &mut row);
        self.score(&row, scores);
    }

    fn wants(&self, _: &[f32], _: u32) -> bool {
        true
    }

    fn accumulate(&self, _: &[Bank], sources: &[&Codes], label: u32) {
        let (sums, label) = (&mut *self.sums.lock(), label as usize);
        let Sums { means, pending, .. } = sums;
        means.add(sources, label);
        sums.moved[label] = true;
        let earlier = (means.classes[label].count - 1) as f32;
        if earlier > 0.0 {
            // Welford's weight, which makes the sum that of the deviations from the final means.
            let weight = (earlier / (earlier + 1.0)).sqrt();
            pending.extend(means.deviation.iter().map(|deviation| weight * deviation));
        }
        if pending.len() == sums.batch * means.sources() {
            sums.take_pending(self.isa);
        }
        let Sums { means, presence, scores, .. } = sums;
        scores.resize(self.filters.len(), 0.0);
        self.score(&means.row, scores);
        if presence.observe(label, (scores, SURE), drop) {
            means.loosen(label);
        }
        presence.compare(label, means);
    }

    fn is_due(&self, number: u64) -> bool {
        number.is_multiple_of(margin::interval(number).min(BATCH as u64))
    }

    fn learn(&mut self, banks: &mut [Bank], _: &Sample) {
        let Sums { count, unfitted, .. } = *self.sums.get_mut();
        // The factor is fitted anew once the deviations have grown by a quarter.
        self.refresh(banks, unfitted >= (count / 5).clamp(BATCH as u32, LONGEST_INTERVAL));
    }

    fn catch_up(&mut self, banks: &mut [Bank]) {
        let sums = self.sums.get_mut();
        sums.take_pending(self.isa);
        let is_behind = sums.unfitted > 0 && sums.count >= BATCH as u32;
        self.refresh(banks, is_behind);
    }

    fn grow(&mut self, banks: &mut [Bank], classes: usize) {
        grow_with_zeros(banks, classes);
        let Sums { means, presence, moved, .. } = self.sums.get_mut();
        means.grow(classes);
        presence.grow(classes);
        moved.resize(classes, false);
        self.filters.resize(classes, None);
        self.heirs = presence.heirs();
    }

    fn answers_by(&self, _: usize) -> bool {
        false
    }

    fn keeps(&self, _: usize) -> bool {
        true
    }

    fn doubts(&self) -> bool {
        let Sums { means, count, unfitted, .. } = &*self.sums.lock();
        let has_young = means.classes.iter().any(|it| (1..YOUNG).contains(&it.count));
        has_young && count > unfitted && means.sources() >= FEWEST_SOURCES
    }

    /// With the squared Mahalanobis distance `d` from the class's mean, `S` sources and `n`
    /// deviations in the fit, it is `1 / (1 + (d / limit)¹²)`, where
    /// `limit = S · min(2.25, 2.5 · (n / S)^0.4)`.
    fn nearness(&self, sources: &[&Codes], class: usize) -> f32 {
        let Sums { means, count, unfitted, pending, .. } = &*self.sums.lock();
        let (mean, mut deviation) = (&means.classes[class], Vec::new());
        // How the newest class varies may still be missing from the fit.
        let missing = unfitted + (pending.len() / means.sources()) as u32;
        let is_unfitted = class + 1 == means.classes.len() && 4 * missing > mean.count;
        if is_unfitted || !(1..YOUNG).contains(&mean.count) {
            return 1.0;
        }
        vectors::gather(self.isa, sources, &mut deviation);
        vectors::add_scaled(self.isa, &mut deviation, -1.0, &mean.values);
        let mut solved = [deviation.clone()];
        self.factor.solve(self.isa, &mut solved);
        // The floor of a fit on few frames is high, and shortens every distance.
        let (size, fitted) = (means.sources() as f32, (count - unfitted) as f32);
        let limit = size * (2.5 * libm::powf(fitted / size, 0.4)).min(2.25);
        let ratio = vectors::dot(self.isa, &deviation, &solved[0]) / limit;
        (1.0 / (1.0 + libm::powf(ratio, 12.0))).max(0.0)
    }

    fn bytes(&self, port: usize) -> usize {
        let rows = 2 * self.filters.len() * self.sums.lock().means.sources();
        if port == 0 { size_of::<f32>() * (rows + 2 * self.factor.entries.len()) } else { 0 }
    }

    fn save(&self, names: &ArrayNames, arrays: &mut Arrays) {
        let (sums, owner) = (&*self.sums.lock(), &names.head);
        let waiting = (sums.pending.len() / sums.means.sources()) as u32;
        arrays.put(owner, "deviations", vec![sums.count, sums.unfitted, waiting]);
        arrays.put(owner, "pending", sums.pending.clone());
        arrays.put(owner, "scatter", sums.scatter.entries.clone());
        arrays.put(owner, "factor", self.factor.entries.clone());
        let filters = self.filters.iter().flatten();
        let values = filters.flat_map(|it| it.weights.iter().chain([&it.offset]));
        arrays.put(owner, "filters", values.copied().collect());
        let flags = self.filters.iter().zip(&sums.moved).flat_map(|it| [it.0.is_some(), *it.1]);
        arrays.put(owner, "flags", flags.map(u8::from).collect());
        sums.means.save(owner, arrays);
        sums.presence.save(&format!("{owner}.presence"), arrays);
        self.heirs.save(owner, arrays);
    }

    fn load(&mut self, _: &[Bank], names: &ArrayNames, arrays: &mut Arrays) -> Result<()> {
        let (sums, owner, classes) = (self.sums.get_mut(), &names.head, self.filters.len());
        let (len, is_sum) = (self.factor.entries.len(), |it: f32| it.abs() < 1e24);
        let counts = arrays.take(owner, "deviations", 3, |it: u32| it <= 2 * MEMORY)?;
        (sums.count, sums.unfitted) = (counts[0], counts[1].min(counts[0]));
        let waiting = (counts[2] as usize).min(sums.batch - 1);
        sums.pending = arrays.take(owner, "pending", waiting * sums.means.sources(), is_sum)?;
        sums.scatter.entries = arrays.take(owner, "scatter", len, is_sum)?;
        self.factor.entries = arrays.take(owner, "factor", len, is_sum)?;
        sums.means.load(owner, arrays)?;
        sums.presence = Presence::load(classes, &format!("{owner}.presence"), arrays)?;
        self.heirs = Heirs::load(classes, owner, arrays)?;
        let flags = arrays.take(owner, "flags", 2 * classes, |it: u8| it <= 1)?;
        let (flags, len) = (flags.as_chunks::<2>().0, sums.means.sources() + 1);
        let count = flags.iter().filter(|flags| flags[0] == 1).count();
        let values = arrays.take(owner, "filters", count * len, is_sum)?;
        let mut filters = values.chunks_exact(len).filter_map(|values| {
            values.split_last().map(|(&offset, weights)| Filter { weights: weights.into(), offset })
        });
        self.filters = flags.iter().map(|it| (it[0] == 1).then(|| filters.next())?).collect();
        sums.moved = flags.iter().map(|flags| flags[1] == 1).collect();
        Ok(())
    }
}
