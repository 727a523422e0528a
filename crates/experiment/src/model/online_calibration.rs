//! Keeps a learning stream's confidence true, frame by frame.
//!
//! The temperature follows the gradient of the log loss. What error is left in the likeliest
//! class's probability is then corrected by a reliability table that slowly forgets.

use serde::{Deserialize, Serialize};

use super::calibration::winner;

/// The table has a node at each of these even steps from 0 to 1, and is linear between them.
const NODES: usize = 11;
/// A node is the mean of about so many frames, and starts as if the second count had confirmed it.
const NODE_FRAMES: f32 = 150.0;
const PRIOR_FRAMES: f32 = 10.0;
/// The temperature is fitted to about so many frames.
const TEMPERATURE_FRAMES: f32 = 300.0;
/// The most by which one frame changes the temperature's logarithm.
const MOST_STEP: f32 = 0.1;
/// The share of labels that are taken to be random: a flawless record is no proof of certainty.
const DOUBT: f32 = 1e-3;
/// Logits further below the top are alike in all but what they would do to a gradient.
const LOWEST_LOGIT: f32 = -20.0;
/// Logits that lie closer together are not flattened further.
const LEAST_SPREAD: f32 = 0.1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OnlineCalibration {
    /// How many frames the temperature rests on.
    frames: f32,
    /// The running mean of the loss's second derivative.
    curvature: f32,
    nodes: [Node; NODES],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Node {
    frames: f32,
    /// By how much accuracy has been above the probability.
    excess: f32,
}

impl OnlineCalibration {
    /// Whether its numbers are ones that it could have come to.
    pub fn is_sound(&self) -> bool {
        let counts = self.nodes.iter().map(|node| node.frames).chain([self.frames, self.curvature]);
        { counts }.all(|count| (0.0..1e6).contains(&count))
            && self.nodes.iter().all(|node| node.excess.abs() <= 1.0)
    }

    /// The temperature after a step of online Newton on a frame of the class `label`, whose
    /// `scores` gave `probabilities` under `temperature`.
    pub fn next_temperature(
        &mut self,
        temperature: f32,
        scores: &[f32],
        probabilities: &[f32],
        label: usize,
    ) -> f32 {
        let top = scores[winner(scores) as usize];
        let logit = |score: f32| ((score - top) / temperature).max(LOWEST_LOGIT);
        let (mut sum, mut lowest, mut mean, mut square) = (0.0, 0.0_f32, 0.0, 0.0);
        for (logit, probability) in scores.iter().map(|&it| logit(it)).zip(probabilities) {
            (sum, lowest) = (sum + logit, lowest.min(logit));
            (mean, square) = (mean + probability * logit, square + probability * logit * logit);
        }
        let target = (1.0 - DOUBT) * logit(scores[label]) + DOUBT * sum / scores.len() as f32;
        self.frames = (self.frames + 1.0).min(TEMPERATURE_FRAMES);
        self.curvature += ((square - mean * mean).max(0.0) - self.curvature) / self.frames;
        let step = (mean - target) / (self.curvature + 0.01) / (self.frames + PRIOR_FRAMES);
        let most = if lowest > -LEAST_SPREAD { 0.0 } else { MOST_STEP };
        (temperature * step.clamp(-MOST_STEP, most).exp()).clamp(1e-20, 1e20)
    }

    /// Notes whether an answer that had this uncorrected `probability` was right.
    pub fn add(&mut self, probability: f32, is_right: bool) {
        let excess = f32::from(u8::from(is_right)) - probability;
        for (at, share) in neighbours(probability) {
            let node = &mut self.nodes[at];
            node.frames = (node.frames + share).min(NODE_FRAMES);
            node.excess += share * (excess - node.excess) / (node.frames + PRIOR_FRAMES);
        }
    }

    /// Corrects the probability of the likeliest `class`, and the others in proportion. It stays
    /// the likeliest. Gives its confidence, which is below 1 even where it is the only class.
    pub fn correct(&self, probabilities: &mut [f32], class: usize) -> f32 {
        let before = probabilities[class];
        let excess = neighbours(before).map(|(at, share)| share * self.nodes[at].excess);
        let wanted = (before + excess[0] + excess[1]).clamp(0.0, 1.0 - DOUBT / 10.0);
        if probabilities.len() == 1 {
            // Laplace's rule of succession: the next frame may bring a second class.
            return wanted.min(1.0 - 1.0 / (self.nodes[NODES - 1].frames + 2.0));
        }
        probabilities.iter_mut().for_each(|it| *it = it.max(1e-12));
        probabilities[class] = 0.0;
        let rest: f32 = probabilities.iter().sum();
        let second = probabilities[winner(probabilities) as usize] / rest;
        let confidence = wanted.max(1.001 * second / (1.0 + second));
        probabilities.iter_mut().for_each(|it| *it *= (1.0 - confidence) / rest);
        probabilities[class] = confidence;
        confidence
    }
}

/// The two nodes around a probability, and its share of each.
fn neighbours(probability: f32) -> [(usize, f32); 2] {
    let place = probability * (NODES - 1) as f32;
    let below = (place as usize).min(NODES - 2);
    let share = place - below as f32;
    [(below, 1.0 - share), (below + 1, share)]
}
