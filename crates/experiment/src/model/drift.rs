//! Notices that a stream's error rate has risen: Page's CUSUM test for a Bernoulli variable.

use serde::{Deserialize, Serialize};

/// The rises that are looked for, as factors on the odds of a mistake: a slight one and a sharp one.
const RISES: [f64; 2] = [2.0, 8.0];
/// The log likelihood ratio that counts as a drift. Each test then takes independent mistakes at a
/// steady rate for a drift less than once in e¹³, or 440,000, frames.
const THRESHOLD: f64 = 13.0;
/// The usual rate is the mean of about so many frames.
const USUAL_FRAMES: u32 = 2000;
/// Nothing is tested until it rests on so many.
const WARM_UP: u32 = 100;
/// A flawless past is no reason to take two mistakes for a drift.
const LEAST_RATE: f64 = 0.005;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DriftDetector {
    /// Since the last drift, up to `USUAL_FRAMES`.
    frames: u32,
    rate: f64,
    /// For each rise, the greatest log likelihood ratio of any stretch that ends now.
    sums: [f64; 2],
}

impl DriftDetector {
    /// Takes the next answer, and says whether it shows a drift. After one it starts again.
    pub fn add(&mut self, is_wrong: bool) -> bool {
        if self.frames >= WARM_UP {
            // The rate is an estimate, so it is raised by its standard error.
            let error = (self.rate * (1.0 - self.rate) / f64::from(self.frames)).sqrt();
            let usual = (self.rate + error).clamp(LEAST_RATE, 1.0);
            for (sum, rise) in self.sums.iter_mut().zip(RISES) {
                let ratio = if is_wrong { rise } else { 1.0 } / (1.0 + (rise - 1.0) * usual);
                *sum = (*sum + ratio.ln()).max(0.0);
            }
            if self.sums.iter().any(|&sum| sum > THRESHOLD) {
                *self = Self::default();
                return true;
            }
        }
        self.frames = self.frames.saturating_add(1).min(USUAL_FRAMES);
        self.rate += (f64::from(u8::from(is_wrong)) - self.rate) / f64::from(self.frames);
        false
    }
}
