//! Reading files up to a limit, and replacing them in one step.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) use areanet_data::replace::{Lock, UNFINISHED};
pub use areanet_data::replace::{Outlast, replace_file};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// The most MiB in a config.
const MAX_CONFIG_MIB: u64 = 1;
/// The most MiB in a JSON file of a run's own, which may have figures for each of many classes.
const MAX_RECORD_MIB: u64 = 64;

/// The lock file of a run's or a sweep's folder.
pub(crate) const LOCK: &str = ".lock";

/// [`replace_file`], with an error that names the file.
pub(crate) fn replace(path: &Path, bytes: &[u8], outlast: Outlast) -> Result<()> {
    replace_file(path, bytes, outlast).map_err(Error::writing(path))
}

/// `value` as indented JSON with a final line end.
pub(crate) fn json_text(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value);
    Ok(text.map_err(|problem| Error::Input(problem.to_string()))? + "\n")
}

/// Reads a config's JSON.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    read_json_within(path, MAX_CONFIG_MIB)
}

/// Reads a JSON file that a run or a sweep wrote.
pub(crate) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<T> {
    read_json_within(path, MAX_RECORD_MIB)
}

/// `serde_json` refuses nesting past 128 levels.
fn read_json_within<T: DeserializeOwned>(path: &Path, mib: u64) -> Result<T> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((mib << 20) + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::in_file(path, cause))?;
    if bytes.len() as u64 > mib << 20 {
        let problem = format!("it is larger than {mib} MiB, the limit for this JSON file");
        return Err(Error::in_file(path, problem));
    }
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text).map_err(|problem| {
        // The text around the place shows a comment, a `NaN` or a curly quote for what it is.
        let line = text.lines().nth(problem.line().saturating_sub(1)).unwrap_or_default();
        let start = line.floor_char_boundary(problem.column().saturating_sub(30));
        let near: String = line[start..].trim().chars().take(60).collect();
        let near = if near.is_empty() { near } else { format!(", in {near:?}") };
        Error::in_file(path, format_args!("not the JSON expected: {problem}{near}"))
    })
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
