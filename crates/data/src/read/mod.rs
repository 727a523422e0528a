//! Reading a user's data, in whatever format it has.

pub(crate) mod cifar;
mod folder;
mod format;
pub(crate) mod idx;
mod labels_file;
mod npy;
mod npz;
mod options;
mod picture_file;
mod reshape;
pub(crate) mod source;
pub(crate) mod table;
mod tensor;

use std::path::Path;

use self::cifar::Cifar;
use self::folder::{Entry, name_of};
use self::format::{Format, mismatch};
pub use self::options::{Column, ReadOptions};
use self::source::Source;
use crate::error::some_of;
use crate::labels::Labels;
use crate::limits::KEPT_SIDE;
use crate::picture::check_shape;
use crate::{Dataset, Encoding, Error, Kind, Progress, Result, Size};

/// What a read is for.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub options: &'a ReadOptions,
    /// The encoding of the model that the data is for, which settles what a table's columns are.
    pub model: Option<&'a Encoding>,
    /// Which split to take from a file or folder that holds both.
    pub is_for_training: bool,
    pub progress: Progress<'a>,
}

/// Reads training data from a file or a folder, finding the format from the content.
///
/// Once there is an encoding, read with [`Encoding::read`].
pub fn read(path: &Path, options: &ReadOptions, progress: Progress) -> Result<Dataset<'static>> {
    Request { options, model: None, is_for_training: true, progress }.read(path)
}

impl Request<'_> {
    pub fn read(self, path: &Path) -> Result<Dataset<'static>> {
        if let Some(size) = self.options.picture_size {
            check_shape(size.with_channels(1))
                .map_err(|it| Error::bad_input("picture_size", it))?;
        }
        let mut dataset =
            if path.is_dir() { self.read_folder(path) } else { self.read_file(path) }?;
        if let Some(labels) = &self.options.labels_file {
            labels_file::attach(&mut dataset, labels)?;
        }
        Ok(dataset)
    }

    fn read_file(self, path: &Path) -> Result<Dataset<'static>> {
        let mut source = Source::open(path)?;
        let format = Format::of(&source.head);
        let mut dataset = match format {
            Format::Idx => idx::read(source)?.into_dataset(Labels::default())?,
            Format::Npy => npy::read(source)?.into_dataset(Labels::default())?,
            Format::Zip => {
                let (items, labels) = npz::read(path, self)?;
                items.into_dataset(labels.unwrap_or_default())?
            }
            Format::Picture | Format::Y4m => {
                return folder::read(path, vec![Entry::alone(path)], self);
            }
            Format::Text => table::read(source, self)?,
            Format::Binary => {
                let unknown =
                    mismatch(&source.head, "IDX, CIFAR, .npy, .npz, CSV, a picture or Y4M");
                // The first record's label rules most files out before they are read.
                Cifar::detect(&source.head[..1]).ok_or_else(|| source.bad(&unknown))?;
                let bytes = source.rest()?;
                Cifar::detect(&bytes)
                    .ok_or_else(|| source.bad(unknown))?
                    .read_bytes(&bytes, path)?
            }
            Format::Refused(reason) => return Err(source.bad(reason)),
        };
        if matches!(format, Format::Idx | Format::Npy) && self.options.labels_file.is_none() {
            let partner =
                || labels_file::only_partner(path, dataset.len()).filter(|_| format == Format::Idx);
            if let Some(labels) = labels_file::named_after(path).or_else(partner) {
                labels_file::attach(&mut dataset, &labels)?;
            }
        }
        let is_emnist = name_of(path).to_lowercase().starts_with("emnist");
        reshape::apply(
            dataset,
            self.options.picture_size,
            self.options.transposed.unwrap_or(is_emnist),
        )
    }

    /// A folder holds pictures, or else the files of one data set.
    fn read_folder(self, path: &Path) -> Result<Dataset<'static>> {
        let pictures = folder::find_pictures(path)?;
        if !pictures.is_empty() {
            return folder::read(path, pictures, self);
        }
        let all = folder::visible(path)?;
        let named = |words: &[&str]| -> Vec<_> {
            let has_word =
                |file: &Path| words.iter().any(|it| name_of(file).to_lowercase().contains(it));
            all.iter().filter(|file| file.is_file() && has_word(file)).collect()
        };
        let batches = named(&["data_batch"]);
        if self.is_for_training && !batches.is_empty() {
            let dataset = Cifar::Ten.read_files(&batches)?;
            return reshape::apply(dataset, self.options.picture_size, false);
        }
        let mut files = named(if self.is_for_training { &["train"] } else { &["test", "t10k"] });
        if files.is_empty() {
            files = named(&[""]);
        }
        let labels: Vec<_> =
            files.iter().filter_map(|file| labels_file::named_after(file)).collect();
        files.retain(|file| !labels.contains(file));
        match files[..] {
            [file] => self.read_file(file),
            [] => Err(Error::in_file(path, "it holds no pictures and no data files")),
            _ => {
                let names = some_of(files.iter().map(|file| name_of(file)));
                Err(Error::in_file(
                    path,
                    format!("it holds no pictures; give one of its files: {names}"),
                ))
            }
        }
    }

    /// The size that picture files are brought to as they are read, if not the usual one.
    pub fn picture_size(self) -> Option<Size> {
        let model = self.model.filter(|model| model.kind() == Kind::Pictures);
        let size = model.map(|model| Size::of(model.shape()));
        self.options.picture_size.or(size.filter(|size| size.within(KEPT_SIDE) != *size))
    }
}
