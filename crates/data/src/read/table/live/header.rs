//! Finding a live table's header, with no more than its first row to go by.

use super::super::dialect::{Record, headings, looks_like_header, records};
use super::super::{decode, separated};
use crate::limits::MAX_COLUMNS;
use crate::{Error, Result, label_among, place_of};

/// The header and the first row must be among so many.
const MOST_RECORDS: usize = 32;

/// The header of a table that is still arriving.
#[derive(Clone, Debug)]
pub struct CsvHeader {
    pub(super) separator: u8,
    /// An unnamed column has an empty heading.
    pub(super) headings: Vec<String>,
    /// How many rows that are not empty come before the data: titles, and the header itself.
    pub(super) rows: usize,
}

impl CsvHeader {
    /// The header in the `start` of a table, or none if that takes more lines to tell. Titles and
    /// remarks may come before it. `origin` names the table in errors.
    pub fn find(start: &[u8], is_whole: bool, origin: &str) -> Result<Option<Self>> {
        Self::search(start, is_whole).map_err(|problem| Error::bad_input(origin, problem))
    }

    /// The header of a table that is one column of words, if its `start` is the heading `label`,
    /// or else a usual one for labels, over such a word.
    pub fn of_lone_label(start: &[u8], label: Option<&str>) -> Option<Self> {
        let text = decode(start).0;
        let rows: Vec<_> = records(&text, b',').take(2).collect();
        let is_word =
            |row: &Record| row.cells.len() == 1 && !row.cell(0).contains(['\t', ';', '|']);
        let headings = vec![rows.first()?.cell(0).to_owned()];
        let place =
            label.map_or_else(|| label_among(&headings, None), |it| place_of(it, &headings));
        (place.is_some() && rows.len() == 2 && rows.iter().all(is_word)).then_some(Self {
            separator: b',',
            headings,
            rows: 1,
        })
    }

    fn search(start: &[u8], is_whole: bool) -> Result<Option<Self>, String> {
        let whole = decode(start).0;
        let (text, separator) = match separated(&whole, None)? {
            // Cells between spaces are not read, so this is one column.
            (_, b' ') => (whole.as_ref().into(), b','),
            found => found,
        };
        let hints = usize::from(text.len() < whole.len());
        let rows: Vec<_> = records(&text, separator).take(MOST_RECORDS).collect();
        if rows.iter().any(|row| row.cells.len() > MAX_COLUMNS) {
            return Err(format!("it has more than {MAX_COLUMNS} columns, the limit"));
        }
        let found = |at: usize, headings| Some(Self { separator, headings, rows: hints + at + 1 });
        for (end, row) in rows.iter().enumerate().filter(|(_, it)| !it.cell(0).starts_with('#')) {
            let above = |at: usize| Some((at, headings_over(&rows[at], row)?));
            if let Some((at, headings)) = (0..end).rev().find_map(above) {
                return Ok(found(at, headings));
            }
            let is_like_row = |it: &Record| it.cells.len() == row.cells.len() && it.has_numbers();
            if rows[..end].iter().filter(|it| is_like_row(it)).count() >= 2 {
                return Err("its columns have no names; put a header above them".into());
            }
        }
        match &rows[..] {
            [only] if is_whole && only.cells.len() > 1 && !only.has_numbers() => {
                Ok(found(0, headings(only, &[], only.cells.len())?))
            }
            _ if is_whole || rows.len() == MOST_RECORDS => Err(
                "it is neither JSON lines nor Y4M video, and has no CSV header with a row of as \
                 many cells below it; commas, semicolons, tabs or bars may separate the cells"
                    .into(),
            ),
            _ => Ok(None),
        }
    }
}

/// The headings, if `header` can be the header of `row`.
fn headings_over(header: &Record, row: &Record) -> Option<Vec<String>> {
    let (named, filled) = (header.filled().count(), row.filled().count());
    let fills = match (header.cells.len(), row.has_numbers()) {
        (1, has_numbers) => has_numbers && filled == 1,
        (_, true) => named >= 2 && named * 2 > filled,
        (_, false) => named >= filled.max(2) && filled * 2 > named.min(3),
    };
    // R gives its row names no heading. Any other row that is too long would shift all columns.
    let is_too_long = row.cells.iter().skip(header.cells.len()).any(|cell| !cell.is_empty());
    let fits = fills && (!is_too_long || row.cell(0) == "1");
    (fits && looks_like_header(header, std::slice::from_ref(row), None))
        .then(|| headings(header, &[row], row.cells.len()).ok())?
}
