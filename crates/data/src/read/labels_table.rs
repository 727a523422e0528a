//! Labels from a file of text: one a line, or a table that names the items.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::Column;
use super::label_columns::{LabelColumns, label_rank};
use super::listing::{EXTENSIONS, listed};
use super::split::words;
use crate::Dataset;
use crate::cell::folded;
use crate::error::{quoted, some_of};

/// The words of a heading over the items' names.
const NAME_WORDS: [&str; 8] = ["file", "filename", "path", "image", "img", "name", "id", "item"];

type Rows = [Vec<String>];

/// The label of each item or clip, as text. `column` is where the user says that they are.
pub(super) fn read(
    rows: &Rows,
    dataset: &Dataset,
    column: Option<&Column>,
    notes: &mut Vec<String>,
) -> Result<Vec<String>, String> {
    if rows.iter().any(|row| row.iter().skip(1).any(|cell| !cell.is_empty())) {
        return from_table(rows, dataset, column, notes);
    }
    // A list such as `cat/1.jpg 0` has a space between its two columns.
    let apart = |row: &Vec<String>| row[0].rsplitn(2, ' ').map(|it| it.trim().into()).collect();
    let mut pairs: Vec<Vec<String>> = rows.iter().map(apart).collect();
    pairs.iter_mut().for_each(|pair| pair.reverse());
    let are_pairs = pairs.iter().filter(|pair| pair.len() == 2).count() * 2 > pairs.len();
    if are_pairs
        && !dataset.names.is_empty()
        && Matches::find(&pairs, 0, dataset).is_convincing(dataset)
    {
        return from_table(&pairs, dataset, column, notes);
    }
    let cells: Vec<_> = rows.iter().map(|row| row[0].clone()).collect();
    let is_heading = |cell: &String| {
        cell.parse::<f64>().is_err() && cells.iter().filter(|it| *it == cell).count() == 1
    };
    let surplus =
        [dataset.len(), dataset.clip_starts().len()].into_iter().filter(|&count| count > 0);
    let surplus = surplus.filter_map(|count| cells.len().checked_sub(count)).min().unwrap_or(0);
    // A line too many is a heading, and more are titles above one.
    let above = match &cells[..surplus] {
        [only] if is_heading(only) => 1,
        [.., last] if is_heading(last) && label_rank(last).is_some() => surplus,
        [] if is_heading(&cells[0])
            && ["label", "labels"].contains(&folded(&cells[0]).as_str()) =>
        {
            1
        }
        _ => 0,
    };
    Ok(cells[above..].to_vec())
}

fn from_table(
    rows: &Rows,
    dataset: &Dataset,
    column: Option<&Column>,
    notes: &mut Vec<String>,
) -> Result<Vec<String>, String> {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let is_header = |row: &Vec<String>| {
        let is_given = |cell: &String| matches!(column, Some(Column::Heading(it)) if folded(it) == folded(cell));
        row.iter().filter(|cell| !cell.is_empty()).count() > 1
            || row.len() == width && row[0].is_empty()
            || row.iter().any(is_given)
    };
    let rows = &rows[rows.iter().position(is_header).unwrap_or(0)..];

    // Of columns that name the items equally well, a row counter is the least likely.
    let heading = |at: usize| cell(&rows[0], at);
    let rank = |it: &Matches| {
        let is_named =
            words(heading(it.column)).iter().any(|word| NAME_WORDS.contains(&word.as_str()));
        (it.found(), it.with_extension, is_named, !heading(it.column).is_empty(), width - it.column)
    };
    let matches = (0..width).map(|at| Matches::find(rows, at, dataset));
    let matches = matches.filter(|it| it.is_convincing(dataset)).max_by_key(rank);
    let first_row = match &matches {
        Some(matches) => matches.rows.iter().flatten().min().map_or(0, |&row| row),
        None if dataset.names.is_empty() => rows.len().saturating_sub(dataset.len()).min(1),
        None => {
            return Err(format!(
                "it has several columns, so one must name the items, but none has such names as {}",
                quoted(&dataset.item_name(0))
            ));
        }
    };
    let names_column = matches.as_ref().map(|it| it.column);
    // Rows for pictures that are not here may come first, so the headings must show themselves.
    let is_heading_row = |row: &&Vec<String>| row.iter().any(|it| label_rank(it).is_some());
    let header = rows[..first_row].iter().find(is_heading_row).or(rows[..first_row].first());
    let body = &rows
        [header.map_or(0, |header| rows.iter().position(|it| it == header).unwrap_or(0) + 1)..];
    let headings = header.map_or(&[][..], Vec::as_slice);
    let label = LabelColumns::find(headings, body, width, names_column, column)?;
    let unused = (0..width).filter(|&at| !label.all().contains(&at) && Some(at) != names_column);
    if let Some(unused) = listed(unused.map(|at| cell(headings, at)).filter(|it| !it.is_empty())) {
        let used = some_of(label.all().iter().map(|&at| cell(headings, at)));
        notes
            .push(format!("the labels are under {used}, and these columns are left out: {unused}"));
    }
    let Some(matches) = matches else {
        return Ok(body.iter().map(|row| label.label(headings, row).into()).collect());
    };

    let used: HashSet<_> = matches.rows.iter().flatten().collect();
    let strays = (rows.len() - body.len()..rows.len()).filter(|at| !used.contains(at));
    let strays =
        strays.filter(|&at| Some(&rows[at]) != header).map(|at| cell(&rows[at], matches.column));
    notes.extend(listed(strays).map(|it| format!("these rows of labels name no item: {it}")));
    let lacking = (0..dataset.len()).filter(|&item| matches.rows[item].is_empty());
    let lacking = listed(lacking.map(|item| dataset.item_name(item)));
    notes.extend(lacking.map(|it| format!("the file of labels has no row for {it}")));
    let label_of = |(item, found): (usize, &Vec<usize>)| {
        let mut labels = found.iter().map(|&row| label.label(headings, &rows[row]));
        let first = labels.next().unwrap_or_default();
        match labels.find(|other| folded(other) != folded(first)) {
            None => Ok(first.to_owned()),
            Some(other) => Err(format!(
                "it gives {} two labels, {} and {}",
                quoted(&dataset.item_name(item)),
                quoted(first),
                quoted(other)
            )),
        }
    };
    matches.rows.iter().enumerate().map(label_of).collect()
}

