//! Weights of items, which a stream honours by how often it shows each.

use std::ops::Range;

use crate::{Dataset, Error, Result};

/// Weights make a pass at most this many times as long.
const MOST_GROWTH: f64 = 4.0;

impl Dataset<'_> {
    /// Gives each item, or each clip, a weight of 0 or more. Only their ratios matter, and an item
    /// of weight 0 is as good as absent.
    pub fn with_weights(mut self, weights: Vec<f32>) -> Result<Self> {
        let bad = |problem: String| Err(Error::bad_input(self.origin(), problem));
        if let Some(at) = weights.iter().position(|it| !(it.is_finite() && *it >= 0.0)) {
            let found = weights[at];
            return bad(format!("weight {at} (from 0) is {found}; expected a number of 0 or more"));
        }
        if !weights.iter().any(|&weight| weight > 0.0) {
            return bad("all its weights are zero; at least one must be above zero".into());
        }
        self.weights = match weights.len() {
            count if count == self.len() => weights,
            count if count == self.clip_starts.len() => {
                let clip_of = |item| self.clip_starts.partition_point(|&start| start <= item) - 1;
                (0..self.len()).map(|item| weights[clip_of(item)]).collect()
            }
            count => return bad(format!("it has {} items but {count} weights", self.len())),
        };
        Ok(self)
    }

    /// Each item's weight. Empty when all count alike.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }
}

/// The clips of one pass. The lightest comes once and the others in proportion, unless the pass
/// would grow too long: then only a share of the light ones comes. Repeats are spread evenly.
pub(super) fn repeated(
    clips: impl Iterator<Item = Range<usize>>,
    weights: &[f64],
    labels: &[Option<u32>],
) -> Vec<Range<usize>> {
    let clips: Vec<_> = clips.collect();
    if weights.is_empty() {
        return clips;
    }
    let weight = |clip: &Range<usize>| weights[clip.start];
    let present = || clips.iter().map(weight).filter(|&weight| weight > 0.0);
    let mean = present().sum::<f64>() / present().count() as f64;
    let unit = present().fold(f64::INFINITY, f64::min).max(mean / MOST_GROWTH);

    // What rounding leaves over passes to the next clip of the same weight and class.
    let mut by_weight: Vec<_> = (0..clips.len()).collect();
    by_weight.retain(|&at| weight(&clips[at]) > 0.0);
    by_weight.sort_by_key(|&at| (weight(&clips[at]).to_bits(), labels[clips[at].start]));
    let (mut showings, mut owed) = (Vec::new(), 0.5);
    for at in by_weight {
        owed += weight(&clips[at]) / unit;
        let count = owed as usize;
        owed -= count as f64;
        let place = |turn| (turn as f64 + at as f64 / clips.len() as f64) / count as f64;
        showings.extend((0..count).map(|turn| (place(turn), at)));
    }
    showings.sort_by(|a, b| a.0.total_cmp(&b.0));
    showings.into_iter().map(|(_, at)| clips[at].clone()).collect()
}
