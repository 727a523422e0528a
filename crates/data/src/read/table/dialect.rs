//! Finding, from a table's first rows, its separator, its header and where its body starts.

use std::collections::{HashMap, HashSet};

use super::number::Notation;
use crate::cell::folded;
use crate::cell::is_missing;
use crate::error::quoted;
use crate::limits::MAX_COLUMNS;
use crate::read::Request;
use crate::{Encoding, place_of};

/// How much of a table is looked at.
const SAMPLE_ROWS: usize = 500;
const SAMPLE_CELLS: usize = 50_000;
/// Rows are sampled even past that many cells, up to this count.
const LEAST_ROWS: usize = 8;

/// Headings that mean the label, the surest first.
pub(super) const LABEL_HEADINGS: [&str; 5] = ["label", "labels", "target", "class", "y"];

pub(super) struct Dialect {
    pub separator: u8,
    pub notation: Notation,
    /// Cells in a row.
    pub width: usize,
    /// Empty with no header. An unnamed column has an empty heading.
    pub headings: Vec<String>,
    /// The offset of the first row of data.
    pub body: usize,
    /// Whether each column has text in the first rows.
    pub has_text: Vec<bool>,
    /// Whether each column has a number there that starts with a needless zero.
    pub is_padded: Vec<bool>,
    /// The offsets of the titles, remarks and units above the data.
    pub titles: Vec<usize>,
    /// Whether a row of empty cells is an item.
    pub keeps_empty_rows: bool,
}

pub(super) struct Record {
    offset: usize,
    line: u64,
    pub cells: Vec<String>,
}

