//! When signed guidance acts, and what it needs.

use std::ops::Range;

use areanet_graph::Field;
use areanet_kernels::{Match, Rows};

use super::require;
use super::resolved::{LayerPlan, Plan};
use crate::config::limits::MAX_ROW_VALUES;
use crate::config::{Pooling, SignedGuidance};
use crate::error::Result;

/// The frames in a batch of a layer that [descends](LayerPlan::descends).
const BATCH: u64 = 64;

/// How long it lasts if nothing says, as on a live stream.
const USUAL_FRAMES: u64 = 40_000;

/// Its frames, in a training that ends at `horizon`.
pub(super) fn frames(config: Option<SignedGuidance>, horizon: Option<u64>) -> Range<u64> {
    config.map_or(0..0, |SignedGuidance { start, frames, .. }| {
        let rest = horizon.map_or(USUAL_FRAMES, |end| end.saturating_sub(start));
        start..start.saturating_add(frames.unwrap_or(rest))
    })
}

impl LayerPlan {
    /// Whether its signed guidance sums gradients over batches, and does not step on each frame.
    #[inline]
    pub fn descends(&self) -> bool {
        self.settings.signed_guidance.is_some() && self.settings.pooling == Pooling::Rms
    }

    /// The frames from `frame` on before the last of a batch, if there is another.
    #[inline]
    pub fn frames_to_step(&self, frame: u64) -> Option<u64> {
        let from = frame.max(self.signing.start);
        (self.descends() && from < self.signing.end)
            .then(|| (from | (BATCH - 1)).min(self.signing.end - 1) - frame)
    }

    /// The rate in one of its frames.
    #[inline]
    pub fn signed_rate(&self, frame: u64) -> f32 {
        let Range { start, end } = self.signing;
        let left = (end - frame) as f32 / (end - start) as f32;
        self.settings.signed_guidance.map_or(0.0, |it| it.rate * left)
    }
}

impl Plan {
    /// Lets signed guidance that has no length of its own end at this frame.
    pub fn set_horizon(&mut self, frame: u64) {
        let is_open = |it: SignedGuidance| it.frames.is_none();
        for layer in &mut self.layers {
            if layer.settings.signed_guidance.is_some_and(is_open) {
                self.horizon = Some(frame);
                layer.signing = frames(layer.settings.signed_guidance, self.horizon);
            }
        }
    }
}

pub(super) fn check(plan: &Plan, layer: &LayerPlan) -> Result<()> {
    let settings = &layer.settings;
    if settings.signed_guidance.is_none() {
        return Ok(());
    }
    let has_margin = plan.config.label.rule == "margin";
    if !layer.descends() {
        let is_read = plan.label.is_none() || layer.label_port.is_some();
        let is_cosine = matches!(settings.matching, Match::Cosine | Match::Centred);
        let needs = [
            (settings.pooling == Pooling::Max, "`max` or `rms` pooling"),
            (has_margin && is_read, "a `margin` label that reads this layer"),
            (is_cosine, "the `cosine` or `centred` match"),
        ];
        return require("signed_guidance", &needs);
    }
    let lattice = match plan.links[layer.incoming.start].field {
        Field::Window(window) => Rows::lattice(window, layer.grid),
        _ => None,
    };
    let values = lattice.map_or(0, |[down, across]| down * across * layer.grid.size);
    let needs = [
        (has_margin, "a `margin` label"),
        (settings.tied, "a tied layer, under `rms` pooling"),
        (settings.matching == Match::Centred, "the `centred` match, under `rms` pooling"),
        (layer.incoming.len() == 1, "a layer with one field, under `rms` pooling"),
        (
            lattice.is_some(),
            "a window whose stride is a multiple of `step`, up to `moves` times it",
        ),
        (values <= MAX_ROW_VALUES, "fewer positions or neurons, as each match is kept"),
        (plan.is_feed_forward(), "no `expectation` in any layer, and a sweep for each layer"),
        (!plan.config.pruning.enabled, "no pruning, under `rms` pooling"),
    ];
    require("signed_guidance", &needs)
}
