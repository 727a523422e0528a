//! Setting a share of the data aside, so that nothing on one side gives the other away.
//!
//! `sketch` turns items into short vectors, `neighbours` links those that lie close, `agreeing`
//! finds rows that differ in a few cells, `copies` decides which are too close for chance, and
//! `splitter` divides the groups that come of it.

mod agreeing;
mod aligned;
mod cells;
mod copies;
mod neighbours;
mod sets;
mod sketch;
mod splitter;
#[cfg(test)]
mod tests;

pub use splitter::{SplitRule, Splitter};

use crate::Dataset;
use sketch::{Part, Sketches};

impl Dataset<'_> {
    /// Copies of the items kept and of those held out, as
    /// [`hold_out_indices`](Self::hold_out_indices) divides them.
    pub fn hold_out(&self, share: f64, seed: u64) -> (Dataset<'static>, Dataset<'static>) {
        Splitter::new(self, SplitRule::Auto).split(self, share, seed)
    }

    /// The items kept and those held out, as a [`Splitter`] with [`SplitRule::Auto`] divides them.
    pub fn hold_out_indices(&self, share: f64, seed: u64) -> (Vec<usize>, Vec<usize>) {
        Splitter::new(self, SplitRule::Auto).indices(self, share, seed)
    }

    /// How many of its items are copies or near copies of an item of `other`.
    pub fn copies_of(&self, other: &Dataset) -> usize {
        let parts = [other, self].map(Part::of);
        let Some(sketches) = Sketches::new(&parts) else { return 0 };
        let mut sets = copies::find(&sketches).sets;
        let first = parts[0].clips.len();
        let mut is_known = vec![false; sketches.len()];
        (0..first).for_each(|clip| is_known[sets.root(clip)] = true);
        let own = parts[1].clips.iter().zip(first..);
        own.filter(|&(_, at)| is_known[sets.root(at)]).map(|(clip, _)| clip.len()).sum()
    }
}