pub(super) fn cell(row: &[String], column: usize) -> &str {
    row.get(column).map_or("", String::as_str)
}

/// The rows whose cell in one column names each item.
struct Matches {
    column: usize,
    rows: Vec<Vec<usize>>,
    /// Whether the cells end as files' names do.
    with_extension: bool,
}

impl Matches {
    fn find(rows: &Rows, column: usize, dataset: &Dataset) -> Self {
        let mut cells: Vec<_> = rows.iter().map(|row| cell(row, column)).collect();
        let mut found = Self::rows_naming(&cells, dataset);
        let with_extension = found.iter().flatten().take(1).any(|&row| cells[row].contains('.'));
        // Pictures are often converted after their labels were written.
        found.iter().flatten().for_each(|&row| cells[row] = "");
        let stems: Vec<_> = cells.iter().map(|cell| stem_of(cell)).collect();
        if stems != cells {
            let pairs = found.iter_mut().zip(Self::rows_naming(&stems, dataset));
            pairs.filter(|(own, _)| own.is_empty()).for_each(|(own, rows)| *own = rows);
        }
        Self { column, rows: found, with_extension }
    }

    /// For each item, the indices of the `cells` that name it.
    fn rows_naming(cells: &[&str], dataset: &Dataset) -> Vec<Vec<usize>> {
        // A cell may have more of the path than an item's name, or less.
        let (mut whole, mut ends) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, cell) in cells.iter().enumerate() {
            for (skipped, end) in path_ends(cell).into_iter().enumerate() {
                let table = if skipped == 0 { &mut whole } else { &mut ends };
                table.entry(end).or_default().push(index);
            }
        }
        // Items with no names are counted from 0, or else from 1.
        let start = usize::from(!whole.contains_key("0"));
        let rows_of = |item: usize| {
            let name =
                dataset.names.get(item).cloned().unwrap_or_else(|| (item + start).to_string());
            let is_frame = !dataset.clip_starts().is_empty();
            let file = name.rsplit_once('#').filter(|_| is_frame).map_or(&*name, |it| it.0);
            let stem = Path::new(file).with_extension("").to_string_lossy().into_owned();
            let clip = file.rsplit_once('/').filter(|_| is_frame).map(|it| it.0);
            let found = [Some(&*name), Some(file), Some(&*stem), clip]
                .into_iter()
                .flatten()
                .find_map(|form| {
                    let own = path_ends(form);
                    let longer = || ends.get(own.first()?);
                    let shorter = || own.iter().skip(1).find_map(|end| whole.get(end));
                    let found = whole.get(own.first()?).or_else(longer).or_else(shorter)?;
                    // Many rows of one name are labels that look like names.
                    let found = found.get(..found.len().min(8))?;
                    let last = form.rsplit('/').next()?;
                    let is_exact =
                        |&row: &usize| cells[row].rsplit(['/', '\\']).next() == Some(last);
                    let exact: Vec<_> = found.iter().copied().filter(is_exact).collect();
                    Some(if exact.is_empty() { found.to_vec() } else { exact })
                });
            found.unwrap_or_default()
        };
        (0..dataset.len()).map(rows_of).collect()
    }

    fn found(&self) -> usize {
        self.rows.iter().filter(|rows| !rows.is_empty()).count()
    }

    /// Whether the column names most items, or names files as only a column of names does. Row
    /// numbers must name all, or they may be those of a larger table.
    fn is_convincing(&self, dataset: &Dataset) -> bool {
        if dataset.names.is_empty() {
            return self.found() == dataset.len();
        }
        self.found() * 2 > dataset.len() || self.with_extension
    }
}

/// A name without a picture's extension and an address's query, or a whole number without its `.0`.
fn stem_of(name: &str) -> &str {
    let is_extension = |end: &str| {
        let end = end.split('?').next().unwrap_or(end);
        end == "0" || EXTENSIONS.iter().any(|known| end.eq_ignore_ascii_case(known))
    };
    name.rsplit_once('.').filter(|(_, end)| is_extension(end)).map_or(name, |(stem, _)| stem)
}

/// A path as it is compared, and then without its first folder, its first two, and so on. A
/// spreadsheet drops the zeros of `007`, so they do not count.
fn path_ends(path: &str) -> Vec<String> {
    let path = folded(path);
    let parts = path.split(['/', '\\']).filter(|part| !["", "."].contains(part));
    let parts: Vec<_> =
        parts.map(|it| it.parse::<u64>().map_or(it.into(), |it| it.to_string())).collect();
    (0..parts.len())
        .rev()
        .take(crate::limits::MAX_DEPTH + 2)
        .rev()
        .map(|start| parts[start..].join("/"))
        .collect()
}
