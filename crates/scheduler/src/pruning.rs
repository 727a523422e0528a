//! When lists are sorted, cut and regrown.

use areanet_graph::{Counters, Pairs, Projection};

use crate::network::Network;
use crate::state::State;
use crate::teach::Winners;

/// What pruning has done to a projection since it was last measured.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Changes {
    pub cut: u64,
    pub regrown: u64,
}

impl Network {
    /// Gives each winner's source and destination lists one bubble pass.
    pub fn sort(&mut self, winners: &Winners) {
        let pruning = self.plan.pruning;
        for (layer, winners) in winners.iter().enumerate() {
            for (index, winner) in winners.iter().enumerate() {
                let Some(winner) = winner.map(|winner| winner as usize) else { continue };
                let owner = self.graph.layers[layer].owner(index);
                let area = &mut self.graph.layers[layer].areas[owner];
                let swaps: Pairs =
                    area.banks.iter_mut().map(|bank| bank.sort_sources(winner)).sum();
                let passes = &mut area.counters.passes[winner];
                if *passes < pruning.established_wins {
                    *passes += 1;
                }
                if *passes >= pruning.established_wins
                    && swaps.unordered as f32 <= pruning.established_swaps * swaps.all as f32
                {
                    *passes = Counters::ESTABLISHED;
                }
                for port in 0..self.graph.layers[layer].outgoing.len() {
                    let projection = self.graph.layers[layer].outgoing[port];
                    for (reader, slot) in self.fed_slots(projection, index, winner) {
                        self.graph.bank_mut(projection, reader).sort_destinations(slot);
                    }
                }
            }
        }
    }

    /// The `(area, slot)` of each of a source neuron's destination lists in a projection.
    pub fn fed_slots(
        &self,
        projection: usize,
        source_area: usize,
        neuron: usize,
    ) -> smallvec::SmallVec<[(usize, usize); 8]> {
        let fields = &self.graph.projections[projection].fields;
        let readers = self.readers(projection, source_area).iter().map(|&area| area as usize);
        readers
            .filter_map(|area| {
                Some((area, fields.slots_on(area, fields.home_move(), source_area)?.start + neuron))
            })
            .collect()
    }

    /// The frames from `frames` to the next round of cuts, which comes after at least one.
    pub fn frames_to_cut(&self, frames: u64) -> u64 {
        let pruning = self.plan.pruning;
        match frames.checked_sub(pruning.start) {
            _ if !pruning.enabled => u64::MAX,
            None => pruning.start - frames,
            Some(since) => pruning.every - since % pruning.every,
        }
    }

    /// Cuts the weak tails of established neurons, after so many frames.
    pub fn cut(&mut self, frames: u64, changes: &mut [Changes]) {
        let threshold = self.threshold(frames);
        let before = self.graph.bytes();
        for (projection, changes) in changes.iter_mut().enumerate() {
            for owner in 0..self.graph.banks(projection).count() {
                let tails = self.weak_tails(projection, owner, threshold);
                if tails.iter().any(|&tail| tail > 0) {
                    changes.cut += tails.iter().sum::<usize>() as u64;
                    self.graph.bank_mut(projection, owner).cut(&tails);
                    self.rebuild_cache(projection, owner);
                }
            }
        }
        if before.saturating_sub(self.graph.bytes()) > 1 << 18 {
            return_freed_memory();
        }
    }

    fn weak_tails(&self, projection: usize, owner: usize, threshold: f32) -> Vec<usize> {
        let destination = self.graph.projections[projection].destination;
        let factor =
            if destination == self.plan.label() { self.plan.pruning.label_factor } else { 1.0 };
        let (bank, counters) = (
            self.graph.bank(projection, owner),
            &self.graph.layers[destination].areas[owner].counters,
        );
        let tail = |neuron| {
            if counters.is_established(neuron) {
                bank.weak_tail(neuron, (threshold * factor).min(1.0))
            } else {
                0
            }
        };
        (0..bank.neurons()).map(tail).collect()
    }

