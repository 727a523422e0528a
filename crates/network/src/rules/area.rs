//! An area as a learning rule sees it.

use areanet_graph::{Bank, Fields, valid_weight};
use areanet_kernels::{ActiveSources, Isa, Matching, Tile, View};
use smallvec::SmallVec;

/// One projection into the area.
pub(crate) struct Port<'a> {
    pub fields: &'a Fields,
    pub view: &'a View,
    pub bank: &'a mut Bank,
    /// A packed link has no tile. Nor has a sparse one, which has its active sources in place of the view.
    pub tile: Option<&'a mut Tile>,
    pub active: Option<&'a ActiveSources>,
    pub best_moves: &'a [f32],
    /// Whether this end teaches it.
    pub learns: bool,
}

/// An area that has settled on a frame, and whose winner has been chosen and counted.
pub struct LearningArea<'a> {
    pub(crate) ports: SmallVec<Port<'a>, 2>,
    /// Its place in its layer's grid.
    pub(crate) index: usize,
    pub(crate) winner: usize,
    /// Whether the winner has no best move yet, and so takes the one with the most energy.
    pub(crate) takes_loudest: bool,
    pub(crate) scores: &'a [f32],
    pub(crate) wins: &'a mut [u32],
    pub(crate) matching: Matching,
    pub(crate) min_rate: f32,
    pub(crate) isa: Isa,
    pub(crate) pattern: &'a mut Vec<f32>,
    /// Gets the neurons that learn through a link with no tile, by their index in the layer.
    pub(crate) stale: &'a mut Vec<u32>,
}

impl LearningArea<'_> {
    /// The neuron that won, or was recruited.
    pub fn winner(&self) -> usize {
        self.winner
    }

    /// Each neuron's score.
    pub fn scores(&self) -> &[f32] {
        &self.scores[..self.wins.len()]
    }

    /// How often each neuron has won, this frame included.
    pub fn wins(&self) -> &[u32] {
        self.wins
    }

    /// Up to `count` other neurons that have won before and score above zero, the best first.
    pub fn runners_up(&self, count: usize) -> Vec<usize> {
        let competes =
            |&at: &usize| at != self.winner && self.wins[at] > 0 && self.scores[at] > 0.0;
        let mut others: Vec<usize> = (0..self.wins.len()).filter(competes).collect();
        let by_score =
            |&a: &usize, &b: &usize| self.scores[b].total_cmp(&self.scores[a]).then(a.cmp(&b));
        if count < others.len() {
            others.select_nth_unstable_by(count, by_score);
            others.truncate(count);
        }
        others.sort_unstable_by(by_score);
        others
    }

    /// Calls `learn(weights, pattern, rate)` for each projection in which `neuron` sees anything
    /// at its best move. The arguments are those of [`LearningRule::learn`](crate::LearningRule::learn).
    #[inline]
    pub fn update(&mut self, neuron: usize, mut learn: impl FnMut(&mut [f32], &[f32], f32)) {
        let rate = learning_rate(self.wins[neuron].max(1), self.min_rate);
        for port in 0..self.ports.len() {
            if !self.read_pattern(port, neuron) {
                continue;
            }
            let (Port { bank, tile, .. }, pattern) = (&mut self.ports[port], &mut *self.pattern);
            let kernel = bank.kernel(neuron);
            if !kernel.is_full() {
                // Slots ascend, so the live ones can be packed in place.
                kernel.for_each_slot(|place, slot| pattern[place] = pattern[slot]);
                pattern.truncate(kernel.weights.len());
            }
            let weights = bank.weights_mut(neuron);
            self.isa.vectorize(
                #[inline(always)]
                || {
                    learn(weights, pattern, rate);
                    keep_valid(weights);
                },
            );
            match tile {
                Some(tile) => tile.refresh(self.isa, bank, neuron, pattern),
                None => self.stale.push((self.index * self.wins.len() + neuron) as u32),
            }
        }
    }

    /// Whether a neuron sees anything at the move at which it learns.
    #[inline]
    pub(crate) fn sees(&self, port: &Port, neuron: usize) -> bool {
        match port.active.zip(port.fields.scatter()) {
            Some((active, scatter)) => active.reach(scatter, self.index * self.wins.len() + neuron),
            None => self.sight(port, neuron).1 > 0.0,
        }
    }

    /// The move at which a neuron learns, and the `Σ a²` that it sees there.
    #[inline(always)]
    fn sight(&self, port: &Port, neuron: usize) -> (usize, f32) {
        let shift = match self.takes_loudest && neuron == self.winner {
            true => port.view.loudest_move(port.fields, self.index),
            false => port.best_moves[neuron] as usize,
        };
        (shift, port.view.energy(port.fields, self.index, shift))
    }

    /// Fills `pattern` with what a neuron would learn in each slot, if it would learn there.
    #[inline(always)]
    pub(crate) fn read_pattern(&mut self, port: usize, neuron: usize) -> bool {
        let port = &self.ports[port];
        if let Some((active, scatter)) = port.active.zip(port.fields.scatter()) {
            let neuron = self.index * self.wins.len() + neuron;
            return active.pattern(self.isa, (scatter, neuron), self.matching, self.pattern);
        }
        let (shift, energy) = self.sight(port, neuron);
        if energy > 0.0 && port.learns {
            let scale = self.matching.pattern_scale(energy);
            port.view.pattern(self.isa, port.fields, self.index, shift, scale, self.pattern);
        }
        energy > 0.0 && port.learns
    }
}

/// `max(min_rate, 1 / wins)`, where `wins` counts this one.
#[inline(always)]
pub(crate) fn learning_rate(wins: u32, min_rate: f32) -> f32 {
    (1.0 / wins as f32).max(min_rate)
}

#[inline(always)]
pub(crate) fn keep_valid(weights: &mut [f32]) {
    weights.iter_mut().for_each(|weight| *weight = valid_weight(*weight));
}
