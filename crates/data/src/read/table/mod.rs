//! CSV, TSV and their like, as programs and spreadsheets save them, and Excel's workbooks.

mod assemble;
mod blocks;
mod body;
mod dialect;
mod doubts;
mod guess;
mod ids;
pub(crate) mod live;
mod number;
mod roles;
mod rows;
mod workbook;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use self::body::Body;
use self::dialect::{Dialect, find_separator, line_at, records};
pub(crate) use self::ids::says_id;
pub(crate) use self::number::any_number;
use self::roles::{Choices, Roles};
pub(crate) use self::workbook::is_workbook;
use super::Request;
use super::source::Source;
use crate::cell::{folded, is_missing};
use crate::error::{listed, quoted, some_of};
use crate::{Dataset, Error, ReadOptions, Result, class_named};

const SEPARATORS: &[u8] = b"\t;|,";

pub(super) fn read(mut source: Source, request: Request) -> Result<Dataset<'static>> {
    let bytes = source.rest()?;
    let (text, note) = decode(&bytes);
    read_text(&source.origin, &text, note, request)
}

/// Reads a zip file that [`is_workbook`].
pub(super) fn read_workbook(path: &Path, request: Request) -> Result<Dataset<'static>> {
    let (text, note) = workbook::to_text(path, request)?;
    let (separator, decimal) = (Some(workbook::SEPARATOR), Some('.'));
    let options = &ReadOptions { separator, decimal, ..request.options.clone() };
    read_text(&path.display().to_string(), &text, note, Request { options, ..request })
}

/// The cells of a small file, as text.
pub(super) fn read_cells(mut source: Source) -> Result<Vec<Vec<String>>> {
    let bytes = source.rest()?;
    let text = decode(&bytes).0;
    let separator = find_separator(&text, SEPARATORS).unwrap_or(b'\t');
    let rows: Vec<_> = records(&text, separator).map(|record| record.cells).collect();
    if rows.is_empty() { Err(source.bad("it is empty")) } else { Ok(rows) }
}

/// The cells of a small workbook, as text.
pub(super) fn read_workbook_cells(path: &Path, request: Request) -> Result<Vec<Vec<String>>> {
    let options = &ReadOptions::default();
    let text = workbook::to_text(path, Request { options, model: None, ..request })?.0;
    let rows: Vec<_> = records(&text, workbook::SEPARATOR as u8).map(|it| it.cells).collect();
    if rows.is_empty() { Err(Error::in_file(path, "it is empty")) } else { Ok(rows) }
}

/// The text, with a note if its encoding had to be guessed.
fn decode(bytes: &[u8]) -> (Cow<'_, str>, Option<String>) {
    if let (text, _, false) = encoding_rs::UTF_8.decode(bytes) {
        return (text, None);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // The library weighs letters only, so unless it is told of Britain it takes `£12` for `Ł12`.
    let has_pounds = bytes.windows(2).any(|pair| matches!(pair, [0xa3, b'0'..=b'9']));
    let country = has_pounds.then_some(&b"uk"[..]);
    let (text, encoding, _) = detector.guess(country, Utf8Detection::Deny).decode(bytes);
    let name = encoding.name();
    (text, Some(format!("its text was read as {name}; if names look wrong, save it as UTF-8")))
}

fn read_text(
    origin: &str,
    text: &str,
    note: Option<String>,
    request: Request,
) -> Result<Dataset<'static>> {
    let (mut dataset, roles) =
        parse(origin, text, request).map_err(|it| Error::bad_input(origin, it))?;
    dataset.notes.splice(..0, note);
    if request.model.is_none()
        && !request.is_unlabelled
        && roles.label.is_some_and(|label| !roles.text.contains(&label))
    {
        dataset.require_classes()?;
    }
    Ok(dataset)
}

