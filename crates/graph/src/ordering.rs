//! Bubble ordering: strong connections rise one place a pass, and weak ones sink.

use std::iter::Sum;

use smallvec::SmallVec;

use crate::bank::Bank;
use crate::indices::{Indices, at_its_width};

/// A count of neighbouring list entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pairs {
    /// All pairs.
    pub all: u64,
    /// Those with the weaker entry first.
    pub unordered: u64,
}

impl Pairs {
    /// The share that is in order, if there is a pair.
    pub fn ordered_share(self) -> Option<f64> {
        (self.all > 0).then(|| 1.0 - self.unordered as f64 / self.all as f64)
    }

    pub(crate) fn of(weights: impl Iterator<Item = f32>) -> Self {
        let mut previous = None;
        let pairs = weights.filter_map(|weight| Some(previous.replace(weight)? < weight));
        pairs.map(|unordered| Self { all: 1, unordered: unordered.into() }).sum()
    }
}

impl Sum for Pairs {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |sum, count| Self {
            all: sum.all + count.all,
            unordered: sum.unordered + count.unordered,
        })
    }
}

/// One pass from head to tail. `weight(place, entry)` is asked before the entry at `place` moves.
/// Counts the swaps as unordered pairs.
#[inline]
pub(crate) fn bubble_pass<T: Copy>(list: &mut [T], weight: impl Fn(usize, T) -> f32) -> Pairs {
    let Some(&first) = list.first() else { return Pairs::default() };
    let (mut carried, mut lightest, mut swaps) = (first, weight(0, first), 0);
    for place in 1..list.len() {
        let (entry, its_weight) = (list[place], weight(place, list[place]));
        let swap = lightest < its_weight;
        list[place - 1] = std::hint::select_unpredictable(swap, entry, carried);
        carried = std::hint::select_unpredictable(swap, carried, entry);
        lightest = if swap { lightest } else { its_weight };
        swaps += u64::from(swap);
    }
    list[list.len() - 1] = carried;
    Pairs { all: list.len() as u64 - 1, unordered: swaps }
}

impl Bank {
    /// Gives a neuron's source list one bubble pass, and counts its swaps. O(n).
    pub fn sort_sources(&mut self, neuron: usize) -> Pairs {
        let span = self.span(neuron);
        let weights = &self.parts.weights[span.clone()];
        at_its_width!(&mut self.parts.source_order, order => {
            bubble_pass(&mut order[span], |_, place| weights[place as usize])
        })
    }

    /// Gives a slot's destination list one bubble pass, and counts its swaps. O(n log slots).
    pub fn sort_destinations(&mut self, slot: usize) -> Pairs {
        let weights: SmallVec<f32, 64> = self.destination_weights(slot).collect();
        let span = self.slot_span(slot);
        at_its_width!(&mut self.parts.destination_order, order => {
            bubble_pass(&mut order[span], |place, _| weights[place])
        })
    }

    /// How sorted a neuron's source list is.
    pub fn source_pairs(&self, neuron: usize) -> Pairs {
        Pairs::of(self.source_weights(neuron))
    }

    /// How sorted a slot's destination list is.
    pub fn destination_pairs(&self, slot: usize) -> Pairs {
        Pairs::of(self.destination_weights(slot))
    }

    /// The weights of a neuron's source list, in bubble order.
    pub fn source_weights(&self, neuron: usize) -> impl DoubleEndedIterator<Item = f32> {
        let weights = self.kernel(neuron).weights;
        self.parts.source_order.iter(self.span(neuron)).map(|place| weights[place])
    }

    fn destination_weights(&self, slot: usize) -> impl Iterator<Item = f32> {
        self.destinations(slot).filter_map(move |neuron| self.weight(neuron, slot))
    }
}
