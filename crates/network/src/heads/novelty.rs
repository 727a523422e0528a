//! The novelty head: how far an area's winner lies from a frame, beside how far winners have lain.

use serde::{Deserialize, Serialize};

/// The first distances say only that an area is still empty.
const WARM_UP: u64 = 50;
/// The mean square remembers about so many frames.
const MEMORY: u64 = 5000;
/// From so many frames on, a record fades no slower.
const LONGEST_RECORD: u64 = 20_000;
/// A record is seldom over this many times the root mean square.
const USUAL_PEAK: f32 = 5.0;
/// Keeps a distance that hardly passes the vigilance from counting in an area that met no other.
const FLOOR: f32 = 1.43;

/// What one area keeps of its winners' distances, in units of its vigilance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Novelty {
    /// The greatest distance, each weighed by its frame's number over the present one's.
    record: f32,
    square: f32,
    frames: u64,
}

impl Novelty {
    /// `distance / (record^¾ · (5 · rms)^¼ + 1.43)`, after which the distance is learned. One that
    /// the caller does not yet `trust` counts as zero.
    pub fn judge(&mut self, distance: f32, trust: bool) -> f32 {
        self.frames = self.frames.saturating_add(1);
        let distance = if trust && self.frames > WARM_UP { distance.min(1e9) } else { 0.0 };
        let (record, peak) = (self.record.abs(), USUAL_PEAK * self.square.abs().sqrt());
        let novelty = distance / ((record * (record * peak).sqrt()).sqrt() + FLOOR);
        let kept = 1.0 - 1.0 / self.frames.min(LONGEST_RECORD) as f32;
        self.record = distance.max(record * kept);
        if self.record < 1e-6 {
            self.record = 0.0;
        }
        self.square += (distance * distance - self.square) / self.frames.min(MEMORY) as f32;
        if self.square < 1e-12 {
            self.square = 0.0;
        }
        novelty
    }

    /// Says that every distance is `factor` times as large from now on.
    pub fn rescale(&mut self, factor: f32) {
        let factor = factor.min(1e6);
        self.record = (self.record * factor).min(1e9);
        self.square = (self.square * factor * factor).min(1e18);
    }
}
