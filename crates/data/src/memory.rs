//! Data that a program holds in memory: data frames in, and arrays out.

use std::collections::HashSet;

use crate::array::folded;
use crate::dataset::Content;
use crate::error::quoted;
use crate::labels::Labels;
use crate::{Dataset, Error, Result, Shape, Values};

impl Dataset<'_> {
    /// Makes an array of `(items, features)` a table. `headings` has each column's name, and `words`
    /// has, for each column of text, the words that its numbers index. Either may be empty.
    pub fn with_columns(
        mut self,
        headings: Vec<String>,
        words: Vec<Option<Vec<String>>>,
    ) -> Result<Self> {
        let bad = |problem: String| Err(Error::bad_input(&self.origin, problem));
        let Content::Array(array) = &mut self.content else {
            return bad("pictures have no columns".into());
        };
        for count in [headings.len(), words.len()] {
            if count != 0 && (count != array.width || array.shape.is_some()) {
                return bad(format!("it is no table of {count} columns"));
            }
        }
        let mut seen = HashSet::new();
        if let Some(twin) = headings.iter().find(|heading| !seen.insert(folded(heading))) {
            return bad(format!("two columns are named {}; rename one", quoted(twin)));
        }
        (array.headings, array.words) = (headings, words);
        for column in 0..array.words.len() {
            let Some(words) = array.words_of(column) else { continue };
            let is_stray = |cell: f32| cell < 0.0 || cell >= words.len() as f32;
            if (0..array.len()).any(|row| is_stray(array.row(row).stored(column))) {
                return bad(format!("column {} lacks a word", array.column_name(column)));
            }
        }
        Ok(self)
    }

    /// The shape of an item and the values of all, if it is an array of pictures.
    pub fn pixels(&self) -> Option<(Shape, &Values<'_>)> {
        let Content::Array(array) = &self.content else { return None };
        Some((array.shape?, &array.values))
    }
}

/// The place of each of these distinct class names in the order that a file's classes get:
/// `2` before `10`.
pub fn class_order(names: &[String]) -> Result<Vec<u32>> {
    let labels = Labels::from_names(names.iter().map(|name| Some(name.as_str())));
    let labels = labels.map_err(|problem| Error::bad_input("the array", problem))?;
    Ok(labels.indices.into_iter().flatten().collect())
}
