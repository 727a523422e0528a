//! Replacing a file in one step, so that processes may write at once and a reader never sees half of one.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// How the name of a file that is still being written starts.
pub const UNFINISHED: &str = ".areanet-";

/// What a written file must outlast.
#[derive(Clone, Copy, PartialEq)]
pub enum Outlast {
    /// The end of the process: enough for what is quickly made again.
    Kill,
    /// The end of the machine, which means waiting for the disk.
    PowerCut,
}

/// Replaces the file at `path` with `bytes`.
pub fn replace_file(path: &Path, bytes: &[u8], outlast: Outlast) -> io::Result<()> {
    let mut file = beside(path)?;
    file.as_file_mut().write_all(bytes)?;
    publish(file, path, outlast)
}

/// An empty file, to be filled and then published as `path`.
pub(crate) fn beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    // `File::create_new` gives the usual permissions; a plain temporary file is private.
    tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |to| File::create_new(to))
}

pub(crate) fn publish(file: NamedTempFile, path: &Path, outlast: Outlast) -> io::Result<()> {
    if outlast == Outlast::PowerCut {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    Ok(())
}
