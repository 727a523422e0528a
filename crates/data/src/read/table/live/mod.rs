//! CSV with a header, a row at a time, from a file or a pipe.

mod header;
mod lines;
mod numbers;

use std::borrow::Cow;
use std::io::{self, BufRead};

pub use self::header::CsvHeader;
use self::lines::Records;
use self::numbers::Numbers;
use super::decode;
use super::dialect::{LABEL_HEADINGS, trimmed};
use crate::cell::{folded, is_missing};
use crate::encoding::online::{heads_row_names, place_of};
use crate::error::{quoted, some_of};
use crate::{Cell, Encoding, Error, Result, class_name};

/// How a live table is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct CsvOptions<'a> {
    /// The label's heading, or its column's number from 1. See [`label_among`].
    pub label: Option<&'a str>,
    /// Whether that column holds numbers, which then are read as any others and spelled plainly.
    pub has_values: bool,
    /// Whether the header may lack that column.
    pub may_lack_label: bool,
    /// The decimal mark, `.` or `,`. Left out, the cells tell.
    pub decimal: Option<char>,
    /// The encoding of the model that the rows are for.
    pub model: Option<&'a Encoding>,
}

/// A row of a live table.
#[derive(Clone, Debug)]
pub struct CsvRow {
    /// The line, from 1, on which it starts.
    pub line: u64,
    /// Its cells under [`CsvReader::headings`] and the name of its class, or what is wrong with it.
    pub content: Result<(Vec<Cell<'static>>, Option<String>), String>,
    /// What had to be guessed, for the user to hear. Each thing is said once.
    pub notes: Vec<String>,
}

/// What is done with a column's cells.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Label,
    /// A number in the label's place.
    Target,
    /// They stay as they are written.
    Text,
    Value,
}

impl Use {
    fn is_label(self) -> bool {
        matches!(self, Self::Label | Self::Target)
    }
}

/// The rows of a table. It never waits for input beyond the row that it returns.
pub struct CsvReader<R> {
    records: Records<R>,
    header: CsvHeader,
    uses: Vec<Use>,
    numbers: Numbers,
    has_guessed_encoding: bool,
    /// The line of the latest row, until blank lines in a lone column have been noted.
    last_line: Option<u64>,
}

/// The place of the label among `headings`: the one that `model` learned from, or else the first
/// with a usual heading that is none of the model's features.
pub fn label_among(headings: &[String], model: Option<&Encoding>) -> Option<usize> {
    let usual = LABEL_HEADINGS.into_iter().filter(|it| !model.is_some_and(|of| of.has_column(it)));
    let trained = model.and_then(Encoding::label_column);
    trained.into_iter().chain(usual).find_map(|heading| place_of(heading, headings))
}

impl<R: BufRead> CsvReader<R> {
    /// `input` is the whole table, from the start in which `header` was found. `origin` names it
    /// in errors.
    pub fn new(input: R, header: CsvHeader, options: CsvOptions, origin: &str) -> Result<Self> {
        let bad = |problem: String| Error::bad_input(origin, problem);
        let (headings, model) = (&header.headings, options.model);
        let numbered = |name: &str| name.parse::<usize>().ok()?.checked_sub(1);
        let label = match options.label {
            Some(name) if options.may_lack_label => place_of(name, headings),
            Some(name) => Some(
                (place_of(name, headings).or(numbered(name)).filter(|&at| at < headings.len()))
                    .ok_or_else(|| {
                        let (name, known) = (quoted(name), some_of(headings));
                        bad(format!("it has no column {name}; it has {known}"))
                    })?,
            ),
            None => label_among(headings, model),
        };
        let use_of = |(at, heading): (usize, &String)| match label == Some(at) {
            true if options.has_values => Use::Target,
            true => Use::Label,
            false if heads_row_names(heading) => Use::Text,
            false if model.is_some_and(|model| model.takes_text(heading)) => Use::Text,
            false => Use::Value,
        };
        Ok(Self {
            records: Records::new(input, header.separator),
            uses: headings.iter().enumerate().map(use_of).collect(),
            numbers: Numbers::new(header.separator, headings.len(), options.decimal)
                .map_err(bad)?,
            has_guessed_encoding: false,
            last_line: (header.headings.len() == 1).then_some(u64::MAX),
            header,
        })
    }

