//! Learning after a frame has settled: the label is clamped, picks the winners, and they learn.

use std::ops::Range;

use areanet_graph::{Area, Graph, Projection};
use areanet_rules::{Drives, Fairness, View, rate};

use crate::config::{Pooling, Recruit, TaughtBy};
use crate::crew::Crew;
use crate::network::{Network, Tiles};
use crate::state::{Phase, Scratch, Shared, State};

/// The frame being learned.
#[derive(Clone, Copy)]
pub(crate) struct Lesson {
    pub frame: u64,
    pub label: Option<u32>,
}

/// By layer and area, the neuron that won the frame.
pub(crate) type Winners = Vec<Vec<Option<u32>>>;

impl Network {
    /// Whether a layer's winners learn from a frame. A `margin` label has its own teacher.
    pub fn learns(&self, layer: usize, frame: u64) -> bool {
        !self.plan.is_margin(layer) && self.plan.layers[layer].learning.contains(&frame)
    }

    /// Lets each area's winner learn. `winners` holds the free winners, and gets those who learned.
    pub fn teach(&mut self, state: &mut State, lesson: Lesson, winners: &mut Winners, crew: &Crew) {
        let layers = 1..self.graph.layers.len();
        if !layers.clone().any(|layer| self.learns(layer, lesson.frame)) {
            return;
        }
        state.staff(crew.size());
        if let Some(label) = lesson.label {
            self.guide(state, label, winners, crew);
        }
        for layer in layers {
            if self.learns(layer, lesson.frame) {
                self.look(&mut state.shared, layer);
                self.teach_layer(state, layer, lesson, &mut winners[layer], crew);
            }
        }
        for projection in 0..self.graph.projections.len() {
            let Projection { source, destination, lessons, .. } =
                &self.graph.projections[projection];
            let has_teacher = *destination != self.plan.label() || lesson.label.is_some();
            if !lessons.is_empty() && has_teacher && self.learns(*destination, lesson.frame) {
                self.teach_outgoing(state, projection, &winners[*source]);
            }
        }
    }

    /// Clamps the label and scores the layers afresh from the top down, beside their free state.
    fn guide(&self, state: &mut State, label: u32, winners: &mut Winners, crew: &Crew) {
        let top = &mut state.shared.layers[self.plan.label()];
        top.is_guided = true;
        top.areas[0].guided.activations.set_only(label as usize);
        if self.plan.is_margin(self.plan.label()) {
            self.pass_down(&mut state.shared, Phase::Guided);
        }
        for layer in self.plan.hidden_layers().rev() {
            let plan = &self.plan.layers[layer];
            if plan.guidance == 0.0 || state.shared.layers[layer].is_clamped {
                continue;
            }
            self.share_areas(
                &mut state.shared,
                &mut state.scratch,
                layer,
                crew,
                |shared, first, areas, scratch| {
                    for (index, area) in (first..).zip(areas) {
                        let down =
                            self.drive_down(shared, layer, index, Phase::Guided, &mut scratch.down);
                        let drives = Drives {
                            up: &area.up,
                            down,
                            expectation: plan.guidance,
                            held: &area.held,
                        };
                        self.compete(
                            layer,
                            index,
                            Some(&drives),
                            &mut area.guided,
                            &mut scratch.part,
                        );
                    }
                },
            );
            let guided = &mut state.shared.layers[layer];
            guided.is_guided = true;
            if self.graph.layers[layer]
                .outgoing
                .iter()
                .any(|&link| !self.graph.projections[link].lessons.is_empty())
            {
                winners[layer]
                    .iter_mut()
                    .zip(&guided.areas)
                    .for_each(|(winner, area)| *winner = area.guided.winner);
            }
        }
    }

