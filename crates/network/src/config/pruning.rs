//! The settings of pruning.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Result, within};

/// Sorting, cutting and regrowing connections.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pruning {
    /// Whether to sort lists and cut their weak tails.
    pub enabled: bool,
    /// Sorts lists even when nothing is cut.
    pub sort: bool,
    /// Connections below this share of their neuron's strongest weight are cut.
    pub threshold: f32,
    /// The label's threshold, as a multiple of the hidden layers'.
    pub label_factor: f32,
    /// Instead of `threshold`, uses the lowest one that leaves at most this many connections.
    pub budget: Option<u64>,
    /// The share of its neurons that a layer keeps, if only the label reads it. The least useful are
    /// cut whole, 16 at a time, which saves time where scattered holes do not.
    pub neurons: f32,
    /// The frame at which cutting starts.
    pub start: u64,
    /// The frames over which the threshold rises from zero, or the budget and the neurons fall from all.
    pub ramp: u64,
    /// The frames between two rounds of cuts.
    pub every: u64,
    /// A neuron is established, and can be pruned, after this many wins...
    pub established_wins: u16,
    /// ...once a pass swaps at most this share of its source lists.
    pub established_swaps: f32,
    /// A winner whose `up` is below this reconnects to the active sources in its field, and so does
    /// a `margin` label that was missed. 0 regrows nothing.
    pub regrow_below: f32,
}

impl Default for Pruning {
    fn default() -> Self {
        Self {
            enabled: false,
            sort: false,
            threshold: 0.5,
            label_factor: 0.15,
            budget: None,
            neurons: 1.0,
            start: 4000,
            ramp: 0,
            every: 1000,
            established_wins: 10,
            established_swaps: 0.1,
            regrow_below: 0.0,
        }
    }
}

impl Pruning {
    pub(super) fn check(&self) -> Result<()> {
        within("threshold", self.threshold, 0.0..=1.0)?;
        within("label_factor", self.label_factor, 0.0..=100.0)?;
        within("budget", self.budget.unwrap_or(1), 1..=u64::MAX)?;
        within("neurons", self.neurons, 0.001..=1.0)?;
        within("every", self.every, 1..=u64::from(u32::MAX))?;
        within("established_wins", self.established_wins, 1..=60_000)?;
        within("established_swaps", self.established_swaps, 0.0..=1.0)?;
        within("regrow_below", self.regrow_below, 0.0..=1.0)
    }

    /// Whether lists are sorted.
    pub(crate) fn sorts(&self) -> bool {
        self.enabled || self.sort
    }

    /// How far along its ramp the round after so many `frames` is.
    pub(crate) fn progress(&self, frames: u64) -> f64 {
        if self.ramp == 0 {
            1.0
        } else {
            ((frames - self.start) as f64 / self.ramp as f64).min(1.0)
        }
    }

    pub(crate) fn regrows(&self) -> bool {
        self.enabled && self.regrow_below > 0.0
    }

    /// The frames from `frames` to the next round of cuts, which comes after at least one.
    pub(crate) fn frames_to_cut(&self, frames: u64) -> u64 {
        match frames.checked_sub(self.start) {
            _ if !self.enabled => u64::MAX,
            None => self.start - frames,
            Some(since) => self.every - since % self.every,
        }
    }
}
