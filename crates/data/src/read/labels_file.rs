//! Labels that are kept in a file of their own.

use std::path::{Path, PathBuf};

use super::format::{Format, mismatch};
use super::listing::{name_of, visible};
use super::source::Source;
use super::{Column, Request, idx, labels_table, npy, table};
use crate::labels::Labels;
use crate::{Dataset, Error, Result};

/// Gives each item, or each clip, its label from the file at `path`. `column` says where a table
/// has them.
pub(super) fn attach(
    dataset: &mut Dataset,
    path: &Path,
    column: Option<&Column>,
    request: Request,
) -> Result<()> {
    let source = Source::open(path)?;
    let mut labels = match Format::of(&source.head) {
        Format::Idx => idx::read(source)?.to_labels()?,
        Format::Npy => npy::read(source)?.to_labels()?,
        format if format == Format::Text || table::is_workbook(path) => {
            let rows = match format {
                Format::Text => table::read_cells(source)?,
                _ => table::read_workbook_cells(path, request)?,
            };
            let mut notes = Vec::new();
            let cells = labels_table::read(&rows, dataset, column, &mut notes);
            let cells = cells.map_err(|problem| Error::in_file(path, problem))?;
            dataset.notes.extend(notes);
            Labels::from_cells(&cells).map_err(|problem| Error::in_file(path, problem))?
        }
        _ => return Err(source.bad(mismatch(&source.head, "labels as IDX, .npy, .xlsx or text"))),
    };
    let (found, starts) = (labels.indices.len(), dataset.clip_starts());
    if found == starts.len() && found > 0 {
        let clip_of = |frame| starts.partition_point(|&start| start <= frame) - 1;
        labels.indices = (0..dataset.len()).map(|frame| labels.indices[clip_of(frame)]).collect();
    } else if found != dataset.len() {
        let (items, origin) = (dataset.len(), dataset.origin());
        return Err(Error::in_file(
            path,
            format!("it has {found} labels for the {items} items of {origin}"),
        ));
    }
    dataset.labels = labels;
    Ok(())
}

/// The file of labels that is named after the array at `path`, as `train-labels-idx1-ubyte` is
/// after `train-images-idx3-ubyte`, and `y_train.npy` after `X_train.npy`.
pub(super) fn named_after(path: &Path) -> Option<PathBuf> {
    const SWAPS: [(&str, &str); 10] = [
        ("images", "labels"),
        ("Images", "Labels"),
        ("image", "label"),
        ("features", "labels"),
        ("data", "labels"),
        ("data", "target"),
        ("x", "y"),
        ("X", "y"),
        ("X", "Y"),
        ("idx", "idx"),
    ];
    let own = name_of(path);
    let words: Vec<_> =
        own.trim_end_matches(".gz").split_inclusive(|it: char| !it.is_alphabetic()).collect();
    let swapped = SWAPS.iter().flat_map(|&(items, labels)| {
        let swap = |word: &&str| match word.strip_prefix(items) {
            Some(rest) if !rest.starts_with(char::is_alphabetic) => format!("{labels}{rest}"),
            _ => word.to_string(),
        };
        let name: String = words.iter().map(swap).collect();
        [name.replace("idx3", "idx1").replace("idx2", "idx1").replace("idx4", "idx1"), name]
    });
    swapped
        .filter(|name| name != own.trim_end_matches(".gz"))
        .flat_map(|name| [path.with_file_name(&name), path.with_file_name(name + ".gz")])
        .find(|candidate| candidate.is_file())
}

/// The list of `items` labels beside the IDX file at `path`, if no other IDX file has that many.
pub(super) fn only_partner(path: &Path, items: usize) -> Option<PathBuf> {
    const MOST_FILES: usize = 100;
    let folder = std::path::absolute(path).ok()?.parent()?.to_owned();
    let mut files = visible(&folder).ok().filter(|files| files.len() <= MOST_FILES)?;
    files.retain(|file| file.is_file() && file.file_name() != path.file_name());
    let dimensions = |file: PathBuf| {
        let head = Source::open(&file).ok()?.head;
        let matches = idx::is_idx(&head) && head.get(4..8)? == (items as u32).to_be_bytes();
        matches.then(|| (head[3], file))
    };
    match &files.into_iter().filter_map(dimensions).collect::<Vec<_>>()[..] {
        [(1, file)] => Some(file.clone()),
        _ => None,
    }
}
