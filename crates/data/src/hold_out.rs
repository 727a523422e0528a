//! Setting a share of the data aside.

use std::collections::BTreeMap;
use std::ops::Range;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Dataset;

impl Dataset<'_> {
    /// Copies of the items kept and of those held out, as
    /// [`hold_out_indices`](Self::hold_out_indices) divides them.
    pub fn hold_out(&self, share: f64, seed: u64) -> (Dataset<'static>, Dataset<'static>) {
        let (kept, held) = self.hold_out_indices(share, seed);
        (self.select(&kept), self.select(&held))
    }

    /// The items kept and those held out, each ascending. About `share` of each class is held out,
    /// but never all of it. Clips stay whole, and items with no label are always kept.
    pub fn hold_out_indices(&self, share: f64, seed: u64) -> (Vec<usize>, Vec<usize>) {
        let starts = match self.clip_starts() {
            [] => (0..self.len()).collect(),
            starts => starts.to_vec(),
        };
        let ends = starts.iter().copied().skip(1).chain([self.len()]);
        let mut clips_of_class: BTreeMap<u32, Vec<Range<usize>>> = BTreeMap::new();
        for (&start, end) in starts.iter().zip(ends) {
            if let Some(class) = self.labels()[end - 1] {
                clips_of_class.entry(class).or_default().push(start..end);
            }
        }

        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut is_held = vec![false; self.len()];
        // What rounding leaves over passes to the next class, so the total is right too. Starting
        // just under one rounds it up: a share above 0 holds something out.
        let mut owed = if share > 0.0 { 1.0 - 1e-6 } else { 0.0 };
        for clips in clips_of_class.values_mut() {
            clips.shuffle(&mut random);
            owed += share * clips.len() as f64;
            let count = (owed as usize).min(clips.len() - 1);
            owed = (owed - count as f64).min(1.0);
            clips[..count].iter().for_each(|clip| is_held[clip.clone()].fill(true));
        }
        (0..self.len()).partition(|&index| !is_held[index])
    }
}
