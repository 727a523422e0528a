//! Items of equal length in one block of numbers: an array of pictures, or a table.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::{Row, Shape, Values};

/// Items one after another, with the numbers as the source had them. NaN is an empty cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Array<'a> {
    pub values: Values<'a>,
    /// A table's values again, in full, if any of them [`is_long`]; otherwise empty.
    pub doubles: Cow<'a, [f64]>,
    /// Values in an item; above 0.
    pub width: usize,
    /// The shape of an item, if the source says that it is a picture.
    pub shape: Option<Shape>,
    /// The heading of each column; empty if the source has none.
    pub headings: Vec<String>,
    /// For each column of text, the words that its numbers index; empty if there is no text.
    pub words: Vec<Option<Vec<String>>>,
    pub hints: Hints,
}

/// What the reader or the user knows of an array, beyond its cells.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Hints {
    /// Columns whose words are categories, even if they spell dates or numbers.
    pub text_columns: Vec<usize>,
    pub day_first: Option<bool>,
    /// Whether counters have been taken out, so that what looks like one is to be kept.
    pub has_no_counters: bool,
    /// Whether its pictures were taken to come a channel at a time.
    pub was_planar: bool,
}

impl<'a> Array<'a> {
    pub fn new(values: Values<'a>, width: usize, shape: Option<Shape>) -> Self {
        Self {
            values,
            doubles: Cow::default(),
            width,
            shape,
            headings: Vec::new(),
            words: Vec::new(),
            hints: Hints::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.values.count() / self.width
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        self.values.slice(index * self.width..(index + 1) * self.width)
    }

    /// A cell of a table, with all the digits that matter.
    pub fn number(&self, row: usize, column: usize) -> f64 {
        let at = row * self.width + column;
        self.doubles.get(at).map_or_else(|| self.values.as_row().stored(at).into(), |&it| kept(it))
    }

    pub fn words_of(&self, column: usize) -> Option<&[String]> {
        self.words.get(column)?.as_deref()
    }

    /// The column as a message names it.
    pub fn column_name(&self, column: usize) -> String {
        self.headings
            .get(column)
            .map_or((column + 1).to_string(), |name| crate::error::quoted(name))
    }

    /// Fails if a cell holds text or nothing, where a picture has a number.
    pub fn require_pixels(&self) -> Result<(), String> {
        if let Some(column) = self.words.iter().position(Option::is_some) {
            return Err(format!("column {} holds text; expected pixels", self.column_name(column)));
        }
        // An array that came as pictures was checked then.
        match self.shape.is_none().then(|| self.position(f32::is_nan)).flatten() {
            None => Ok(()),
            Some(index) => {
                let (item, column) = (index / self.width, self.column_name(index % self.width));
                Err(format!(
                    "item {item} (from 0) has no number in column {column}; expected a pixel"
                ))
            }
        }
    }

    /// The index of the first float that is `wanted`.
    pub fn position(&self, wanted: impl Fn(f32) -> bool + Sync) -> Option<usize> {
        let Values::Floats(floats) = &self.values else { return None };
        // A fold with no early exit is vectorised; the search for the place is rare.
        let holds = |block: &[f32]| block.iter().fold(false, |found, &value| found | wanted(value));
        floats
            .par_chunks(BLOCK)
            .any(holds)
            .then(|| floats.iter().position(|&value| wanted(value)))?
    }

    pub fn select_rows(&self, rows: &[usize]) -> Array<'static> {
        fn pick<T: Copy>(values: &[T], width: usize, rows: &[usize]) -> Vec<T> {
            rows.iter().map(|row| &values[row * width..][..width]).collect::<Vec<_>>().concat()
        }
        let values = match &self.values {
            Values::Bytes(bytes) => Values::Bytes(pick(bytes, self.width, rows).into()),
            Values::Floats(floats) => Values::Floats(pick(floats, self.width, rows).into()),
        };
        let (headings, words) = (self.headings.clone(), self.words.clone());
        let doubles =
            pick(&self.doubles, self.width, if self.doubles.is_empty() { &[] } else { rows });
        Array {
            values,
            doubles: doubles.into(),
            headings,
            words,
            hints: self.hints.clone(),
            ..*self
        }
    }
}

const BLOCK: usize = 1 << 16;

/// Where each value of a picture lies when it is stored a whole channel at a time.
pub(crate) fn planar_order(shape: Shape) -> impl Iterator<Item = usize> + Clone {
    let plane = shape.height * shape.width;
    (0..plane)
        .flat_map(move |pixel| (0..shape.channels).map(move |channel| channel * plane + pixel))
}

/// Whether an `f32` would lose digits of a number that is large enough for them to matter, as those
/// of a timestamp, a code or a coordinate do.
pub(crate) fn is_long(number: f64) -> bool {
    (number.abs() >= 16.0) & (f64::from(number as f32) != number)
}

/// A cell as a table keeps it, whatever the other cells are.
pub(crate) fn kept(number: f64) -> f64 {
    if is_long(number) { number } else { (number as f32).into() }
}

/// At most `most` indices spread over `0..count`.
pub(crate) fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    let taken = count.min(most);
    (0..taken).map(move |index| index * count / taken)
}
