//! Finds the training and the test data that a config names, and reads each source once.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use areanet_data::named::{self, Split};
use areanet_data::stream::{SplitRule, Splitter};
use areanet_data::{Dataset, Encoding, ReadOptions};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::Cache;
use crate::reading::{NamedSets, named_set, read, read_unlabelled};
use crate::{Config, Control, DataConfig, Error, Model, Result};

const FEW_LABELS: usize = 40;

type Part = Arc<Dataset<'static>>;

/// The data of a run.
pub(crate) struct Data {
    pub train: Part,
    /// Empty where there is no test.
    pub test: Part,
    /// Of `train`, for all the jobs of a sweep.
    pub splitter: OnceLock<Splitter>,
    /// The digest of the model that the run starts from.
    start: Option<String>,
}

/// What has been read so far.
#[derive(Default)]
pub(crate) struct Library {
    pub named: Arc<NamedSets>,
    data: Cache<Arc<Data>>,
    fingerprints: Cache<String>,
}

impl Library {
    /// The training and the test data of `config`.
    pub fn data(&self, config: &Config, control: Control) -> Result<Arc<Data>> {
        self.data.get(source_of(config), || self.load(config, control).map(Arc::new))
    }

    /// Reads everything that `config` names, and gives a text that changes when any of it does.
    pub fn fingerprint(&self, config: &Config, control: Control) -> Result<String> {
        let key = format!("{} {:?}", source_of(config), named_sets(config));
        self.fingerprints.get(key, || self.fingerprint_by(|it| it.fingerprint(), config, control))
    }

    /// The same, with `hash` for each data set.
    pub fn fingerprint_by(
        &self,
        hash: fn(&Dataset) -> u64,
        config: &Config,
        control: Control,
    ) -> Result<String> {
        let data = self.data(config, control)?;
        let mut text = json!([hash(&data.train), hash(&data.test), data.start]).to_string();
        for (name, split) in named_sets(config) {
            text += &hash(&*self.named.get(&name, split, control)?).to_string();
        }
        Ok(format!("{:016x}", xxh3_64(text.as_bytes())))
    }

    fn load(&self, config: &Config, control: Control) -> Result<Data> {
        let data = &config.data;
        let start = config.from.as_ref().map(|path| Model::load(path, 1)).transpose()?;
        let known = start.as_ref().map(Model::encoding);
        let has_classes = start.as_ref().is_some_and(|model| !model.classes().is_empty());
        let (train, test) = match data.unlabelled.as_deref().filter(|_| data.has_no_labels()) {
            Some(_) if data.test.is_some() && !has_classes => {
                let problem = "a run with no labels has no answers to test; give --train too";
                return Err(Error::Input(format!("data.test: {problem}")));
            }
            Some(path) => {
                let unlabelled = read_unlabelled(path, known, &data.read, control)?;
                let train = Arc::new(Dataset::only_unlabelled(unlabelled));
                let test =
                    data.test.as_deref().map(|it| read_test(it, &train, known, data, control));
                (train.clone(), test.unwrap_or(Ok(train))?)
            }
            None => {
                let (train, test) = self.load_labelled(config, known, control)?;
                (with_unlabelled(train, known, config, control)?, test)
            }
        };
        let start = start.map(|model| model.digest());
        Ok(Data { train, test, splitter: OnceLock::new(), start })
    }

    /// The training and the test data. `known` is the encoding of the model that the run starts from.
    fn load_labelled(
        &self,
        config: &Config,
        known: Option<&Encoding>,
        control: Control,
    ) -> Result<(Part, Part)> {
        let data = &config.data;
        let spreads = data.unlabelled.is_some() || config.network.label.rule == "spread";
        let name = data.name.as_deref().unwrap_or(named::SAMPLE);
        let source = data.train.as_deref().unwrap_or(Path::new(name));
        let name = if data.train.is_none() { Some(name) } else { named_set(source) };

        Ok(if let (Some(name), None) = (name, &data.test) {
            let part = |split| self.named.get(name, split, control);
            let (train, test) = rayon::join(|| part(Split::Train), || part(Split::Test));
            (train?, test?)
        } else {
            let train = match name {
                Some(name) => self.named.get(name, Split::Train, control)?,
                None => Arc::new(read(source, Split::Train, known, &data.read, control)?),
            };
            if known.is_none() || data.test.is_none() {
                train.require_labels()?;
            }
            match &data.test {
                Some(path) => {
                    let test = read_test(path, &train, known, data, control)?;
                    if data.split != SplitRule::Random {
                        warn_of_overlap(&train, &test, control);
                    }
                    (train, test)
                }
                None if data.test_share == 0.0 => {
                    let nothing = Arc::new(train.select(&[]));
                    (train, nothing)
                }
                None => hold_test_out(&train, data, spreads, control)?,
            }
        })
    }
}

