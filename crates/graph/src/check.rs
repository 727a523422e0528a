//! The invariant checker. Loading a model goes through it.

use crate::bank::{Bank, BankParts, LARGEST_WEIGHT, starts};
use crate::graph::Graph;

/// An invariant that does not hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidGraph(String);

pub(crate) fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), InvalidGraph> {
    if holds { Ok(()) } else { Err(InvalidGraph(otherwise())) }
}

impl Bank {
    /// Builds a bank from its stored form and each neuron's number of connections, or says what
    /// is wrong with them.
    pub fn from_parts(
        slots: usize,
        lengths: &[u32],
        parts: BankParts,
    ) -> Result<Self, InvalidGraph> {
        let live = parts.weights.len();
        let listed: u64 = lengths.iter().copied().map(u64::from).sum();
        require(
            lengths.iter().all(|&length| length as usize <= slots) && listed == live as u64,
            || format!("its neurons list {listed} connections, but it has {live} weights"),
        )?;
        let is_full = parts.slots.is_empty() && live > 0;
        let mut fan_outs = vec![if is_full { lengths.len() as u32 } else { 0 }; slots];
        for slot in parts.slots.iter(0..parts.slots.len()) {
            require(slot < slots, || format!("slot {slot} is not in its field"))?;
            fan_outs[slot] += 1;
        }
        let bank = Self { neuron_starts: starts(lengths), slot_starts: starts(&fan_outs), parts };
        bank.check().map(|()| bank)
    }

    fn check_weights(&self) -> Result<(), InvalidGraph> {
        let valid = |weight: &f32| weight.is_sign_positive() && *weight <= LARGEST_WEIGHT;
        require(self.parts.weights.iter().all(valid), || {
            "a weight is negative, huge or not a number".into()
        })
    }

    /// Checks that every weight is valid and stands exactly once in a list at each of its ends.
    pub fn check(&self) -> Result<(), InvalidGraph> {
        let BankParts { slots, source_order, destination_order, .. } = &self.parts;
        let live = self.live();
        let lengths_agree = slots.len() == if self.is_full() { 0 } else { live }
            && [source_order.len(), destination_order.len()] == [live; 2]
            && self.neuron_starts.last() == Some(&(live as u32))
            && self.slot_starts.last() == Some(&(live as u32));
        require(lengths_agree, || format!("its lists do not all have {live} entries"))?;
        let widths_agree = slots.fits(self.slots())
            && source_order.fits(self.slots())
            && destination_order.fits(self.neurons());
        require(widths_agree, || "a list has the wrong integer type".into())?;
        self.check_weights()?;

        let mut unlisted = vec![true; live];
        for neuron in 0..self.neurons() {
            let span = self.span(neuron);
            if !self.is_full() {
                let own = slots.iter(span.clone());
                require(own.chain([self.slots()]).is_sorted_by(|one, next| one < next), || {
                    format!("the slots of neuron {neuron} do not ascend within its field")
                })?;
            }
            let unlisted = &mut unlisted[span.clone()];
            let once = |place| unlisted.get_mut(place).is_some_and(std::mem::take);
            require(source_order.iter(span).all(once), || {
                format!("the source list of neuron {neuron} does not hold each weight once")
            })?;
        }
        // The lists hold `live` entries in all, so if none repeats then no weight is orphaned.
        unlisted.fill(true);
        for slot in 0..self.slots() {
            let once = |neuron: usize| {
                let place = (neuron < self.neurons()).then(|| self.kernel(neuron).place(slot));
                place.flatten().is_some_and(|place| {
                    std::mem::take(&mut unlisted[self.span(neuron).start + place])
                })
            };
            require(self.destinations(slot).all(once), || {
                format!("the destination list of slot {slot} disagrees with the source lists")
            })?;
        }
        Ok(())
    }
}

impl Graph {
    /// Checks every bank, and that each has the size its layer and field give it.
    pub fn check(&self) -> Result<(), InvalidGraph> {
        for (number, projection) in self.projections.iter().enumerate() {
            let size = self.layers[projection.destination].grid.size;
            let slots = projection.fields.slots();
            for (area, bank) in self.banks(number).enumerate() {
                let fits = require((bank.neurons(), bank.slots()) == (size, slots), || {
                    format!("its bank does not join {slots} slots to {size} neurons")
                });
                let check = if projection.fields.scatter().is_some() {
                    Bank::check_weights
                } else {
                    Bank::check
                };
                fits.and_then(|()| check(bank)).map_err(|fault| {
                    InvalidGraph(format!("area {area} of projection {number}: {fault}"))
                })?;
            }
        }
        self.laterals().try_for_each(|(_, lateral)| lateral.check())
    }
}
