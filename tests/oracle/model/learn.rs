//! Learning by winners: the clamped label picks them, and both ends of a projection teach it.

use std::ops::Range;

use areanet_network::{Match, Pooling, Recruit, TaughtBy};

use super::drive::Landing;
use super::formulas::*;
use super::memory::{Activity, Counters};
use super::settle::Frame;
use super::{Oracle, Winners};

impl Oracle {
    /// Returns each area's learner or, in a fixed layer, its winner.
    pub(super) fn teach(&mut self, frame: &Frame, label: Option<usize>) -> Winners {
        let layers = 1..=self.wiring.label();
        let mut winners: Winners =
            self.memory.activities.iter().map(|layer| layer.winners.clone()).collect();
        let has_learners = layers.clone().any(|layer| self.learns(layer));
        let guided = self.guide(frame, label.filter(|_| has_learners));
        for layer in layers {
            // Tied areas share their kernels, so each takes both steps before the next.
            for (area, winner) in winners[layer].iter_mut().enumerate() {
                label.into_iter().for_each(|label| self.guide_signed(frame, layer, area, label));
                if self.learns(layer) {
                    *winner = self.teach_area(frame, &guided[layer], layer, area, label);
                }
            }
            let teaches =
                |&link: &usize| self.wiring.links[link].taught_by != TaughtBy::Destination;
            if !self.learns(layer) && self.wiring.outgoing(layer).iter().any(teaches) {
                winners[layer].clone_from(&guided[layer].winners);
            }
        }
        for link in 0..self.wiring.links.len() {
            let (source, above) =
                (self.wiring.links[link].source, self.wiring.links[link].destination);
            if self.wiring.links[link].taught_by != TaughtBy::Destination
                && self.learns(above)
                && (above != self.wiring.label() || label.is_some())
            {
                for (area, winner) in winners[source].iter().enumerate() {
                    if let Some(winner) = *winner {
                        self.teach_outgoing(frame, &guided, link, area, winner);
                    }
                }
            }
        }
        winners
    }

    /// The layers with the label clamped, scored again from the top down.
    fn guide(&self, frame: &Frame, label: Option<usize>) -> Vec<Activity> {
        let mut guided = self.memory.activities.clone();
        let Some(label) = label else { return guided };
        let clamped = &mut guided[self.wiring.label()].activations;
        clamped.fill(0.0);
        clamped[label] = 1.0;
        for layer in self.wiring.hidden_layers().rev() {
            let settings = &self.wiring.settings[layer];
            let guidance = settings.guidance.unwrap_or(settings.expectation);
            for area in (0..self.wiring.areas(layer)).filter(|_| guidance > 0.0) {
                let scores = self.scores(frame, &guided, layer, area, guidance);
                guided[layer].scores[self.span(layer, area)].copy_from_slice(&scores);
                self.compete(layer, area, &mut guided[layer]);
            }
        }
        guided
    }

