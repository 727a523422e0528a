//! What an area's neighbours pass up and down to it, and the competition that follows.

use areanet_graph::{Lateral, LayerId, ProjectionId};
use areanet_kernels::{Above, Down, Drives, LANES, Match, Mean, Readout, Up, distance};
use areanet_scheduler::Workers;

use crate::config::{FairnessTarget, Pooling};
use crate::few::few;
use crate::link::LinkState;
use crate::network::Network;
use crate::plan::LayerPlan;
use crate::state::{Area, Due, LayerState, Phase, Scratch, State};

/// All that the areas of one layer read.
pub(super) struct Surroundings<'a> {
    network: &'a Network,
    layer: LayerId,
    pub plan: &'a LayerPlan,
    below: &'a [LayerState],
    above: &'a [LayerState],
    links: &'a [LinkState],
    expected: &'a [(usize, f32)],
}

impl<'a> Surroundings<'a> {
    /// A layer's surroundings, and its own state to write.
    #[inline]
    pub fn of(
        network: &'a Network,
        layer: LayerId,
        layers: &'a mut [LayerState],
        links: &'a [LinkState],
        expected: &'a [(usize, f32)],
    ) -> (Self, &'a mut LayerState) {
        let (below, rest) = layers.split_at_mut(layer.index());
        let (own, above) = rest.split_first_mut().expect("the layer exists");
        (
            Self {
                network,
                layer,
                plan: &network.plan.layers[layer],
                below,
                above,
                links,
                expected,
            },
            own,
        )
    }

    /// The layer's lateral links and the most that they add to a score, if it expects through them.
    #[inline]
    pub fn lateral(&self) -> Option<(&'a Lateral, f32)> {
        let weight = self.plan.lateral_expectation()?;
        Some((self.network.graph.layers[self.layer].lateral.as_ref()?, weight))
    }

    #[inline]
    pub fn prefetch(&self, due: Due) {
        let tiles = &self.network.links[self.plan.incoming.start].tiles;
        tiles.get(due.area as usize).filter(|_| due.needs_up).inspect(|tile| tile.prefetch());
    }

    /// Computes an area's `up`: the mean over its links, or its head's answer.
    #[inline(always)]
    pub fn drive_up(
        &self,
        area: &mut Area,
        (keeps_moves, tick): (bool, u64),
        scratch: &mut Scratch,
    ) {
        if self.plan.has_head {
            return self.ask_head(&mut area.up[..self.plan.grid.size], &mut scratch.kept);
        }
        let (isa, settings, stride) = (self.network.isa, &self.plan.settings, area.up.len());
        if !area.sample.is_empty() {
            area.sample.fill(0.0);
        }
        for (port, link) in self.plan.incoming.clone().enumerate() {
            let out = if port == 0 { &mut *area.up } else { &mut scratch.part[..stride] };
            let best_moves = keeps_moves.then(|| &mut area.best_moves[port * stride..][..stride]);
            let (own, index) = (&self.links[link], area.index);
            if let Some((walk, lists)) =
                own.walk.as_ref().zip(self.network.links[link].lists.as_ref())
            {
                let (first, size) = (index * self.plan.grid.size, self.plan.grid.size);
                lists.up(isa, &walk.source, first, &walk.sums[first..][..size], out);
            } else if settings.matching == Match::Distance {
                let up = up(self.network, own, link, index);
                let slots = up.fields.slots();
                let relevances = &self.network.links[link].relevances[area.index * slots..];
                distance::closeness(isa, &up, &relevances[..slots], out);
            } else if settings.pooling == Pooling::Max {
                up(self.network, own, link, index).best(isa, out, best_moves, &mut scratch.up);
            } else {
                let up = up(self.network, own, link, index);
                // The area learns, and is reached from above, at each move in turn.
                let shift = ((tick + area.index as u64) % up.fields.moves().len() as u64) as usize;
                best_moves.into_iter().for_each(|moves| moves.fill(shift as f32));
                let sample = if keeps_moves { &mut *area.sample } else { &mut [] };
                let mean = Mean { threshold: settings.threshold, shift, sample };
                match &self.network.links[link].rows {
                    Some(rows) => rows.mean(isa, &self.links[link].rows, area.index, out, mean),
                    None => up.mean(isa, out, mean, &mut scratch.up),
                }
            }
            if port > 0 {
                area.up.iter_mut().zip(scratch.part.iter()).for_each(|(up, part)| *up += part);
            }
        }
        if let count @ 2.. = self.plan.incoming.len() {
            area.up.iter_mut().chain(&mut *area.sample).for_each(|up| *up /= count as f32);
        }
    }

    /// A layer's scores are finite and never negative, so a head's are raised together if need be.
    fn ask_head(&self, scores: &mut [f32], kept: &mut Vec<f32>) {
        let slot = &self.network.heads[0];
        let sources =
            few::<_, 8>(slot.sources.iter().map(|it| self.below[it.index()].activations()));
        scores.fill(0.0);
        slot.head.answer_keeping(slot.banks(&self.network.graph), &sources, scores, kept);
        if !scores.iter().fold(true, |fine, score| fine & (0.0..1e17).contains(score)) {
            scores
                .iter_mut()
                .for_each(|it| *it = if it.is_nan() { 0.0 } else { it.clamp(-1e17, 1e17) });
            let lowest = scores.iter().copied().fold(0.0, f32::min);
            scores.iter_mut().for_each(|score| *score -= lowest);
        }
    }

