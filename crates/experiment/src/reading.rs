//! Reads files, folders and named data sets, and passes on what their readers have to say.

use std::path::Path;
use std::sync::Arc;

use areanet_data::named::{self, Split};
use areanet_data::{Dataset, Encoding, ReadOptions};

use crate::cache::Cache;
use crate::{Config, Control, Result, Setting};

/// The named data sets that have been loaded so far.
#[derive(Default)]
pub(crate) struct NamedSets(Cache<Arc<Dataset<'static>>>);

impl NamedSets {
    pub fn get(&self, name: &str, split: Split, control: Control) -> Result<Arc<Dataset<'static>>> {
        let load = || Ok(Arc::new(named::load(name, split, &control.steps())?));
        self.0.get(format!("{name} {split:?}"), load)
    }
}

/// The named data set that `path` stands for, where no file has that name.
pub(crate) fn named_set(path: &Path) -> Option<&str> {
    path.to_str().filter(|name| named::exists(name) && !path.exists())
}

/// Reads a file or a folder, as `encoding` needs it if there is one, or a named set's `split`.
pub(crate) fn read(
    path: &Path,
    split: Split,
    encoding: Option<&Encoding>,
    options: &ReadOptions,
    control: Control,
) -> Result<Dataset<'static>> {
    let steps = control.steps();
    let data = match (named_set(path), encoding) {
        (Some(name), _) => named::load(name, split, &steps),
        (None, Some(encoding)) if split == Split::Train => {
            encoding.read_to_learn(path, options, &steps)
        }
        (None, Some(encoding)) => encoding.read(path, options, &steps),
        (None, None) => areanet_data::read(path, options, &steps),
    }?;
    pass_on_notes(&data, control);
    Ok(data)
}

/// Reads data for a trained model as its training data was read, but for `settings`.
pub(crate) fn read_for_model(
    path: &Path,
    (config, encoding): (&Config, &Encoding),
    settings: &[Setting],
    control: Control,
) -> Result<Dataset<'static>> {
    let mut config = config.clone();
    config.data.read = config.data.read.for_testing();
    read(path, Split::Test, Some(encoding), &config.with(settings)?.data.read, control)
}

/// Reads a file or a folder to learn with no labels, or a named set's training part.
pub(crate) fn read_unlabelled(
    path: &Path,
    encoding: Option<&Encoding>,
    options: &ReadOptions,
    control: Control,
) -> Result<Dataset<'static>> {
    let data = match named_set(path) {
        Some(name) => named::load(name, Split::Train, &control.steps()),
        None => areanet_data::read_unlabelled(path, encoding, options, &control.steps()),
    }?;
    pass_on_notes(&data, control);
    Ok(data)
}

/// Says what was left out or decided in reading `data`.
pub(crate) fn pass_on_notes(data: &Dataset, control: Control) {
    data.notes().iter().for_each(|note| control.note(note));
}