    /// Lets one neuron of an area learn its incoming weights, and returns it.
    fn teach_area(
        &mut self,
        frame: &Frame,
        guided: &Activity,
        layer: usize,
        area: usize,
        label: Option<usize>,
    ) -> Option<usize> {
        let open = self.open_neurons(layer, label);
        let wins = &self.memory.counters[layer][self.wiring.owner(layer, area)].wins;
        let (proven, fresh): (Vec<_>, Vec<_>) = open.partition(|&neuron| wins[neuron] > 0);
        let known = fresh.first().and_then(|_| self.repeated(frame, layer, area, &proven));
        let has_turn = || self.wiring.has_turn(layer, area, self.memory.frames);
        let recruit = fresh.first().copied().filter(|_| known.is_none() && has_turn());
        let pooling = self.wiring.settings[layer].pooling;
        let scores = match pooling {
            Pooling::Max => &guided.scores,
            Pooling::Mean | Pooling::Rms => &frame.samples[layer],
        };
        let learner = match known.or(recruit) {
            _ if layer == self.wiring.label() => label?,
            Some(neuron) => neuron,
            None => self.fairest(&scores[self.span(layer, area)], layer, area)?,
        };
        let (links, index) = (self.wiring.incoming(layer), self.span(layer, area).start + learner);
        let pattern = |&link: &usize| {
            if recruit.is_some() && pooling == Pooling::Max {
                return self.loudest(link, area);
            }
            self.doubt.note("the learner's move", frame.move_leads[link][index]);
            self.seen(link, area, self.memory.moves[link][index])
        };
        let patterns: Vec<Vec<f64>> = links.iter().map(pattern).collect();
        if patterns.iter().all(|pattern| max(pattern) == 0.0) {
            return None;
        }
        let (owner, span) = (self.wiring.owner(layer, area), self.span(layer, area));
        self.memory.counters[layer][owner].count_win(learner);
        self.teach_neuron((layer, owner, learner), &patterns, 1.0);

        let (scores, wins) =
            (&scores[span.clone()], self.memory.counters[layer][owner].wins.clone());
        let competes = |&other: &usize| other != learner && wins[other] > 0 && scores[other] > 0.0;
        let mut others: Vec<usize> = (0..scores.len()).filter(competes).collect();
        for share in
            shares_of_runners_up(&self.wiring.settings[layer]).into_iter().take(others.len())
        {
            let their_scores: Vec<f64> = others.iter().map(|&other| scores[other]).collect();
            let next = others.remove(self.doubt.best("a runner-up", &their_scores));
            let pattern = |&link: &usize| {
                self.doubt.note("a runner-up's move", frame.move_leads[link][span.start + next]);
                self.seen(link, area, self.memory.moves[link][span.start + next])
            };
            self.teach_neuron(
                (layer, owner, next),
                &links.iter().map(pattern).collect::<Vec<_>>(),
                share,
            );
        }
        Some(learner)
    }

    /// Moves a neuron's incoming weights at `share` times its rate, given a pattern for each link.
    fn teach_neuron(
        &mut self,
        (layer, owner, neuron): (usize, usize, usize),
        patterns: &[Vec<f64>],
        share: f64,
    ) {
        let settings = &self.wiring.settings[layer];
        let rate = share * rate(self.memory.counters[layer][owner].wins[neuron], settings.min_rate);
        for (link, pattern) in self.wiring.incoming(layer).into_iter().zip(patterns) {
            if self.wiring.links[link].taught_by == TaughtBy::Source || max(pattern) == 0.0 {
                continue;
            }
            let scale = pattern_scale(settings.matching, dot(pattern, pattern));
            let bank = &mut self.memory.banks[link][owner];
            let (slots, weights) = (&bank.sources[neuron], &mut bank.weights[neuron]);
            let (live, seen): (Vec<_>, Vec<_>) =
                slots.iter().map(|&it| (weights[it], scale * pattern[it])).unzip();
            slots
                .iter()
                .zip(moved(&settings.rule, &live, &seen, rate))
                .for_each(|(&it, new)| weights[it] = new);
        }
    }

    /// The neurons that this frame may recruit.
    fn open_neurons(&self, layer: usize, label: Option<usize>) -> Range<usize> {
        let (top, size) = (self.wiring.label(), self.wiring.size(layer));
        let classes = self.wiring.size(top);
        let run = |class: usize| class * size / classes..(class + 1) * size / classes;
        let predicted = self.memory.activities[top].winners[0];
        match self.wiring.settings[layer].recruit {
            _ if layer == top => 0..0,
            Recruit::AtOnce => 0..size,
            Recruit::WithReserve => unreachable!("see lateral.rs"),
            Recruit::ByClass => label.map_or(0..0, run),
            Recruit::OnMistakes => label.filter(|_| label != predicted).map_or(0..0, run),
            Recruit::WhenWrong | Recruit::EveryFrame => unreachable!("see trust.rs"),
            Recruit::WhenNovel => unreachable!("see expecting.rs"),
        }
    }