    fn teach_layer(
        &mut self,
        state: &mut State,
        layer: usize,
        lesson: Lesson,
        winners: &mut [Option<u32>],
        crew: &Crew,
    ) {
        if state.shared.layers[layer].is_clamped {
            return;
        }
        // Tied areas write to the same kernels, so they learn one after another.
        let size = if self.plan.layers[layer].settings.tied {
            winners.len()
        } else {
            self.share_size(layer, crew)
        };
        let mut areas = std::mem::take(&mut self.graph.layers[layer].areas);
        let mut tiles = std::mem::take(&mut self.tiles[layer]);
        let owned = areas.chunks_mut(size).zip(tiles.chunks_mut(size));
        let shares = owned.zip(winners.chunks_mut(size)).zip(&mut state.scratch).enumerate();
        let (network, shared) = (&*self, &state.shared);
        crew.each(shares, |(share, (((areas, tiles), winners), scratch))| {
            for (offset, winner) in winners.iter_mut().enumerate() {
                let owner = offset.min(areas.len() - 1);
                let pupil = Pupil { network, shared, layer, index: share * size + offset };
                *winner = pupil.learn(&mut areas[owner], &mut tiles[owner], lesson, scratch);
            }
        });
        self.graph.layers[layer].areas = areas;
        self.tiles[layer] = tiles;
    }

    /// Each source area's winner moves its outgoing weights towards its destinations' activations.
    fn teach_outgoing(&mut self, state: &mut State, projection: usize, winners: &[Option<u32>]) {
        let Projection { source, destination, port, .. } = self.graph.projections[projection];
        let (above, scratch) = (&state.shared.layers[destination], &mut state.scratch[0]);
        let (matching, min_rate) =
            (self.plan.layers[source].matching, self.plan.layers[destination].settings.min_rate);
        let (mut reached, mut changed) = (Vec::new(), Vec::new());
        let (weights, pattern) = (&mut scratch.live_pattern, &mut scratch.pattern);
        for (source_area, winner) in winners.iter().enumerate() {
            let Some(winner) = winner.map(|winner| winner as usize) else { continue };
            let fields = &self.graph.projections[projection].fields;
            let mut energy = 0.0;
            reached.clear();
            weights.clear();
            pattern.clear();
            for area in self.readers(projection, source_area).iter().map(|&area| area as usize) {
                let (bank, moves) =
                    (self.graph.bank(projection, area), &above.areas[area].best_moves[port]);
                for (neuron, activation) in
                    above.activity(area, Phase::Guided).activations.iter().enumerate()
                {
                    energy += activation * activation;
                    let (kernel, slots) = (
                        bank.kernel(neuron),
                        fields.slots_on(area, moves[neuron] as usize, source_area),
                    );
                    if let Some(place) = slots.and_then(|slots| kernel.place(slots.start + winner))
                    {
                        reached.push((area, neuron, place));
                        weights.push(kernel.weights[place]);
                        pattern.push(activation);
                    }
                }
            }
            if energy == 0.0 {
                continue;
            }
            let teacher = source_area * fields.source().size + winner;
            let lessons = &mut self.graph.projections[projection].lessons[teacher];
            *lessons = lessons.saturating_add(1);
            pattern.iter_mut().for_each(|activation| *activation *= matching.pattern_scale(energy));
            self.rule.apply(weights, pattern, rate(*lessons, min_rate));
            for (&(area, neuron, place), &weight) in reached.iter().zip(weights.iter()) {
                if std::mem::replace(
                    &mut self.graph.bank_mut(projection, area).weights_mut(neuron)[place],
                    weight,
                ) != weight
                {
                    changed.push((self.graph.layers[destination].owner(area), neuron));
                }
            }
        }
        changed.sort_unstable();
        changed.dedup();
        for (owner, neuron) in changed {
            self.tiles[destination][owner][port].refresh(
                self.isa,
                self.graph.bank(projection, owner),
                neuron,
                pattern,
            );
        }
    }
}

/// One area about to learn. Its layer's kernels and tiles are out of the network meanwhile.
struct Pupil<'a> {
    network: &'a Network,
    shared: &'a Shared,
    layer: usize,
    index: usize,
}