    /// The threshold after so many frames: on its ramp, or the lowest that meets the budget.
    fn threshold(&self, frames: u64) -> f32 {
        let pruning = self.plan.pruning;
        let progress = if pruning.ramp == 0 {
            1.0
        } else {
            ((frames - pruning.start) as f64 / pruning.ramp as f64).min(1.0)
        };
        let Some(budget) = pruning.budget else { return pruning.threshold * progress as f32 };
        let (initial, live) = self.connections();
        let excess = live as f64 - (initial as f64 + progress * (budget as f64 - initial as f64));
        let banks = || {
            (0..self.graph.projections.len()).flat_map(|link| {
                (0..self.graph.banks(link).count()).map(move |owner| (link, owner))
            })
        };
        let cuts = |threshold| {
            banks().flat_map(|(link, owner)| self.weak_tails(link, owner, threshold)).sum::<usize>()
        };
        if excess <= 0.0 {
            return 0.0;
        }
        let (mut too_low, mut enough) = (0.0, 1.0);
        for _ in 0..14 {
            let middle = (too_low + enough) / 2.0;
            *(if cuts(middle) as f64 >= excess { &mut enough } else { &mut too_low }) = middle;
        }
        enough
    }

    /// The connections before pruning, and now.
    pub fn connections(&self) -> (u64, u64) {
        let projections = 0..self.graph.projections.len();
        let initial: usize =
            projections.clone().map(|link| self.graph.initial_connections(link)).sum();
        let live: usize =
            projections.flat_map(|link| self.graph.banks(link)).map(|bank| bank.live()).sum();
        (initial as u64, live as u64)
    }

    /// Reconnects each hidden winner that learned from a bad match to the active sources in its field.
    pub fn regrow(
        &mut self,
        state: &mut State,
        frame: u64,
        winners: &Winners,
        changes: &mut [Changes],
    ) {
        for layer in self.plan.hidden_layers() {
            for (index, winner) in winners[layer].iter().enumerate() {
                let Some(winner) = winner.map(|winner| winner as usize) else { continue };
                let area = &state.shared.layers[layer].areas[index];
                if !self.learns(layer, frame) || area.up[winner] >= self.plan.pruning.regrow_below {
                    continue;
                }
                for projection in self.graph.layers[layer].incoming.clone() {
                    let Projection { fields, port, .. } = &self.graph.projections[projection];
                    let (view, pattern) =
                        (&state.shared.views[projection].0, &mut state.scratch[0].pattern);
                    view.pattern(
                        fields,
                        index,
                        area.best_moves[*port][winner] as usize,
                        1.0,
                        pattern,
                    );
                    changes[projection].regrown +=
                        self.reconnect(projection, index, winner, pattern);
                }
            }
        }
    }

    /// The same for a `margin` label that was missed.
    pub fn regrow_label(&mut self, state: &State, label: usize, changes: &mut [Changes]) {
        for projection in self.margin_projections().to_vec() {
            let pattern: Vec<f32> = state.shared.views[projection].0.codes().iter().collect();
            changes[projection].regrown += self.reconnect(projection, 0, label, &pattern);
        }
    }

    /// Connects a neuron to the sources in `pattern` that are over a tenth as active as the most
    /// active, with weight zero. It is then no longer established, even if it lacked none of them:
    /// cutting a neuron that keeps matching badly would undo what it regrows.
    fn reconnect(
        &mut self,
        projection: usize,
        index: usize,
        neuron: usize,
        pattern: &[f32],
    ) -> u64 {
        let kernel = self.graph.bank(projection, index).kernel(neuron);
        let floor = pattern.iter().copied().fold(0.0, f32::max) / 10.0;
        let is_wanted = |&slot: &usize| pattern[slot] > floor && kernel.place(slot).is_none();
        let sources: Vec<(usize, f32)> =
            (0..pattern.len()).filter(is_wanted).map(|slot| (slot, 0.0)).collect();

        let layer = &mut self.graph.layers[self.graph.projections[projection].destination];
        let owner = layer.owner(index);
        layer.areas[owner].counters.passes[neuron] = 0;
        if !sources.is_empty() {
            self.graph.bank_mut(projection, owner).connect(neuron, &sources);
            self.rebuild_cache(projection, owner);
        }
        sources.len() as u64
    }
}

/// glibc keeps freed pages inside its heap until it is asked to return them.
#[allow(unsafe_code)]
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer and is safe to call from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
