//! What a caller gives an encoding: options when it is fitted, and live frames afterwards.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Picture, Size};

/// How data is encoded. Whatever is left out is chosen from the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EncodingOptions {
    /// Whether rows of numbers are flattened pictures or a table.
    pub kind: Option<Kind>,
    /// Whether every picture is inverted. By default, only dark ink on light paper is.
    pub invert: Option<bool>,
    /// The size that pictures are brought to.
    pub size: Option<Size>,
    /// Whether each pixel is also given inverted, which doubles the channels. Off by default.
    pub complement: Option<bool>,
    /// How many channels encode a number in a table, from 1 to 256. One holds the plain value.
    pub channels: Option<usize>,
    /// Whether a table's columns are dimmed by how little they tell of the label. Off by default.
    pub weighted: Option<bool>,
    /// Columns to add to a table, fitted to the training data's classes. None by default.
    pub derived: Option<Derived>,
}

/// Columns that are worked out from a table's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Derived {
    /// Up to 16 blends of columns, along which the classes differ most in mean or in spread.
    Axes,
    /// Each class's lead in likelihood, with the classes taken as Gaussians of one shape.
    Linear,
    /// The same, with a shape for each class.
    Quadratic,
    /// Grids over pairs of columns that tell only together, with a channel for each cell.
    Crosses,
}

/// What items are taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Pixels on one scale, where neighbours belong together.
    Pictures,
    /// Columns, each on its own scale.
    Table,
}

/// One frame of a live stream, before it is encoded.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// A flattened picture, in 0..1 or 0..255, or a table's row with NaN for an empty cell.
    Numbers(&'a [f32]),
    /// The same, where a table's large numbers, such as timestamps, keep their differences.
    Doubles(&'a [f64]),
    /// A table's row as text, in the order of the training data's columns.
    Cells(&'a [String]),
    /// A picture of any size.
    Picture(&'a Picture),
}
