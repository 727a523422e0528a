//! Gathers what an area's neighbours pass up and down to it.

use areanet_rules::{Down, Drives, Floats, LANES, Up};

use crate::network::Network;
use crate::state::{AreaState, Phase, Scratch, Shared};

/// The drives of a waking area.
pub(crate) fn drives<'a>(
    up: &'a Floats,
    held: &'a Floats,
    down: Option<(&'a [f32], f32)>,
) -> Drives<'a> {
    Drives { up, down, held: (!held.is_empty()).then_some(held), imagining: false }
}

impl Network {
    /// Computes an area's `up`: the mean over its projections, or their sum for a `margin` label.
    pub fn drive_up(
        &self,
        shared: &Shared,
        number: usize,
        index: usize,
        area: &mut AreaState,
        keep_moves: bool,
        scratch: &mut Scratch,
    ) {
        let layer = &self.graph.layers[number];
        if self.plan.is_margin(number) {
            area.up.fill(0.0);
            for (readout, &projection) in self.readouts.iter().zip(&layer.incoming) {
                readout.add_up(self.isa, shared.views[projection].0.codes(), &mut area.up);
            }
            return;
        }
        let owner = layer.owner(index);
        for (port, &projection) in layer.incoming.iter().enumerate() {
            let up = Up {
                bank: &layer.areas[owner].banks[port],
                tile: &self.tiles[number][owner][port],
                fields: &self.graph.projections[projection].fields,
                view: &shared.views[projection].0,
                area: index,
            };
            let out = if port == 0 { &mut area.up[..] } else { &mut scratch.part[..area.up.len()] };
            up.compute(
                self.isa,
                out,
                keep_moves.then(|| &mut area.best_moves[port][..]),
                &mut scratch.up,
            );
            if port > 0 {
                area.up.iter_mut().zip(scratch.part.iter()).for_each(|(up, part)| *up += part);
            }
        }
        if layer.incoming.len() > 1 {
            area.up.iter_mut().for_each(|up| *up /= layer.incoming.len() as f32);
        }
    }

    /// Leaves an area's `down`, the mean over its outgoing projections, in `scratch.down`.
    /// Returns false if it is known to be zero.
    pub fn drive_down(
        &self,
        shared: &Shared,
        layer: usize,
        index: usize,
        phase: Phase,
        scratch: &mut Scratch,
    ) -> bool {
        let (matching, layer) = (self.plan.layers[layer].matching, &self.graph.layers[layer]);
        let (size, share) = (layer.grid.size, 1.0 / layer.outgoing.len() as f32);
        let expected = &shared.expected[phase as usize];
        let mut is_driven = false;
        for &projection in &layer.outgoing {
            let link = &self.graph.projections[projection];
            let is_margin = self.plan.is_margin(link.destination);
            if is_margin && expected.is_empty() {
                continue;
            }
            let down = &mut scratch.down[..size.next_multiple_of(LANES)];
            if !std::mem::replace(&mut is_driven, true) {
                down.fill(0.0);
            }
            if is_margin {
                self.readouts[link.port].add_down(self.isa, expected, index * size, share, down);
            } else {
                self.sum_down(shared, projection, index, phase, &mut scratch.sums);
                scratch.sums.finish(self.isa, matching, share, down);
            }
        }
        is_driven
    }

    /// Sums what one projection passes down to a source area.
    pub fn sum_down(
        &self,
        shared: &Shared,
        projection: usize,
        index: usize,
        phase: Phase,
        sums: &mut Down,
    ) {
        let link = &self.graph.projections[projection];
        let (above, matching) =
            (&shared.layers[link.destination], self.plan.layers[link.source].matching);
        sums.begin(link.fields.source().size);
        for area in self.readers(projection, index).iter().map(|&area| area as usize) {
            let (bank, moves) =
                (self.graph.bank(projection, area), &above.areas[area].best_moves[link.port]);
            let activations = &above.activity(area, phase).activations;
            sums.add_area(
                self.isa,
                matching,
                bank,
                (&link.fields, area),
                moves,
                activations,
                index,
            );
        }
    }
}
