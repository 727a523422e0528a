//! Turns encoded [`Frames`] into the stream that a learner sees.
//!
//! `layout` divides the stream into segments, each of a `clips` list, `cursor` walks it from any frame,
//! `paint` computes the frames that are not plain data, and `reader` hands them out in batches.

mod chain;
mod clips;
mod config;
mod cursor;
mod layout;
mod paint;
mod pieces;
mod preview;
mod reader;
#[cfg(test)]
mod tests;
mod warp;
mod weights;

use std::path::PathBuf;

use etcetera::BaseStrategy;
use rand::SeedableRng;
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub use config::{Animations, ClassName, Occlusion, Phase, StreamConfig, StreamError, Variations};
pub use reader::{Batch, Reader};

pub use crate::hold_out::{SplitRule, Splitter};
use crate::{Frames, Shape};
use layout::Layout;

/// What a stream is made from.
#[derive(Clone, Debug)]
pub struct Sources<'a> {
    /// The run's own data.
    pub own: &'a Frames<'a>,
    /// Data with no labels, which is shown first.
    pub unlabelled: Option<&'a Frames<'a>>,
    /// The weight of each of its items, which says how often a pass shows it. Empty for once each.
    pub weights: &'a [f64],
    /// Each of [`StreamConfig::named_sets`], encoded like `own`, labels in the model's indices.
    pub named: Vec<(&'a str, &'a Frames<'a>)>,
    /// The model's class names, by which phases choose classes.
    pub class_names: &'a [String],
    /// The folder that keeps the chains of animations, if any.
    pub cache: Option<PathBuf>,
}

impl<'a> Sources<'a> {
    /// The run's own data alone, with chains kept in the user's cache folder.
    pub fn new(own: &'a Frames<'a>, class_names: &'a [String]) -> Self {
        let folders = etcetera::choose_base_strategy().ok();
        let cache = folders.map(|folders| folders.cache_dir().join("areanet").join("chains"));
        Self { own, unlabelled: None, weights: &[], named: Vec::new(), class_names, cache }
    }
}

/// A sequence of frames that depends on nothing but its config, seed and data.
pub struct Stream<'a> {
    config: StreamConfig,
    seed: u64,
    shape: Shape,
    layout: Layout<'a>,
}

impl<'a> Stream<'a> {
    /// Checks the config against the data and lays the stream out. Animations are chained here.
    pub fn new(
        config: &StreamConfig,
        seed: u64,
        sources: &Sources<'a>,
    ) -> Result<Self, StreamError> {
        let shape = sources.own.shape;
        config.check()?;
        paint::check_fit(config, shape)?;
        Ok(Self { config: config.clone(), seed, shape, layout: Layout::new(config, sources)? })
    }

    /// How many frames it has.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// How many of its first frames are of the unlabelled data.
    pub fn unlabelled_frames(&self) -> usize {
        self.layout.unlabelled_frames
    }

    /// Whether it has no frames.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The shape of every frame.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether any clip is longer than one frame.
    pub fn has_clips(&self) -> bool {
        !self.config.as_stills && self.layout.lists.iter().any(clips::ClipList::has_clips)
    }

    /// Lends `consume` a reader that starts at frame `start`. The frames before it cost nothing.
    ///
    /// Computed frames are made ahead on a thread, which ends when `consume` returns.
    pub fn read<T>(&self, start: usize, consume: impl FnOnce(&mut Reader) -> T) -> T {
        reader::read(self, start, consume)
    }

    /// A generator of its own for each purpose and place, so that no frame depends on earlier ones.
    fn rng(&self, purpose: Purpose, place: &[usize]) -> Xoshiro256PlusPlus {
        let mix = |state: u64, word: usize| {
            rand::Rng::next_u64(&mut SplitMix64::seed_from_u64(state)) ^ word as u64
        };
        let state = place.iter().copied().fold(mix(self.seed, purpose as usize), mix);
        Xoshiro256PlusPlus::seed_from_u64(mix(state, 0))
    }
}

/// What random numbers are drawn for. Turning one step on leaves the others' numbers as they were.
#[derive(Clone, Copy)]
enum Purpose {
    Order,
    Stills,
    Labels,
    Motion,
    Occlusion,
    Noise,
    NoiseFrame,
}
