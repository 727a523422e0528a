//! What the baseline refuses.

/// Why a config or a saved state was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A setting is out of range. The message starts with its key.
    #[error("{0}")]
    Config(String),
    /// A saved array does not fit the config. The message names it.
    #[error("{0}")]
    Damaged(String),
}
