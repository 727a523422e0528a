//! An array as IDX and NumPy files store it, and its use as items or as labels.

use rayon::prelude::*;

use crate::labels::Labels;
use crate::{Dataset, Error, Result, Values};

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
        let values = match (self.element, self.width) {
            (Element::Bytes | Element::Unicode, _) => {
                return Err(Error::bad_input(self.origin, "it holds text; items must be numbers"));
            }
            (Element::Unsigned, 1) => Values::Bytes(std::mem::take(&mut self.bytes).into()),
            _ => {
                let cells = self.bytes.par_chunks_exact(self.width);
                Values::Floats(
                    cells.map(|cell| self.number(cell) as f32).collect::<Vec<_>>().into(),
                )
            }
        };
        Dataset::checked_array(&self.origin, &self.dims, values, labels)
    }

    /// Class numbers, class names or one-hot rows. `names` names the numbers, if it can.
    pub(crate) fn to_labels(&self, names: &[String]) -> Result<Labels> {
        let cells = self.bytes.chunks_exact(self.width);
        let numbers = || cells.clone().map(|cell| self.number(cell));
        match (&self.dims[..], self.to_names()) {
            ([_] | [_, 1], Some(names)) => Labels::from_names(
                names.iter().map(|it| Some(it.trim()).filter(|it| !it.is_empty())),
            ),
            ([_] | [_, 1], None) => match numbers().enumerate().find(|(_, it)| it.fract() != 0.0) {
                Some((index, number)) => {
                    Err(format!("label {index} is {number}; expected a whole number or a name"))
                }
                None => {
                    Labels::from_numbers(&numbers().map(|it| it as i64).collect::<Vec<_>>(), names)
                }
            },
            (&[_, classes @ (2..)], None) => {
                let numbers: Vec<_> = numbers().collect();
                let hot = numbers.chunks(classes).enumerate().map(|(index, row)| {
                    let is_one_hot = row.iter().filter(|&&it| it != 0.0).count() == 1;
                    let place = row.iter().position(|&it| it == 1.0).filter(|_| is_one_hot);
                    place.map(|it| it as i64).ok_or(format!("row {index} of labels is not one-hot"))
                });
                hot.collect::<Result<Vec<_>, _>>().and_then(|hot| Labels::from_numbers(&hot, names))
            }
            _ => Err(format!("its dimensions are {:?}; expected one label an item", self.dims)),
        }
        .map_err(|problem| Error::bad_input(&self.origin, problem))
    }

    /// The elements, if they are text.
    pub(super) fn to_names(&self) -> Option<Vec<String>> {
        let is_text = matches!(self.element, Element::Bytes | Element::Unicode);
        is_text.then(|| self.bytes.chunks_exact(self.width).map(|cell| self.text(cell)).collect())
    }

    /// The element's bytes as an unsigned number.
    fn bits(&self, cell: &[u8]) -> u64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.big_endian { cell.iter().fold(0, append) } else { cell.iter().rfold(0, append) }
    }

    fn number(&self, cell: &[u8]) -> f64 {
        let bits = self.bits(cell);
        match (self.element, self.width) {
            (Element::Float, 2) => half::f16::from_bits(bits as u16).into(),
            (Element::Float, 4) => f32::from_bits(bits as u32).into(),
            (Element::Float, _) => f64::from_bits(bits),
            (Element::Signed, width) => {
                ((bits << (64 - 8 * width)) as i64 >> (64 - 8 * width)) as f64
            }
            _ => bits as f64,
        }
    }

    fn text(&self, cell: &[u8]) -> String {
        let text = match self.element {
            Element::Unicode => cell
                .chunks_exact(4)
                .map(|unit| char::from_u32(self.bits(unit) as u32).unwrap_or('\u{fffd}'))
                .collect(),
            _ => String::from_utf8_lossy(cell).into_owned(),
        };
        text.trim_end_matches('\0').into()
    }
}
