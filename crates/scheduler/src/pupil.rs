//! Who learns in one area, and how its kernels move.

use std::ops::Range;

use areanet_graph::{Area, Graph, Projection};
use areanet_rules::{Fairness, Match, View, prefetch, rate};

use crate::config::{Pooling, Recruit, TaughtBy};
use crate::network::{Network, Tiles};
use crate::state::{Phase, Scratch, Shared};
use crate::teach::Lesson;

/// A pattern repeats a kernel if their squared distance is below this share of the pattern's
/// square. At unit length that is a cosine above 0.99.
const REPEAT: f64 = 0.02;
/// What the centred match takes for no shape at all, as a share of the square.
const FLAT: f64 = 1e-4;

/// One area about to learn. Its layer's kernels and tiles are out of the network meanwhile.
pub(crate) struct Pupil<'a> {
    pub network: &'a Network,
    pub shared: &'a Shared,
    pub layer: usize,
    pub index: usize,
}

impl Pupil<'_> {
    fn inputs(&self) -> impl Iterator<Item = (&Projection, &View)> {
        let graph: &Graph = &self.network.graph;
        let incoming = graph.layers[self.layer].incoming.iter();
        incoming
            .map(|&projection| (&graph.projections[projection], &self.shared.views[projection].0))
    }

    /// Starts to load what learning reads. The free winner is the likeliest learner.
    pub fn prefetch(&self, area: &Area, tiles: &Tiles) {
        let state = &self.shared.layers[self.layer].areas[self.index];
        state.prefetch();
        tiles[0].prefetch();
        prefetch(&area.counters.wins);
        prefetch(&area.counters.win_rates);
        prefetch(area.banks[0].kernel(state.free.winner.unwrap_or(0) as usize).weights);
    }

    /// Picks the area's learner, and moves its kernels towards what it saw.
    pub fn learn(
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
            let open = self.recruits(lesson);
            if let Some(recruit) = open.clone().find(|&neuron| wins[neuron] == 0) {
                if let Some(known) = self.repeated(area, open, &mut scratch.pattern) {
                    return Some((known, false));
                }
                if lesson.frame % u64::from(twins) == u64::from(rank) {
                    return Some((recruit, true));
                }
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

    /// The best driven of `neurons`, if its kernels already hold what it sees. Recruiting from such
    /// frames would fill the area with copies, whose level scores pass nothing on.
    fn repeated(
        &self,
        area: &Area,
        neurons: Range<usize>,
        pattern: &mut Vec<f32>,
    ) -> Option<usize> {
        let plan = &self.network.plan.layers[self.layer];
        let state = &self.shared.layers[self.layer].areas[self.index];
        let drives: &[f32] = match plan.settings.pooling {
            Pooling::Max => &state.up,
            Pooling::Mean => &state.sample,
        };
        let best = neurons
            .filter(|&neuron| area.counters.wins[neuron] > 0)
            .reduce(|best, neuron| if drives[neuron] > drives[best] { neuron } else { best })?;
        let (mut distance, mut allowed) = (0.0, 0.0);
        for (link, view) in self.inputs() {
            let shift = state.best_moves[link.port][best] as usize;
            let energy = view.energy(&link.fields, self.index, shift);
            if energy == 0.0 || plan.inputs[link.port].taught_by == TaughtBy::Source {
                continue;
            }
            let scale = plan.matching.pattern_scale(energy);
            view.pattern(&link.fields, self.index, shift, scale, pattern);
            let (squares, shape) = squares_and_shape(plan.matching.form, pattern);
            let kernel = area.banks[link.port].kernel(best);
            kernel.for_each_slot(|place, slot| pattern[slot] -= kernel.weights[place]);
            distance += squares_and_shape(plan.matching.form, pattern).1;
            allowed += REPEAT * shape + FLAT * squares;
        }
        (distance < allowed).then_some(best)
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

/// `Σ x²`, and the part of it that the match looks at.
fn squares_and_shape(form: Match, values: &[f32]) -> (f64, f64) {
    let terms = values.iter().map(|&value| f64::from(value));
    let (sum, squares) =
        terms.fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
    let level = if form == Match::Centred { sum * sum / values.len() as f64 } else { 0.0 };
    (squares, squares - level)
}
