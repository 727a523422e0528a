//! What can go wrong while writing a report.

use std::io;
use std::path::{Path, PathBuf};

/// Why a report was not written. An earlier `report.html` is left as it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The folder holds neither a run nor a sweep.
    #[error(
        "{0} holds no run.json, no summary.json and no results.csv; give the folder of a run or of a sweep"
    )]
    NothingToReport(PathBuf),
    /// Runs cannot be read or compared as they were given. The message says why.
    #[error("{0}")]
    Runs(String),
    /// An input is missing or cannot be read.
    #[error("cannot read {path}: {cause}")]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// An input is not what a run or a sweep writes.
    #[error("{path} is damaged: {problem}; restore it, or run again to write it anew")]
    Damaged {
        /// The file.
        path: PathBuf,
        /// The place in it, and what was found there.
        problem: String,
    },
    /// The page would replace a file that is no page.
    #[error("{0} exists, and is no report; give --report a new file")]
    InTheWay(PathBuf),
    /// The page or a chart cannot be saved.
    #[error("cannot write {path}: {cause}")]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    /// Whether the folder's contents are at fault, rather than the place the report goes.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Write { .. })
    }

    pub(crate) fn damaged(path: &Path, problem: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), problem: problem.to_string() }
    }
}

impl From<areanet_experiment::Error> for Error {
    fn from(error: areanet_experiment::Error) -> Self {
        Self::Runs(error.to_string())
    }
}
