//! Reading files up to a limit, and replacing them in one step.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) use areanet_data::replace::UNFINISHED;
pub use areanet_data::replace::{Outlast, replace_file};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// The most that a config, a summary or a sweep's plan may weigh.
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// [`replace_file`], with an error that names the file.
pub(crate) fn replace(path: &Path, bytes: &[u8], outlast: Outlast) -> Result<()> {
    replace_file(path, bytes, outlast).map_err(Error::writing(path))
}

/// `value` as indented JSON with a final line end.
pub(crate) fn json_text(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value);
    Ok(text.map_err(|problem| Error::Input(problem.to_string()))? + "\n")
}

/// Reads a small JSON file. `serde_json` refuses nesting past 128 levels.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::in_file(path, cause))?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(Error::in_file(path, "it is larger than 1 MiB, the limit for a JSON file"));
    }
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text)
        .map_err(|problem| Error::in_file(path, format_args!("not the JSON expected: {problem}")))
}

/// Opens the lock file of `folder`. The system lets go of a lock when its process ends.
pub(crate) fn lock_file(folder: &Path) -> Result<File> {
    let path = folder.join(".lock");
    let file = File::options().create(true).write(true).truncate(false).open(&path);
    file.map_err(Error::writing(&path))
}

/// Makes `folder` and those above it.
pub(crate) fn create_folder(folder: &Path) -> Result<()> {
    if folder.is_file() {
        return Err(Error::in_file(folder, "it is a file; give --out a folder"));
    }
    fs::create_dir_all(folder).map_err(Error::writing(folder))
}

/// The names in `folder`; none if it cannot be listed.
pub(crate) fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

/// Whether `folder` holds anything but hidden files.
pub(crate) fn holds_files(folder: &Path) -> bool {
    names_in(folder).any(|name| !name.starts_with('.'))
}

/// `path` in a form that means the same from any working folder.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::in_file(path, cause))
}
