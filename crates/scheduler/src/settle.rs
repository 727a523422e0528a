//! Settling: one frame's sweeps, with the label free.

use areanet_rules::{Above, Drives, Readout};

use crate::config::{FairnessTarget, Order, Precision};
use crate::crew::Crew;
use crate::engine::{Input, Values};
use crate::limits::MAX_ACTIVATION;
use crate::network::Network;
use crate::order::{Wave, shuffled_units};
use crate::state::{Activity, AreaState, Due, Phase, Scratch, Shared, State};

/// How many areas ahead a crowded layer is fetched.
pub(crate) const LOOK_AHEAD: usize = 4;

/// What a wave does to each of its areas.
#[derive(Clone, Copy)]
struct Steps<'a> {
    /// Starts the frame, from a cleared state if true.
    begin: Option<bool>,
    compete: bool,
    /// Under `neuron` order, the only neurons whose scores change.
    chosen: Option<&'a [bool]>,
    keep_moves: bool,
}

impl Network {
    /// Settles a frame. `frame` is its number in the training stream, or `None` when predicting.
    pub fn settle(&self, state: &mut State, input: &Input, frame: Option<u64>, crew: &Crew) {
        let shared = &mut state.shared;
        self.sense(shared, input.values);
        shared.age = if input.reset { 0 } else { shared.age + 1 };
        for layer in &mut shared.layers {
            layer.version += 1;
            layer.is_guided = false;
        }
        let tick = frame.unwrap_or(shared.age);
        shared.tick = tick;

        let at_once = self.plan.is_feed_forward();
        for layer in 1..self.graph.layers.len() {
            // The input stays as it is all frame, so its drive is best computed in one even wave.
            let needs_up = at_once || self.plan.layers[layer].reads_only_input();
            let below = if needs_up { self.versions(&state.shared, layer).0 } else { 0 };
            state.shared.layers[layer].seen.fill((below, u64::MAX));
            state.due.clear();
            state.due.extend(
                (0..self.graph.layers[layer].grid.areas() as u32)
                    .map(|area| Due { area, needs_up }),
            );
            self.run_due(state, layer, (Some(input.reset), at_once), frame, crew);
        }
        if at_once {
            return;
        }
        let mut sweep = std::mem::take(&mut state.sweep);
        for number in 0..self.plan.sweeps {
            shuffled_units(&self.graph, self.plan.order, self.seed, tick, number, &mut sweep.units);
            for wave in sweep.split(&self.graph) {
                self.run_wave(state, wave, frame, crew);
            }
        }
        state.sweep = sweep;
    }

    /// Sets the input layer to a frame, or to what the retina makes of it.
    pub fn sense(&self, shared: &mut Shared, values: Values) {
        let first = shared.seen.as_mut().map_or(&mut shared.input, |seen| &mut seen.picture);
        match values {
            Values::Bytes(bytes) => first.set_bytes(self.isa, bytes),
            Values::Floats(floats) => first.set_floats(self.isa, floats),
        }
        if let Some((retina, seen)) = self.retina.as_ref().zip(shared.seen.as_mut()) {
            retina.apply(self.isa, seen, &mut shared.input);
        }
    }

    /// The summed versions of the layers that drive a layer from below and from above.
    fn versions(&self, shared: &Shared, layer: usize) -> (u64, u64) {
        let (links, listens) =
            (&self.graph.projections, self.plan.layers[layer].settings.expectation > 0.0);
        let layer = &self.graph.layers[layer];
        let below = layer.incoming.iter().map(|&link| shared.layers[links[link].source].version);
        let above =
            layer.outgoing.iter().map(|&link| shared.layers[links[link].destination].version);
        (below.sum(), if listens { above.sum() } else { 0 })
    }

    /// Updates a wave's units, but for areas whose neighbours have not changed since last time.
    fn run_wave(&self, state: &mut State, wave: &Wave, frame: Option<u64>, crew: &Crew) {
        let versions = self.versions(&state.shared, wave.layer);
        let size = self.graph.layers[wave.layer].grid.size as u32;
        let seen = &mut state.shared.layers[wave.layer].seen;
        let by_neuron = self.plan.order == Order::Neuron;
        state.due.clear();
        for &unit in &wave.units {
            let area = if by_neuron { unit / size } else { unit };
            let before = std::mem::replace(&mut seen[area as usize], versions);
            let is_due = if by_neuron {
                state.chosen[unit as usize] = true;
                !std::mem::replace(&mut state.listed[area as usize], true)
            } else {
                before != versions
            };
            if is_due {
                state.due.push(Due { area, needs_up: before.0 != versions.0 });
            }
        }
        self.run_due(state, wave.layer, (None, true), frame, crew);
        if by_neuron {
            wave.units.iter().for_each(|&unit| state.chosen[unit as usize] = false);
            state.due.iter().for_each(|due| state.listed[due.area as usize] = false);
        }
    }

