//! The sources of neurons that each have their own.

use rand::{Rng, RngExt};

/// Which sources each neuron of a sparse field has.
///
/// The source layer is cut into one run of neurons for each slot, and a hash picks a neuron's source
/// from each run. So its sources are distinct and ascend, and take no memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Scatter {
    /// Where each run starts, and where the last one ends.
    bounds: Vec<u32>,
    key: u32,
}

impl Scatter {
    /// Gives each neuron `count` of so many `sources`. Panics unless there are enough.
    pub fn new(count: usize, sources: usize, rng: &mut impl Rng) -> Self {
        assert!((1..=sources).contains(&count), "too few sources");
        let bound = |slot| (slot as u64 * sources as u64 / count as u64) as u32;
        Self { bounds: (0..=count).map(bound).collect(), key: rng.random() }
    }

    /// How many sources a neuron has.
    #[inline]
    pub fn slots(&self) -> usize {
        self.bounds.len() - 1
    }

    /// How many neurons the source layer has.
    #[inline]
    pub fn source_neurons(&self) -> usize {
        self.bounds[self.slots()] as usize
    }

    /// The source in a slot of the neuron at this index in its layer.
    #[inline]
    pub fn source(&self, neuron: usize, slot: usize) -> usize {
        self.draw(neuron * self.slots() + slot, self.bounds[slot], self.bounds[slot + 1])
    }

    /// The same for each of its slots.
    #[inline(always)]
    pub fn sources(&self, neuron: usize) -> impl Iterator<Item = usize> {
        let (first, runs) = (neuron * self.slots(), self.bounds.iter().zip(&self.bounds[1..]));
        runs.enumerate().map(move |(slot, (&start, &end))| self.draw(first + slot, start, end))
    }

    /// Each `(neuron, slot)` that reads `source`, among so many `neurons`. O(neurons).
    pub fn fed_by(&self, source: usize, neurons: usize) -> impl Iterator<Item = (usize, usize)> {
        let slot = self.bounds.partition_point(|&start| start as usize <= source) - 1;
        (0..neurons).filter(move |&it| self.source(it, slot) == source).map(move |it| (it, slot))
    }

    #[inline(always)]
    fn draw(&self, connection: usize, start: u32, end: u32) -> usize {
        // MurmurHash3's finaliser.
        let mut hash = connection as u32 ^ self.key;
        hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
        hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
        let share = u64::from(hash ^ hash >> 16).wrapping_mul(u64::from(end.wrapping_sub(start)));
        start.wrapping_add((share >> 32) as u32) as usize
    }
}
