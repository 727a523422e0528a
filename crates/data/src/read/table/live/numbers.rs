//! Reading a live table's numbers, whose decimal mark shows only as its rows come.

use super::super::number::{Notation, is_long_code};
use crate::error::quoted;

pub(super) struct Numbers {
    separator: u8,
    /// The user's word, which no cell overrules.
    given: Option<Notation>,
    /// The latest notation that a cell of each column has needed, and that of any column.
    of_column: Vec<Option<Notation>>,
    of_table: Option<Notation>,
    has_guessed: bool,
}

impl Numbers {
    pub fn new(separator: u8, width: usize, decimal: Option<char>) -> Result<Self, String> {
        let given = decimal.map(Notation::given).transpose()?;
        let of_column = vec![None; width];
        Ok(Self { separator, given, of_column, of_table: None, has_guessed: false })
    }

    /// The number in a cell that is written as programs do, if that cannot mean another.
    pub fn plain(&mut self, column: usize, cell: &[u8]) -> Option<f64> {
        let usual = (self.separator == b',').then_some(Notation::POINT);
        let notation = self.given.or(self.of_column[column]).or(usual)?;
        let (number, length) = notation.parse_start(cell)?;
        (length == cell.len() && !is_padded(cell)).then_some(number)
    }

    /// The number in any trimmed cell. Codes such as `007` stay text.
    pub fn any(&mut self, column: usize, cell: &str, notes: &mut Vec<String>) -> Option<f64> {
        let may_be_number = |it: char| !it.is_alphabetic() || matches!(it, 'i' | 'I');
        if !cell.starts_with(may_be_number) || is_padded(cell.as_bytes()) {
            return None;
        }
        let number = match self.given {
            Some(notation) => notation.parse(cell),
            None => match (Notation::POINT.parse(cell), Notation::COMMA.parse(cell)) {
                (Some(point), Some(comma)) if point != comma => {
                    let shown = self.of_column[column].or(self.of_table);
                    shown.unwrap_or_else(|| self.guess(cell, notes)).parse(cell)
                }
                (point, comma) => {
                    if point.is_some() != comma.is_some() {
                        let shown = if point.is_some() { Notation::POINT } else { Notation::COMMA };
                        (self.of_column[column], self.of_table) = (Some(shown), Some(shown));
                    }
                    point.or(comma)
                }
            },
        };
        number.filter(|&number| !is_long_code(number, cell.as_bytes()))
    }

    /// A cell that is kept as text, with a decimal point if it is a number with a decimal comma.
    pub fn with_point(&self, cell: &str) -> Option<String> {
        let usual = if self.separator == b',' { Notation::POINT } else { Notation::COMMA };
        cell.contains(',').then(|| self.given.unwrap_or(usual).with_point(cell))?
    }

    /// For a cell such as `1,234`, before any other has shown the decimal mark. The answer cannot
    /// wait for one.
    fn guess(&mut self, cell: &str, notes: &mut Vec<String>) -> Notation {
        let has_comma = cell.contains(',');
        let is_comma = has_comma && self.separator != b',';
        let notation = if is_comma { Notation::COMMA } else { Notation::POINT };
        if (has_comma || self.separator == b';') && !self.has_guessed {
            self.has_guessed = true;
            notes.push(format!(
                "{} may be a fraction or thousands, and is read with {:?} as the decimal mark; \
                 --decimal sets it",
                quoted(cell),
                notation.decimal
            ));
        }
        notation
    }
}

fn is_padded(cell: &[u8]) -> bool {
    matches!(cell, [b'0', b'0'..=b'9', ..]) && cell.iter().all(u8::is_ascii_digit)
}