    fn run_due(
        &self,
        state: &mut State,
        layer: usize,
        (begin, compete): (Option<bool>, bool),
        frame: Option<u64>,
        crew: &Crew,
    ) {
        if state.due.is_empty() || state.shared.layers[layer].is_clamped {
            return;
        }

        let plan = &self.plan.layers[layer];
        let keep_moves = frame.is_some_and(|frame| plan.learning.contains(&frame))
            || self.plan.passes_down(layer);
        state.staff(crew.size());
        if state.due.iter().any(|due| due.needs_up) {
            self.look(&mut state.shared, layer);
            self.drive_rows(state, layer, keep_moves, crew);
        }
        let is_crowded = self.is_crowded(layer);
        if is_crowded {
            state.due.sort_unstable_by_key(|due| due.area);
        }
        let chosen =
            (self.plan.order == Order::Neuron && begin.is_none()).then_some(&state.chosen[..]);
        let (steps, due) = (Steps { begin, compete, chosen, keep_moves }, &state.due);
        self.share_areas(
            &mut state.shared,
            &mut state.scratch,
            layer,
            crew,
            |shared, first, areas, scratch| {
                for (place, &due) in due.iter().enumerate() {
                    if is_crowded
                        && let Some(ahead) = state.due.get(place + LOOK_AHEAD)
                        && let Some(area) = areas.get((ahead.area as usize).wrapping_sub(first))
                    {
                        area.prefetch();
                        if ahead.needs_up {
                            self.tiles[layer][self.graph.layers[layer].owner(ahead.area as usize)]
                                [0]
                            .prefetch();
                        }
                    }
                    if let Some(area) = areas.get_mut((due.area as usize).wrapping_sub(first)) {
                        self.update(shared, layer, due, area, steps, scratch);
                    }
                }
            },
        );
        // A confident label passes down the same as before, and then the layers below can rest.
        if !self.plan.is_margin(layer) || self.pass_down(&mut state.shared, Phase::Free) {
            state.shared.layers[layer].version += 1;
        }
    }

    /// Whether a layer has so many areas that fetching them takes longer than updating them. They are
    /// then taken in the order in which they lie in memory, and fetched ahead.
    pub fn is_crowded(&self, layer: usize) -> bool {
        self.graph.layers[layer].grid.areas() > 256
    }

    /// How many threads share a layer's work.
    pub fn threads_for(&self, layer: usize, crew: &Crew) -> usize {
        if crew.size() > 1 && self.cost(layer) >= self.worth_sharing { crew.size() } else { 1 }
    }

    /// How many of a layer's areas each thread takes.
    pub fn share_size(&self, layer: usize, crew: &Crew) -> usize {
        self.graph.layers[layer].grid.areas().div_ceil(self.threads_for(layer, crew))
    }

    /// Gives each thread its run of a layer's areas, with the first one's index, and all other layers to read.
    pub fn share_areas(
        &self,
        shared: &mut Shared,
        scratch: &mut [Scratch],
        layer: usize,
        crew: &Crew,
        work: impl Fn(&Shared, usize, &mut [AreaState], &mut Scratch) + Sync,
    ) {
        let size = self.share_size(layer, crew);
        let mut areas = std::mem::take(&mut shared.layers[layer].areas);
        let shares = areas.chunks_mut(size).zip(scratch).enumerate();
        crew.each(shares, |(share, (areas, scratch))| work(shared, share * size, areas, scratch));
        shared.layers[layer].areas = areas;
    }

