//! An array as IDX and NumPy files store it, and its use as items or as labels.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::labels::Labels;
use crate::{Dataset, Error, Result, Values, room};

/// A type of stored number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Unsigned,
    Signed,
    Float,
    /// UTF-8, padded with zeros.
    Bytes,
    /// UTF-32, padded with zeros.
    Unicode,
}

impl Element {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Bytes | Self::Unicode)
    }
}

/// An array in C order.
pub(crate) struct Tensor {
    pub(super) origin: String,
    pub(super) dims: Vec<usize>,
    pub(super) element: Element,
    /// Bytes in an element: 1, 2, 4 or 8 for a number.
    pub(super) width: usize,
    pub(super) big_endian: bool,
    pub(super) bytes: Vec<u8>,
}

impl Tensor {
    pub(crate) fn into_dataset(mut self, labels: Labels) -> Result<Dataset<'static>> {
        let (origin, dims) = (&self.origin, &self.dims);
        if self.element.is_text() {
            return Err(Error::bad_input(origin, "it holds text; items must be numbers"));
        }
        if (self.element, self.width) == (Element::Unsigned, 1) {
            let values = Values::Bytes(std::mem::take(&mut self.bytes).into());
            return Dataset::checked_array(origin, dims, values, labels);
        }
        let cells = self.bytes.par_chunks_exact(self.width);
        // A table's large numbers keep their differences. Pixels need no more digits than a float's.
        let is_long =
            dims.len() == 2 && self.width >= if self.element == Element::Float { 8 } else { 4 };
        room::require(cells.len() as u64 * if is_long { 12 } else { 4 }, origin)?;
        if !is_long {
            let floats: Vec<_> = cells.map(|cell| self.number(cell) as f32).collect();
            return Dataset::checked_array(origin, dims, Values::Floats(floats.into()), labels);
        }
        let integers = cells.clone().map(|cell| self.integer(cell)?.try_into().ok());
        match integers.collect::<Option<Vec<i64>>>() {
            Some(integers) => Dataset::checked_integers(origin, dims, &integers, labels),
            None => {
                let doubles: Vec<_> = cells.map(|cell| self.number(cell)).collect();
                Dataset::checked_doubles(origin, dims, doubles.into(), labels)
            }
        }
    }

    /// Class numbers, class names or one-hot rows.
    pub(crate) fn to_labels(&self) -> Result<Labels> {
        self.to_named_labels(&[], &[], &mut Vec::new())
    }

    /// The same, where `names` names the numbers. `twins` are the labels of the data set's splits.
    pub(super) fn to_named_labels(
        &self,
        names: &[String],
        twins: &[Self],
        notes: &mut Vec<String>,
    ) -> Result<Labels> {
        let bad = |problem: String| Error::bad_input(&self.origin, problem);
        let (numbers, is_one_hot) = match self.dims[..] {
            [_] | [_, 1] => (self.class_numbers(), false),
            [_, classes @ (2..)] if !self.element.is_text() => {
                (Some(self.hot(classes).map_err(bad)?), true)
            }
            _ => {
                return Err(bad(format!(
                    "its dimensions are {:?}; expected one label an item",
                    self.dims
                )));
            }
        };
        let Some(mut numbers) = numbers else {
            let cells: Vec<_> = self.cells().map(|cell| self.text(cell)).collect();
            return Labels::from_cells(&cells).map_err(|it| bad(it.to_string()));
        };
        let mut names = names;
        if !names.is_empty() && !is_one_hot {
            let others = twins.iter().filter_map(Self::class_numbers).flatten();
            let all = numbers.iter().copied().chain(others).flatten().collect();
            match numbers_of_list(&all, names.len(), notes) {
                Some(listed) => {
                    let place = |number: i64| Some(listed.binary_search(&number).ok()? as i64);
                    numbers.iter_mut().for_each(|number| *number = number.and_then(place));
                }
                None => names = &[],
            }
        }
        let given: Vec<_> = numbers.iter().flatten().copied().collect();
        let labels = Labels::from_numbers(&given, names).map_err(|it| bad(it.to_string()))?;
        let mut indices = labels.indices.into_iter();
        let indices = numbers.iter().map(|it| it.and_then(|_| indices.next()?)).collect();
        Ok(Labels { indices, ..labels })
    }

    /// The elements, if they are text.
    pub(super) fn to_names(&self) -> Option<Vec<String>> {
        self.element.is_text().then(|| self.cells().map(|cell| self.text(cell)).collect())
    }

    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.width)
    }

    /// The elements, if all are whole numbers or NaN, which is no label.
    fn class_numbers(&self) -> Option<Vec<Option<i64>>> {
        let whole = |cell| match (self.element, self.integer(cell)) {
            (_, Some(integer)) => integer.try_into().ok().map(Some),
            (Element::Float, _) => match self.number(cell) {
                number if number.is_nan() => Some(None),
                number => {
                    (number.fract() == 0.0 && number.abs() < 9e18).then_some(Some(number as i64))
                }
            },
            _ => None,
        };
        self.cells().map(whole).collect()
    }

    /// The place of the 1 in each row.
    fn hot(&self, classes: usize) -> Result<Vec<Option<i64>>, String> {
        let place = |(index, row): (usize, &[u8])| {
            let numbers = || row.chunks_exact(self.width).map(|cell| self.number(cell));
            let is_one_hot = numbers().filter(|&it| it != 0.0).count() == 1;
            let place = numbers().position(|it| it == 1.0).filter(|_| is_one_hot);
            place
                .map(|it| Some(it as i64))
                .ok_or_else(|| format!("row {index} of labels is not one-hot"))
        };
        self.bytes.chunks_exact(self.width.saturating_mul(classes)).enumerate().map(place).collect()
    }

    /// The element's bytes as an unsigned number.
    fn bits(&self, cell: &[u8]) -> u64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.big_endian { cell.iter().fold(0, append) } else { cell.iter().rfold(0, append) }
    }

    /// The element, if it is of a type of integers.
    fn integer(&self, cell: &[u8]) -> Option<i128> {
        let unused = 64usize.saturating_sub(8 * self.width);
        match self.element {
            Element::Unsigned => Some(self.bits(cell).into()),
            Element::Signed => Some(((self.bits(cell) << unused) as i64 >> unused).into()),
            _ => None,
        }
    }

    fn number(&self, cell: &[u8]) -> f64 {
        let bits = self.bits(cell);
        match (self.element, self.width) {
            (Element::Float, 2) => half::f16::from_bits(bits as u16).into(),
            (Element::Float, 4) => f32::from_bits(bits as u32).into(),
            (Element::Float, _) => f64::from_bits(bits),
            (Element::Signed, _) => self.integer(cell).unwrap_or(0) as i64 as f64,
            _ => bits as f64,
        }
    }

    /// The element as a table would spell it.
    fn text(&self, cell: &[u8]) -> String {
        let text = match (self.element, self.integer(cell)) {
            (_, Some(integer)) => integer.to_string(),
            (Element::Float, _) if self.width == 8 => self.number(cell).to_string(),
            (Element::Float, _) => (self.number(cell) as f32).to_string(),
            (Element::Unicode, _) => cell
                .as_chunks::<4>()
                .0
                .iter()
                .map(|unit| char::from_u32(self.bits(unit) as u32).unwrap_or('\u{fffd}'))
                .collect(),
            _ => String::from_utf8_lossy(cell).into_owned(),
        };
        text.trim_end_matches('\0').trim().into()
    }
}

/// The label that stands for each of a list of `count` class names, given all labels that occur.
fn numbers_of_list(all: &BTreeSet<i64>, count: usize, notes: &mut Vec<String>) -> Option<Vec<i64>> {
    let (&least, &greatest, end) = (all.first()?, all.last()?, count as i64);
    let (numbers, note) = if least >= 0 && greatest < end {
        (
            Some((0..end).collect()),
            (least > 0)
                .then_some("no label is 0, but they are taken to count the class names from 0"),
        )
    } else if least >= 1 && greatest == end {
        (Some((1..=end).collect()), Some("the labels count the class names from 1"))
    } else if all.len() == count {
        (
            Some(all.iter().copied().collect()),
            Some("the class names go to the labels in rising order"),
        )
    } else if least == -1 && greatest < end {
        (Some((0..end).collect()), Some("items labelled -1 are taken to have no label"))
    } else {
        (None, Some("the list of class names does not fit the labels, so classes go by number"))
    };
    notes.extend(note.map(String::from));
    numbers
}
