//! The connections into one area from one projection.

use std::ops::Range;

use crate::indices::{Indices, at_its_width, heap_bytes};

/// No rule gives a weight near this, and sums of squares below it cannot overflow.
pub const LARGEST_WEIGHT: f32 = 1e12;

/// The nearest weight that a bank may hold, and zero for what is not a number. A weight that only
/// decays would turn subnormal in a long stream and slow every sum, so tiny ones are zero too.
#[inline]
pub fn valid_weight(weight: f32) -> f32 {
    let kept = if weight > 1e-12 { weight } else { 0.0 };
    if kept < LARGEST_WEIGHT { kept } else { LARGEST_WEIGHT }
}

/// The stored form of a [`Bank`]. Each list holds one entry for each live connection.
#[derive(Clone, Debug, PartialEq)]
pub struct BankParts {
    /// Each connection's slot, neuron by neuron and ascending. Empty while nothing is cut.
    pub slots: Indices,
    /// Each connection's weight, in the same order.
    pub weights: Vec<f32>,
    /// Neuron by neuron, its source list: places among its own weights, in bubble order.
    pub source_order: Indices,
    /// Slot by slot, its destination list: neurons, in bubble order.
    pub destination_order: Indices,
}

/// The connections from the slots of an area's field to its neurons.
///
/// Weights lie in slot order, so that learning streams through them and sorting moves only narrow
/// indices. A bank owns both ends' lists, so areas learn, sort and prune independently.
#[derive(Clone, Debug, PartialEq)]
pub struct Bank {
    /// Where each neuron's connections start, and where the last one's end.
    pub(crate) neuron_starts: Vec<u32>,
    /// Where each slot's destination list starts, and where the last one ends.
    pub(crate) slot_starts: Vec<u32>,
    pub(crate) parts: BankParts,
}

/// One neuron's live incoming weights, in slot order.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    /// The weights.
    pub weights: &'a [f32],
    /// The bank's slot list and this kernel's start in it, once the kernel has holes.
    slots: Option<(&'a Indices, usize)>,
}

impl Kernel<'_> {
    /// Whether the neuron still has a connection in every slot.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.slots.is_none()
    }

    /// Calls `visit(place, slot)` for each live connection, where `place` indexes `weights`.
    #[inline(always)]
    pub fn for_each_slot(&self, mut visit: impl FnMut(usize, usize)) {
        let Some((slots, start)) = self.slots else {
            return (0..self.weights.len()).for_each(|place| visit(place, place));
        };
        at_its_width!(slots, list => {
            for (place, &slot) in list[start..][..self.weights.len()].iter().enumerate() {
                visit(place, slot as usize);
            }
        });
    }

    /// The slot of the weight at `place`.
    #[inline]
    pub fn slot(&self, place: usize) -> usize {
        self.slots.map_or(place, |(slots, start)| slots.get(start + place))
    }

    /// The places of the live connections among `slots`. O(log n).
    #[inline]
    pub fn places(&self, slots: Range<usize>) -> Range<usize> {
        let Some((live, start)) = self.slots else { return slots };
        let rank = |slot| live.rank(start..start + self.weights.len(), slot);
        rank(slots.start)..rank(slots.end)
    }

    /// The place of the connection in `slot`, unless it is cut. O(log n).
    #[inline]
    pub fn place(&self, slot: usize) -> Option<usize> {
        let Some((live, start)) = self.slots else { return Some(slot) };
        let place = live.rank(start..start + self.weights.len(), slot);
        (place < self.weights.len() && live.get(start + place) == slot).then_some(place)
    }

    /// The largest weight, or zero.
    #[inline(always)]
    pub fn strongest(&self) -> f32 {
        // Non-negative floats order as their bits do, and an integer maximum vectorises.
        f32::from_bits(
            self.weights.iter().map(|weight| weight.to_bits() as i32).fold(0, i32::max) as u32
        )
    }
}

impl Bank {
    /// Connects every slot to every neuron with weight zero.
    pub fn full(neurons: usize, slots: usize) -> Self {
        let count = neurons * slots;
        Self {
            neuron_starts: (0..=neurons).map(|neuron| (neuron * slots) as u32).collect(),
            slot_starts: (0..=slots).map(|slot| (slot * neurons) as u32).collect(),
            parts: BankParts {
                slots: Indices::with_capacity(slots, 0),
                weights: vec![0.0; count],
                source_order: Indices::counting(slots, neurons),
                destination_order: Indices::counting(neurons, slots),
            },
        }
    }

