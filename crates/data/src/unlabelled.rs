//! Data with no labels, which a data set may bring along to be learned first.

use std::sync::Arc;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Dataset;
use crate::labels::Labels;

impl Dataset<'_> {
    /// The same items, with `unlabelled` ones to learn before them. Any labels that those have are
    /// dropped here, so nothing can read them.
    pub fn with_unlabelled(self, unlabelled: Dataset<'static>) -> Self {
        let unlabelled = Dataset {
            labels: Labels::none(unlabelled.len()),
            weights: Vec::new(),
            unlabelled: None,
            ..unlabelled
        };
        Self { unlabelled: Some(Arc::new(unlabelled)), ..self }
    }

    /// Data that has only `unlabelled` items.
    pub fn only_unlabelled(unlabelled: Dataset<'static>) -> Dataset<'static> {
        let nothing = Dataset { labels: Labels::none(0), ..unlabelled.select(&[]) };
        nothing.with_unlabelled(unlabelled)
    }

    /// The items that are learned before its own, if there are any.
    pub fn unlabelled(&self) -> Option<&Dataset<'static>> {
        self.unlabelled.as_deref()
    }

    /// A copy of its own items alone.
    pub fn without_unlabelled(&self) -> Dataset<'static> {
        Dataset { unlabelled: None, ..self.select(&Vec::from_iter(0..self.len())) }
    }

    /// So many items of each class, drawn by `seed`, with all the items as their unlabelled data.
    pub fn with_few_labels(&self, each: usize, seed: u64) -> Dataset<'static> {
        let mut items = Vec::from_iter(0..self.len());
        items.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut counts = vec![0; self.classes().len()];
        items.retain(|&item| {
            self.labels()[item].is_some_and(|class| {
                counts[class as usize] += 1;
                counts[class as usize] <= each
            })
        });
        items.sort_unstable();
        self.select(&items).with_unlabelled(self.without_unlabelled())
    }
}
