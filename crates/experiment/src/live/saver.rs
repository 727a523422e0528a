//! Where a stream saves what it has learned.

use std::path::{Path, PathBuf};

use areanet_data::replace::{link_target, replace_file_like};

use crate::files::{self, Lock, Outlast};
use crate::{Error, Result};

pub(super) struct Saver {
    path: PathBuf,
    /// The model that it began with. New files are open to the same users.
    source: Option<PathBuf>,
    /// Where the model that `path` held at the start is still to be kept.
    backup: Option<PathBuf>,
    has_saved: bool,
    _lock: Lock,
}

impl Saver {
    /// Saves over the model in the file `own`, and keeps the original beside it.
    pub fn in_place(own: &Path) -> Result<Self> {
        // Through a link, it is the file linked to that learns.
        let own = own.canonicalize().map_err(|cause| Error::in_file(own, cause))?;
        if own.metadata().is_ok_and(|file| file.permissions().readonly()) {
            return Err(Error::in_file(&own, "it is read-only; give --out a new file"));
        }
        let backup = Some(beside(&own, "", ".orig")).filter(|it| !it.exists());
        Ok(Self { backup, ..Self::claim(own.clone(), Some(own))? })
    }

    /// Saves to the new file `out`. `source` is the file of the model that the stream begins with.
    pub fn to_new_file(out: &Path, source: Option<&Path>) -> Result<Self> {
        if out.exists() {
            return Err(Error::in_file(out, "it exists already; give --out a new file"));
        }
        Self::claim(files::absolute(&link_target(out))?, source.map(Path::to_owned))
    }

    fn claim(path: PathBuf, source: Option<PathBuf>) -> Result<Self> {
        // The model's own file is replaced by each save, so the lock is a file of its own.
        let lock = Lock::try_take(&beside(&path, ".", ".lock")).map_err(Error::writing(&path))?;
        let lock = lock.ok_or_else(|| Error::Busy(path.clone()))?;
        Ok(Self { path, source, backup: None, has_saved: false, _lock: lock })
    }

    pub fn save(&mut self, model: Vec<u8>) -> Result<()> {
        if let Some(backup) = &self.backup {
            let before = std::fs::read(&self.path).map_err(Error::writing(backup))?;
            self.write(backup, &before)?;
            self.backup = None;
        }
        self.write(&self.path, &model)?;
        drop(model);
        // Saving copies the model, and a stream may go on for days.
        areanet_network::kernels::memory::return_freed_memory();
        self.has_saved = true;
        Ok(())
    }

    pub fn saved_to(&self) -> Option<&Path> {
        self.has_saved.then_some(&self.path)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        match &self.source {
            Some(source) => replace_file_like(source, path, bytes, Outlast::PowerCut)
                .map_err(Error::writing(path)),
            None => files::replace(path, bytes, Outlast::PowerCut),
        }
    }
}

fn beside(path: &Path, prefix: &str, suffix: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{prefix}{name}{suffix}"))
}
