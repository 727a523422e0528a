//! How slow work reports on itself. This crate never prints.

/// How far a download or a read has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step<'a> {
    /// What is being done, such as "decoding pictures".
    pub task: &'a str,
    /// Bytes or files done so far.
    pub done: u64,
    /// Bytes or files in all; 0 when unknown.
    pub total: u64,
}

/// Hears of each [`Step`], from any thread. `&|_| {}` ignores them.
pub type Progress<'a> = &'a (dyn Fn(Step<'_>) + Sync);