/// The encoding that other files are read for: the `known` one, or else one fitted to `train`.
fn encoding_of(train: &Dataset, known: Option<&Encoding>, data: &DataConfig) -> Result<Encoding> {
    let fit = || Encoding::fit_with_unlabelled(train, &data.encoding);
    let mut encoding = known.cloned().map_or_else(fit, Ok)?;
    encoding.note_labels_of(train);
    Ok(encoding)
}

fn read_test(
    path: &Path,
    train: &Dataset,
    known: Option<&Encoding>,
    data: &DataConfig,
    control: Control,
) -> Result<Part> {
    let options =
        ReadOptions { labels_file: data.test_labels_file.clone(), ..data.read.for_testing() };
    let test = read(path, Split::Test, Some(&encoding_of(train, known, data)?), &options, control)?;
    test.require_labels()?;
    Ok(Arc::new(test))
}

/// `train` with the unlabelled data that `config` asks for, if any.
fn with_unlabelled(
    train: Part,
    known: Option<&Encoding>,
    config: &Config,
    control: Control,
) -> Result<Part> {
    let data = &config.data;
    Ok(match (&data.unlabelled, data.labels_per_class) {
        (Some(path), _) => {
            let encoding = encoding_of(&train, known, data)?;
            let unlabelled = read_unlabelled(path, Some(&encoding), &data.read, control)?;
            // The final encoding may be fitted to it, and would then blame the labelled file.
            encoding.encode(&unlabelled.select(&[0]), &[])?;
            Arc::new(Arc::unwrap_or_clone(train).with_unlabelled(unlabelled))
        }
        (None, Some(each)) => Arc::new(train.with_few_labels(each, config.seed)),
        (None, None) => train,
    })
}

/// All of `config` that decides its [`Data`].
fn source_of(config: &Config) -> String {
    let (validation, class_weight, encoding) = Default::default();
    let source = DataConfig { validation, class_weight, encoding, ..config.data.clone() };
    let draw = config.data.labels_per_class.map(|_| config.seed);
    json!([source, config.data.encoding.kind, config.from, draw]).to_string()
}

/// The named data sets that the streams of `config` draw on.
fn named_sets(config: &Config) -> Vec<(String, Split)> {
    let mut sets = Vec::new();
    for (stream, split) in [(&config.train, Split::Train), (&config.test, Split::Test)] {
        sets.extend(stream.named_sets().into_iter().map(|name| (name.to_string(), split)));
    }
    sets
}

fn warn_of_overlap(train: &Dataset, test: &Dataset, control: Control) {
    let copies = test.copies_of(train);
    if copies > 0 {
        control.note(&format!(
            "warning: {copies} of the {} test items in {} are copies or near copies of training \
             items, which flatters the test's figures",
            test.len(),
            test.origin()
        ));
    }
}

/// `spreads` says that a few labels are meant to be enough.
fn hold_test_out(
    all: &Dataset,
    data: &DataConfig,
    spreads: bool,
    control: Control,
) -> Result<(Part, Part)> {
    let splitter = Splitter::new(all, data.split);
    let (train, test) = splitter.split(all, data.test_share, data.test_seed);
    let notes = splitter.notes(all);
    // Each of them is then worth more as a label than as a test.
    if spreads && (test.is_empty() || all.len() < FEW_LABELS) {
        control.note("there are too few labels to hold any out, so give --test to have it tested");
        return Ok((
            Arc::new(all.select(&Vec::from_iter(0..all.len()))),
            Arc::new(all.select(&[])),
        ));
    }
    if test.is_empty() {
        let cause = match &notes[..] {
            [] => "no class has two items; check which column holds the labels".into(),
            notes => notes.join("; "),
        };
        return Err(Error::Input(format!(
            "{}: nothing can be held out to test on: {cause}. Give --test, or set \
             `data.test_share` to 0",
            all.origin()
        )));
    }
    let (held, all) = (test.len(), all.len());
    control.note(&format!("no test data was given, so {held} of the {all} items are held out"));
    notes.iter().for_each(|note| control.note(note));
    Ok((Arc::new(train), Arc::new(test)))
}
