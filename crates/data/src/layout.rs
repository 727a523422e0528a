//! What a model remembers of the file that it was trained on.

use serde::{Deserialize, Serialize};

/// It lets a later row be read as the training rows were, whatever else its file holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TableLayout {
    pub separator: u8,
    pub decimal: char,
    /// Cells in a row.
    pub width: usize,
    /// The columns, from 0 and ascending, that are no features.
    pub others: Vec<usize>,
    pub label: Option<usize>,
    /// The column that names the rows, and its heading.
    pub id: Option<(usize, String)>,
}

impl TableLayout {
    /// Where a row of `width` cells has a column of the training file, if it has the same columns
    /// with or without the label.
    pub fn place(&self, column: usize, width: usize) -> Option<usize> {
        let place = match self.label {
            _ if width == self.width => Some(column),
            Some(label) if width + 1 == self.width && column != label => {
                Some(column - usize::from(column > label))
            }
            _ => None,
        };
        place.filter(|&place| place < width)
    }

    /// Where such a row has the `count` features.
    pub fn features(&self, width: usize, count: usize) -> Option<Vec<usize>> {
        let features = (0..self.width).filter(|column| self.others.binary_search(column).is_err());
        let places: Vec<_> =
            features.map(|column| self.place(column, width)).collect::<Option<_>>()?;
        (places.len() == count).then_some(places)
    }
}
