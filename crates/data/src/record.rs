//! One row of a table, as a live stream or a program gives it.

use std::borrow::Cow;

use crate::Dataset;
use crate::dataset::Content;

/// A cell of a [`Record`].
#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    /// NaN is an empty cell.
    Number(f64),
    /// A category, a date, a mark such as `NA`, or a number that is spelled out.
    Text(Cow<'a, str>),
}

impl Cell<'_> {
    /// A cell with nothing in it.
    pub const EMPTY: Cell<'static> = Cell::Number(f64::NAN);

    /// The cell as a file would have it.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Number(number) if number.is_nan() => "".into(),
            Self::Number(number) => number.to_string().into(),
            Self::Text(text) => Cow::Borrowed(text),
        }
    }
}

/// A row without its label.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// The name of each cell's column. With none, cells go by their places.
    pub headings: &'a [String],
    /// A column that is not among them counts as empty.
    pub cells: &'a [Cell<'a>],
}

impl Dataset<'_> {
    /// The headings and the cells of a row, unless the items are picture files.
    pub fn cells(&self, row: usize) -> Option<(&[String], Vec<Cell<'_>>)> {
        let Content::Array(array) = &self.content else { return None };
        let cell = |column| match (array.number(row, column), array.words_of(column)) {
            (index, Some(words)) if !index.is_nan() => {
                Cell::Text(Cow::Borrowed(&words[index as usize]))
            }
            (number, _) => Cell::Number(number),
        };
        Some((&array.headings, (0..array.width).map(cell).collect()))
    }
}
