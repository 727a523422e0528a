//! What can go wrong with data.

use std::fmt::Display;
use std::path::Path;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why data could not be had.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is missing, damaged, ambiguous or does not fit.
    #[error("{origin}: {problem}")]
    BadInput {
        /// The file, or whatever else the data came from.
        origin: String,
        /// The place in it, what was found and what would work.
        problem: String,
    },
    /// The input is not to blame: the cache cannot be written, for instance.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// Bad input from `origin`.
    pub fn bad_input(origin: impl Display, problem: impl Display) -> Self {
        Self::BadInput { origin: origin.to_string(), problem: problem.to_string() }
    }

    /// Bad input in the file at `path`.
    pub fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::bad_input(path.display(), problem)
    }

    /// Whether the user can mend it by giving other input.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::BadInput { .. })
    }
}

/// The first few of `names`, quoted, for a message.
pub(crate) fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    listed(names, |name| quoted(name.as_ref()))
}

/// The first few of `names`, each as `show` gives it, and how many more there are.
pub(crate) fn listed<T>(names: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(8).map(show).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// The start of a user's text, with control characters escaped, for a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(60).collect::<String>())
}
