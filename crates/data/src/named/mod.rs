//! Data sets that go by a name, and are downloaded on first use.

mod cache;
mod catalogue;
#[cfg(feature = "download")]
mod download;

use std::env;
use std::path::PathBuf;

use etcetera::BaseStrategy;

use self::cache::{Supply, locate};
use self::catalogue::{Form, SETS, Set};
use crate::error::{quoted, some_of};
use crate::read::idx;
use crate::read::source::Source;
use crate::{Dataset, Error, Progress, Result};

/// The name of the part of MNIST that is built into the program.
pub const SAMPLE: &str = "sample";

/// A part of a named data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// The items to learn from.
    Train,
    /// The items to report on.
    Test,
}

/// What there is to say about a named data set.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Listing {
    /// What it is asked for by.
    pub name: &'static str,
    /// What it holds.
    pub description: &'static str,
    /// Who made it, and its licence.
    pub credit: &'static str,
    /// Where its files belong; nowhere if it is built in.
    pub folder: Option<PathBuf>,
    /// Whether it can be loaded with no download.
    pub present: bool,
}

/// Where named data sets are kept, and where they come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    /// Holds a subfolder for each set.
    pub folder: PathBuf,
    /// Replaces the official addresses: a file is fetched from `MIRROR/NAME/FILE`.
    pub mirror: Option<String>,
    /// Whether downloads are forbidden.
    pub offline: bool,
}

/// [`Store::list`] in the store that the environment names.
pub fn list() -> Vec<Listing> {
    Store::from_env().list()
}

/// [`Store::fetch`] in the store that the environment names.
pub fn fetch(name: &str, progress: Progress) -> Result<Listing> {
    Store::from_env().fetch(name, progress)
}

/// [`Store::load`] in the store that the environment names.
pub fn load(name: &str, split: Split, progress: Progress) -> Result<Dataset<'static>> {
    Store::from_env().load(name, split, progress)
}

/// Whether a data set has this name.
pub fn exists(name: &str) -> bool {
    find(name).is_ok()
}

impl Store {
    /// The store that `AREANET_DATA`, `AREANET_MIRROR` and `AREANET_OFFLINE` describe.
    pub fn from_env() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let folders = etcetera::choose_base_strategy();
        let cache = || folders.map(|it| it.cache_dir()).unwrap_or_default().join("areanet");
        Self {
            folder: variable("AREANET_DATA").map_or_else(cache, PathBuf::from),
            mirror: variable("AREANET_MIRROR").map(|address| address.to_string_lossy().into()),
            offline: variable("AREANET_OFFLINE").is_some_and(|value| value != "0"),
        }
    }

    /// Every named data set.
    pub fn list(&self) -> Vec<Listing> {
        SETS.iter().map(|set| self.listing(set)).collect()
    }

    /// Downloads whatever the set lacks.
    pub fn fetch(&self, name: &str, progress: Progress) -> Result<Listing> {
        let set = find(name)?;
        self.provide(set, &[set.train, set.test].concat(), progress)?;
        Ok(self.listing(set))
    }

    /// Reads a part of a set, downloading it first if need be. Loading the two parts on two
    /// threads hides the time of the smaller one.
    pub fn load(&self, name: &str, split: Split, progress: Progress) -> Result<Dataset<'static>> {
        let set = find(name)?;
        let files = if split == Split::Train { set.train } else { set.test };
        let paths = self.provide(set, files, progress)?;
        let mut dataset = match set.form {
            Form::Cifar(form) => form.read_files(&paths)?,
            Form::Idx => {
                let read = |path| idx::read(Source::open(path)?);
                let (items, labels) =
                    rayon::join(|| read(&paths[0]), || read(&paths[1])?.to_labels());
                items?.into_dataset(labels?)?
            }
            Form::BuiltIn { train, test } => {
                let read = |bytes: &[u8]| idx::read(Source::new(name.into(), bytes, u64::MAX)?);
                let [items, labels] = if split == Split::Train { train } else { test };
                read(items)?.into_dataset(read(labels)?.to_labels()?)?
            }
        };
        dataset.origin = name.into();
        Ok(dataset)
    }

    fn listing(&self, set: &Set) -> Listing {
        let folder = self.folder.join(set.name);
        Listing {
            name: set.name,
            description: set.description,
            credit: set.credit,
            present: cache::is_complete(set, &folder),
            folder: (!set.train.is_empty()).then_some(folder),
        }
    }

    /// The paths of the set's `files`, which are downloaded if any is missing.
    fn provide(&self, set: &Set, files: &[&str], progress: Progress) -> Result<Vec<PathBuf>> {
        let folder = self.folder.join(set.name);
        let paths = || files.iter().map(|file| locate(&folder, file)).collect::<Option<Vec<_>>>();
        if let Some(paths) = paths() {
            return Ok(paths);
        }
        let supply = Supply { mirror: self.mirror.as_deref(), offline: self.offline };
        cache::complete(set, &folder, supply, progress)?;
        paths()
            .ok_or_else(|| Error::in_file(&folder, format!("it lacks one of {}", some_of(files))))
    }
}

fn find(name: &str) -> Result<&'static Set> {
    SETS.iter().find(|set| set.name == name).ok_or_else(|| {
        let names = some_of(SETS.iter().map(|set| set.name));
        Error::bad_input(quoted(name), format!("no data set has this name; there are {names}"))
    })
}
