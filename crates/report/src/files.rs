//! Reading and writing a folder's files, with errors that name them.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::Error;

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_slice(&read(path)?).map_err(|problem| Error::damaged(path, problem))
}

/// Replaces `folder/name` in one step, so that shards may write at once and a reader never sees
/// half a file.
pub fn replace(folder: &Path, name: &str, text: &str) -> Result<(), Error> {
    let path = folder.join(name);
    let save = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        // `File::create_new` gives the usual permissions; a plain temporary file is private.
        let mut file = tempfile::Builder::new().make_in(folder, |to| fs::File::create_new(to))?;
        file.write_all(text.as_bytes())?;
        file.persist(&path)?;
        Ok(())
    };
    save().map_err(|cause| Error::Write { path, cause })
}
