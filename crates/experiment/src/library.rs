//! Finds the data that a config names, and reads each source once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use areanet_data::named::{self, Split};
use areanet_data::{Dataset, Encoding, ReadOptions};
use parking_lot::Mutex;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Config, Control, DataConfig, Error, Model, Result};

type Shared = Arc<Dataset<'static>>;

/// The data of a run.
pub(crate) struct Data {
    pub train: Shared,
    pub test: Shared,
    /// Of both parts, and of the model that the run starts from.
    fingerprint: String,
}

/// What has been read so far.
#[derive(Default)]
pub(crate) struct Library {
    data: Shelf<Arc<Data>>,
    named: Shelf<Shared>,
    named_fingerprints: Shelf<u64>,
}

/// Values by key, each made once.
pub(crate) struct Shelf<T>(Mutex<HashMap<String, T>>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Shelf<T> {
    pub fn get(&self, key: String, make: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(found) = self.0.lock().get(&key) {
            return Ok(found.clone());
        }
        let made = make()?;
        Ok(self.0.lock().entry(key).or_insert(made).clone())
    }
}

impl Library {
    /// The training and the test data of `config`.
    pub fn data(&self, config: &Config, control: Control) -> Result<Arc<Data>> {
        let source =
            DataConfig { validation: None, encoding: <_>::default(), ..config.data.clone() };
        let key = json!([source, config.data.encoding.kind, config.from]).to_string();
        self.data.get(key, || self.load(config, control).map(Arc::new))
    }

    /// A part of a named data set.
    pub fn named(&self, name: &str, split: Split, control: Control) -> Result<Shared> {
        let load = || Ok(Arc::new(named::load(name, split, &control.steps())?));
        self.named.get(format!("{name} {split:?}"), load)
    }

    /// Reads everything that `config` names, and gives a text that changes when any of it does.
    pub fn fingerprint(&self, config: &Config, control: Control) -> Result<String> {
        let mut text = self.data(config, control)?.fingerprint.clone();
        for (stream, split) in [(&config.train, Split::Train), (&config.test, Split::Test)] {
            for name in stream.named_sets() {
                let hash = || Ok(self.named(name, split, control)?.fingerprint());
                text +=
                    &self.named_fingerprints.get(format!("{name} {split:?}"), hash)?.to_string();
            }
        }
        Ok(format!("{:016x}", xxh3_64(text.as_bytes())))
    }

    fn load(&self, config: &Config, control: Control) -> Result<Data> {
        let data = &config.data;
        let start = config.from.as_ref().map(|path| Model::load(path, 1)).transpose()?;
        let known = start.as_ref().map(Model::encoding);
        let name = data.name.as_deref().unwrap_or(named::SAMPLE);
        let source = data.train.as_deref().unwrap_or(Path::new(name));
        let name = if data.train.is_none() { Some(name) } else { named_set(source) };

        let (train, test) = if let (Some(name), None) = (name, &data.test) {
            let part = |split| self.named(name, split, control);
            let (train, test) = rayon::join(|| part(Split::Train), || part(Split::Test));
            (train?, test?)
        } else {
            let train = match name {
                Some(name) => self.named(name, Split::Train, control)?,
                None => Arc::new(read(source, Split::Train, known, &data.read, control)?),
            };
            if start.is_none() || data.test.is_none() {
                train.require_labels()?;
            }
            match &data.test {
                Some(path) => {
                    let fit = || Encoding::fit(&train, &data.encoding);
                    let encoding = known.cloned().map_or_else(fit, Ok)?;
                    let labels_file = data.test_labels_file.clone();
                    let options = ReadOptions { labels_file, ..data.read.for_testing() };
                    (train, Arc::new(read(path, Split::Test, Some(&encoding), &options, control)?))
                }
                None => hold_test_out(&train, data, control)?,
            }
        };
        test.require_labels()?;
        let start = start.map(|model| model.digest());
        let fingerprint = json!([train.fingerprint(), test.fingerprint(), start]).to_string();
        Ok(Data { train, test, fingerprint })
    }
}

fn hold_test_out(all: &Dataset, data: &DataConfig, control: Control) -> Result<(Shared, Shared)> {
    let (train, test) = all.hold_out(data.test_share, data.test_seed);
    if test.is_empty() {
        let problem = "no class has two items, so none can be held out to test on; \
                       check which column holds the labels, or give --test";
        return Err(Error::Input(format!("{}: {problem}", all.origin())));
    }
    let (held, all) = (test.len(), all.len());
    control.note(&format!("no test data was given, so {held} of the {all} items are held out"));
    Ok((Arc::new(train), Arc::new(test)))
}

/// The named data set that `path` stands for, where no file has that name.
fn named_set(path: &Path) -> Option<&str> {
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
    Ok(match (named_set(path), encoding) {
        (Some(name), _) => named::load(name, split, &steps),
        (None, Some(encoding)) if split == Split::Train => {
            encoding.read_to_learn(path, options, &steps)
        }
        (None, Some(encoding)) => encoding.read(path, options, &steps),
        (None, None) => areanet_data::read(path, options, &steps),
    }?)
}