    /// The same with no list at either end, for a sparse field. It is never sorted or cut.
    pub fn unlisted(neurons: usize, slots: usize) -> Self {
        let mut bank = Self::full(0, slots);
        bank.neuron_starts = (0..=neurons).map(|neuron| (neuron * slots) as u32).collect();
        bank.parts.weights = vec![0.0; neurons * slots];
        bank
    }

    /// How many neurons the area has.
    #[inline]
    pub fn neurons(&self) -> usize {
        self.neuron_starts.len() - 1
    }

    /// How many slots the field has.
    #[inline]
    pub fn slots(&self) -> usize {
        self.slot_starts.len() - 1
    }

    /// How many connections are live.
    #[inline]
    pub fn live(&self) -> usize {
        self.parts.weights.len()
    }

    /// Whether nothing is cut.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.live() == self.neurons() * self.slots()
    }

    /// The stored form.
    #[inline]
    pub fn parts(&self) -> &BankParts {
        &self.parts
    }

    /// Where a neuron's connections lie in [`BankParts::weights`].
    #[inline]
    pub fn span(&self, neuron: usize) -> Range<usize> {
        self.neuron_starts[neuron] as usize..self.neuron_starts[neuron + 1] as usize
    }

    pub(crate) fn slot_span(&self, slot: usize) -> Range<usize> {
        self.slot_starts[slot] as usize..self.slot_starts[slot + 1] as usize
    }

    /// A neuron's weights. O(1).
    #[inline]
    pub fn kernel(&self, neuron: usize) -> Kernel<'_> {
        let span = self.span(neuron);
        let slots = (span.len() < self.slots()).then_some((&self.parts.slots, span.start));
        Kernel { weights: &self.parts.weights[span], slots }
    }

    /// A neuron's weights, to learn in. They must stay finite and non-negative.
    #[inline]
    pub fn weights_mut(&mut self, neuron: usize) -> &mut [f32] {
        let span = self.span(neuron);
        &mut self.parts.weights[span]
    }

    /// The same for all its neurons, one after another.
    #[inline]
    pub fn all_weights_mut(&mut self) -> &mut [f32] {
        &mut self.parts.weights
    }

    /// Replaces each of a neuron's weights by `new(slot, weight)`, brought into the valid range.
    pub fn update(&mut self, neuron: usize, mut new: impl FnMut(usize, f32) -> f32) {
        let (span, is_full) = (self.span(neuron), self.kernel(neuron).is_full());
        for (place, weight) in self.parts.weights[span.clone()].iter_mut().enumerate() {
            let slot = if is_full { place } else { self.parts.slots.get(span.start + place) };
            *weight = valid_weight(new(slot, *weight));
        }
    }

    /// The weight from `slot` to `neuron`, unless it is cut. O(log n).
    pub fn weight(&self, neuron: usize, slot: usize) -> Option<f32> {
        let kernel = self.kernel(neuron);
        kernel.place(slot).map(|place| kernel.weights[place])
    }

    /// A neuron's source list: its live slots in bubble order, or ascending if it is unlisted.
    pub fn sources(&self, neuron: usize) -> impl DoubleEndedIterator<Item = usize> {
        let (kernel, span, order) =
            (self.kernel(neuron), self.span(neuron), &self.parts.source_order);
        let start = span.start;
        span.map(move |at| kernel.slot(if order.is_empty() { at - start } else { order.get(at) }))
    }

    /// A slot's destination list: the neurons it still reaches, in bubble order.
    pub fn destinations(&self, slot: usize) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.parts.destination_order.iter(self.slot_span(slot))
    }

    /// How many neurons a slot still reaches. O(1).
    #[inline]
    pub fn fan_out(&self, slot: usize) -> usize {
        self.slot_span(slot).len()
    }

    /// The memory it has allocated.
    pub fn bytes(&self) -> usize {
        let BankParts { slots, weights, source_order, destination_order } = &self.parts;
        heap_bytes(&self.neuron_starts)
            + heap_bytes(&self.slot_starts)
            + heap_bytes(weights)
            + slots.bytes()
            + source_order.bytes()
            + destination_order.bytes()
    }
}

/// The starts of consecutive lists of these lengths, and the end of the last.
pub(crate) fn starts(lengths: &[u32]) -> Vec<u32> {
    let mut starts = Vec::with_capacity(lengths.len() + 1);
    starts.push(0);
    for length in lengths {
        starts.push(starts[starts.len() - 1] + length);
    }
    starts
}
