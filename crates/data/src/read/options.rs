//! What a user can say about a file when its content does not.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Size;

/// How files are read. Whatever is left out is found from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The table's column that holds the labels: its heading, or its number from 1. 0 means none.
    pub label_column: Option<Column>,
    /// Columns of a table that are no features.
    pub ignore_columns: Vec<Column>,
    /// Columns of a table that hold categories, even where these look like numbers.
    pub text_columns: Vec<Column>,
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
    /// Whether pictures in an array have rows and columns swapped. By default, only EMNIST's do.
    pub transposed: Option<bool>,
    /// Whether each innermost folder of pictures is a clip. By default, those inside a class are.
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
