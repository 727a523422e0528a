//! A run's folder, held by one process at a time.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::files::{self, LOCK, Lock, Outlast};

pub(crate) const PLAN: &str = "run.json";
pub(crate) const CONFIG: &str = "config.json";
pub(crate) const CHECKPOINT: &str = "checkpoint.safetensors";
pub(crate) const METRICS: &str = "metrics.csv";
pub(crate) const HISTOGRAMS: &str = "histograms.csv";
pub(crate) const DETAILS: &str = "details.json";
pub(crate) const GROUPS: &str = "groups.csv";
pub(crate) const MODEL: &str = "model.safetensors";
/// Written last: a run that has it is finished.
pub(crate) const SUMMARY: &str = "summary.json";

/// What marks the folder of a sweep, as [`PLAN`] does that of a run.
pub(crate) const SWEEP_PLAN: &str = "sweep.json";

/// Where results go when no folder is named.
pub(crate) const RUNS: &str = "runs";

pub(crate) struct Folder {
    pub path: PathBuf,
    _lock: Lock,
}

impl Folder {
    /// Takes the folder at `path`, which is made if need be.
    pub fn lock(path: &Path) -> Result<Self> {
        files::create_folder(path)?;
        let try_lock = || Lock::try_take(&path.join(LOCK)).map_err(Error::writing(path));
        // A run that was just killed holds its lock until the system has cleared it away.
        let mut lock = try_lock()?;
        for _ in 0..10 {
            if lock.is_none() {
                std::thread::sleep(Duration::from_millis(50));
                lock = try_lock()?;
            }
        }
        let lock = lock.ok_or_else(|| Error::Busy(path.to_owned()))?;
        let folder = Self { path: path.to_owned(), _lock: lock };
        let left_by_a_kill =
            files::names_in(path).filter(|name| name.starts_with(files::UNFINISHED));
        left_by_a_kill.for_each(|name| folder.remove(&name));
        Ok(folder)
    }

    /// Takes `path` for a new run, unless something is in it.
    pub fn claim(path: &Path) -> Result<Self> {
        let refuse = || {
            let advice = if path.join(PLAN).exists() && !path.join(SUMMARY).exists() {
                "it holds an unfinished run; continue that with --resume, or give another --out"
            } else {
                "it is not empty, and nothing is ever overwritten; give another --out"
            };
            Error::in_file(path, advice)
        };
        if files::holds_files(path) && !path.join(PLAN).exists() {
            return Err(refuse());
        }
        let folder = Self::lock(path)?;
        if files::holds_files(path) { Err(refuse()) } else { Ok(folder) }
    }

    /// Takes the first of `runs/NAME`, `runs/NAME-2` and so on that does not exist.
    pub fn claim_next(name: &str) -> Result<Self> {
        files::create_folder(Path::new(RUNS))?;
        let mut path = Path::new(RUNS).join(name);
        for number in 2_u64.. {
            match fs::create_dir(&path) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                    path.set_file_name(format!("{name}-{number}"));
                }
                made => {
                    made.map_err(Error::writing(&path))?;
                    break;
                }
            }
        }
        Self::claim(&path)
    }

    /// The path of the file `name`, if the folder has it.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        Some(self.path.join(name)).filter(|path| path.exists())
    }

    pub fn write(&self, name: &str, bytes: &[u8], outlast: Outlast) -> Result<()> {
        files::replace(&self.path.join(name), bytes, outlast)
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize, outlast: Outlast) -> Result<()> {
        self.write(name, files::json_text(value)?.as_bytes(), outlast)
    }

    /// Tidies a file away. One that stays does no harm.
    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path.join(name)).ok();
    }

    /// Takes back a run that was refused before it learned anything.
    pub fn abandon(self) {
        [PLAN, CONFIG, LOCK].into_iter().for_each(|name| self.remove(name));
    }
}