    /// An area's `down`: the mean over its outgoing links. `sums` and `down` are scratch.
    #[inline(always)]
    pub fn drive_down<'b>(
        &'b self,
        index: usize,
        phase: Phase,
        sums: &mut Down,
        down: &'b mut [f32],
    ) -> Above<'b> {
        let (network, outgoing, expected) = (self.network, &self.plan.outgoing[..], self.expected);
        let first = index * self.plan.grid.size;
        let readout = |link| network.head_of(link).and_then(|(head, port)| head.readout(port));
        if let &[only] = outgoing
            && let Some(readout) = readout(only)
        {
            return Above::Label { readout, expected, first };
        }
        let (down, share) =
            (&mut down[..self.plan.grid.size.next_multiple_of(LANES)], 1.0 / outgoing.len() as f32);
        down.fill(0.0);
        for &link in outgoing {
            if let Some(readout) = readout(link) {
                readout.add_down(network.isa, expected, first, share, down);
            } else {
                self.sum_down(link, index, phase, sums);
                sums.finish(network.isa, self.plan.matching, share, down);
            }
        }
        Above::Summed(down)
    }

    /// Sums what one link passes down to an area.
    fn sum_down(&self, link: ProjectionId, index: usize, phase: Phase, sums: &mut Down) {
        let (graph, isa) = (&self.network.graph, self.network.isa);
        let projection = &graph.projections[link];
        let above = &self.above[projection.destination.index() - self.layer.index() - 1];
        sums.begin(self.plan.grid.size);
        for area in projection.fields.readers(index) {
            let (moves, activations) =
                (above.area_moves(area, projection.port), above.area_activations(area, phase));
            let field = (&projection.fields, area);
            sums.add_area(
                isa,
                self.plan.matching,
                graph.bank(link, area),
                field,
                moves,
                activations,
                index,
            );
        }
    }

    /// Writes an area's scores to `scores`, given `down` and its weight.
    pub fn score(&self, area: &Area, (down, expectation): (Above, f32), scores: &mut [f32]) {
        Drives { up: area.up, down, expectation, held: area.held }.score(self.network.isa, scores);
    }

    /// Scores an area afresh if `down` and its weight are given, and turns its scores into
    /// activations and a winner. `bias` is scratch.
    #[inline(always)]
    pub fn compete(&self, area: &mut Area, down: Option<(Above, f32)>, bias: &mut [f32]) {
        let (isa, fairness) = (self.network.isa, self.plan.settings.fairness);
        let bias = (fairness.acts_on == FairnessTarget::Activation).then(|| {
            let owner = self.network.graph.layers[self.layer].owner(area.index);
            self.network.layers[self.layer].counters.bias(isa, fairness, owner, bias);
            &*bias
        });
        let drives = down.map(|(down, expectation)| Drives {
            up: area.up,
            down,
            expectation,
            held: area.held,
        });
        *area.winner = self.plan.competition.run(
            isa,
            drives.as_ref(),
            area.scores,
            bias,
            &mut area.activations,
        );
    }
}

#[inline(always)]
fn up<'a>(network: &'a Network, state: &'a LinkState, link: usize, area: usize) -> Up<'a> {
    let (tiles, fields) = (&network.links[link].tiles, &network.graph.projections[link].fields);
    let (bank, tile) = (network.graph.bank(link, area), &tiles[area.min(tiles.len() - 1)]);
    Up { bank, tile, fields, view: &state.view, area }
}

/// Lets a tied layer's kernels compete at every position, before its areas pool them.
pub(super) fn drive_rows(
    network: &Network,
    state: &mut State,
    layer: LayerId,
    keeps_moves: bool,
    workers: &Workers,
) {
    let plan = &network.plan.layers[layer];
    for link in plan.incoming.clone() {
        let Some(layout) = &network.links[link].rows else { continue };
        let (mut rows, own) = (std::mem::take(&mut state.links[link].rows), &state.links[link]);
        let size = network.share_size(layer, rows.len(), workers);
        let shares = rows.chunks_mut(size).zip(&mut state.scratch).enumerate();
        workers.each(shares, |(share, (rows, scratch))| {
            for (number, row) in (share * size..).zip(rows) {
                let contest = (plan.settings.threshold, keeps_moves);
                layout.compete(
                    network.isa,
                    up(network, own, link, number),
                    contest,
                    row,
                    &mut scratch.up,
                );
            }
        });
        state.links[link].rows = rows;
    }
}

/// Lists what the label's head passes down, and says whether that changed.
pub(crate) fn pass_down(network: &Network, state: &mut State, phase: Phase) -> bool {
    let passes = |&label: &LayerId| {
        network.plan.layers[label].has_head && network.plan.layers[label].passes_down
    };
    let Some(label) = network.plan.label.filter(passes) else { return false };
    let expected = &mut state.expected[phase as usize];
    let (known, activations) = (expected.len(), state.layers[label].area_activations(0, phase));
    expected
        .extend(Readout::expectations(&activations, network.plan.layers[label].matching.epsilon));
    let changed = expected[..known] != expected[known..];
    expected.drain(..known);
    changed
}

/// Each neuron's `down` in a layer that expects, as the settled layers above give it.
pub(crate) fn from_above(network: &Network, state: &mut State, layer: LayerId) -> Vec<f32> {
    let (around, own) =
        Surroundings::of(network, layer, &mut state.layers, &state.links, &state.expected[0]);
    let (Scratch { sums, down, part, .. }, mut all) = (&mut state.scratch[0], Vec::new());
    for area in 0..around.plan.grid.areas() {
        let part = &mut part[..own.stride];
        part.fill(0.0);
        match around.drive_down(area, Phase::Free, sums, down) {
            Above::Label { readout, expected, first } => {
                readout.add_down(network.isa, expected, first, 1.0, part);
            }
            Above::Summed(down) => part.copy_from_slice(down),
            Above::Nothing => {}
        }
        all.extend_from_slice(&part[..own.size]);
    }
    all
}
