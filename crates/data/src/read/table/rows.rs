//! Parsing one run of a table's rows into numbers and indices of words.

use std::collections::HashMap;
use std::ops::Range;

use super::dialect::{Dialect, csv_reader, is_rule, line_at, trimmed};
use super::number::is_long_code;
use crate::cell::{folded, is_formula_error, is_missing};
use crate::error::quoted;

/// Distinct words, in the order of their first use.
#[derive(Clone, Default)]
pub(super) struct Words {
    pub list: Vec<String>,
    /// The offset of the first row that has each word.
    pub offsets: Vec<usize>,
    indices: HashMap<String, usize>,
}

impl Words {
    pub fn index(&mut self, word: &str, offset: usize) -> f64 {
        if let Some(&index) = self.indices.get(word) {
            return index as f64;
        }
        self.indices.insert(word.into(), self.list.len());
        self.list.push(word.into());
        self.offsets.push(offset);
        (self.list.len() - 1) as f64
    }
}

#[derive(Default)]
pub(super) struct Block {
    pub cells: Vec<f64>,
    pub words: Vec<Option<Words>>,
    /// Whether each column was taken for numbers but has text.
    pub surprises: Vec<bool>,
    /// The offsets of the rows that are no data, but for blank lines.
    pub skipped: Vec<usize>,
    /// The column of each cell in which a formula has failed.
    pub failures: Vec<usize>,
}

pub(super) fn parse_block(
    text: &str,
    range: Range<usize>,
    dialect: &Dialect,
    is_text: &[bool],
) -> Result<Block, String> {
    let words = is_text.iter().map(|&is_text| is_text.then(Words::default)).collect();
    let mut block = Block { words, surprises: vec![false; dialect.width], ..Block::default() };
    let range = block.append_plain_rows(text, range.clone(), dialect)..range.end;
    let mut reader = csv_reader(&text[range.clone()], dialect.separator);
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record).map_err(|error| error.to_string())? {
        let offset = range.start + record.position().map_or(0, |at| at.byte() as usize);
        if !is_data(&record, dialect)
            .map_err(|it| format!("line {}: {it}", line_at(text, offset)))?
        {
            let is_blank = record.len() == 1 && trimmed(&record[0]).is_empty();
            block.skipped.extend((!is_blank).then_some(offset));
            continue;
        }
        for (column, (cell, words)) in record.iter().zip(&mut block.words).enumerate() {
            if words.is_none()
                && let Some((number, length)) = dialect.notation.parse_start(cell.as_bytes())
                && length == cell.len()
            {
                block.cells.push(number);
                continue;
            }
            let cell = trimmed(cell);
            let value = match words {
                _ if cell.is_empty() => f64::NAN,
                Some(words) => words.index(cell, offset),
                None => dialect.notation.parse(cell).unwrap_or(f64::NAN),
            };
            if (value as f32).is_infinite() {
                let (line, column) = (line_at(text, offset), dialect.column_name(column));
                let cell = quoted(cell);
                return Err(format!(
                    "line {line}, column {column}: {cell} is no finite number below 3.4e38"
                ));
            }
            block.surprises[column] |=
                value.is_nan() && !is_missing(cell) || is_long_code(value, cell.as_bytes());
            block.failures.extend(is_formula_error(cell).then_some(column));
            block.cells.push(value);
        }
    }
    Ok(block)
}

/// Rows that are empty or only dashes, comments and the repeated headers of joined files are no data.
fn is_data(record: &csv::StringRecord, dialect: &Dialect) -> Result<bool, String> {
    let is_empty = |cell: &str| trimmed(cell).is_empty();
    let mut headed = record.iter().zip(&dialect.headings);
    let is_heading = |(cell, heading): (&str, &String)| {
        trimmed(cell).len() == heading.len() && folded(trimmed(cell)) == folded(heading)
    };
    let has_words = || dialect.headings.iter().any(|it| it.starts_with(char::is_alphabetic));
    let is_item = dialect.keeps_empty_rows
        && record.len() == dialect.width
        && record.iter().all(|it| is_missing(trimmed(it)));
    if !is_item && record.iter().all(is_rule) || headed.all(is_heading) && has_words() {
        return Ok(false);
    }
    let (found, width) = (record.len(), dialect.width);
    match found == width || found > width && record.iter().skip(width).all(is_empty) {
        false if record[0].starts_with('#') => Ok(false),
        false if found < width => Err(format!(
            "it has {found} cells, but most rows have {width}; the file is cut, or this is no row of data"
        )),
        false => Err(format!(
            "it has {found} cells, but most rows have {width}; quote any cell that holds the separator"
        )),
        true => Ok(true),
    }
}

impl Block {
    /// Takes rows for as long as they are plain, and returns the offset of the first that is not.
    /// Parsing a number finds the end of its cell, which saves the CSV parser's pass over it.
    fn append_plain_rows(&mut self, text: &str, range: Range<usize>, dialect: &Dialect) -> usize {
        let (text, mut start) = (&text[..range.end], range.start);
        loop {
            let complete = self.cells.len();
            match self.append_plain_row(text, start, dialect) {
                Some(end) => start = end,
                None => {
                    self.cells.truncate(complete);
                    return start;
                }
            }
        }
    }

    /// A plain row has the right width and a number, and no cell that needs a closer look.
    fn append_plain_row(&mut self, text: &str, start: usize, dialect: &Dialect) -> Option<usize> {
        let bytes = text.as_bytes();
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let ends_cell = |byte: &u8| *byte == dialect.separator || is_line_end(byte);
        let mut at = start + bytes[start..].iter().position(|byte| !is_line_end(byte))?;
        let mut has_number = false;
        for (column, words) in self.words.iter_mut().enumerate() {
            if column > 0 {
                at += (bytes.get(at) == Some(&dialect.separator)).then_some(1)?;
            }
            let rest = &bytes[at..];
            let (value, length) = match words {
                _ if rest.first().is_none_or(ends_cell) => (f64::NAN, 0),
                None => dialect.notation.parse_start(rest).inspect(|_| has_number = true)?,
                Some(words) => {
                    let quotes = usize::from(rest[0] == b'"');
                    let ends =
                        |byte: &u8| if quotes == 1 { *byte == b'"' } else { ends_cell(byte) };
                    let length = rest[quotes..].iter().position(ends)?;
                    rest.get(length + 2 * quotes).is_none_or(ends_cell).then_some(())?;
                    let word = trimmed(&text[at + quotes..][..length]);
                    let value = if word.is_empty() { f64::NAN } else { words.index(word, start) };
                    (value, length + 2 * quotes)
                }
            };
            self.cells.push(value);
            at += length;
        }
        (has_number && bytes.get(at).is_none_or(is_line_end)).then_some(at)
    }
}