    /// The best driven of `proven`, if the frame repeats its kernels.
    fn repeated(
        &self,
        frame: &Frame,
        layer: usize,
        area: usize,
        proven: &[usize],
    ) -> Option<usize> {
        let (settings, first) = (&self.wiring.settings[layer], self.span(layer, area).start);
        let drives = if settings.pooling == Pooling::Max { &frame.up } else { &frame.samples };
        let drives: Vec<f64> = proven.iter().map(|&at| drives[layer][first + at]).collect();
        drives.first()?;
        let best = proven[self.doubt.best("the best driven", &drives)];
        let shape = |values: &[f64]| match settings.matching {
            Match::Centred => dot(&centred(values), &centred(values)),
            _ => dot(values, values),
        };
        let (mut distance, mut allowed) = (0.0, 0.0);
        for link in self.wiring.incoming(layer) {
            self.doubt.note("the best driven's move", frame.move_leads[link][first + best]);
            let seen = self.seen(link, area, self.memory.moves[link][first + best]);
            if self.wiring.links[link].taught_by == TaughtBy::Source || max(&seen) == 0.0 {
                continue;
            }
            let scale = pattern_scale(settings.matching, dot(&seen, &seen));
            let pattern: Vec<f64> = seen.iter().map(|value| scale * value).collect();
            let weights = &self.memory.banks[link][self.wiring.owner(layer, area)].weights[best];
            let gaps: Vec<f64> = pattern.iter().zip(weights).map(|(a, w)| a - w).collect();
            distance += shape(&gaps);
            allowed += 0.02 * shape(&pattern) + 1e-4 * dot(&pattern, &pattern);
        }
        self.doubt.less("a repeat", distance, allowed).then_some(best)
    }

    /// The highest `score + bias` among the neurons that have won before, unless the area is silent.
    fn fairest(&self, scores: &[f64], layer: usize, area: usize) -> Option<usize> {
        let counters = &self.memory.counters[layer][self.wiring.owner(layer, area)];
        let fairness = self.wiring.settings[layer].fairness;
        let proven: Vec<usize> = (0..scores.len()).filter(|&at| counters.wins[at] > 0).collect();
        if proven.is_empty() || max(scores) <= 0.0 {
            return None;
        }
        let biased: Vec<f64> =
            proven.iter().map(|&at| scores[at] + bias(fairness, counters, at)).collect();
        Some(proven[self.doubt.best("a learner", &biased)])
    }

    /// What an area sees under the move with the most energy or, in a normalised source, the most shape.
    fn loudest(&self, link: usize, area: usize) -> Vec<f64> {
        let moves = 0..self.wiring.links[link].sees[area].len();
        let mut patches: Vec<_> = moves.map(|shift| self.seen(link, area, shift)).collect();
        let energies: Vec<f64> = patches
            .iter()
            .map(|patch| {
                dot(patch, patch) * if self.is_normalised(link) { shaped(patch) } else { 1.0 }
            })
            .collect();
        patches.swap_remove(self.doubt.best("the loudest move", &energies))
    }

    /// Moves a source's outgoing weights towards its destinations' activations.
    fn teach_outgoing(
        &mut self,
        frame: &Frame,
        guided: &[Activity],
        number: usize,
        area: usize,
        teacher: usize,
    ) {
        let (landings, energy) = self.landings(frame, guided, number, area);
        if energy == 0.0 {
            return;
        }
        let (link, settings) = (&self.wiring.links[number], &self.wiring.settings);
        let index = self.span(link.source, area).start + teacher;
        self.memory.taught[number][index] += 1;
        let (lessons, min_rate) =
            (self.memory.taught[number][index], settings[link.destination].min_rate);
        let scale = pattern_scale(settings[link.source].matching, energy);
        let own: Vec<Landing> = landings.into_iter().filter(|it| it.source == teacher).collect();
        let banks = &mut self.memory.banks[number];
        let pair =
            |it: &Landing| (banks[it.owner].weights[it.neuron][it.slot], scale * it.activation);
        let (weights, pattern): (Vec<_>, Vec<_>) = own.iter().map(pair).unzip();
        // Tied areas can put one weight on the teacher twice, and then the last counts.
        for (it, new) in own.iter().zip(moved(
            &settings[link.source].rule,
            &weights,
            &pattern,
            rate(lessons, min_rate),
        )) {
            banks[it.owner].weights[it.neuron][it.slot] = new;
        }
    }
}

impl Counters {
    fn count_win(&mut self, learner: usize) {
        let rate = 0.05 / self.wins.len() as f64;
        for (neuron, win_rate) in self.win_rates.iter_mut().enumerate() {
            *win_rate += rate * (f64::from(neuron == learner) - *win_rate);
        }
        for (neuron, idle) in self.idle.iter_mut().enumerate() {
            *idle = if neuron == learner { 0 } else { *idle + 1 };
        }
        self.wins[learner] += 1;
    }
}
