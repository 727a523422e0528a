//! CIFAR's binary form: records of a label, or a coarse and a fine one, and three colour planes.

use std::path::Path;

use super::format::Format;
use super::source::Source;
use crate::labels::Labels;
use crate::{Dataset, Error, Result, Values, room};

const PLANE: usize = 32 * 32;
const PIXELS: usize = 3 * PLANE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cifar {
    Ten,
    Hundred,
}

impl Cifar {
    /// The form whose records make up `bytes`. The format has no header to say so.
    pub(super) fn detect(bytes: &[u8]) -> Option<Self> {
        let fits = |form: &Self| form.first_bad_label(bytes).is_none();
        let forms = [Self::Ten, Self::Hundred].into_iter().filter(fits);
        forms.min_by_key(|form| !bytes.len().is_multiple_of(form.record()))
    }

    fn limits(self) -> &'static [u8] {
        match self {
            Self::Ten => &[10],
            Self::Hundred => &[20, 100],
        }
    }

    fn record(self) -> usize {
        self.limits().len() + PIXELS
    }

    fn first_bad_label(self, bytes: &[u8]) -> Option<usize> {
        let is_bad = |record: &[u8]| record.iter().zip(self.limits()).any(|(it, end)| it >= end);
        bytes.chunks(self.record()).position(is_bad)
    }

    /// Reads the files as one data set.
    pub(crate) fn read_files(self, paths: &[impl AsRef<Path>]) -> Result<Dataset<'static>> {
        let mut records = Records::default();
        for path in paths {
            let mut source = Source::open(path.as_ref())?;
            if let Format::Refused(reason) = Format::of(&source.head) {
                return Err(source.bad(reason));
            }
            self.append(&source.rest()?, &source.origin, &mut records)?;
        }
        self.finish(records, paths[0].as_ref())
    }

    /// Reads `bytes`, which are those of the file at `path`.
    pub(super) fn read_bytes(self, bytes: &[u8], path: &Path) -> Result<Dataset<'static>> {
        let mut records = Records::default();
        self.append(bytes, &path.display().to_string(), &mut records)?;
        self.finish(records, path)
    }

    fn append(self, bytes: &[u8], origin: &str, records: &mut Records) -> Result<()> {
        let bad = |problem| Err(Error::bad_input(origin, problem));
        let (size, count) = (self.record(), bytes.len() / self.record());
        if let Some(record) = self.first_bad_label(bytes) {
            return bad(format!("record {record}, at byte {}, has no CIFAR label", record * size));
        }
        if count == 0 || count * size != bytes.len() {
            return bad(format!(
                "as CIFAR, it is cut in record {count}, which has {} of {size} bytes",
                bytes.len() % size
            ));
        }
        room::require(bytes.len() as u64, origin)?;
        records.pixels.reserve_exact(count * PIXELS);
        for record in bytes.chunks_exact(size) {
            let (labels, planes) = record.split_at(size - PIXELS);
            records.labels.push(labels[labels.len() - 1].into());
            let mut pixels = [[0; 3]; PLANE];
            for (at, pixel) in pixels.iter_mut().enumerate() {
                *pixel = [planes[at], planes[PLANE + at], planes[2 * PLANE + at]];
            }
            records.pixels.extend_from_slice(pixels.as_flattened());
        }
        Ok(())
    }

    fn finish(self, records: Records, path: &Path) -> Result<Dataset<'static>> {
        let list = match self {
            Self::Ten => "batches.meta.txt",
            Self::Hundred => "fine_label_names.txt",
        };
        // Without the list beside the data, classes go by their numbers.
        let names = std::fs::read_to_string(path.with_file_name(list)).unwrap_or_default();
        let names: Vec<_> = names.split_whitespace().map(String::from).collect();
        let labels = Labels::from_numbers(&records.labels, &names);
        let labels = labels.map_err(|problem| Error::in_file(path, problem))?;
        let dims = [records.labels.len(), 32, 32, 3];
        let values = Values::Bytes(records.pixels.into());
        Dataset::checked_array(&path.display().to_string(), &dims, values, labels)
    }
}

#[derive(Default)]
struct Records {
    pixels: Vec<u8>,
    labels: Vec<i64>,
}
