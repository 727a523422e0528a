//! CSV, TSV and their like, as programs and spreadsheets save them.

mod blocks;
mod dialect;
mod grid;
mod guess;
mod number;
mod roles;
mod rows;
mod workbook;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use self::dialect::{Dialect, find_separator, records};
use self::grid::Grid;
use self::roles::{Plan, Roles};
pub(crate) use self::workbook::is_workbook;
use super::Request;
use super::source::Source;
use crate::array::{Array, folded};
pub(crate) use crate::cell::is_missing;
use crate::dataset::Content;
use crate::error::quoted;
use crate::labels::Labels;
use crate::{Dataset, Error, ReadOptions, Result};

const SEPARATORS: &[u8] = b"\t;|,";

pub(super) fn read(mut source: Source, request: Request) -> Result<Dataset<'static>> {
    let bytes = source.rest()?;
    let parsed = decode(&bytes).and_then(|text| parse(&text, request));
    drop(bytes);
    let assembled = parsed.and_then(|parsed| assemble(&source.origin, parsed));
    assembled.map_err(|problem| source.bad(problem))
}

/// Reads a zip file that [`is_workbook`].
pub(super) fn read_workbook(path: &Path, request: Request) -> Result<Dataset<'static>> {
    let (text, note) = workbook::to_text(path, request.options.sheet.as_deref())?;
    let (separator, decimal) = (Some(workbook::SEPARATOR), Some('.'));
    let options = &ReadOptions { separator, decimal, ..request.options.clone() };
    let parsed = parse(&text, Request { options, ..request });
    let assembled = parsed.and_then(|parsed| assemble(&path.display().to_string(), parsed));
    let mut dataset = assembled.map_err(|problem| Error::in_file(path, problem))?;
    dataset.notes.splice(..0, note);
    Ok(dataset)
}

/// The cells of a small file, as text.
pub(super) fn read_cells(mut source: Source) -> Result<Vec<Vec<String>>> {
    let bytes = source.rest()?;
    let text = decode(&bytes).map_err(|problem| source.bad(problem))?;
    let separator = find_separator(&text, SEPARATORS).unwrap_or(b'\t');
    let rows: Vec<_> = records(&text, separator).map(|record| record.cells).collect();
    if rows.is_empty() { Err(source.bad("it is empty")) } else { Ok(rows) }
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            let line = line_at(&text, text.find('\u{fffd}').unwrap_or(0));
            Err(format!("line {line}: its text is not UTF-8; save the file as \"CSV UTF-8\""))
        }
    }
}

fn parse(text: &str, request: Request) -> Result<(Grid, Dialect, Roles), String> {
    let (text, separator) = separated(text, request.options.separator)?;
    let text = without_totals(&text, separator);
    let known = request.model.map(|model| model.headings());
    let dialect = Dialect::detect(text, separator, request.options, known)?;
    let plan = Plan::new(&dialect, request)?;
    let mut is_text = dialect.has_text.clone();
    plan.verbatim().for_each(|column| is_text[column] = true);
    let grid = Grid::parse(text, &dialect, is_text, request.progress)?;
    if grid.rows() == 0 {
        return Err("it has no rows of data".into());
    }
    let roles = plan.settle(&grid, &dialect, request)?;
    let verbatim: HashSet<_> = plan.verbatim().collect();
    for (feature, &column) in roles.features.iter().enumerate() {
        let must_be_numbers = match request.model {
            Some(model) if plan.matches_model() || roles.features.len() == model.input_width() => {
                model.takes_number(feature)
            }
            Some(_) => false,
            None => !verbatim.contains(&column) && is_mostly_numbers(&grid, &dialect, column),
        };
        if must_be_numbers {
            require_numbers(text, &grid, &dialect, column, request.model.is_none())?;
        }
    }
    Ok((grid, dialect, roles))
}

/// The text with one character between its cells, and that character.
fn separated(text: &str, given: Option<char>) -> Result<(Cow<'_, str>, u8), String> {
    // Excel's hint is blanked, not cut, so that lines keep their numbers.
    let (text, hint) = match text.strip_prefix("sep=").map(str::as_bytes) {
        Some(&[hint, b'\r' | b'\n', ..]) => (&text[5..], Some(char::from(hint))),
        _ => (text, None),
    };
    let separator = match given.or(hint) {
        Some(given)
            if given.is_ascii() && !given.is_alphanumeric() && !"\"\r\n.+-".contains(given) =>
        {
            given as u8
        }
        Some(given) => return Err(format!("{given:?} cannot be the `separator`")),
        None => find_separator(text, SEPARATORS).unwrap_or(b' '),
    };
    if separator != b' ' {
        return Ok((text.into(), separator));
    }
    let evened =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n");
    Ok((evened.collect(), separator))
}

