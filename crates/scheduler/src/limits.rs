//! The range of each setting, whatever the data.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::config::*;

/// The largest network. Ids are 32 bits wide, and a connection takes about ten bytes.
pub(crate) const MAX_CONNECTIONS: usize = 1 << 30;
pub(crate) const MAX_NEURONS: usize = 1 << 26;
/// Each thread holds this many values of padded sources and matches at most.
pub(crate) const MAX_WORKING_VALUES: usize = 1 << 28;
pub(crate) const MAX_DRAWS: usize = 1 << 28;
pub(crate) const MAX_AREAS: u32 = 1 << 20;
pub(crate) const MAX_LAYERS: usize = 64;
/// The widest kernel, move table or stride.
pub(crate) const MAX_SIDE: u32 = 4096;
/// Under the `sum` match, floats that go round between two layers can grow without end.
pub(crate) const MAX_ACTIVATION: f32 = 1e6;

/// Below this, rounding in a covariance could outweigh its floor.
const FLOORS: RangeInclusive<f32> = 1e-3..=100.0;
/// The most entries in all the covariances of a network.
pub(crate) const MAX_COVARIANCES: usize = 1 << 26;

impl NetworkConfig {
    /// Refuses values that are out of range, naming the key. Shapes are checked once the data is known.
    pub fn check(&self) -> Result<(), String> {
        within("the number of layers", self.layers.len(), 0..=MAX_LAYERS)?;
        within("schedule.sweeps", self.schedule.sweeps.unwrap_or(1), 1..=1000)?;
        for (index, layer) in self.layers.iter().enumerate() {
            check_layer(layer).map_err(|fault| format!("layers.{index}.{fault}"))?;
        }
        if let Some(retina) = &self.retina {
            check_retina(retina).map_err(|fault| format!("retina.{fault}"))?;
        }
        check_label(&self.label).map_err(|fault| format!("label.{fault}"))?;
        check_pruning(&self.pruning)
    }
}

fn check_retina(retina: &RetinaConfig) -> Result<(), String> {
    within("size", retina.size, 1..=31)?;
    if retina.size.is_multiple_of(2) {
        return Err(format!(
            "size is {}, but must be odd, so that a patch has a centre",
            retina.size
        ));
    }
    within("floor", retina.floor, FLOORS)?;
    within("learn_frames", retina.learn_frames, 8..=u64::MAX)
}

fn check_layer(layer: &LayerConfig) -> Result<(), String> {
    within("area_size", layer.area_size, 1..=MAX_AREAS)?;
    within("epsilon", layer.epsilon, 1e-6..=1e6)?;
    within("threshold", layer.threshold, 0.0..=0.999)?;
    within("temperature", layer.temperature, 1e-4..=1e4)?;
    within("expectation", layer.expectation, 0.0..=100.0)?;
    within("guidance", layer.guidance.unwrap_or(0.0), 0.0..=100.0)?;
    within("hold", layer.hold, 0.0..=1.0)?;
    within("fairness.counter", layer.fairness.counter, 0.0..=100.0)?;
    within("fairness.timer", layer.fairness.timer, 0.0..=100.0)?;
    within("min_rate", layer.min_rate, 0.0..=1.0)?;
    within("more_fields: their number", layer.more_fields.len(), 0..=MAX_LAYERS)?;
    layer
        .fields()
        .try_for_each(|(key, field)| check_field(field).map_err(|fault| format!("{key}.{fault}")))
}

fn check_field(config: &FieldConfig) -> Result<(), String> {
    within("share", config.share, 1e-6..=1.0)?;
    within("spread", config.spread, 1e-3..=1e3)?;
    within("floor", config.floor, FLOORS)?;
    within("step", config.step, 1..=MAX_SIDE)
}

fn check_label(label: &LabelConfig) -> Result<(), String> {
    within("threshold", label.threshold, 0.0..=0.999)?;
    within("min_rate", label.min_rate, 0.0..=1.0)?;
    within("enough", label.enough.unwrap_or(1.0), 1e-3..=1e3)?;
    within("from: its length", label.from.len(), 0..=MAX_LAYERS + 1)
}

fn check_pruning(pruning: &Pruning) -> Result<(), String> {
    within("pruning.threshold", pruning.threshold, 0.0..=1.0)?;
    within("pruning.label_factor", pruning.label_factor, 0.0..=100.0)?;
    within("pruning.budget", pruning.budget.unwrap_or(1), 1..=u64::MAX)?;
    within("pruning.every", pruning.every, 1..=u64::from(u32::MAX))?;
    within("pruning.established_wins", pruning.established_wins, 1..=60_000)?;
    within("pruning.established_swaps", pruning.established_swaps, 0.0..=1.0)?;
    within("pruning.regrow_below", pruning.regrow_below, 0.0..=1.0)
}

/// Not a number is within no range.
pub(crate) fn within<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{key} is {value}, but must be from {} to {}", range.start(), range.end()))
}