impl Pupil<'_> {
    fn inputs(&self) -> impl Iterator<Item = (&Projection, &View)> {
        let graph: &Graph = &self.network.graph;
        let incoming = graph.layers[self.layer].incoming.iter();
        incoming
            .map(|&projection| (&graph.projections[projection], &self.shared.views[projection].0))
    }

    /// Picks the area's learner, and moves its kernels towards what it saw.
    fn learn(
        &self,
        area: &mut Area,
        tiles: &mut Tiles,
        lesson: Lesson,
        scratch: &mut Scratch,
    ) -> Option<u32> {
        let (network, index) = (self.network, self.index);
        let (plan, isa) = (&network.plan.layers[self.layer], network.isa);
        let (winner, is_recruit) = self.choose(area, lesson, scratch)?;
        let best_moves = &self.shared.layers[self.layer].areas[index].best_moves;
        let shift = |(link, view): (&Projection, &View)| {
            if is_recruit && plan.settings.pooling == Pooling::Max {
                view.loudest_move(&link.fields, index)
            } else {
                best_moves[link.port][winner] as usize
            }
        };
        if self.inputs().all(|input| input.1.energy(&input.0.fields, index, shift(input)) == 0.0) {
            return None;
        }
        Fairness::count_win(isa, &mut area.counters, winner);
        let rate = rate(area.counters.wins[winner], plan.settings.min_rate);
        for (link, view) in self.inputs() {
            let shift = shift((link, view));
            let energy = view.energy(&link.fields, index, shift);
            if energy == 0.0 || plan.inputs[link.port].taught_by == TaughtBy::Source {
                continue;
            }
            view.pattern(
                &link.fields,
                index,
                shift,
                plan.matching.pattern_scale(energy),
                &mut scratch.pattern,
            );
            let bank = &mut area.banks[link.port];
            let kernel = bank.kernel(winner);
            if !kernel.is_full() {
                // Slots ascend, so the live ones can be packed in place.
                kernel.for_each_slot(|place, slot| scratch.pattern[place] = scratch.pattern[slot]);
                scratch.pattern.truncate(kernel.weights.len());
            }
            network.rule.apply(bank.weights_mut(winner), &scratch.pattern, rate);
            tiles[link.port].refresh(isa, bank, winner, &mut scratch.pattern);
        }
        Some(winner as u32)
    }

    /// Who learns, and whether it is a neuron that never won.
    fn choose(&self, area: &Area, lesson: Lesson, scratch: &mut Scratch) -> Option<(usize, bool)> {
        let network = self.network;
        if self.layer == network.plan.label() {
            return Some((lesson.label? as usize, false));
        }
        let (settings, wins) = (&network.plan.layers[self.layer].settings, &area.counters.wins);
        settings.fairness.bias(network.isa, &area.counters, &mut scratch.part);
        if wins.iter().fold(u32::MAX, |least, &wins| least.min(wins)) == 0 {
            let (rank, twins) = network.twins[self.layer][self.index];
            let recruit = self.recruits(lesson).find(|&neuron| wins[neuron] == 0);
            if let Some(recruit) =
                recruit.filter(|_| lesson.frame % u64::from(twins) == u64::from(rank))
            {
                return Some((recruit, true));
            }
            for (bias, &wins) in scratch.part.iter_mut().zip(wins) {
                *bias = if wins == 0 { -1e30 } else { *bias };
            }
        }
        let state = &self.shared.layers[self.layer];
        let scores = match settings.pooling {
            Pooling::Max => &state.activity(self.index, Phase::Guided).scores,
            Pooling::Mean => &state.areas[self.index].sample,
        };
        let winner = Fairness::choose(network.isa, scores, Some(&scratch.part), wins.len())?;
        (wins[winner as usize] > 0).then_some((winner as usize, false))
    }

    /// The neurons that this frame may recruit.
    fn recruits(&self, lesson: Lesson) -> Range<usize> {
        let plan = &self.network.plan;
        let (layer, classes) = (&plan.layers[self.layer], plan.layers[plan.label()].grid.size);
        let predicted = self.shared.layers[plan.label()].areas[0].free.winner;
        match (layer.settings.recruit, lesson.label) {
            (Recruit::AtOnce, _) => 0..layer.grid.size,
            (Recruit::OnMistakes, label) if label == predicted => 0..0,
            (_, None) => 0..0,
            (_, Some(label)) => {
                let first = |class: usize| class * layer.grid.size / classes;
                first(label as usize)..first(label as usize + 1)
            }
        }
    }
}
