//! `summary.json`: the figures of a finished run.

use serde::{Deserialize, Serialize};

use super::OldClasses;
use crate::{Score, ValueScore};

/// The figures of a finished run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// How far a model of numbers missed the test data's.
    #[serde(flatten, deserialize_with = "errors")]
    pub errors: Option<ValueScore>,
    /// How the model did on the test data. None where nothing was tested.
    #[serde(flatten)]
    pub test: Option<Score>,
    /// Its accuracy on the share of the training data that `data.validation` held out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_accuracy: Option<f64>,
    /// The RMSE of a model of numbers on that share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_rmse: Option<f64>,
    /// How the classes of the model given to `--from` fare.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_classes: Option<OldClasses>,
    /// How many groups `groups.csv` has, in a run with no labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<usize>,
    /// The frames of the training stream.
    pub train_frames: u64,
    /// From the data lying in memory as it was read to the trained and calibrated model.
    pub train_seconds: f64,
    /// From the test data lying in memory as it was read to its figures.
    pub test_seconds: f64,
    /// Connections before any pruning.
    pub initial_connections: u64,
    /// Connections at the end.
    pub live_connections: u64,
    /// Bytes of the graph, its counters and its tiles.
    pub graph_bytes: u64,
    /// How many threads the learner had.
    pub threads: usize,
    /// The instruction set that it used.
    pub simd: String,
    /// The config's seed.
    pub seed: u64,
    /// The rule that taught the label's weights, or `backprop`.
    pub label_rule: String,
    /// A hash of the graph and the weights.
    pub model_digest: String,
    /// The frame at which the last `--resume` went on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_from_frame: Option<u64>,
    /// Which layer's activity had vanished or concentrated when training ended, and what to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health_warning: Option<String>,
}

/// By way of a map, which leaves `test_items` for the other kind of score.
fn errors<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<ValueScore>, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(from)?).ok())
}
