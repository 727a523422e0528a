//! Gathers what an area's neighbours pass up and down to it.

use areanet_rules::{Above, Down, LANES, Mean, Pooling, Up};

use crate::crew::Crew;
use crate::network::Network;
use crate::plan::LayerPlan;
use crate::state::{AreaState, DownScratch, Phase, Scratch, Shared, State};

impl Network {
    #[inline(always)]
    fn up<'a>(&'a self, shared: &'a Shared, projection: usize, area: usize) -> Up<'a> {
        let link = &self.graph.projections[projection];
        let layer = &self.graph.layers[link.destination];
        let owner = layer.owner(area);
        Up {
            bank: &layer.areas[owner].banks[link.port],
            tile: &self.tiles[link.destination][owner][link.port],
            fields: &link.fields,
            view: &shared.views[projection].0,
            area,
        }
    }

    /// Lets a tied layer's kernels compete at every position, before its areas pool them.
    pub fn drive_rows(&self, state: &mut State, layer: usize, keep_moves: bool, crew: &Crew) {
        for &projection in &self.graph.layers[layer].incoming {
            let Some(layout) = &self.rows[projection] else { continue };
            let contest = (self.plan.layers[layer].settings.threshold, keep_moves);
            let mut rows = std::mem::take(&mut state.shared.rows[projection]);
            let size = layout.count().div_ceil(self.threads_for(layer, crew));
            let shares = rows.chunks_mut(size).zip(&mut state.scratch).enumerate();
            crew.each(shares, |(share, (rows, scratch))| {
                for (number, row) in (share * size..).zip(rows) {
                    let up = self.up(&state.shared, projection, number);
                    layout.compete(self.isa, up, contest, row, &mut scratch.up);
                }
            });
            state.shared.rows[projection] = rows;
        }
    }

    /// Computes an area's `up`: the mean over its projections, or their sum for a `margin` label.
    #[inline(always)]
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
        let settings = &self.plan.layers[number].settings;
        if !area.sample.is_empty() {
            area.sample.fill(0.0);
        }
        for (port, &projection) in layer.incoming.iter().enumerate() {
            let up = self.up(shared, projection, index);
            let out = if port == 0 { &mut area.up[..] } else { &mut scratch.part[..area.up.len()] };
            let best_moves = keep_moves.then(|| &mut area.best_moves[port][..]);
            if settings.pooling == Pooling::Max {
                up.best(self.isa, out, best_moves, &mut scratch.up);
            } else {
                let shift = LayerPlan::sampled_move(shared.tick, index, up.fields.moves().len());
                best_moves.into_iter().for_each(|moves| moves.fill(shift as f32));
                let sample = if keep_moves { &mut area.sample[..] } else { &mut [] };
                let mean = Mean { threshold: settings.threshold, shift, sample };
                match &self.rows[projection] {
                    Some(rows) => rows.mean(self.isa, &shared.rows[projection], index, out, mean),
                    None => up.mean(self.isa, out, mean, &mut scratch.up),
                }
            }
            if port > 0 {
                area.up.iter_mut().zip(scratch.part.iter()).for_each(|(up, part)| *up += part);
            }
        }
        if layer.incoming.len() > 1 {
            area.up
                .iter_mut()
                .chain(&mut *area.sample)
                .for_each(|up| *up /= layer.incoming.len() as f32);
        }
    }

    /// An area's `down`: the mean over its outgoing projections.
    #[inline(always)]
    pub fn drive_down<'a>(
        &'a self,
        shared: &'a Shared,
        layer: usize,
        index: usize,
        phase: Phase,
        scratch: &'a mut DownScratch,
    ) -> Above<'a> {
        let (expected, outgoing) =
            (&shared.expected[phase as usize], &self.graph.layers[layer].outgoing[..]);
        let size = self.graph.layers[layer].grid.size;
        if let &[only] = outgoing
            && let link = &self.graph.projections[only]
            && self.plan.is_margin(link.destination)
        {
            return Above::Label {
                readout: &self.readouts[link.port],
                expected,
                first: index * size,
            };
        }
        let (down, share) =
            (&mut scratch.down[..size.next_multiple_of(LANES)], 1.0 / outgoing.len() as f32);
        down.fill(0.0);
        for &projection in outgoing {
            let link = &self.graph.projections[projection];
            if self.plan.is_margin(link.destination) {
                self.readouts[link.port].add_down(self.isa, expected, index * size, share, down);
            } else {
                self.sum_down(shared, projection, index, phase, &mut scratch.sums);
                scratch.sums.finish(self.isa, self.plan.layers[layer].matching, share, down);
            }
        }
        Above::Summed(down)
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
