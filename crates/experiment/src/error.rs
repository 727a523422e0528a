//! What can go wrong, sorted by whose move is next.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Why something was not done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument, the config, the data or a model file is at fault. The message says where.
    #[error("{0}")]
    Input(String),
    /// A file cannot be written. What it held before is still whole.
    #[error("cannot write {path}: {cause}")]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Another process is writing to this folder.
    #[error("{0} is in use by another run; wait for it to end, or give another --out")]
    Busy(PathBuf),
    /// The stop flag was raised.
    #[error("stopped before the end")]
    Stopped,
    /// Anything else, such as a download that failed.
    #[error("{0}")]
    Other(String),
}

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<areanet_data::Error> for Error {
    fn from(error: areanet_data::Error) -> Self {
        if error.is_bad_input() {
            Self::Input(error.to_string())
        } else {
            Self::Other(error.to_string())
        }
    }
}

impl From<areanet_network::Error> for Error {
    fn from(error: areanet_network::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl Error {
    /// Whether different arguments or input would have worked.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Input(_) | Self::Busy(_))
    }

    /// A fault of the file at `path`.
    pub(crate) fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::Input(format!("{}: {problem}", path.display()))
    }

    /// For `map_err` on a write to `path`.
    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }

    /// Says where a fault of the input lies.
    pub fn within(self, place: impl Display) -> Self {
        match self {
            Self::Input(problem) => Self::Input(format!("{place}: {problem}")),
            other => other,
        }
    }
}