impl Record {
    pub fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    pub fn has_numbers(&self) -> bool {
        self.filled().any(|cell| Notation::could_be_number(cell))
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

pub(super) fn csv_reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

/// A cell without the space around it, nor the quotes that such a space hid from the parser.
pub(super) fn trimmed(cell: &str) -> &str {
    let inner =
        cell.trim_matches(|it: char| it.is_whitespace() || "\u{feff}\u{200b}\u{1a}".contains(it));
    let unquoted = inner.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(inner)
}

/// Whether the cell holds nothing but dashes.
pub(super) fn is_rule(cell: &str) -> bool {
    trimmed(cell).trim_matches(['-', '–']).is_empty()
}

/// The rows that are not empty.
pub(super) fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let records = csv_reader(text, separator).into_records().map_while(Result::ok).map(|record| {
        let (offset, line) = record.position().map_or((0, 1), |at| (at.byte() as usize, at.line()));
        let cells = record.iter().take(MAX_COLUMNS + 1).map(|cell| trimmed(cell).to_owned());
        Record { offset, line, cells: cells.collect() }
    });
    records.filter(|record| record.filled().next().is_some())
}

fn sample(text: &str, separator: u8, most_rows: usize) -> Vec<Record> {
    let mut cells = 0;
    let has_room = |(index, record): &(usize, Record)| {
        cells += record.cells.len();
        cells < SAMPLE_CELLS || *index < LEAST_ROWS
    };
    let records = records(text, separator).take(most_rows).enumerate().take_while(has_room);
    records.map(|(_, record)| record).collect()
}

/// The commonest count of cells, and how many records have it. Of equals, the earliest wins.
fn usual_width(records: &[Record]) -> (usize, usize) {
    let mut counts = HashMap::new();
    records.iter().for_each(|record| *counts.entry(record.cells.len()).or_insert(0) += 1);
    let widths =
        records.iter().rev().map(|record| (record.cells.len(), counts[&record.cells.len()]));
    widths.max_by_key(|&(width, count)| (count, width > 1)).unwrap_or((1, 0))
}

/// The character that splits the most rows alike, if any splits them.
pub(super) fn find_separator(text: &str, candidates: &[u8]) -> Option<u8> {
    let agreement = |&separator: &u8| {
        let (width, count) = usual_width(&sample(text, separator, 2 * LEAST_ROWS));
        (width > 1).then_some((separator, count))
    };
    // Of equals the earliest wins: a comma between semicolons is a decimal mark.
    candidates.iter().rev().filter_map(agreement).max_by_key(|&(_, count)| count).map(|it| it.0)
}

impl Dialect {
    pub fn detect(text: &str, separator: u8, request: Request) -> Result<Self, String> {
        let (options, known) = (request.options, request.model.map(|model| model.headings()));
        let sample = sample(text, separator, SAMPLE_ROWS);
        let width = usual_width(&sample).0;
        if width > MAX_COLUMNS {
            return Err(format!("it has more than {MAX_COLUMNS} columns, the limit"));
        }
        let is_header = |at: usize| match &sample[at..] {
            [first, rest @ ..] => {
                options.header.unwrap_or_else(|| looks_like_header(first, rest, known))
            }
            [] => false,
        };
        // A row that fills little of the width is a title if a header follows, and data otherwise.
        let is_sparse = |it: &&Record| {
            let filled = it.filled().count();
            it.cells.len() + 1 < width
                || width > 1 && filled <= (width / 2).min(2) && !it.cell(0).is_empty()
        };
        let is_remark = |it: &&Record| {
            it.cells.len() != width
                && (it.cell(0).starts_with('#') || it.cells.len() == 1 && !it.has_numbers())
        };
        let mut first = sample.iter().take_while(|it| is_sparse(it) || is_remark(it)).count();
        let is_plain_header = |it: &Record| it.cells.len() == width && !it.has_numbers();
        if sample.get(first).is_some_and(|it| it.cells.len() != width)
            && sample.get(first + 1).is_some_and(is_plain_header)
            && sample.get(first + 2).is_some_and(Record::has_numbers)
        {
            first += 1;
        }
        if !is_header(first) {
            first = sample.iter().take_while(is_remark).count();
        }
        let has_header = is_header(first);
        let has_units = has_header && are_units(&sample[first..], request.model);
        let heading_rows = usize::from(has_header) + usize::from(has_units);
        let rows = &sample[first + heading_rows..];
        // Empty rows under the header may be items too.
        let start = sample.get(first).ok_or("it has no rows of data")?.offset;
        let mut reader = csv_reader(&text[start..], separator);
        for _ in 0..heading_rows {
            reader.read_byte_record(&mut csv::ByteRecord::new()).map_err(|it| it.to_string())?;
        }
        let body =
            if has_header || first > 0 { start + reader.position().byte() as usize } else { 0 };
        let units = sample.get(first + 1).filter(|_| has_units);
        let titles = sample[..first].iter().chain(units).map(|title| title.offset).collect();

        // Comments, rules and the repeated headers of joined files say nothing about a column's cells.
        let is_data = |row: &&Record| {
            let mut headed = row.cells.iter().zip(&sample[first].cells);
            !(has_header && headed.all(|(cell, heading)| folded(cell) == folded(heading))
                || row.cells.len() != width && row.cell(0).starts_with('#')
                || row.cells.iter().all(|cell| is_rule(cell)))
        };
        let rows: Vec<_> = rows.iter().filter(is_data).collect();
        let cells = rows.iter().flat_map(|row| row.filled().map(|cell| (row.line, cell.as_str())));
        let trained = request.model.and_then(|model| model.layout());
        let trained = trained.filter(|it| it.separator == separator).map(|it| it.decimal);
        let detect = || Notation::detect(cells, separator, trained);
        let notation = options.decimal.map_or_else(detect, Notation::given)?;
        let is_padded = |cell: &str| matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_padded =
            (0..width).map(|at| rows.iter().any(|row| is_padded(row.cell(at)))).collect();
        let is_text = |cell: &str| !is_missing(cell) && notation.parse(cell).is_none();
        let has_text = (0..width).map(|at| rows.iter().any(|row| is_text(row.cell(at)))).collect();
        let headings =
            if has_header { headings(&sample[first], &rows, width)? } else { Vec::new() };
        Ok(Self {
            separator,
            notation,
            width,
            headings,
            body,
            has_text,
            is_padded,
            titles,
            keeps_empty_rows: false,
        })
    }

    /// The column's heading or, if it has none, its number from 1.
    pub fn heading(&self, column: usize) -> String {
        match self.headings.get(column) {
            Some(heading) if !heading.is_empty() => heading.clone(),
            Some(_) => format!("column {}", column + 1),
            None => (column + 1).to_string(),
        }
    }

    /// The column as a message names it.
    pub fn column_name(&self, column: usize) -> String {
        let heading = self.headings.get(column).filter(|heading| !heading.is_empty());
        heading.map_or((column + 1).to_string(), |heading| quoted(heading))
    }
}

/// The line, from 1, of the first thing at or after `offset`.
pub(super) fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..text.len() - text[offset..].trim_start_matches(['\r', '\n']).len()];
    1 + before.matches('\n').count().max(before.matches('\r').count())
}

