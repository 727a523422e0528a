//! What a run measures and keeps for its report.

use areanet_data::Shape;
pub use areanet_network::{HeadProfile, LayerProfile, ProjectionProfile};
use serde::{Deserialize, Serialize};

use crate::architecture::Architecture;

/// The state of a network at the end of an interval.
///
/// In `metrics.csv` each figure is a column `NAME.FIELD`, such as `input-layer0.live`. The
/// histograms go to `histograms.csv`, with the columns `frame,projection,from,to,count`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// A row for each projection.
    pub projections: Vec<ProjectionProfile>,
    /// A row for each hidden layer.
    pub layers: Vec<LayerProfile>,
    /// A row for each of the config's `heads`.
    #[serde(default)]
    pub heads: Vec<HeadProfile>,
}

/// A small picture with 1 or 3 channels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// Its size.
    pub shape: Shape,
    /// Its values, row by row.
    pub pixels: Vec<u8>,
}

/// Some kernels of one projection, each scaled to its strongest weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelSheet {
    /// Which kernels these are.
    pub title: String,
    /// The kernels, all of one shape.
    pub kernels: Vec<Picture>,
    /// For each kernel and position, whether all its connections there are cut. Empty if none is.
    pub cut: Vec<Vec<bool>>,
}

/// How evenly a layer's neurons have won.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerWins {
    /// Such as `layer0`.
    pub name: String,
    /// Each neuron's wins over its area's mean, from most to least, thinned to at most 256 points.
    pub shares: Vec<f32>,
}

/// A test item beside what was predicted for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// The item's name or number.
    pub item: String,
    /// What it looks like; a table's row has no picture.
    pub picture: Option<Picture>,
    /// Its class.
    pub label: Option<u32>,
    /// The predicted class.
    pub predicted: u32,
    /// The probability given to that prediction.
    pub confidence: f32,
}

/// A test row's number beside what was predicted for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    /// The row's name or number.
    pub item: String,
    /// The true value.
    pub value: f64,
    /// The predicted one.
    pub predicted: f64,
}

/// Some neurons of one group, and the lateral links between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkedGroup {
    /// The group's share of the items.
    pub share: f32,
    /// The best linked comes first.
    pub neurons: Vec<LinkedNeuron>,
    /// Each link as its two places in `neurons`, the lower first, and its weight.
    pub links: Vec<(usize, usize, f32)>,
}

/// A neuron, as the training item that matches it best.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkedNeuron {
    /// The item's name or number.
    pub item: String,
    /// What it looks like; a table's row has no picture.
    pub picture: Option<Picture>,
    /// The class predicted for it, if the model has classes.
    pub class: Option<u32>,
}

/// What the busiest neurons of one area of an upper layer win.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Favourites {
    /// Such as `layer1`.
    pub layer: String,
    /// The area, which is the one in the middle.
    pub area: usize,
    /// How many training items it was shown.
    pub items: usize,
    /// Each neuron, with the part that the area sees of the items that it won best.
    pub neurons: Vec<(usize, Vec<Picture>)>,
}

/// The data of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DataNote {
    /// A sentence on what the items are, and how they become frames.
    pub encoding: String,
    /// How many labelled items were learned, where that is known.
    pub train_items: Option<usize>,
    /// How many were held out for validation.
    pub validation_items: Option<usize>,
    /// How many were learned with no label.
    pub unlabelled_items: Option<usize>,
}

/// `details.json`: what a report shows beyond the summary and the curves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// The class names, by index.
    pub classes: Vec<String>,
    /// `(class, predicted class, count)` on the test data, for each count above zero.
    pub confusion: Vec<(u32, u32, u64)>,
    /// The most confident mistakes, worst first.
    pub mistakes: Vec<Example>,
    /// The kernels when training ended.
    pub kernels: Vec<KernelSheet>,
    /// The kernels at the last interval before the first cut, if there was one.
    pub kernels_before_pruning: Vec<KernelSheet>,
    /// How evenly neurons won.
    pub wins: Vec<LayerWins>,
    /// What was learned from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<DataNote>,
    /// How the network is built. The baseline and a model of numbers have no such record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub architecture: Option<Architecture>,
    /// What the neurons of upper layers win, where the items are pictures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub favourites: Vec<Favourites>,
    /// The first frames of the test data, where it is made of clips.
    pub clip: Vec<Example>,
    /// The largest groups that lateral links form, where there are any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<LinkedGroup>,
    /// Of a model of numbers: test rows from all over the data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Answered>,
    /// And those that it missed by most, worst first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub worst_values: Vec<Answered>,
}