fn parse(origin: &str, text: &str, request: Request) -> Result<(Dataset<'static>, Roles), String> {
    let (whole, separator) = separated(text, request.options.separator)?;
    let text = without_totals(&whole, separator);
    let mut dialect = Dialect::detect(text, separator, request)?;
    let choices = Choices::new(&dialect, request)?;
    dialect.keeps_empty_rows = choices.is_unlabelled();
    let mut is_text = dialect.has_text.clone();
    choices.verbatim().for_each(|column| is_text[column] = true);
    let mut body = Body::parse(text, &dialect, is_text, request.progress)?;
    if body.rows() == 0 {
        return Err("it has no rows of data".into());
    }
    let roles = choices.settle(&body, &dialect, request)?;

    // Labels, ids and a model's categories are text, even where all of them look like numbers.
    let loses_text =
        |&at: &usize| dialect.is_padded[at] || body.column(at).any(|it| it.fract().abs() > 0.0);
    let mut words: Vec<_> = roles.label.into_iter().chain(roles.id).filter(loses_text).collect();
    let verbatim: HashSet<_> = choices.verbatim().collect();
    for (feature, &column) in roles.features.iter().enumerate() {
        let must_be_numbers = match request.model {
            Some(model) if roles.features.len() == model.input_width() => {
                words.extend((!model.takes_number(feature)).then_some(column));
                model.takes_number(feature)
            }
            Some(_) => false,
            None => !verbatim.contains(&column) && is_mostly_numbers(&body, &dialect, column),
        };
        if must_be_numbers {
            require_numbers(text, &body, &dialect, column, request.model.is_none())?;
        }
    }
    if words.iter().any(|&column| body.words[column].is_none()) {
        let mut is_text: Vec<_> = body.words.iter().map(Option::is_some).collect();
        words.iter().for_each(|&column| is_text[column] = true);
        body = Body::parse(text, &dialect, is_text, request.progress)?;
    }

    let totals = (text.len() < whole.len()).then_some(text.len());
    let mut notes = roles.notes.clone();
    notes.extend(skipped_lines(
        &whole,
        &[&dialect.titles, &body.skipped, totals.as_slice()].concat(),
    ));
    notes.extend(failed_formulas(&body, &dialect));
    let spellings = roles.label.and_then(|at| Some(body.words[at].as_ref()?.list.clone()));
    let mut dataset = assemble::assemble(origin, body, &dialect, &roles, request.options)?;
    let unlabelled = (0..dataset.len()).filter(|&row| dataset.labels()[row].is_none());
    if request.is_for_training && roles.label.is_some() && unlabelled.clone().next().is_some() {
        let is_mark = |it: &&String| is_missing(it) && class_named(dataset.classes(), it).is_none();
        let marks: Vec<_> = spellings.iter().flatten().filter(is_mark).collect();
        if !marks.is_empty() {
            notes.push(format!(
                "a label such as {} is taken for none, unless its column is in `text_columns`",
                some_of(marks)
            ));
        }
        notes.push(format!(
            "these rows of the data have no label: {}",
            listed(unlabelled, |row| (row + 1).to_string())
        ));
    }
    dataset.notes = notes;
    Ok((dataset, roles))
}

fn skipped_lines(text: &str, offsets: &[usize]) -> Option<String> {
    let lines = listed(offsets, |&offset| line_at(text, offset).to_string());
    offsets.first().map(|_| {
        format!(
            "left out these lines as titles, remarks, headers, units, totals or empty rows: {lines}"
        )
    })
}

fn failed_formulas(body: &Body, dialect: &Dialect) -> Option<String> {
    let columns: std::collections::BTreeSet<_> = body.failures.iter().collect();
    let names = some_of(columns.iter().map(|&&column| dialect.heading(column)));
    columns
        .first()
        .map(|_| format!("failed formulas, such as #DIV/0!, count as empty cells in {names}"))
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
fn is_mostly_numbers(body: &Body, dialect: &Dialect, column: usize) -> bool {
    let Some(words) = &body.words[column] else { return false };
    // Many numbers with the other decimal mark are no categories, but a few such as `1,2` may be.
    let parse = |word: &String| match words.list.len() {
        ..=20 => dialect.notation.parse(word),
        _ => any_number(word),
    };
    let numbers: Vec<_> = words.list.iter().map(parse).collect();
    let cells =
        body.column(column).filter(|&it| !it.is_nan() && !is_missing(&words.list[it as usize]));
    let share = cells.clone().filter(|&it| numbers[it as usize].is_some()).count() as f64
        / cells.count() as f64;
    let distinct = numbers.iter().flatten().count();
    let is_measured = distinct > 10 || numbers.iter().flatten().any(|number| number.fract() != 0.0);
    share >= 0.98 || is_measured && share >= 0.75 && numbers.len() - distinct <= 20
}

fn require_numbers(
    text: &str,
    body: &Body,
    dialect: &Dialect,
    column: usize,
    may_be_text: bool,
) -> Result<(), String> {
    let mut words =
        body.words[column].iter().flat_map(|words| words.list.iter().zip(&words.offsets));
    let is_stray = |word: &str| !is_missing(word) && dialect.notation.parse(word).is_none();
    let Some((word, offset)) = words.find(|(word, _)| is_stray(word)) else { return Ok(()) };
    let (line, column) = (line_at(text, *offset), dialect.column_name(column));
    let otherwise = if may_be_text { ", or list the column in `text_columns`" } else { "" };
    let problem = match any_number(word) {
        Some(_) => format!("is no number with the decimal mark {:?}", dialect.notation.decimal),
        None => "stands among numbers".into(),
    };
    Err(format!(
        "line {line}, column {column}: {} {problem}; correct or empty it{otherwise}",
        quoted(word)
    ))
}
