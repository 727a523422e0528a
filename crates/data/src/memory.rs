//! Data that a program holds in memory: data frames in, and arrays out.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use rayon::prelude::*;

use crate::array::is_long;
use crate::cell::{EXACT_BELOW, folded};
use crate::dataset::Content;
use crate::error::quoted;
use crate::labels::{Labels, check_count, natural_order};
use crate::{Dataset, Error, Result, Shape, Values, room};

/// Fewer values than this are not worth a second thread.
const BLOCK: usize = 1 << 16;

impl<'a> Dataset<'a> {
    /// As [`from_array`](Self::from_array), but the large numbers of a table, such as timestamps,
    /// keep their differences.
    pub fn from_doubles(
        dims: &[usize],
        values: impl Into<Cow<'a, [f64]>>,
        labels: Vec<Option<u32>>,
        classes: Vec<String>,
    ) -> Result<Self> {
        Self::checked_doubles("the array", dims, values.into(), Labels { indices: labels, classes })
    }

    /// As [`from_doubles`](Self::from_doubles), but codes of any length stay apart too.
    pub fn from_integers(
        dims: &[usize],
        values: &[i64],
        labels: Vec<Option<u32>>,
        classes: Vec<String>,
    ) -> Result<Self> {
        Self::checked_integers("the array", dims, values, Labels { indices: labels, classes })
    }

    pub(crate) fn checked_doubles(
        origin: &str,
        dims: &[usize],
        doubles: Cow<'a, [f64]>,
        labels: Labels,
    ) -> Result<Self> {
        room::require(4 * doubles.len() as u64, origin)?;
        let floats: Vec<_> = doubles.par_iter().with_min_len(BLOCK).map(|&it| it as f32).collect();
        let mut dataset = Self::checked_array(origin, dims, Values::Floats(floats.into()), labels)?;
        let has_long = |block: &[f64]| block.iter().fold(false, |found, &it| found | is_long(it));
        if let Content::Array(array) = &mut dataset.content
            && array.shape.is_none()
            && doubles.par_chunks(BLOCK).any(has_long)
        {
            array.doubles = doubles;
        }
        Ok(dataset)
    }

    /// A column with numbers that not even an `f64` holds is kept as text.
    pub(crate) fn checked_integers(
        origin: &str,
        dims: &[usize],
        integers: &[i64],
        labels: Labels,
    ) -> Result<Self> {
        let is_table = dims.len() == 2;
        if !is_table || integers.iter().all(|it| it.unsigned_abs() <= 1 << 24) {
            room::require(4 * integers.len() as u64, origin)?;
            let floats = integers.iter().map(|&it| it as f32).collect();
            return Self::checked_array(origin, dims, Values::Floats(floats), labels);
        }
        room::require(8 * integers.len() as u64, origin)?;
        let mut doubles: Vec<_> = integers.iter().map(|&it| it as f64).collect();
        let width = dims[1].min(integers.len());
        let spell = |column: usize| {
            let cells = integers[column..].iter().step_by(width);
            cells.clone().find(|&&it| (it as f64).abs() >= EXACT_BELOW)?;
            let (indices, distinct) = numbered(cells);
            let places = doubles[column..].iter_mut().step_by(width);
            places.zip(indices).for_each(|(place, index)| *place = index.into());
            Some(distinct.iter().map(ToString::to_string).collect())
        };
        let mut words: Vec<_> = (0..width).map(spell).collect();
        if words.iter().all(Option::is_none) {
            words.clear();
        }
        Self::checked_doubles(origin, dims, doubles.into(), labels)?.with_columns(Vec::new(), words)
    }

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
        array.headings = headings;
        if !words.is_empty() {
            array.words.resize(array.width, None);
            let given = array.words.iter_mut().zip(words).filter(|(_, words)| words.is_some());
            given.for_each(|(own, words)| *own = words);
        }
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
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by(|&a, &b| natural_order(&names[a], &names[b]));
    let mut places = vec![0; names.len()];
    order.into_iter().zip(0..).for_each(|(index, place)| places[index] = place);
    check_count(names.len()).map_err(|problem| Error::bad_input("the array", problem))?;
    Ok(places)
}

/// The index of each key among the distinct ones, and those in the order of their first use.
pub(crate) fn numbered<T: Hash + Eq + Clone>(
    keys: impl IntoIterator<Item = T>,
) -> (Vec<u32>, Vec<T>) {
    let (mut seen, mut distinct) = (HashMap::new(), Vec::new());
    let index = |key| {
        *seen.entry(key).or_insert_with_key(|key: &T| {
            distinct.push(key.clone());
            distinct.len() as u32 - 1
        })
    };
    (keys.into_iter().map(index).collect(), distinct)
}