    /// Brings a layer's views of its sources up to date.
    pub fn look(&self, shared: &mut Shared, layer: usize) {
        for &projection in &self.graph.layers[layer].incoming {
            let link = &self.graph.projections[projection];
            let (source, (view, version)) =
                (&shared.layers[link.source], &mut shared.views[projection]);
            if std::mem::replace(version, source.version) == source.version {
                continue;
            }
            let areas = source.areas.iter().map(|area| &area.free.activations);
            let input = (link.source == 0).then_some(&shared.input);
            match (
                self.normalisers[projection].as_ref().zip(shared.normalised[projection].as_mut()),
                input,
            ) {
                (Some((normaliser, work)), _) => {
                    let parts = input.into_iter().chain(areas);
                    view.set_layer(&link.fields, normaliser.apply(self.isa, parts, work));
                }
                (None, Some(input)) => view.set_layer(&link.fields, input),
                (None, None) => view.set_areas(&link.fields, areas),
            }
            if !self.plan.is_margin(layer) {
                view.measure(self.isa, &link.fields, self.plan.layers[layer].matching);
            }
        }
    }

    /// Lists what a `margin` label passes down, and says whether that changed.
    pub fn pass_down(&self, shared: &mut Shared, phase: Phase) -> bool {
        let label = self.plan.label();
        let plan = &self.plan.layers[label];
        if !self.plan.passes_down(label) {
            return false;
        }
        let expected = &mut shared.expected[phase as usize];
        let known = expected.len();
        expected.extend(Readout::expectations(
            &shared.layers[label].activity(0, phase).activations,
            plan.matching.epsilon,
        ));
        let changed = expected[..known] != expected[known..];
        expected.drain(..known);
        changed
    }

    #[inline(always)]
    fn update(
        &self,
        shared: &Shared,
        layer: usize,
        due: Due,
        area: &mut AreaState,
        steps: Steps,
        scratch: &mut Scratch,
    ) {
        let (settings, index) = (&self.plan.layers[layer].settings, due.area as usize);
        if let Some(reset) = steps.begin {
            if reset && !steps.compete {
                area.free.scores.fill(0.0);
                area.free.activations.clear();
                area.free.winner = None;
                if steps.keep_moves {
                    area.best_moves.iter_mut().for_each(|moves| moves.fill(0.0));
                }
            }
            let hold = if reset { 0.0 } else { settings.hold };
            for (held, score) in area.held.iter_mut().zip(area.free.scores.iter()) {
                // Cut off before a long silence decays a score into the slow subnormal range.
                *held = if hold * score > 1e-12 { hold * score } else { 0.0 };
            }
        }
        if due.needs_up {
            self.drive_up(shared, layer, index, area, steps.keep_moves, scratch);
        }
        if !steps.compete {
            return;
        }
        let expectation = settings.expectation;
        let down = if expectation > 0.0 {
            self.drive_down(shared, layer, index, Phase::Free, &mut scratch.down)
        } else {
            Above::Nothing
        };
        let drives = Drives { up: &area.up, down, expectation, held: &area.held };
        let Some(chosen) = steps.chosen else {
            return self.compete(layer, index, Some(&drives), &mut area.free, &mut scratch.part);
        };
        drives.score(self.isa, &mut scratch.part);
        let size = area.free.activations.len();
        let fresh = scratch.part.iter().zip(&chosen[index * size..][..size]);
        for (score, (&fresh, &is_chosen)) in area.free.scores.iter_mut().zip(fresh) {
            *score = std::hint::select_unpredictable(is_chosen, fresh, *score);
        }
        self.compete(layer, index, None, &mut area.free, &mut scratch.part);
    }

    /// Scores an area if `drives` are given, and turns its scores into activations and a winner.
    #[inline(always)]
    pub fn compete(
        &self,
        layer: usize,
        index: usize,
        drives: Option<&Drives>,
        activity: &mut Activity,
        scratch: &mut [f32],
    ) {
        let (plan, layer) = (&self.plan.layers[layer], &self.graph.layers[layer]);
        let fairness = plan.settings.fairness;
        let bias = (fairness.acts_on == FairnessTarget::Activation).then(|| {
            fairness.bias(self.isa, &layer.areas[layer.owner(index)].counters, scratch);
            &*scratch
        });
        activity.winner = plan.competition.run(
            self.isa,
            drives,
            &mut activity.scores,
            bias,
            &mut activity.activations,
        );
        let Activity { activations, winner, .. } = activity;
        if self.plan.precision == Precision::Float
            && winner.is_some_and(|winner| activations.get(winner as usize) > MAX_ACTIVATION)
        {
            let capped = activations.iter().map(|activation| activation.min(MAX_ACTIVATION));
            scratch.iter_mut().zip(capped).for_each(|(kept, capped)| *kept = capped);
            activations.set_floats(self.isa, scratch);
        }
    }
}
