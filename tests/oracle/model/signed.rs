//! Signed guidance under `max` pooling. `descent.rs` checks it under `rms`.

use areanet_network::TaughtBy;

use super::Oracle;
use super::formulas::*;
use super::settle::Frame;

impl Oracle {
    /// Moves each active neuron along its pattern, by its weight to the class less that to the rival.
    pub(super) fn guide_signed(&mut self, frame: &Frame, layer: usize, area: usize, label: usize) {
        let Some(config) = self.wiring.settings[layer].signed_guidance else { return };
        let frames = config.frames.unwrap();
        let (now, end) = (self.memory.frames, config.start + frames);
        let scores = self.memory.activities[self.wiring.label()].scores.clone();
        let others: Vec<_> = (0..scores.len()).filter(|&class| class != label).collect();
        let is_near =
            |&class: &usize| !self.doubt.less("a lead of 1", scores[class] + 1.0, scores[label]);
        if !(config.start..end).contains(&now)
            || !others.iter().any(is_near)
            || !self.is_fitted(layer)
        {
            return;
        }
        let theirs: Vec<_> = others.iter().map(|&class| scores[class]).collect();
        let rival = others[self.doubt.best("the rival", &theirs)];
        let rate = f64::from(config.rate) * (end - now) as f64 / frames as f64;
        let reads_it = |&link: &usize| self.wiring.links[link].source == layer;
        let reader = self.wiring.margin_links().into_iter().find(reads_it).unwrap();
        let (size, activations) =
            (self.wiring.size(layer), self.memory.activities[layer].activations.clone());
        for index in self.span(layer, area).filter(|&index| activations[index] > 0.0) {
            let (neuron, votes) = (index % size, &self.memory.banks[reader][0].weights);
            let step = rate * (votes[label][index] - votes[rival][index]);
            for link in self.wiring.incoming(layer) {
                self.doubt.note("an active neuron's move", frame.move_leads[link][index]);
                let seen = self.seen(link, area, self.memory.moves[link][index]);
                if self.wiring.links[link].taught_by == TaughtBy::Source || max(&seen) == 0.0 {
                    continue;
                }
                let (bank, length) = (
                    &mut self.memory.banks[link][self.wiring.owner(layer, area)],
                    dot(&seen, &seen).sqrt(),
                );
                let weights = &mut bank.weights[neuron];
                if max(weights) == 0.0 {
                    continue;
                }
                for &slot in &bank.sources[neuron] {
                    weights[slot] = flush(weights[slot] + step * seen[slot] / length);
                }
                let length = dot(weights, weights).sqrt();
                self.doubt.note(
                    "a kernel that is all but gone",
                    if length > 0.0 { length / 1e3 } else { 1.0 },
                );
                weights.iter_mut().for_each(|weight| *weight = flush(*weight / length.max(1e-6)));
            }
        }
    }
}
