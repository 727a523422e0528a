//! The invariant checker. Loading a model goes through it.

use crate::bank::{Bank, BankParts, starts};
use crate::graph::{Area, Graph, Layer};

/// No rule gives a weight near this, and sums of squares below it cannot overflow.
const LARGEST_WEIGHT: f32 = 1e12;

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

impl Bank {
    /// Builds a bank from its stored form and each neuron's number of connections, or says what
    /// is wrong with them.
    pub fn from_parts(slots: usize, lengths: &[u32], parts: BankParts) -> Result<Self, String> {
        let live = parts.weights.len();
        let listed: u64 = lengths.iter().copied().map(u64::from).sum();
        require(
            lengths.iter().all(|&length| length as usize <= slots) && listed == live as u64,
            || format!("its neurons list {listed} connections, but it has {live} weights"),
        )?;
        let mut fan_outs =
            vec![if parts.slots.is_empty() { lengths.len() as u32 } else { 0 }; slots];
        for slot in parts.slots.iter(0..parts.slots.len()) {
            *fan_outs.get_mut(slot).ok_or_else(|| format!("slot {slot} is not in its field"))? += 1;
        }
        let bank = Self { neuron_starts: starts(lengths), slot_starts: starts(&fan_outs), parts };
        bank.check().map(|()| bank)
    }

    /// Checks that every weight is valid and stands exactly once in a list at each of its ends.
    pub fn check(&self) -> Result<(), String> {
        let BankParts { slots, weights, working, source_order, destination_order } = &self.parts;
        let live = self.live();
        let lengths_agree = slots.len() == if self.is_full() { 0 } else { live }
            && (working.is_empty() || working.len() == live)
            && [source_order.len(), destination_order.len()] == [live; 2]
            && self.neuron_starts.last() == Some(&(live as u32))
            && self.slot_starts.last() == Some(&(live as u32));
        require(lengths_agree, || format!("its lists do not all have {live} entries"))?;
        let widths_agree = slots.fits(self.slots())
            && source_order.fits(self.slots())
            && destination_order.fits(self.neurons());
        require(widths_agree, || "a list has the wrong integer type".into())?;
        let valid = |weight: &f32| weight.is_sign_positive() && *weight <= LARGEST_WEIGHT;
        require(
            weights.iter().all(valid) && working.iter().all(|value| valid(&value.abs())),
            || "a weight is negative, huge or not a number".into(),
        )?;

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
    /// Checks every bank and counter, and that each has the size its layer and field give it.
    pub fn check(&self) -> Result<(), String> {
        for (index, layer) in self.layers.iter().enumerate() {
            for (number, area) in layer.areas.iter().enumerate() {
                self.check_area(layer, area)
                    .map_err(|fault| format!("area {number} of layer {index}: {fault}"))?;
            }
        }
        Ok(())
    }

    fn check_area(&self, layer: &Layer, area: &Area) -> Result<(), String> {
        let (size, counters) = (layer.grid.size, &area.counters);
        let sized = [counters.wins.len(), counters.win_rates.len(), counters.passes.len()]
            == [size; 3]
            && [0, size].contains(&counters.idle.len());
        require(sized && area.banks.len() == layer.incoming.len(), || {
            format!("it does not have counters and banks for {size} neurons")
        })?;
        require(counters.win_rates.iter().all(|rate| (0.0..=1.0).contains(rate)), || {
            "a win rate is outside 0..1".into()
        })?;
        for (bank, &projection) in area.banks.iter().zip(&layer.incoming) {
            let slots = self.projections[projection].fields.slots();
            require((bank.neurons(), bank.slots()) == (size, slots), || {
                format!("a bank does not join {slots} slots to {size} neurons")
            })?;
            bank.check()?;
        }
        Ok(())
    }
}
