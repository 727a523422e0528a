//! Learning after a frame has settled: the label is clamped, picks the winners, and they learn.

use areanet_graph::Projection;
use areanet_rules::{Drives, rate};

use crate::crew::Crew;
use crate::network::Network;
use crate::pupil::Pupil;
use crate::settle::LOOK_AHEAD;
use crate::state::{Phase, State};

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
        !self.plan.is_margin(layer)
            && self.plan.layers[layer].learning.contains(&frame)
            && !self.is_blind(layer)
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
                if network.is_crowded(layer)
                    && let Some(ahead) = areas.get(owner + LOOK_AHEAD)
                {
                    let pupil =
                        Pupil { network, shared, layer, index: share * size + owner + LOOK_AHEAD };
                    pupil.prefetch(ahead, &tiles[owner + LOOK_AHEAD]);
                }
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
