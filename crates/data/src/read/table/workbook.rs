//! A sheet of an Excel workbook, as the text of a table.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::cell::folded;
use crate::error::{quoted, some_of};
use crate::limits::MAX_BYTES;
use crate::read::Request;
use crate::read::split::Split;
use crate::{Error, Result, room};

pub(super) const SEPARATOR: char = ',';
/// A sheet with less than this share of the largest one's cells only describes the data.
const LEAST_SHARE: f64 = 0.25;
/// A header is looked for in so many rows.
const TOP_ROWS: usize = 32;

type Workbook = Xlsx<BufReader<File>>;

/// The cells that are not empty, each with its row and its column from 0.
type Cells = Vec<((u32, u32), String)>;

/// Whether the zip file at `path` is a workbook.
pub(crate) fn is_workbook(path: &Path) -> bool {
    let archive = File::open(path).ok().and_then(|file| zip::ZipArchive::new(file).ok());
    archive.is_some_and(|archive| archive.index_for_name("xl/workbook.xml").is_some())
}

/// The sheet that is asked for, or else the likeliest visible one, with a line for each of its
/// rows. A note names the sheets that are left out.
pub(super) fn to_text(path: &Path, request: Request) -> Result<(String, Option<String>)> {
    let wanted = request.options.sheet.as_deref();
    let damaged = |error: XlsxError| Error::in_file(path, format!("it is damaged: {error}"));
    let mut workbook: Workbook = calamine::open_workbook(path).map_err(damaged)?;
    let sheets = workbook.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet);
    let sheets: Vec<_> = sheets.cloned().collect();
    let names = || sheets.iter().map(|sheet| &sheet.name);
    let mut tables = Vec::new();
    for sheet in &sheets {
        let is_wanted = match wanted {
            Some(name) => folded(name) == folded(&sheet.name),
            None => sheet.visible == SheetVisible::Visible,
        };
        if !is_wanted {
            continue;
        }
        let cells = cells_of(&mut workbook, &sheet.name).map_err(damaged)?;
        // A cover sheet has its few lines in one column.
        let is_table = cells.windows(2).any(|pair| pair[0].0.0 == pair[1].0.0);
        if is_table || wanted.is_some() || sheets.len() == 1 {
            tables.push((sheet.name.as_str(), cells));
        }
    }
    let Some((chosen, cells)) = likeliest(tables, request) else {
        let lacked = wanted.map_or("that holds a table".into(), quoted);
        let problem = format!("it has no sheet {lacked}; it has {}", some_of(names()));
        return Err(Error::in_file(path, problem));
    };
    let note = (sheets.len() > 1).then(|| {
        let others = some_of(names().filter(|&name| name != chosen));
        format!("read sheet {} and left out {others}; `sheet` changes that", quoted(chosen))
    });
    Ok((lay_out(&cells, path)?, note))
}

/// The first table that has the model's columns, is named as the wanted split and is not far
/// smaller than the rest, as far as any is.
fn likeliest<'a>(mut tables: Vec<(&'a str, Cells)>, request: Request) -> Option<(&'a str, Cells)> {
    let mut prefer = |is_better: &dyn Fn(&str, &Cells) -> bool| {
        if tables.iter().any(|(name, cells)| is_better(name, cells)) {
            tables.retain(|(name, cells)| is_better(name, cells));
        }
    };
    if let Some(model) = request.model.filter(|model| !model.headings().is_empty()) {
        let needed: HashSet<_> = model.headings().iter().map(|it| folded(it)).collect();
        let is_header = |row: &[((u32, u32), String)]| {
            row.iter().filter(|(_, cell)| needed.contains(&folded(cell))).count() >= needed.len()
        };
        prefer(&|_, cells| cells.chunk_by(|a, b| a.0.0 == b.0.0).take(TOP_ROWS).any(is_header));
    }
    for &split in Split::wanted(request.is_for_training) {
        prefer(&|name, _| Split::with_rest(name) == Some((split, Vec::new())));
    }
    let most = tables.iter().map(|(_, cells)| cells.len()).max()?;
    tables.into_iter().find(|(_, cells)| cells.len() as f64 >= LEAST_SHARE * most as f64)
}

fn cells_of(workbook: &mut Workbook, sheet: &str) -> Result<Cells, XlsxError> {
    let (mut reader, mut cells) = (workbook.worksheet_cells_reader(sheet)?, Cells::new());
    while let Some(cell) = reader.next_cell()? {
        let text = text_of(cell.get_value());
        if !text.is_empty() {
            cells.push((cell.get_position(), text));
        }
    }
    cells.sort_by_key(|&(position, _)| position);
    cells.dedup_by_key(|&mut (position, _)| position);
    Ok(cells)
}

fn text_of(cell: &DataRef) -> String {
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        // A line of the text must stay a row of the sheet, since messages count them.
        DataRef::SharedString(text) => text.replace(['\r', '\n'], " "),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.replace(['\r', '\n'], " ")
        }
        DataRef::DateTime(span) if span.is_duration() => (span.as_f64() * 86_400.0).to_string(),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            match moment.as_f64() {
                ..1.0 => clock,
                days if days.fract() == 0.0 => format!("{year:04}-{month:02}-{day:02}"),
                _ => format!("{year:04}-{month:02}-{day:02} {clock}"),
            }
        }
    }
}

fn lay_out(cells: &Cells, path: &Path) -> Result<String> {
    let columns = cells.iter().map(|&((_, column), _)| column as usize);
    let (left, right) = (columns.clone().min().unwrap_or(0), columns.max().unwrap_or(0));
    let rows = cells.chunk_by(|a, b| a.0.0 == b.0.0);
    let lines = cells.last().map_or(0, |&((row, _), _)| u64::from(row));
    let size = lines + rows.clone().count() as u64 * (right - left + 1) as u64;
    if size > MAX_BYTES {
        return Err(Error::in_file(path, "its sheet passes the limit of 16 GiB"));
    }
    room::require(size, &path.display().to_string())?;

    let (mut text, mut line) = (String::new(), 0);
    for row in rows {
        text.extend((line..row[0].0.0).map(|_| '\n'));
        line = row[0].0.0;
        let mut column = left;
        for ((_, at), cell) in row {
            text.extend((column..*at as usize).map(|_| SEPARATOR));
            column = *at as usize;
            match cell.contains([SEPARATOR, '"']) {
                true => text.extend(["\"", &cell.replace('"', "\"\""), "\""]),
                false => text.push_str(cell),
            }
        }
        text.extend((column..right).map(|_| SEPARATOR));
    }
    Ok(text)
}