    /// The headings of all columns but the label. An unnamed one is called `column 1`, and so on.
    pub fn headings(&self) -> Vec<String> {
        let columns = (0..self.uses.len()).filter(|&at| !self.uses[at].is_label());
        let heading = |at: usize| match self.header.headings[at].as_str() {
            "" => format!("column {}", at + 1),
            heading => heading.to_owned(),
        };
        columns.map(heading).collect()
    }

    /// The heading of the label's column, if there is one.
    pub fn label_heading(&self) -> Option<&str> {
        Some(&self.header.headings[self.uses.iter().position(|it| it.is_label())?])
    }

    /// The next row of data.
    pub fn next_row(&mut self) -> io::Result<Option<CsvRow>> {
        let mut notes = Vec::new();
        while let Some((line, outcome)) = self.records.advance()? {
            if self.header.rows > 0 {
                let is_filled = self.texts().any(|cell| !cell.is_empty());
                self.header.rows -= usize::from(is_filled);
                continue;
            }
            if self.last_line.take_if(|last| std::mem::replace(last, line) < line - 1).is_some() {
                notes.push("blank lines are skipped; write NA for a value that is missing".into());
            }
            if let Some(content) = outcome.and_then(|()| self.content(&mut notes)).transpose() {
                return Ok(Some(CsvRow { line, content, notes }));
            }
        }
        Ok(None)
    }

    fn texts(&self) -> impl Iterator<Item = String> {
        self.records.cells().map(|cell| trimmed(&decode(cell).0).to_owned())
    }

    /// The latest record's cells and label, unless it holds no data.
    fn content(&mut self, notes: &mut Vec<String>) -> Result<Option<Content>, String> {
        let (found, width) = (self.records.cells().len(), self.uses.len());
        if found < width || found > width && self.texts().skip(width).any(|it| !it.is_empty()) {
            let is_remark = self.texts().next().is_some_and(|cell| cell.starts_with('#'));
            let remedy =
                if found > width { "; quote any cell that holds the separator" } else { "" };
            return match is_remark || self.is_rule() {
                true => Ok(None),
                false => Err(format!("it has {found} cells, but the header has {width}{remedy}")),
            };
        }
        let (mut cells, mut label, mut has_number) = (Vec::with_capacity(width), None, false);
        for (column, (bytes, &used)) in self.records.cells().zip(&self.uses).enumerate() {
            if used == Use::Value
                && let Some(number) = self.numbers.plain(column, bytes)
            {
                cells.push(Cell::Number(number));
                has_number = true;
                continue;
            }
            let (text, note) = decode(bytes);
            if !self.has_guessed_encoding && note.is_some() {
                self.has_guessed_encoding = true;
                notes.extend(note);
            }
            let text = trimmed(&text);
            let number = matches!(used, Use::Value | Use::Target)
                .then(|| self.numbers.any(column, text, notes));
            let spelled = || self.numbers.with_point(text).map_or(Cow::Borrowed(text), Cow::Owned);
            match (used, number.flatten()) {
                (Use::Label, _) => label = class_name(&spelled()),
                (Use::Target, Some(number)) => label = Some(format!("{number:e}")),
                (Use::Target, None) => label = (!is_missing(text)).then(|| text.into()),
                (_, Some(number)) => cells.push(Cell::Number(number)),
                _ if text.is_empty() => cells.push(Cell::EMPTY),
                _ => cells.push(Cell::Text(spelled().into_owned().into())),
            }
        }
        // Where there are no labels, an empty row is a frame that waits for its answer.
        let is_gap = || self.uses.contains(&Use::Label) && self.is_rule();
        Ok((has_number || !(is_gap() || self.is_header())).then_some((cells, label)))
    }

    /// Whether the latest record is empty, or only dashes.
    fn is_rule(&self) -> bool {
        self.texts().all(|cell| cell.trim_matches(['-', '–']).is_empty())
    }

    /// Joined files repeat the header.
    fn is_header(&self) -> bool {
        let headings = &self.header.headings;
        let is_heading = |(cell, heading): (String, &String)| {
            cell.len() == heading.len() && folded(&cell) == folded(heading)
        };
        self.texts().zip(headings).all(is_heading)
            && headings.iter().any(|it| it.starts_with(char::is_alphabetic))
    }
}

/// A row's cells and its label.
type Content = (Vec<Cell<'static>>, Option<String>);
