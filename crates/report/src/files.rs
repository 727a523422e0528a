//! Reading and writing a folder's files, with errors that name them.

use std::fs;
use std::path::Path;

use areanet_experiment::{Outlast, replace_file};
use serde::de::DeserializeOwned;

use crate::Error;

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_slice(&read(path)?).map_err(|problem| Error::damaged(path, problem))
}

/// Replaces `folder/name` in one step, and makes the folder if need be.
pub fn replace(folder: &Path, name: &str, text: &str) -> Result<(), Error> {
    let path = folder.join(name);
    fs::create_dir_all(folder)
        .and_then(|()| replace_file(&path, text.as_bytes(), Outlast::Kill))
        .map_err(|cause| Error::Write { path, cause })
}
