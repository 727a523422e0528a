//! The novelty head: how far a frame lies from all that an area knew a while ago, beside how far
//! earlier frames have lain.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::distance;

/// The first distances say only that an area is still empty.
const WARM_UP: u64 = 50;
/// Until then, too few distances have left the exclusion zone to judge one by.
const JUDGES_FROM: u64 = 100;
/// The mean square remembers about so many frames.
const MEMORY: u64 = 5000;
/// From so many frames on, a record fades no slower.
const LONGEST_RECORD: u64 = 20_000;
/// A record is seldom over this many times the root mean square.
const USUAL_PEAK: f32 = 5.0;

/// What one area keeps of its distances, in units of its vigilance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Novelty {
    /// The greatest distance, each weighed by the cube of its frame's number over the present one's.
    record: f32,
    square: f32,
    frames: u64,
    /// Of the frames in the exclusion zone: the distance, and the neuron that was recruited.
    recent: VecDeque<(f32, Option<u32>)>,
}

/// What a vigilant area made of the latest frame.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<'a> {
    /// By neuron, under the `distance` match.
    pub scores: &'a [f32],
    /// The neuron with the highest score.
    pub winner: Option<u32>,
    /// The neuron that then took the frame whole.
    pub recruit: Option<u32>,
}

impl Novelty {
    /// A frame counts as known only so many frames later. Without this exclusion zone, a change that
    /// comes in small steps would be learned as fast as it comes, and never be far from anything.
    pub const EXCLUSION: usize = 32;

    /// The distance to the nearest neuron that was not recruited within the exclusion zone.
    pub fn distance(&self, Outcome { scores, winner, .. }: Outcome) -> f32 {
        let Some(winner) = winner.filter(|_| self.frames >= WARM_UP) else { return 0.0 };
        if self.recent.iter().all(|it| it.1 != Some(winner)) {
            return distance(scores[winner as usize]).min(1e9);
        }
        // Scores are never negative, so their bits are in the same order.
        let mut known: Vec<_> = scores.iter().map(|score| score.to_bits()).collect();
        for young in self.recent.iter().filter_map(|it| it.1) {
            known.get_mut(young as usize).into_iter().for_each(|score| *score = 0);
        }
        distance(f32::from_bits(known.into_iter().fold(0, u32::max))).min(1e9)
    }

    /// `distance / (√(record · 5 · rms) + 1)`, and zero for the first 100 frames.
    pub fn judge(&self, distance: f32) -> f32 {
        let distance = if self.frames < JUDGES_FROM { 0.0 } else { distance };
        distance / ((self.record.abs() * USUAL_PEAK * self.square.abs().sqrt()).sqrt() + 1.0)
    }

    /// Takes a frame into the exclusion zone, and the one that leaves it into the record.
    pub fn learn(&mut self, distance: f32, recruit: Option<u32>) {
        self.frames = self.frames.saturating_add(1);
        self.recent.push_back((distance, recruit));
        let Some((distance, _)) =
            (self.recent.len() >= Self::EXCLUSION).then(|| self.recent.pop_front()).flatten()
        else {
            return;
        };
        let known = self.frames.saturating_sub(self.recent.len() as u64).max(1);
        let kept = 1.0 - 1.0 / known.min(LONGEST_RECORD) as f32;
        self.record = distance.max(self.record * kept * kept * kept);
        if self.record < 1e-6 {
            self.record = 0.0;
        }
        self.square += (distance * distance - self.square) / known.min(MEMORY) as f32;
        if self.square < 1e-12 {
            self.square = 0.0;
        }
    }
}
