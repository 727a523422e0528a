//! Sorting, cutting and regrowing connections.

use super::doubt::Doubt;
use super::formulas::max;
use super::settle::Frame;
use super::{Oracle, Winners};

/// A connection, as its projection, owner, neuron and slot.
type Connection = (usize, usize, usize, usize);

/// The slots that a regrowing neuron wants, each with the weight that it would start at.
fn regrowth(seen: &[f64], doubt: &Doubt) -> Vec<(usize, f64)> {
    let floor = max(seen) / 10.0;
    let is_active = |&slot: &usize| doubt.less("an active source", floor, seen[slot]);
    (0..seen.len()).filter(is_active).map(|slot| (slot, 0.0)).collect()
}

/// One pass from head to tail, and its swaps.
fn bubble_pass(list: &mut [usize], weight: impl Fn(usize) -> f64, doubt: &Doubt) -> usize {
    let mut swaps = 0;
    for place in 1..list.len() {
        if doubt.less("a swap", weight(list[place - 1]), weight(list[place])) {
            list.swap(place - 1, place);
            swaps += 1;
        }
    }
    swaps
}

impl Oracle {
    /// Gives each winner's lists one pass.
    pub(super) fn sort(&mut self, winners: &Winners) {
        let pruning = self.wiring.config.pruning;
        for (layer, winners) in winners.iter().enumerate() {
            for (area, winner) in winners.iter().enumerate() {
                if let Some(winner) = winner.filter(|_| pruning.enabled || pruning.sort) {
                    self.sort_sources(layer, self.wiring.owner(layer, area), winner);
                    self.sort_destinations(layer, self.span(layer, area).start + winner);
                }
            }
        }
    }

    fn sort_sources(&mut self, layer: usize, owner: usize, neuron: usize) {
        let (mut swaps, mut pairs) = (0, 0);
        for link in self.wiring.incoming(layer) {
            let bank = &mut self.memory.banks[link][owner];
            let (list, weights) = (&mut bank.sources[neuron], &bank.weights[neuron]);
            swaps += bubble_pass(list, |slot| weights[slot], &self.doubt);
            pairs += list.len().saturating_sub(1);
        }
        let pruning = self.wiring.config.pruning;
        let is_calm = swaps as f64 <= f64::from(pruning.established_swaps) * pairs as f64;
        let passes = &mut self.memory.counters[layer][owner].passes[neuron];
        *passes = passes
            .map(|passes| (passes + 1).min(pruning.established_wins))
            .filter(|&passes| passes < pruning.established_wins || !is_calm);
    }

    /// A source's lists are those of the slots that read it under the home move.
    fn sort_destinations(&mut self, layer: usize, source: usize) {
        for number in self.wiring.outgoing(layer) {
            let link = &self.wiring.links[number];
            for (area, sees) in link.sees.iter().enumerate() {
                if let Some(slot) = sees[link.home_move].iter().position(|&at| at == Some(source)) {
                    let owner = self.wiring.owner(link.destination, area);
                    let bank = &mut self.memory.banks[number][owner];
                    let weight = |neuron: usize| bank.weights[neuron][slot];
                    bubble_pass(&mut bank.destinations[slot], weight, &self.doubt);
                }
            }
        }
    }

    /// A round of cuts, if one is due after the frames so far.
    pub(super) fn cut(&mut self) {
        let pruning = self.wiring.config.pruning;
        let Some(since) = self.memory.frames.checked_sub(pruning.start) else { return };
        if !pruning.enabled || !since.is_multiple_of(pruning.every) {
            return;
        }
        let progress = if since < pruning.ramp { since as f64 / pruning.ramp as f64 } else { 1.0 };
        for layer in self.wiring.hidden_layers().filter(|_| pruning.neurons < 1.0) {
            self.cut_neurons(layer, 1.0 - progress * (1.0 - f64::from(pruning.neurons)));
        }
        let threshold = match pruning.budget {
            None => f64::from(pruning.threshold) * progress,
            Some(budget) => self.threshold_for(budget as f64, progress),
        };
        self.remove(self.weak_tails(threshold));
    }

    fn remove(&mut self, connections: Vec<Connection>) {
        for (link, owner, neuron, slot) in connections {
            let bank = &mut self.memory.banks[link][owner];
            bank.sources[neuron].retain(|&other| other != slot);
            bank.destinations[slot].retain(|&other| other != neuron);
            (bank.weights[neuron][slot], bank.working[neuron][slot]) = (0.0, 0.0);
        }
    }

    /// Whether a neuron has a connection from below.
    fn is_living(&self, layer: usize, owner: usize, neuron: usize) -> bool {
        let mut links = self.wiring.incoming(layer).into_iter();
        links.any(|link| !self.memory.banks[link][owner].sources[neuron].is_empty())
    }

