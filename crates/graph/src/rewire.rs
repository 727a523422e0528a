//! Cutting and growing connections. A bank is laid out anew each time, so it holds no spare memory.

use crate::bank::{Bank, BankParts, starts};
use crate::indices::{Indices, at_its_width};

impl Bank {
    /// How many entries at the tail of a neuron's source list are below `share` of its strongest
    /// weight. With `share` at most 1, the strongest is never among them.
    pub fn weak_tail(&self, neuron: usize, share: f32) -> usize {
        let floor = share * self.kernel(neuron).strongest();
        self.source_weights(neuron).rev().take_while(|&weight| weight < floor).count()
    }

    /// The bank with `tails[neuron]` entries cut off each source list, and the same connections
    /// out of the destination lists. O(neurons · slots).
    #[must_use]
    pub fn cut(&self, tails: &[usize]) -> Self {
        self.rewire(self.neurons(), self.slots(), |neuron, list| {
            list.truncate(list.len() - tails[neuron]);
        })
    }

    /// The bank with only the connections that `keeps(neuron, slot)`. O(neurons · slots).
    #[must_use]
    pub fn retain(&self, keeps: impl Fn(usize, usize) -> bool) -> Self {
        self.rewire(self.neurons(), self.slots(), |neuron, list| {
            list.retain(|&(slot, _)| keeps(neuron, slot));
        })
    }

    /// The bank with a neuron connected to the `(slot, weight)`s, at the tail of both ends' lists.
    /// The slots must be distinct and cut. O(neurons · slots).
    #[must_use]
    pub fn connect(&self, neuron: usize, sources: &[(usize, f32)]) -> Self {
        self.rewire(self.neurons(), self.slots(), |other, list| {
            list.extend(sources.iter().filter(|_| other == neuron));
        })
    }

    /// The bank with `neurons` in all, each new one connected to every slot with `weights[slot]`.
    #[must_use]
    pub fn grow(&self, neurons: usize, weights: &[f32]) -> Self {
        self.rewire(neurons, self.slots(), |neuron, list| {
            if neuron >= self.neurons() {
                list.extend(weights.iter().copied().enumerate());
            }
        })
    }

    /// Becomes what [`Bank::grow`] gives. A full bank grows in place, and moves only its narrow
    /// destination lists.
    pub fn add_neurons(&mut self, neurons: usize, weights: &[f32]) {
        let (known, slots) = (self.neurons(), self.slots());
        if !self.is_full() || !self.parts.destination_order.fits(neurons) {
            *self = self.grow(neurons, weights);
            return;
        }
        for neuron in known..neurons {
            self.parts.weights.extend_from_slice(weights);
            self.parts.source_order.extend(0..slots);
            self.neuron_starts.push(((neuron + 1) * slots) as u32);
        }
        self.slot_starts = starts(&vec![neurons as u32; slots]);
        at_its_width!(&mut self.parts.destination_order, order => {
            order.resize(slots * neurons, 0);
            for slot in (0..slots).rev() {
                order.copy_within(slot * known..(slot + 1) * known, slot * neurons);
                (known..neurons).for_each(|neuron| order[slot * neurons + neuron] = neuron as _);
            }
        });
    }

    /// The bank with `slots` in all, each new one connected to every neuron with weight zero.
    #[must_use]
    pub fn widen(&self, slots: usize) -> Self {
        self.rewire(self.neurons(), slots, |_, list| {
            list.extend((self.slots()..slots).map(|slot| (slot, 0.0)));
        })
    }

    /// Lays out a value for each connection, given one for each of `earlier`, which this bank was
    /// made from. A new connection's value is its weight. O(connections · log slots).
    pub fn carry_over(&self, earlier: &Self, values: &[f32]) -> Vec<f32> {
        let mut carried = self.parts.weights.clone();
        for neuron in 0..earlier.neurons() {
            let (kernel, values) = (earlier.kernel(neuron), &values[earlier.span(neuron)]);
            let carried = &mut carried[self.span(neuron)];
            self.kernel(neuron).for_each_slot(|place, slot| {
                carried[place] = kernel.place(slot).map_or(carried[place], |old| values[old]);
            });
        }
        carried
    }

    /// Lets `edit` change each neuron's source list of `(slot, weight)`s, and makes the rest agree.
    fn rewire(
        &self,
        neurons: usize,
        slots: usize,
        edit: impl Fn(usize, &mut Vec<(usize, f32)>),
    ) -> Self {
        let mut lists = vec![Vec::new(); neurons];
        for (neuron, list) in lists.iter_mut().enumerate() {
            if neuron < self.neurons() {
                list.extend(self.sources(neuron).zip(self.source_weights(neuron)));
            }
            edit(neuron, list);
        }
        let live = lists.iter().map(Vec::len).sum();
        let with_holes = live < neurons * slots;
        let mut parts = BankParts {
            slots: Indices::with_capacity(slots, if with_holes { live } else { 0 }),
            weights: Vec::with_capacity(live),
            source_order: Indices::with_capacity(slots, live),
            destination_order: Indices::with_capacity(neurons, live),
        };

        // Slot by slot, whether it reaches each neuron and has yet to list it.
        let mut unlisted = vec![false; slots * neurons];
        let mut fan_outs = vec![0; slots];
        let mut places = vec![0; slots];
        for (neuron, list) in lists.iter().enumerate() {
            let mut by_slot = list.clone();
            by_slot.sort_unstable_by_key(|entry| entry.0);
            for (place, entry) in by_slot.iter().enumerate() {
                places[entry.0] = place;
                fan_outs[entry.0] += 1;
                unlisted[entry.0 * neurons + neuron] = true;
            }
            parts.weights.extend(by_slot.iter().map(|entry| entry.1));
            if with_holes {
                parts.slots.extend(by_slot.iter().map(|entry| entry.0));
            }
            parts.source_order.extend(list.iter().map(|entry| places[entry.0]));
        }
        for (slot, unlisted) in unlisted.chunks_mut(neurons).enumerate() {
            let old = (slot < self.slots()).then(|| self.destinations(slot));
            let old_then_new = old.into_iter().flatten().chain(0..neurons);
            let listed = old_then_new.filter(|&neuron| std::mem::take(&mut unlisted[neuron]));
            parts.destination_order.extend(listed);
        }

        let lengths: Vec<u32> = lists.iter().map(|list| list.len() as u32).collect();
        Self { neuron_starts: starts(&lengths), slot_starts: starts(&fan_outs), parts }
    }
}
