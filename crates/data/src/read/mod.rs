//! Reading a user's data, in whatever format it has.

pub(crate) mod cifar;
mod folder;
mod format;
pub(crate) mod idx;
mod label_columns;
mod labels_file;
mod labels_table;
mod listing;
mod motion;
mod nesting;
mod npy;
mod npz;
mod options;
mod picture_file;
mod reshape;
pub(crate) mod source;
mod split;
pub(crate) mod table;
mod tensor;

use std::path::{Path, PathBuf};

use self::cifar::Cifar;
use self::format::{Format, mismatch};
use self::listing::{Entry, left_out, name_of};
pub use self::options::{Column, ReadOptions};
use self::source::Source;
use self::split::Split;
use crate::dataset::Content;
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
    /// Whether it is data with no labels, so that no column or folder is taken for one unasked.
    pub is_unlabelled: bool,
    pub progress: Progress<'a>,
}

/// Reads training data from a file or a folder, finding the format from the content.
///
/// Once there is an encoding, read with [`Encoding::read`].
pub fn read(path: &Path, options: &ReadOptions, progress: Progress) -> Result<Dataset<'static>> {
    Request { options, model: None, is_for_training: true, is_unlabelled: false, progress }
        .read(path)
}

/// Reads data to learn with no labels, as `model` needs it if there is one. A folder of pictures in
/// it is a clip if it looks like one.
pub fn read_unlabelled(
    path: &Path,
    model: Option<&Encoding>,
    options: &ReadOptions,
    progress: Progress,
) -> Result<Dataset<'static>> {
    let options = &ReadOptions { labels_file: None, labels_array: None, ..options.clone() };
    Request { options, model, is_for_training: true, is_unlabelled: true, progress }.read(path)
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
            // A table's own label column is not that of its file of labels.
            let column = self
                .options
                .label_column
                .as_ref()
                .filter(|&it| dataset.label_column.is_none() && *it != Column::Number(0));
            labels_file::attach(&mut dataset, labels, column, self)?;
        }
        // A table has checked its own column, and no one files prices in a folder for each.
        let is_checked = self.is_unlabelled
            || dataset.label_column.is_some()
            || matches!(dataset.content, Content::Pictures(_))
                && self.options.labels_file.is_none();
        if self.model.is_none() && !is_checked && !dataset.has_numbered_classes() {
            dataset.require_classes()?;
        }
        Ok(dataset)
    }

    fn read_file(self, path: &Path) -> Result<Dataset<'static>> {
        let mut source = Source::open(path)?;
        let format = Format::of(&source.head);
        let mut dataset = match format {
            Format::Idx => idx::read(source)?.into_dataset(Labels::default())?,
            Format::Npy => npy::read(source)?.into_dataset(Labels::default())?,
            Format::Zip if table::is_workbook(path) => table::read_workbook(path, self)?,
            Format::Zip => npz::read(path, self)?,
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
                labels_file::attach(&mut dataset, &labels, None, self)?;
            }
        }
        let name = name_of(path).to_lowercase();
        let by_name =
            name.starts_with("emnist") && self.model.is_some_and(Encoding::transposes_emnist);
        if name.contains("emnist") && self.options.transposed.is_none() {
            let note = if by_name {
                "this model reads files called emnist… with rows and columns swapped, which \
                 `data.read.transposed=false` turns off"
            } else {
                "the pictures are read as they are stored; EMNIST's own files have rows and \
                 columns swapped, which `data.read.transposed=true` undoes"
            };
            dataset.notes.push(note.into());
        }
        reshape::apply(
            dataset,
            self.options.picture_size,
            self.options.transposed.unwrap_or(by_name),
        )
    }

    /// A folder holds pictures, or else the files of one data set.
    fn read_folder(self, path: &Path) -> Result<Dataset<'static>> {
        /// So many loose pictures beside files that are named as splits only illustrate them.
        const PREVIEWS: usize = 3;
        let (entries, empty) = listing::find_files(path)?;
        let pictures: Vec<_> = entries.iter().filter(|entry| entry.is_picture).collect();
        let is_split_file = |it: &Entry| {
            !it.is_picture && it.folders().is_empty() && Split::of(&it.parts[0]).is_some()
        };
        let are_previews = pictures.len() <= PREVIEWS
            && self.options.labels_file.is_none()
            && entries.iter().any(is_split_file);
        if !pictures.is_empty() && !are_previews {
            let mut dataset = folder::read(path, entries, self)?;
            dataset.notes.extend(left_out("as these folders are empty", empty));
            return Ok(dataset);
        }
        // An archive may have been unpacked into a folder of its own.
        let candidates = entries.iter().filter(|entry| !entry.is_picture);
        let depth = candidates.clone().map(|entry| entry.parts.len()).min();
        let files = candidates.filter(|it| Some(it.parts.len()) == depth).map(|it| &it.path);
        let (mut dataset, used) = self.read_files(path, files.collect())?;
        let others = entries.iter().filter(|entry| !used.contains(&entry.path));
        let taken = format!("as {} is read", some_of(used.iter().map(|file| name_of(file))));
        dataset.notes.extend(left_out(&taken, others.map(Entry::name)));
        Ok(dataset)
    }

    /// Reads the wanted split among the files of `folder`. Gives the files that it took too.
    fn read_files(
        self,
        folder: &Path,
        all: Vec<&PathBuf>,
    ) -> Result<(Dataset<'static>, Vec<PathBuf>)> {
        let those = |are: &dyn Fn(&Path) -> bool| -> Vec<PathBuf> {
            all.iter().filter(|file| are(file)).map(|&file| file.clone()).collect()
        };
        let batches = those(&|file| name_of(file).contains("data_batch"));
        if self.is_for_training && !batches.is_empty() {
            let dataset = Cifar::Ten.read_files(&batches)?;
            return Ok((reshape::apply(dataset, self.options.picture_size, false)?, batches));
        }
        let of_split = |&split| {
            let within = |file: &Path| {
                file.strip_prefix(folder).unwrap_or(file).to_string_lossy().into_owned()
            };
            those(&|file| {
                Split::of(&name_of(file)).or_else(|| Split::of(&within(file))) == Some(split)
            })
        };
        let wanted =
            Split::wanted(self.is_for_training).iter().map(of_split).find(|it| !it.is_empty());
        let mut files = wanted.unwrap_or_else(|| those(&|_| true));
        let labels: Vec<_> =
            files.iter().filter_map(|file| labels_file::named_after(file)).collect();
        files.retain(|file| !labels.contains(file));
        match &files[..] {
            [file] => Ok((self.read_file(file)?, [files, labels].concat())),
            [] => Err(Error::in_file(folder, "it holds no pictures and no data files")),
            _ => {
                let names = some_of(files.iter().map(|file| name_of(file)));
                let problem = format!("it holds no pictures; give one of its files: {names}");
                Err(Error::in_file(folder, problem))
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