    /// Leaves a layer that only the label reads its most useful groups of 16 neurons, up to a `share`.
    fn cut_neurons(&mut self, layer: usize, share: f64) {
        let links = 0..self.wiring.links.len();
        let readers: Vec<_> = links.filter(|&it| self.wiring.links[it].source == layer).collect();
        let &[reader] = &readers[..] else { return };
        let is_known = self.memory.lessons >= self.wiring.config.pruning.start.clamp(1, 1000);
        if self.wiring.links[reader].destination != self.wiring.label() || !is_known {
            return;
        }
        let (counters, label) = (&self.memory.counters[layer], &self.memory.banks[reader][0]);
        let (size, sources) = (counters[0].wins.len(), 0..label.destinations.len());
        let neuron_of = |source: usize| (self.wiring.owner(layer, source / size), source % size);
        let usefulness = |&(owner, neuron): &(usize, usize)| {
            let own = sources.clone().filter(|&source| neuron_of(source) == (owner, neuron));
            let squares =
                own.flat_map(|source| label.weights.iter().map(move |it| it[source].powi(2)));
            squares.sum::<f64>()
        };
        // Takes the first of the highest each time, so that near ties are doubted.
        let ranked = |mut values: Vec<f64>| -> Vec<usize> {
            let (count, mut left) = (values.len(), Vec::from_iter(0..values.len()));
            let next = |_| {
                let best = self.doubt.best("the most useful", &values);
                values.remove(best);
                left.remove(best)
            };
            (0..count).map(next).collect()
        };
        let (incoming, mut groups) = (self.wiring.incoming(layer), Vec::new());
        for owner in 0..counters.len() {
            let is_live = |&neuron: &usize| self.is_living(layer, owner, neuron);
            let live: Vec<_> = (0..size).filter(is_live).map(|neuron| (owner, neuron)).collect();
            let order = ranked(live.iter().map(usefulness).collect());
            groups.extend(
                order.chunks(16).map(|it| it.iter().map(|&at| live[at]).collect::<Vec<_>>()),
            );
        }
        let means =
            groups.iter().map(|it| it.iter().map(usefulness).sum::<f64>() / it.len() as f64);
        let mut kept = Vec::new();
        for group in ranked(means.collect()) {
            if (kept.len() as f64) < share * (counters.len() * size) as f64 {
                kept.extend(&groups[group]);
            }
        }
        let mut cut = Vec::new();
        for &link in incoming.iter().chain([&reader]) {
            for (owner, bank) in self.memory.banks[link].iter().enumerate() {
                for (neuron, slots) in bank.sources.iter().enumerate() {
                    let end = |slot| if link == reader { neuron_of(slot) } else { (owner, neuron) };
                    let lost = slots.iter().filter(|&&slot| !kept.contains(&end(slot)));
                    cut.extend(lost.map(|&slot| (link, owner, neuron, slot)));
                }
            }
        }
        self.remove(cut);
    }

    /// The lowest threshold, in steps of 2⁻¹⁴, that meets a budget on its way down from all connections.
    fn threshold_for(&self, budget: f64, progress: f64) -> f64 {
        let banks = || self.memory.banks.iter().flatten();
        let all = banks().flat_map(|bank| &bank.weights).map(Vec::len).sum::<usize>() as f64;
        let live: usize = banks().flat_map(|bank| &bank.sources).map(Vec::len).sum();
        let allowed = all + progress * (budget - all);
        let steps: Vec<f64> = (0..1 << 14).map(|step| f64::from(step) / 16384.0).collect();
        let is_too_low = |&step: &f64| (live - self.weak_tails(step).len()) as f64 > allowed;
        steps.get(steps.partition_point(is_too_low)).copied().unwrap_or(1.0)
    }

    /// The connections at the tails of established neurons that are below a share of their strongest.
    fn weak_tails(&self, threshold: f64) -> Vec<Connection> {
        let mut weak = Vec::new();
        for (link, banks) in self.memory.banks.iter().enumerate() {
            let layer = self.wiring.links[link].destination;
            let is_label = layer == self.wiring.label();
            let factor = if is_label { self.wiring.config.pruning.label_factor } else { 1.0 };
            let share = (threshold * f64::from(factor)).min(1.0);
            for (owner, bank) in banks.iter().enumerate() {
                let passes = &self.memory.counters[layer][owner].passes;
                for neuron in (0..passes.len()).filter(|&neuron| passes[neuron].is_none()) {
                    let weights = &bank.weights[neuron];
                    let floor = share * max(weights);
                    let is_weak = |slot: &&usize| self.doubt.less("a cut", weights[**slot], floor);
                    let tail = bank.sources[neuron].iter().rev().take_while(is_weak);
                    weak.extend(tail.map(|&slot| (link, owner, neuron, slot)));
                }
            }
        }
        weak
    }

    /// Reconnects the learners that matched badly, and a `margin` label that was missed.
    pub(super) fn regrow(&mut self, frame: &Frame, learners: &Winners, label: Option<usize>) {
        let pruning = self.wiring.config.pruning;
        if !pruning.enabled || pruning.regrow_below == 0.0 {
            return;
        }
        for layer in self.wiring.hidden_layers() {
            for (area, learner) in learners[layer].iter().enumerate() {
                let Some(learner) = *learner else { continue };
                let index = self.span(layer, area).start + learner;
                let (up, limit) = (frame.up[layer][index], f64::from(pruning.regrow_below));
                if self.learns(layer) && self.doubt.less("a bad match", up, limit) {
                    for link in self.wiring.incoming(layer) {
                        self.reconnect(link, area, learner, self.memory.moves[link][index]);
                    }
                }
            }
        }
        let predicted = self.memory.activities[self.wiring.label()].winners[0];
        if let Some(missed) = label.filter(|_| label != predicted) {
            for link in self.wiring.margin_links() {
                self.reconnect(link, 0, missed, 0);
            }
        }
    }

    /// New connections join the tail of both lists, and their neuron must establish itself again.
    fn reconnect(&mut self, link: usize, area: usize, neuron: usize, shift: usize) {
        let layer = self.wiring.links[link].destination;
        let owner = self.wiring.owner(layer, area);
        self.memory.counters[layer][owner].passes[neuron] = Some(0);
        for (slot, weight) in
            regrowth(&self.seen_in(&self.source(link), link, area, shift), &self.doubt)
        {
            let bank = &mut self.memory.banks[link][owner];
            if !bank.is_live(neuron, slot) {
                bank.sources[neuron].push(slot);
                bank.destinations[slot].push(neuron);
                bank.weights[neuron][slot] = weight;
            }
        }
    }
}
