//! The settings of a layer's lateral links.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Result, within};

/// Links between the neurons of one area. There are none at first, and they grow as it learns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LateralConfig {
    /// What the link between a frame's learner and that of the clip's previous frame gains.
    pub successor: f32,
    /// What the link between the learner and the runner-up gains, on a frame that follows no other.
    pub runner_up: f32,
    /// The learner is linked only to a neuron that matches the frame this well. A cut in a video
    /// then links nothing.
    pub least_match: f32,
    /// A link is cut once it is below this share of the strongest at both its ends.
    pub threshold: f32,
    /// The frames between two rounds of cuts.
    pub every: u64,
    /// Within a clip, the most that a neuron gains for lying within two links of those that scored
    /// best on the previous frame.
    pub expectation: f32,
}

impl Default for LateralConfig {
    fn default() -> Self {
        Self {
            successor: 1.0,
            runner_up: 1.0,
            least_match: 0.25,
            threshold: 0.1,
            every: 4096,
            expectation: 0.0,
        }
    }
}

impl LateralConfig {
    pub(super) fn check(&self) -> Result<()> {
        within("successor", self.successor, 0.0..=100.0)?;
        within("runner_up", self.runner_up, 0.0..=100.0)?;
        within("least_match", self.least_match, 0.0..=1.0)?;
        within("threshold", self.threshold, 0.0..=1.0)?;
        within("every", self.every, 1..=u64::from(u32::MAX))?;
        within("expectation", self.expectation, 0.0..=10.0)
    }
}