/// Whether the row under the header gives units: it has words over numbers, and no number itself.
fn are_units(records: &[Record], model: Option<&Encoding>) -> bool {
    let [header, units, rows @ ..] = records else { return false };
    let holds_numbers = |at: usize| match model {
        // A model's rows are read alike however few they are.
        Some(model) => {
            place_of(header.cell(at), model.headings()).is_some_and(|it| model.takes_number(it))
        }
        None => {
            let cells = rows.iter().map(|row| row.cell(at)).filter(|cell| !is_missing(cell));
            cells.clone().count() >= LEAST_ROWS && { cells }.all(Notation::could_be_number)
        }
    };
    // One word alone may be a slip in the first row of data.
    let is_marked = |cell: &String| cell.starts_with(['(', '[']);
    let is_row =
        |count: usize| count > 1 || units.cells.iter().any(|it| it.is_empty() || is_marked(it));
    let words =
        (0..units.cells.len()).filter(|&at| !is_missing(units.cell(at)) && holds_numbers(at));
    units.line == header.line + 1
        && !units.has_numbers()
        && matches!(words.count(), count @ 1.. if is_row(count))
}

fn is_label_heading(heading: &str) -> bool {
    heading.len() > 1 && LABEL_HEADINGS.contains(&folded(heading).as_str())
}

pub(super) fn looks_like_header(first: &Record, rest: &[Record], known: Option<&[String]>) -> bool {
    let (numbers, words): (Vec<_>, Vec<_>) = (first.cells.iter().enumerate())
        .filter(|(_, cell)| !is_missing(cell))
        .partition(|(_, cell)| Notation::could_be_number(cell));
    let recurs = |&&(at, word): &&(usize, &String)| rest.iter().any(|row| row.cell(at) == word);
    let heads_numbers = |&&(at, _): &&(usize, &String)| {
        let below = rest.iter().map(|row| row.cell(at)).filter(|cell| !is_missing(cell));
        let (numbers, words): (Vec<_>, Vec<_>) =
            below.partition(|it| Notation::could_be_number(it));
        numbers.len() > words.len()
    };
    let is_for_model = known.is_some();
    let known: HashSet<_> = known.into_iter().flatten().map(|heading| folded(heading)).collect();
    let is_known = |word: &(usize, &String)| {
        (is_label_heading(word.1) || known.contains(&folded(word.1))) && !recurs(&word)
    };
    // pandas numbers the columns of an array from 0, but a few small codes may count up by chance.
    let has_fractions = || rest.iter().flat_map(Record::filled).any(|cell| cell.contains('.'));
    let is_no_chance = numbers.len() > 4 || known.contains("0") || has_fractions();
    let counts_up =
        numbers.len() > 1 && numbers.iter().zip(0..).all(|(it, at)| *it.1 == at.to_string());
    let recurring = words.iter().filter(recurs).count();
    // Among a model's few rows, a category may stand above codes by chance.
    let is_all_words =
        first.cells.iter().skip(1).all(|cell| !is_missing(cell)) && numbers.is_empty();
    let may_be_new = !is_for_model || is_all_words;
    words.iter().any(is_known)
        || may_be_new && words.iter().filter(heads_numbers).count() >= numbers.len().max(1)
        || counts_up && is_no_chance && recurring == 0
        || !is_for_model && numbers.is_empty() && recurring * 2 < words.len()
}

pub(super) fn headings(
    header: &Record,
    rows: &[&Record],
    width: usize,
) -> Result<Vec<String>, String> {
    let mut headings = header.cells.clone();
    // NumPy writes its header as a comment.
    if let Some(heading) = headings[0].strip_prefix("# ") {
        headings[0] = heading.into();
    }
    while headings.len() > width && headings.last().is_some_and(String::is_empty) {
        headings.pop();
    }
    let rest_is_empty =
        rows.iter().all(|row| row.cells.iter().skip(headings.len()).all(String::is_empty));
    if headings.len() < width && rest_is_empty {
        headings.resize(width, String::new());
    } else if headings.len() + 1 == width {
        // R gives the column of row names no heading.
        headings.insert(0, String::new());
    } else if headings.len() != width {
        let (line, found) = (header.line, headings.len());
        return Err(format!(
            "line {line}: the header has {found} cells, but most rows have {width}"
        ));
    }
    let mut uses = HashMap::new();
    for heading in headings.iter_mut().filter(|heading| !heading.is_empty()) {
        let earlier = uses.entry(folded(heading)).and_modify(|count| *count += 1).or_insert(0);
        if *earlier > 0 {
            *heading = format!("{heading}.{earlier}");
        }
    }
    Ok(headings)
}
