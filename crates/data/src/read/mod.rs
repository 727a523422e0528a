//! Reading a user's data, in whatever format it has.

pub(crate) mod cifar;
mod format;
pub(crate) mod idx;
mod options;
pub(crate) mod source;
mod tensor;

use std::path::Path;

pub use self::options::{Column, ReadOptions};
use self::source::Source;
use crate::labels::Labels;
use crate::{Dataset, Kind, Progress, Result};

/// What a trained model takes, which settles what a table's columns are.
#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    pub headings: &'a [String],
    pub label_column: Option<&'a str>,
    pub width: usize,
    pub kind: Kind,
}

/// Reads training data from a file or a folder, finding the format from the content.
///
/// Once there is an encoding, read with [`Encoding::read`](crate::Encoding::read).
pub fn read(path: &Path, options: &ReadOptions, progress: Progress) -> Result<Dataset<'static>> {
    read_expecting(path, options, None, progress)
}

pub(crate) fn read_expecting(
    path: &Path,
    options: &ReadOptions,
    _expected: Option<Expected>,
    _progress: Progress,
) -> Result<Dataset<'static>> {
    let mut source = Source::open(path)?;
    if format::Format::of(&source.head) == format::Format::Binary {
        let bytes = source.rest()?;
        let form =
            cifar::Cifar::detect(&bytes).ok_or_else(|| source.bad("its format is unknown"))?;
        return form.read_bytes(&bytes, path);
    }
    let labels = match &options.labels_file {
        Some(path) => idx::read(Source::open(path)?)?.to_labels(&[])?,
        None => Labels::default(),
    };
    idx::read(source)?.into_dataset(labels)
}
