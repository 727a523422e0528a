//! What a head keeps of each class of a table: the mean and the covariance of its numbers, and how
//! often it has each category, as in naive Bayes.

use std::ops::Range;

use areanet_kernels::{Isa, Triangle, vectors};

use super::places::Places;
use crate::arrays::{Arrays, Store, any};
use crate::error::Result;

/// In a wider table they are empty, as a class's covariance grows with the square of this.
const MOST_POSITIONS: usize = 128;
/// The lengths that bytes may give a bump of length ½.
const HALF_LENGTH: Range<f32> = 0.485..0.515;
/// They forget at this many frames, so that they follow a class that drifts.
const MEMORY: u32 = 1024;
/// The covariance of all classes counts as so many frames for each position.
const SHARED_FRAMES: f32 = 2.0;
/// What is added to every variance, as a share of their mean.
const FLOOR: f32 = 1e-3;
/// The same two for the share of a category, in frames and as it is.
const SHARED_CATEGORY_FRAMES: f32 = 32.0;
const CATEGORY_FLOOR: f32 = 0.003;

#[derive(Clone)]
pub(super) struct Gaussians {
    /// None for a class that has had no frame.
    pub classes: Vec<Option<Gaussian>>,
    /// How many of the input's positions they cover, which the first frame decides.
    positions: usize,
    channels: usize,
    places: Places,
    isa: Isa,
}

#[derive(Clone)]
pub(super) struct Gaussian {
    frames: u32,
    mean: Vec<f32>,
    covariance: Triangle,
    /// By input value, the share of its frames that had a category there.
    shares: Vec<f32>,
}

/// What a row holds.
pub(super) struct Cells {
    /// By position, where its number lies on its scale, or ½ where it has none.
    places: Vec<f32>,
    /// The input values that stand for its categories.
    categories: Vec<usize>,
}

/// A class's Gaussian, made ready to answer.
pub(super) struct Density {
    mean: Vec<f32>,
    /// `L`, where `L·Lᵀ` is its covariance, and the logarithm of that's determinant.
    factor: Triangle,
    volume: f32,
    /// By input value, the negative logarithm of its share.
    rarities: Vec<f32>,
}

impl Gaussians {
    /// For an input with so many `channels` at each position.
    pub fn new(isa: Isa, classes: usize, channels: usize) -> Self {
        let places = Places::new(channels);
        Self { classes: vec![None; classes], positions: 0, channels, places, isa }
    }

    /// How many positions are the table's own. Derived columns, which are far from Gaussian, come
    /// last and are all longer than ½. The strongest own column is then just that long.
    fn own_positions(&self, input: &[f32]) -> usize {
        let length = |channels: &[f32]| channels.iter().map(|it| it * it).sum::<f32>().sqrt();
        let lengths: Vec<_> = input.chunks_exact(self.channels).map(length).collect();
        let own = lengths.iter().rposition(|&it| it < HALF_LENGTH.end).map_or(0, |last| last + 1);
        let strongest = lengths[..own].iter().copied().fold(0.0, f32::max);
        if HALF_LENGTH.contains(&strongest) { own } else { lengths.len() }
    }

    /// Reads a row back. A number lights several channels of a position, and a category one.
    pub fn cells(&self, input: &[f32]) -> Cells {
        let mut categories = Vec::new();
        let place = |(position, channels): (usize, &[f32])| {
            let mut lit = (0..channels.len()).filter(|&at| channels[at] > 0.0);
            if let (first, None) = (lit.next(), lit.next()) {
                categories.extend(first.map(|at| position * self.channels + at));
                return 0.5;
            }
            self.places.of(channels)
        };
        let positions = input.chunks_exact(self.channels).take(self.positions);
        Cells { places: positions.enumerate().map(place).collect(), categories }
    }

    pub fn add(&mut self, input: &[f32], class: usize) {
        if self.classes[class].is_none() && self.classes.iter().all(Option::is_none) {
            let own = self.own_positions(input);
            self.positions = if own <= MOST_POSITIONS { own } else { 0 };
        }
        let Cells { places: mut values, categories } = self.cells(input);
        let Gaussian { frames, mean, covariance, shares } =
            self.classes[class].get_or_insert_with(|| Gaussian {
                frames: 0,
                mean: values.clone(),
                covariance: Triangle::new(values.len(), 0.0),
                shares: vec![0.0; self.positions * self.channels],
            });
        *frames = frames.saturating_add(1);
        let rate = 1.0 / MEMORY.min(*frames) as f32;
        let weight = (rate * (1.0 - rate)).sqrt();
        for (value, mean) in values.iter_mut().zip(mean) {
            let deviation = *value - *mean;
            (*value, *mean) = (weight * deviation, *mean + rate * deviation);
        }
        // The zeros keep it out of the slow subnormal range.
        let faded = |entry: f32| if entry.abs() > 1e-15 { (1.0 - rate) * entry } else { 0.0 };
        for entries in [&mut covariance.entries, &mut *shares] {
            entries.iter_mut().for_each(|entry| *entry = faded(*entry));
        }
        categories.into_iter().for_each(|at| shares[at] += rate);
        if !values.is_empty() {
            covariance.add_outer_products(self.isa, &values);
        }
    }

