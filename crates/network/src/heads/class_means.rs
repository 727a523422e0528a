//! Each class's running mean over all the sources of a head.

use areanet_kernels::{Codes, Isa, MAX_ACTIVATION, vectors};

use crate::arrays::{Arrays, Store};
use crate::error::Result;

/// A mean forgets at this many frames, so that it follows a class that drifts.
const MEMORY: u32 = 1 << 13;
/// What a mean counts as once its class has changed.
const AFTER_CHANGE: u32 = 16;

#[derive(Clone, Default)]
pub(super) struct ClassMean {
    /// Empty until the class has had a frame.
    pub values: Vec<f32>,
    /// The frames that it stands for.
    pub count: u32,
    /// Their mean squared distance from it.
    pub spread: f32,
}

pub(super) struct ClassMeans {
    pub classes: Vec<ClassMean>,
    /// The latest frame's sources.
    pub row: Vec<f32>,
    /// Those less the mean that its class had before, or zeros for a first frame.
    pub deviation: Vec<f32>,
    /// Frame `n` of a class counts as `n` to this power, which is 0 or 1.
    recency: f32,
    isa: Isa,
}

impl ClassMeans {
    pub fn new(isa: Isa, classes: usize, sources: usize, recency: f32) -> Self {
        let (row, deviation) = (Vec::new(), vec![0.0; sources]);
        Self { classes: vec![ClassMean::default(); classes], row, deviation, recency, isa }
    }

    pub fn sources(&self) -> usize {
        self.deviation.len()
    }

    pub fn grow(&mut self, classes: usize) {
        self.classes.resize(classes, ClassMean::default());
    }

    /// Moves a class's mean towards a frame by `(1 + recency) / (count + recency)`.
    pub fn add(&mut self, sources: &[&Codes], class: usize) {
        let Self { classes, row, deviation, recency, isa } = self;
        vectors::gather(*isa, sources, row);
        let mean = &mut classes[class];
        if mean.count == 0 {
            mean.values.clone_from(row);
        }
        mean.count = (mean.count + 1).min(MEMORY);
        let rate = (1.0 + *recency) / (mean.count as f32 + *recency);
        let squares = vectors::follow(*isa, &mut mean.values, row, rate, deviation);
        let spread = (1.0 - rate) * (mean.spread + rate * squares);
        mean.spread = if spread > 1e-12 { spread } else { 0.0 };
    }

    /// Lets a class's next frames outweigh all its earlier ones.
    pub fn loosen(&mut self, class: usize) {
        let count = &mut self.classes[class].count;
        *count = AFTER_CHANGE.min(*count);
    }

    /// The squared distance between the means of two classes that have both had frames.
    pub fn distance(&self, one: usize, other: usize) -> f32 {
        vectors::squared_distance(self.isa, &self.classes[one].values, &self.classes[other].values)
    }

    /// What chance would make that distance, if the frames of `other` were drawn like those of
    /// `one`, and no more than `most` of either were independent.
    pub fn chance_distance(&self, one: usize, other: usize, most: u32) -> f32 {
        let share = |class: usize| 1.0 / self.classes[class].count.min(most) as f32;
        (1.0 + self.recency / 3.0) * self.classes[one].spread * (share(one) + share(other))
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        let classes = || self.classes.iter();
        arrays.put(owner, "counts", classes().map(|it| it.count).collect());
        arrays.put(owner, "spreads", classes().map(|it| it.spread).collect());
        arrays.put(owner, "means", classes().map(|it| &it.values[..]).collect::<Vec<_>>().concat());
    }

    pub fn load(&mut self, owner: &str, arrays: &mut Arrays) -> Result<()> {
        let (classes, sources) = (self.classes.len(), self.sources());
        let counts = arrays.take(owner, "counts", classes, |it: u32| it <= MEMORY)?;
        let spreads = arrays.take(owner, "spreads", classes, |it| (0.0..1e24).contains(&it))?;
        let len = counts.iter().filter(|&&count| count > 0).count() * sources;
        let values =
            arrays.take(owner, "means", len, |it| (0.0..=2.0 * MAX_ACTIVATION).contains(&it))?;
        let mut rows = values.chunks_exact(sources);
        for ((mean, count), spread) in self.classes.iter_mut().zip(counts).zip(spreads) {
            let values = (count > 0).then(|| rows.next()).flatten().unwrap_or_default().to_vec();
            *mean = ClassMean { values, count, spread };
        }
        Ok(())
    }
}
