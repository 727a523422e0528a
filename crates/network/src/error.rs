//! What the engine refuses.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the engine refused something.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The config is wrong, or does not fit the data.
    #[error("{key} {problem}")]
    Config {
        /// The key's path, or the quantity that is too large.
        key: String,
        /// What it is, and what would work.
        problem: String,
    },
    /// A saved array is missing, or holds what no learning gives.
    #[error("`{array}` {problem}")]
    Damaged {
        /// Its name.
        array: String,
        /// What is wrong with it.
        problem: String,
    },
    /// No layer or head has this name.
    #[error("there is no {kind} `{name}`; the {kind}s are {}", known.join(", "))]
    Unknown {
        /// `layer`, `projection` or `head`.
        kind: &'static str,
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// An experiment cannot be made on this network. The message says why.
    #[error("{0}")]
    Experiment(String),
    /// The input layer was to be clamped.
    #[error("the input is set by each frame, and cannot be clamped")]
    ClampedInput,
    /// A layer was to be clamped at activations that it cannot have.
    #[error("{layer} takes {neurons} activations, each from 0 to 1")]
    Clamp {
        /// Its name.
        layer: String,
        /// How many neurons it has.
        neurons: usize,
    },
}

impl Error {
    /// A fault of the config at `key`.
    pub fn config(key: impl Display, problem: impl Display) -> Self {
        Self::Config { key: key.to_string(), problem: problem.to_string() }
    }

    /// A fault of a saved array.
    pub fn damaged(array: impl Display, problem: impl Display) -> Self {
        Self::Damaged { array: array.to_string(), problem: problem.to_string() }
    }
}

/// For `map_err`: puts a config's fault inside `section`.
pub(crate) fn inside(section: impl Display) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Config { key, problem } => Error::config(format!("{section}.{key}"), problem),
        other => other,
    }
}

/// Fails unless `value` is in `range`. Not a number is within no range.
pub fn within<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(Error::config(key, format!("is {value}, but must be from {least} to {most}")))
}