    /// The frames of each class so far.
    pub fn frames(&self) -> impl Iterator<Item = u32> {
        self.classes.iter().map(|class| class.as_ref().map_or(0, |it| it.frames))
    }

    /// Each class's covariance and shares count by its frames, beside the mean of all classes'.
    pub fn densities(&self) -> Vec<Option<Density>> {
        let known = || self.classes.iter().flatten();
        let count = |it: &Gaussian| it.frames.min(MEMORY) as f32;
        let (mut shared, all) =
            (Triangle::new(self.positions, 0.0), known().map(count).sum::<f32>());
        let mut usual = vec![0.0; self.positions * self.channels];
        for class in known() {
            let weight = count(class) / all;
            vectors::add_scaled(self.isa, &mut shared.entries, weight, &class.covariance.entries);
            vectors::add_scaled(self.isa, &mut usual, weight, &class.shares);
        }
        let ridge = FLOOR * shared.diagonal().sum::<f32>() / self.positions.max(1) as f32 + 1e-6;
        let density = |class: &Gaussian| {
            let share = count(class) / (count(class) + SHARED_FRAMES * self.positions as f32);
            let mut blend = shared.clone();
            let entries = blend.entries.iter_mut().zip(&class.covariance.entries);
            entries.for_each(|(blend, own)| *blend += share * (own - *blend));
            let factor = blend.cholesky(self.isa, 1.0, ridge);
            let volume = 2.0 * factor.diagonal().map(libm::logf).sum::<f32>();
            let trust = count(class) / (count(class) + SHARED_CATEGORY_FRAMES);
            let shares =
                usual.iter().zip(&class.shares).map(|(usual, own)| usual + trust * (own - usual));
            let rarities = shares.map(|share| -libm::logf(share + CATEGORY_FLOOR)).collect();
            Density { mean: class.mean.clone(), factor, volume, rarities }
        };
        self.classes.iter().map(|class| class.as_ref().map(density)).collect()
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        let known = self.classes.iter().flatten();
        let values =
            known.flat_map(|it| it.mean.iter().chain(&it.covariance.entries).chain(&it.shares));
        arrays.put(owner, "positions", vec![self.positions as u32]);
        arrays.put(owner, "frames", self.frames().collect());
        arrays.put(owner, "gaussians", values.copied().collect());
    }

    /// For an input of so many `values`.
    pub fn load(&mut self, values: usize, owner: &str, arrays: &mut Arrays) -> Result<()> {
        let fits = |it: u32| it as usize <= MOST_POSITIONS.min(values / self.channels);
        self.positions = arrays.take(owner, "positions", 1, fits)?[0] as usize;
        let frames: Vec<u32> = arrays.take(owner, "frames", self.classes.len(), any)?;
        let (side, blank) = (self.positions, Triangle::new(self.positions, 0.0));
        let each = side + blank.entries.len() + side * self.channels;
        let len = frames.iter().filter(|&&it| it > 0).count() * each;
        let values = arrays.take(owner, "gaussians", len, |it: f32| it.abs() <= 2.0)?;
        let mut values = values.into_iter();
        let mut gaussian = |frames| {
            let (mean, mut covariance) = (values.by_ref().take(side).collect(), blank.clone());
            covariance.entries = values.by_ref().take(blank.entries.len()).collect();
            let shares = values.by_ref().take(side * self.channels).collect();
            Gaussian { frames, mean, covariance, shares }
        };
        self.classes = frames.into_iter().map(|it| (it > 0).then(|| gaussian(it))).collect();
        Ok(())
    }
}

impl Cells {
    /// By position, how far its number lies past its scale's ends, in 200ths of the scale from 128.
    pub fn overshoots(&self) -> impl Iterator<Item = u8> {
        self.places.iter().map(|place| (128.5 + 200.0 * (place - place.clamp(0.0, 1.0))) as u8)
    }
}

impl Density {
    /// The negative log likelihood of a row, less what all classes have in common.
    pub fn surprise(&self, isa: Isa, cells: &Cells, scratch: &mut [Vec<f32>; 1]) -> f32 {
        let deviations = cells.places.iter().zip(&self.mean).map(|(place, mean)| place - mean);
        scratch[0].clear();
        scratch[0].extend(deviations.clone());
        self.factor.solve(isa, scratch);
        let squares: f32 = deviations.zip(&scratch[0]).map(|(a, b)| a * b).sum();
        0.5 * (self.volume + squares)
            + cells.categories.iter().map(|&at| self.rarities[at]).sum::<f32>()
    }
}
