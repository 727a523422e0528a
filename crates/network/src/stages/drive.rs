//! What an area's neighbours pass up and down to it, and the competition that follows.

use areanet_graph::{Lateral, LayerId};
use areanet_kernels::{
    Above, Down, Drives, LANES, Match, Mean, Reader, Readout, Tiled, Up, distance,
};
use areanet_scheduler::Workers;

use crate::config::{FairnessTarget, Pooling};
use crate::few::few;
use crate::link::LinkState;
use crate::network::Network;
use crate::plan::LayerPlan;
use crate::state::{Areas, LayerState, Phase, Scratch, State};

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

    /// Computes `up` in those of `areas` that are `stale`: the mean over its links, or its head's answer.
    #[inline]
    pub fn drive_up(
        &self,
        areas: &mut Areas,
        stale: &[u32],
        (keeps_moves, tick): (bool, u64),
        scratch: &mut Scratch,
    ) {
        if self.plan.has_head {
            return self.ask_head(&mut areas.up.all()[..self.plan.grid.size], &mut scratch.kept);
        }
        let (network, settings, size) = (self.network, &self.plan.settings, self.plan.grid.size);
        let (isa, stride, ports) =
            (network.isa, size.next_multiple_of(LANES), self.plan.incoming.len());
        let (first, count) = (areas.first, areas.winners.len());
        let banks = &network.graph.layers[self.layer].areas;
        for (port, id) in self.plan.incoming.clone().enumerate() {
            let (link, own) = (&network.links[id], &self.links[id]);
            let (fields, view) = (&network.graph.projections[id].fields, &own.view);
            if let Some(packs) = &link.packs {
                return packs.drive(isa, view, first, areas.patches.all(), areas.up.all());
            }
            let up = |area: usize| {
                let owner = area.min(banks.len() - 1);
                Up { bank: &banks[owner][port], tile: &link.tiles[owner], fields, view, area }
            };
            let is_pushed =
                settings.matching != Match::Distance && settings.pooling == Pooling::Max;
            let in_one_call = is_pushed && port == 0 && link.lists.is_none();
            if in_one_call {
                let best_moves = if keeps_moves { areas.best_moves.all() } else { &mut [] };
                let (tiled, moves) =
                    (Tiled { tiles: &link.tiles, fields, view }, (best_moves, ports * stride));
                tiled.best(
                    isa,
                    (stale, first..first + count),
                    areas.up.all(),
                    moves,
                    &mut scratch.up,
                );
                if link.is_whole {
                    continue;
                }
            }
            for index in stale.iter().map(|&area| area as usize) {
                let row = index.wrapping_sub(first);
                if row >= count || (in_one_call && up(index).tile.is_whole()) {
                    continue;
                }
                let out = if port == 0 { areas.up.row(row) } else { &mut scratch.part[..stride] };
                let best_moves =
                    keeps_moves.then(|| &mut areas.best_moves.row(row)[port * stride..][..stride]);
                if let Some((walk, lists)) = own.walk.as_ref().zip(link.lists.as_ref()) {
                    lists.up(
                        isa,
                        &walk.source,
                        index * size,
                        &walk.sums[index * size..][..size],
                        out,
                    );
                } else if settings.matching == Match::Distance {
                    let relevances = &link.relevances[index * fields.slots()..][..fields.slots()];
                    distance::closeness(isa, &up(index), relevances, out);
                } else if settings.pooling == Pooling::Max {
                    up(index).best(isa, out, best_moves, &mut scratch.up);
                } else {
                    // The area learns, and is reached from above, at each move in turn.
                    let shift = ((tick + index as u64) % fields.moves().len() as u64) as usize;
                    best_moves.into_iter().for_each(|moves| moves.fill(shift as f32));
                    let sample = if keeps_moves { areas.sample.row(row) } else { &mut [] };
                    if port == 0 {
                        sample.fill(0.0);
                    }
                    let mean = Mean { term: self.plan.term(), shift, sample };
                    match &link.rows {
                        Some(rows) => rows.mean(isa, &own.rows, index, out, mean),
                        None => up(index).mean(isa, out, mean, &mut scratch.up),
                    }
                }
                if port > 0 {
                    let up = areas.up.row(row);
                    up.iter_mut().zip(scratch.part.iter()).for_each(|(up, part)| *up += part);
                    if port + 1 == ports {
                        up.iter_mut()
                            .chain(areas.sample.row(row))
                            .for_each(|up| *up /= ports as f32);
                    }
                }
            }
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

    /// The `down` of the areas from `index` on, if it comes from a linear label alone.
    #[inline(always)]
    fn down_from_label(&self, index: usize) -> Option<Above<'a>> {
        let &[only] = &self.plan.outgoing[..] else { return None };
        let (head, port) = self.network.head_of(only)?;
        let (expected, first) = (self.expected, index * self.plan.grid.size);
        Some(Above::Label { readout: head.readout(port)?, expected, first })
    }

    /// An area's `down`: the mean over its outgoing links. `sums` and `down` are scratch.
    fn sum_down<'b>(
        &self,
        index: usize,
        phase: Phase,
        sums: &mut Down,
        down: &'b mut [f32],
    ) -> &'b [f32] {
        let (network, outgoing, expected) = (self.network, &self.plan.outgoing[..], self.expected);
        let first = index * self.plan.grid.size;
        let readout = |link| network.head_of(link).and_then(|(head, port)| head.readout(port));
        let (down, share) =
            (&mut down[..self.plan.grid.size.next_multiple_of(LANES)], 1.0 / outgoing.len() as f32);
        down.fill(0.0);
        for &link in outgoing {
            if let Some(readout) = readout(link) {
                readout.add_down(network.isa, expected, first, share, down);
            } else {
                let projection = &network.graph.projections[link];
                let above = &self.above[projection.destination.index() - self.layer.index() - 1];
                let reader = |area| Reader {
                    bank: network.graph.bank(link, area),
                    best_moves: above.area_moves(area, projection.port),
                    activations: above.area_activations(area, phase),
                };
                let source = (&projection.fields, index);
                sums.add(network.isa, self.plan.matching, source, reader, (share, down));
            }
        }
        down
    }

    /// Scores those of `areas` that are `due`, with this weight of `down`, and lets them compete:
    /// `score = max(up + expectation · down, hold · previous score)`.
    #[inline]
    pub fn compete(&self, areas: &mut Areas, due: &[u32], how: Scoring, scratch: &mut Scratch) {
        let (isa, fairness, size) =
            (self.network.isa, self.plan.settings.fairness, self.plan.grid.size);
        if self.plan.is_packed {
            return self.compete_packed(areas, due, how, &mut scratch.marks);
        }
        let has_bias = fairness.acts_on == FairnessTarget::Activation;
        let Scratch { sums, down, part, .. } = scratch;
        let mut run = |areas: &mut Areas, due: &[u32], down: Above| {
            let (mut contestants, [up, held]) = areas.contestants();
            let drives = match how.phase == Phase::Free && self.lateral().is_some() {
                // Lateral links take the place of both drive from above and the hold.
                true => Drives { up, down: Above::Summed(held), expectation: 1.0, held: &[] },
                false => Drives { up, down, expectation: how.expectation, held },
            };
            if !how.competes {
                return drives.score(isa, size, contestants.scores);
            }
            if let Some(chosen) = how.chosen {
                drives.score(isa, size, part);
                let fresh = part.iter().zip(&chosen[contestants.first * size..][..size]);
                for (score, (&fresh, &is_chosen)) in contestants.scores.iter_mut().zip(fresh) {
                    *score = std::hint::select_unpredictable(is_chosen, fresh, *score);
                }
            }
            let bias = has_bias.then(|| {
                let owner = self.network.graph.layers[self.layer].owner(contestants.first);
                self.network.layers[self.layer].counters.bias(isa, fairness, owner, part);
                &part[..]
            });
            let drives = how.chosen.is_none().then_some(&drives);
            self.plan.competition.run(isa, drives, bias, &mut contestants, due);
        };
        let unsummed = |index| match how.expectation {
            0.0 => Some(Above::Nothing),
            _ => self.down_from_label(index),
        };
        // Areas that need no scratch of their own go in one call.
        if let Some(down) = unsummed(areas.first).filter(|_| !has_bias && how.chosen.is_none()) {
            return run(areas, due, down);
        }
        for &index in due {
            let Some(mut area) = areas.only(index as usize) else { continue };
            // Drive from above reaches only neurons with some `up`.
            let is_blank = area.up.all().iter().fold(true, |blank, &up| blank & (up <= 0.0));
            let down = unsummed(area.first)
                .or(is_blank.then_some(Above::Nothing))
                .unwrap_or_else(|| Above::Summed(self.sum_down(area.first, how.phase, sums, down)));
            run(&mut area, &[index], down);
        }
    }

    /// The same where areas share vectors. `marks` is scratch.
    fn compete_packed(&self, areas: &mut Areas, due: &[u32], how: Scoring, marks: &mut Vec<u32>) {
        let down = self.down_from_label(areas.first).filter(|_| how.expectation > 0.0);
        let (mut contestants, [up, held]) = areas.contestants();
        let drives =
            Drives { up, down: down.unwrap_or(Above::Nothing), expectation: how.expectation, held };
        if !how.competes {
            return drives.score(self.network.isa, up.len(), contestants.scores);
        }
        let is_all = due.len() == self.plan.grid.areas();
        marks.clear();
        marks.resize(self.plan.grid.areas(), if is_all { u32::MAX } else { 0 });
        due.iter().take_while(|_| !is_all).for_each(|&area| marks[area as usize] = u32::MAX);
        let marks = &marks[contestants.first..];
        self.plan.competition.run_packed(self.network.isa, &drives, &mut contestants, marks);
    }
}

