//! The settings of signed guidance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Result, within};

/// Lets a layer's weights to a `margin` head shape its kernels. It is that head's own gradient over
/// one projection.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SignedGuidance {
    /// The frame at which it starts. The layer's rule should have given each neuron a kernel by then.
    pub start: u64,
    /// How many frames it lasts. By default that is the rest of the training, or 40,000 on a live stream.
    pub frames: Option<u64>,
    /// The size of its first steps. They fall evenly to zero.
    pub rate: f32,
}

impl Default for SignedGuidance {
    fn default() -> Self {
        Self { start: 500, frames: None, rate: 0.2 }
    }
}

impl SignedGuidance {
    pub(super) fn check(&self) -> Result<()> {
        within("rate", self.rate, 0.0..=10.0)
    }
}
