//! Reading and writing a folder's files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use areanet_experiment::{Outlast, replace_file};
use serde::de::DeserializeOwned;

use crate::Error;

/// Long enough that a user's own page does not start so.
const PAGE_START: &[u8] = b"<!DOCTYPE html><html lang=\"en\"><head><meta charset=\"utf-8\">\
    <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
    <meta http-equiv=\"Content-Security-Policy\"";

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

/// Fails if `path` is in no folder, or holds anything but an earlier page.
pub fn require_room_for_page(path: &Path) -> Result<(), Error> {
    let mut start = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take(PAGE_START.len() as u64).read_to_end(&mut start));
    let has_folder = || std::path::absolute(path).is_ok_and(|it| it.with_file_name("").is_dir());
    match read {
        Ok(_) if PAGE_START.starts_with(&start) => {}
        Ok(_) => return Err(Error::InTheWay(path.to_owned())),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && has_folder() => {}
        Err(cause) => return Err(Error::Write { path: path.to_owned(), cause }),
    }
    Ok(())
}