/// How a layer's areas are scored.
#[derive(Clone, Copy)]
pub(super) struct Scoring<'a> {
    pub phase: Phase,
    /// The weight of `down`.
    pub expectation: f32,
    /// Under `neuron` order, whether each neuron of the layer gets its new score.
    pub chosen: Option<&'a [bool]>,
    /// Whether the areas go on to compete. If not, they must all be due.
    pub competes: bool,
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
        let (bank, tile) = (network.graph.bank(link, 0), &network.links[link].tiles[0]);
        let (fields, view) = (&network.graph.projections[link].fields, &own.view);
        let shares = rows.chunks_mut(size).zip(&mut state.scratch).enumerate();
        workers.each(shares, |(share, (rows, scratch))| {
            for (area, row) in (share * size..).zip(rows) {
                let (up, contest) =
                    (Up { bank, tile, fields, view, area }, (plan.term(), keeps_moves));
                layout.compete(network.isa, up, contest, row, &mut scratch.up);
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
    let activations = state.layers[label].area_activations(0, phase);
    let epsilon = network.plan.layers[label].matching.epsilon;
    Readout::expect(network.isa, &activations, epsilon, &mut state.expected[phase as usize])
}

/// Each neuron's `down` in a layer that expects, as the settled layers above give it.
pub(crate) fn from_above(network: &Network, state: &mut State, layer: LayerId) -> Vec<f32> {
    let (around, own) =
        Surroundings::of(network, layer, &mut state.layers, &state.links, &state.expected[0]);
    let (Scratch { sums, down, .. }, mut all) = (&mut state.scratch[0], Vec::new());
    for area in 0..around.plan.grid.areas() {
        all.extend_from_slice(&around.sum_down(area, Phase::Free, sums, down)[..own.size]);
    }
    all
}
