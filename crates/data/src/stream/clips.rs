//! The clips that one pass over some data is made of.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::{StreamConfig, chain};
use crate::Frames;

/// Clips of one data set, before shuffling. A still is a clip of one item.
pub(super) struct ClipList<'a> {
    pub data: &'a Frames<'a>,
    /// The items of every clip, one clip after another.
    items: Vec<usize>,
    /// Where each clip starts in `items`, and where the last ends.
    bounds: Vec<usize>,
    /// How many frames are made of each item.
    pub repeats: usize,
}

impl<'a> ClipList<'a> {
    /// Takes `clips` of the data, and chains them first if the config asks for animations.
    pub fn new(
        data: &'a Frames<'a>,
        clips: impl Iterator<Item = Range<usize>>,
        config: &StreamConfig,
        cache: Option<&Path>,
    ) -> Self {
        let mut list = Self { data, items: Vec::new(), bounds: vec![0], repeats: 1 };
        if let Some(animations) = config.animations {
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            for item in clips.flatten() {
                let class = data.labels[item].filter(|_| animations.within_class);
                groups.entry(class).or_default().push(item);
            }
            let chains: Vec<_> =
                groups.par_iter().map(|(_, items)| chain::chain(data, items, cache)).collect();
            for chain in chains {
                chain.chunks(animations.frames).for_each(|clip| list.push(clip.iter().copied()));
            }
        } else {
            clips.for_each(|clip| list.push(clip));
        }
        if let Some(variations) = config.variations.filter(|_| !list.has_clips()) {
            list.repeats = variations.frames;
        }
        list
    }

    fn push(&mut self, items: impl Iterator<Item = usize>) {
        self.items.extend(items);
        self.bounds.push(self.items.len());
    }

    pub fn clips(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The frames of one pass.
    pub fn frames(&self) -> usize {
        self.items.len() * self.repeats
    }

    pub fn has_clips(&self) -> bool {
        self.frames() > self.clips()
    }

    /// The item of a clip, where every clip has just one.
    pub fn only_item(&self, clip: usize) -> usize {
        self.items[clip]
    }

    pub fn clip(&self, clip: usize) -> &[usize] {
        &self.items[self.bounds[clip]..self.bounds[clip + 1]]
    }
}

/// The clips that the data came with, each with its class: that of its first labelled frame.
pub(super) fn clips_of(data: &Frames) -> impl Iterator<Item = (Range<usize>, Option<u32>)> {
    let starts = &data.clip_starts;
    let count = if starts.is_empty() { data.len() } else { starts.len() };
    (0..count).map(move |clip| {
        let items = match starts.get(clip) {
            Some(&start) => start..starts.get(clip + 1).copied().unwrap_or(data.len()),
            None => clip..clip + 1,
        };
        (items.clone(), data.labels[items].iter().find_map(|&label| label))
    })
}