/// The text without a spreadsheet's last row of sums.
fn without_totals(text: &str, separator: u8) -> &str {
    let first_cell = |line| records(line, separator).next().map(|row| folded(&row.cells[0]));
    let is_totals =
        |cell: String| ["total", "totals", "total:", "grand total", "sum"].contains(&&*cell);
    let filled =
        text.trim_end_matches(|it: char| it.is_whitespace() || it == char::from(separator));
    let mut lines = filled.split(['\r', '\n']);
    match lines.next_back() {
        // Where another row starts with the same word, it is a value.
        Some(last)
            if first_cell(last).is_some_and(is_totals)
                && !lines.any(|it| it.get(..3) == last.get(..3)) =>
        {
            &filled[..filled.len() - last.len()]
        }
        _ => text,
    }
}

/// Whether the text in a column is more likely a slip than a category.
fn is_mostly_numbers(grid: &Grid, dialect: &Dialect, column: usize) -> bool {
    let Some(words) = &grid.words[column] else { return false };
    let numbers: Vec<_> = words.list.iter().map(|(word, _)| dialect.notation.parse(word)).collect();
    let cells =
        grid.column(column).filter(|&it| !it.is_nan() && !is_missing(&words.list[it as usize].0));
    let share = cells.clone().filter(|&it| numbers[it as usize].is_some()).count() as f64
        / cells.count() as f64;
    let distinct = numbers.iter().flatten().count();
    let is_measured = distinct > 10 || numbers.iter().flatten().any(|number| number.fract() != 0.0);
    share >= 0.98 || is_measured && share >= 0.75 && numbers.len() - distinct <= 20
}

fn require_numbers(
    text: &str,
    grid: &Grid,
    dialect: &Dialect,
    column: usize,
    may_be_text: bool,
) -> Result<(), String> {
    let mut words = grid.words[column].iter().flat_map(|words| &words.list);
    let is_stray = |word: &str| !is_missing(word) && dialect.notation.parse(word).is_none();
    let Some((word, offset)) = words.find(|(word, _)| is_stray(word)) else { return Ok(()) };
    let (line, column) = (line_at(text, *offset), dialect.column_name(column));
    let otherwise = if may_be_text { ", or list the column in `text_columns`" } else { "" };
    Err(format!(
        "line {line}, column {column}: {} stands among numbers; correct or empty it{otherwise}",
        quoted(word)
    ))
}

fn assemble(
    origin: &str,
    (grid, dialect, roles): (Grid, Dialect, Roles),
) -> Result<Dataset<'static>, String> {
    let Roles { label, id, features } = roles;
    if features.is_empty() {
        return Err("it has no columns of features; is its `separator` an unusual one?".into());
    }
    let labels = match label {
        Some(column) => {
            let mut cells = grid.texts(column);
            for cell in cells.iter_mut().filter(|cell| cell.ends_with('0') && cell.contains(',')) {
                if let Some(whole) = dialect.notation.parse(cell).filter(|it| it.fract() == 0.0) {
                    *cell = whole.to_string().into();
                }
            }
            let labels = Labels::from_cells(&cells);
            labels.map_err(|it| format!("column {}: {it}", dialect.column_name(column)))?
        }
        None => Labels::none(grid.rows()),
    };
    let names =
        id.map(|column| grid.texts(column)).into_iter().flatten().map(Cow::into_owned).collect();
    let (values, words) = grid.into_columns(&features);
    let headings = features.iter().filter(|_| !dialect.headings.is_empty());
    let headings = headings.map(|&column| dialect.heading(column)).collect();
    let array = Array { headings, words, ..Array::new(values, features.len(), None) };
    let label_column = label.map(|column| dialect.heading(column));
    Ok(Dataset { names, label_column, ..Dataset::new(origin, Content::Array(array), labels) })
}

impl Dialect {
    /// The column's heading or, if it has none, its number from 1.
    fn heading(&self, column: usize) -> String {
        match self.headings.get(column) {
            Some(heading) if !heading.is_empty() => heading.clone(),
            Some(_) => format!("column {}", column + 1),
            None => (column + 1).to_string(),
        }
    }

    /// The column as a message names it.
    fn column_name(&self, column: usize) -> String {
        let heading = self.headings.get(column).filter(|heading| !heading.is_empty());
        heading.map_or((column + 1).to_string(), |heading| quoted(heading))
    }
}

/// The line, from 1, of the first thing at or after `offset`.
fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..text.len() - text[offset..].trim_start_matches(['\r', '\n']).len()];
    1 + before.matches('\n').count().max(before.matches('\r').count())
}
