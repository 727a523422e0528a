//! Cutting and growing connections. A bank is laid out anew each time, so it holds no spare memory.

use crate::bank::{Bank, BankParts, starts};
use crate::indices::Indices;

/// A connection as its neuron's source list sees it.
#[derive(Clone, Copy)]
struct Entry {
    slot: usize,
    weight: f32,
    working: f32,
}

impl Bank {
    /// How many entries at the tail of a neuron's source list are below `share` of its strongest
    /// weight. With `share` at most 1, the strongest is never among them.
    pub fn weak_tail(&self, neuron: usize, share: f32) -> usize {
        let floor = share * self.kernel(neuron).strongest();
        self.source_weights(neuron).rev().take_while(|&weight| weight < floor).count()
    }

    /// Cuts `tails[neuron]` entries off each source list, and the same connections out of the
    /// destination lists. O(neurons · slots).
    pub fn cut(&mut self, tails: &[usize]) {
        self.rewire(self.neurons(), |neuron, list| list.truncate(list.len() - tails[neuron]));
    }

    /// Connects a neuron to the `(slot, weight)`s, at the tail of both ends' lists.
    /// The slots must be distinct and cut. O(neurons · slots).
    pub fn connect(&mut self, neuron: usize, sources: &[(usize, f32)]) {
        self.rewire(self.neurons(), |other, list| {
            if other == neuron {
                list.extend(sources.iter().map(|&source| Entry::new(source)));
            }
        });
    }

    /// Adds neurons, up to `neurons` in all, each connected to every slot with `weights[slot]`.
    pub fn grow(&mut self, neurons: usize, weights: &[f32]) {
        let known = self.neurons();
        self.rewire(neurons, |neuron, list| {
            if neuron >= known {
                list.extend(weights.iter().copied().enumerate().map(Entry::new));
            }
        });
    }

    /// Lets `edit` change each neuron's source list, and makes the rest of the bank agree.
    fn rewire(&mut self, neurons: usize, edit: impl Fn(usize, &mut Vec<Entry>)) {
        let slots = self.slots();
        let mut lists = vec![Vec::new(); neurons];
        for (neuron, list) in lists.iter_mut().enumerate() {
            if neuron < self.neurons() {
                list.extend(self.entries(neuron));
            }
            edit(neuron, list);
        }
        let live = lists.iter().map(Vec::len).sum();
        let with_working = !self.parts.working.is_empty();
        let with_holes = live < neurons * slots;
        let mut parts = BankParts {
            slots: Indices::with_capacity(slots, if with_holes { live } else { 0 }),
            weights: Vec::with_capacity(live),
            working: Vec::with_capacity(if with_working { live } else { 0 }),
            source_order: Indices::with_capacity(slots, live),
            destination_order: Indices::with_capacity(neurons, live),
        };

        // Slot by slot, whether it reaches each neuron and has yet to list it.
        let mut unlisted = vec![false; slots * neurons];
        let mut fan_outs = vec![0; slots];
        let mut places = vec![0; slots];
        for (neuron, list) in lists.iter().enumerate() {
            let mut by_slot = list.clone();
            by_slot.sort_unstable_by_key(|entry| entry.slot);
            for (place, entry) in by_slot.iter().enumerate() {
                places[entry.slot] = place;
                fan_outs[entry.slot] += 1;
                unlisted[entry.slot * neurons + neuron] = true;
            }
            parts.weights.extend(by_slot.iter().map(|entry| entry.weight));
            if with_working {
                parts.working.extend(by_slot.iter().map(|entry| entry.working));
            }
            if with_holes {
                parts.slots.extend(by_slot.iter().map(|entry| entry.slot));
            }
            parts.source_order.extend(list.iter().map(|entry| places[entry.slot]));
        }
        for (slot, unlisted) in unlisted.chunks_mut(neurons).enumerate() {
            let old_then_new = self.destinations(slot).chain(0..neurons);
            let listed = old_then_new.filter(|&neuron| std::mem::take(&mut unlisted[neuron]));
            parts.destination_order.extend(listed);
        }

        let lengths: Vec<u32> = lists.iter().map(|list| list.len() as u32).collect();
        *self = Self { neuron_starts: starts(&lengths), slot_starts: starts(&fan_outs), parts };
    }

    fn entries(&self, neuron: usize) -> impl Iterator<Item = Entry> {
        let (kernel, span) = (self.kernel(neuron), self.span(neuron));
        let working = self.parts.working.get(span.clone()).unwrap_or(kernel.weights);
        self.parts.source_order.iter(span).map(move |place| Entry {
            slot: kernel.slot(place),
            weight: kernel.weights[place],
            working: working[place],
        })
    }
}

impl Entry {
    fn new((slot, weight): (usize, f32)) -> Self {
        Self { slot, weight, working: weight }
    }
}
