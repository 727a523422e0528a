//! What a user can say about a file when its content does not.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Size;

/// How files are read. Whatever is left out is found from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The column of a table, or of a `labels_file`, that holds the labels: its heading, or its
    /// number from 1. 0 means none.
    pub label_column: Option<Column>,
    /// The column of a table that holds numbers to predict, in place of classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_column: Option<Column>,
    /// Columns of a table that are no features.
    pub ignore_columns: Vec<Column>,
    /// Columns of a table that hold categories, even where these look like numbers.
    pub text_columns: Vec<Column>,
    /// Columns of a table that are features, even where they look like counters or ids.
    pub keep_columns: Vec<Column>,
    /// The column that says which rows belong together. A split keeps each group on one side.
    pub group_column: Option<Column>,
    /// The column of dates, times or numbers that orders the rows. A split holds out the latest.
    pub time_column: Option<Column>,
    /// The column that says how much each row counts.
    pub weight_column: Option<Column>,
    /// Whether a date such as 01/02/2024 has its day before its month.
    pub day_first: Option<bool>,
    /// The sheet of a workbook. By default, the first that holds a table and is not far smaller
    /// than another.
    pub sheet: Option<String>,
    /// The character between a table's cells.
    pub separator: Option<char>,
    /// A table's decimal mark: "." or ",".
    pub decimal: Option<char>,
    /// Whether a table's first row holds headings.
    pub header: Option<bool>,
    /// A file with a label for each item: IDX, `.npy`, or text with one a line.
    pub labels_file: Option<PathBuf>,
    /// The array of an `.npz` file that holds the items.
    pub array: Option<String>,
    /// The array of an `.npz` file that holds the labels.
    pub labels_array: Option<String>,
    /// The size of pictures stored as flat rows. Other pictures are resized to it as they are read.
    pub picture_size: Option<Size>,
    /// Whether pictures in an array have rows and columns swapped, as the official EMNIST files do.
    /// Off by default.
    pub transposed: Option<bool>,
    /// Whether each innermost folder of pictures is a clip. By default, one inside a class is if
    /// its frames look like a clip's.
    pub clips: Option<bool>,
}

impl ReadOptions {
    /// The options for test data, where these are the training data's. They never lead back to
    /// the training data: its file of labels is dropped, and the array `x_train` becomes `x_test`.
    pub fn for_testing(&self) -> Self {
        let twin = |name: &Option<String>| {
            name.as_ref().map(|name| name.replace("train", "test").replace("Train", "Test"))
        };
        let (array, labels_array) = (twin(&self.array), twin(&self.labels_array));
        Self { labels_file: None, array, labels_array, ..self.clone() }
    }
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Column {
    /// Its number, from 1.
    Number(usize),
    /// Its heading, in any case.
    Heading(String),
}
