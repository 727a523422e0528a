//! A set's folder in the cache: finding its files there, and bringing those that it lacks.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use flate2::read::GzDecoder;

use super::catalogue::{Form, Set};
use crate::replace::{self, Lock, Outlast};
use crate::{Error, Progress, Result};

/// No file of any set is near this size.
pub(super) const MOST_BYTES: u64 = 1 << 30;

/// Where missing files may come from.
#[derive(Clone, Copy)]
pub(super) struct Supply<'a> {
    pub mirror: Option<&'a str>,
    pub offline: bool,
}

/// A file of a set, also where a user's tools have unpacked it.
pub(super) fn locate(folder: &Path, file: &str) -> Option<PathBuf> {
    let unpacked = file.trim_end_matches(".gz");
    let names = [unpacked, &unpacked.replace("-idx", ".idx"), file];
    let folders = ["", "raw", "cifar-10-batches-bin", "cifar-100-binary"].iter();
    folders
        .flat_map(|inner| names.map(|name| folder.join(inner).join(name)))
        .find(|it| it.is_file())
}

pub(super) fn is_complete(set: &Set, folder: &Path) -> bool {
    set.train.iter().chain(set.test).all(|file| locate(folder, file).is_some())
}

/// Brings what the set lacks into `folder`. Of threads and processes that want it at once, one does
/// the work and the others wait.
pub(super) fn complete(set: &Set, folder: &Path, supply: Supply, progress: Progress) -> Result<()> {
    let addresses = match supply.mirror {
        Some(mirror) => vec![format!("{}/{}", mirror.trim_end_matches('/'), set.name)],
        None => set.addresses.iter().map(|&address| address.to_owned()).collect(),
    };
    let missing = || set.downloads.iter().filter(|(file, _)| locate(folder, file).is_none());
    let by_hand = |cause: &str| {
        let files: Vec<_> =
            missing().map(|(file, _)| format!("\n  {}/{file}", addresses[0])).collect();
        let advice = format!("Put these files in {}:{}", folder.display(), files.concat());
        Error::bad_input(set.name, format!("the data set is not here, and {cause}. {advice}"))
    };
    if missing().next().is_some() {
        if cfg!(not(feature = "download")) {
            return Err(by_hand("areanet-data was built without its feature `download`"));
        } else if supply.offline {
            return Err(by_hand("AREANET_OFFLINE forbids downloads"));
        }
    }

    // Threads take turns even where the file system has no locks.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let lock = fs::create_dir_all(folder).and_then(|()| Lock::take(&folder.join(".lock")));
    let _lock = lock.map_err(|error| unwritable(folder, error))?;
    if is_complete(set, folder) {
        return Ok(());
    }
    #[cfg(not(feature = "download"))]
    let _ = progress;
    #[cfg(feature = "download")]
    for &(file, sum) in missing() {
        let addresses: Vec<_> = addresses.iter().map(|it| format!("{it}/{file}")).collect();
        match super::download::fetch(&addresses, sum, &folder.join(file), progress) {
            Err(Error::BadInput { problem, .. }) => {
                return Err(by_hand(&format!("the download failed ({problem})")));
            }
            other => other?,
        }
    }
    match (set.form, locate(folder, set.downloads[0].0)) {
        (Form::Cifar(_), Some(archive)) => unpack(&archive, set, folder),
        _ => Ok(()),
    }
}

/// Takes the set's files and its lists of class names out of the archive.
fn unpack(archive: &Path, set: &Set, folder: &Path) -> Result<()> {
    let damaged = |error| Error::in_file(archive, format!("it is cut or damaged: {error}"));
    let mut tar = tar::Archive::new(GzDecoder::new(File::open(archive).map_err(damaged)?));
    let mut unpacked = Vec::new();
    for entry in tar.entries().map_err(damaged)? {
        let entry = entry.map_err(damaged)?;
        let name = entry.path().map_err(damaged)?.file_name().unwrap_or_default().to_owned();
        let lists = ["batches.meta.txt", "fine_label_names.txt"];
        if !lists.iter().chain(set.train).chain(set.test).any(|&file| name == file) {
            continue;
        }
        let (path, mut bytes) = (folder.join(name), Vec::new());
        entry.take(MOST_BYTES).read_to_end(&mut bytes).map_err(damaged)?;
        let file =
            replace::beside(&path).and_then(|mut file| file.write_all(&bytes).map(|()| file));
        unpacked.push((file.map_err(|error| unwritable(&path, error))?, path));
    }
    // Only now is the archive known to be whole. The names go first, so no data is without them.
    unpacked.sort_by_key(|(_, path)| path.extension().is_some_and(|it| it == "bin"));
    unpacked.into_iter().try_for_each(|(file, path)| {
        replace::publish(file, &path, Outlast::PowerCut).map_err(|error| unwritable(&path, error))
    })
}

pub(super) fn unwritable(path: &Path, error: io::Error) -> Error {
    let path = path.display();
    Error::Failed(format!("cannot write {path}: {error}; AREANET_DATA can name another folder"))
}

#[cfg(all(test, feature = "download"))]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    use super::*;

    const SUM_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    const SET: Set = Set {
        name: "letters",
        description: "",
        credit: "",
        form: Form::Idx,
        train: &["abc"],
        test: &[],
        addresses: &[],
        downloads: &[("abc", SUM_OF_ABC)],
    };
    const WHOLE: &str = "200 OK\r\nContent-Length: 3\r\n\r\nabc";
    const CUT: &str = "200 OK\r\nContent-Length: 3\r\n\r\na";

    struct Outcome {
        results: Vec<Result<()>>,
        /// The `Range` of each request.
        ranges: Vec<String>,
        cached: Option<Vec<u8>>,
    }

    /// Fetches the set on some threads at once, from a server on loopback that gives `replies`.
    fn fetch(replies: &'static [&'static str], threads: usize) -> Outcome {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = format!("http://{}", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            let answer = |reply: &&str| {
                let mut stream = listener.accept().unwrap().0;
                let lines = BufReader::new(&stream).lines().map(|it| it.unwrap().to_lowercase());
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                assert_eq!(request[0], "get /letters/abc http/1.1");
                let reply = reply.replacen("\r\n", "\r\nConnection: close\r\n", 1);
                write!(stream, "HTTP/1.1 {reply}").unwrap();
                request.iter().find_map(|it| it.strip_prefix("range: ")).unwrap_or("").to_owned()
            };
            replies.iter().map(answer).collect()
        });
        let folder = tempfile::tempdir().unwrap();
        let supply = Supply { mirror: Some(&mirror), offline: false };
        let results = std::thread::scope(|scope| {
            let start = |_| scope.spawn(|| complete(&SET, folder.path(), supply, &|_| {}));
            let threads: Vec<_> = (0..threads).map(start).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        let cached = fs::read(folder.path().join("abc")).ok();
        Outcome { results, ranges: server.join().unwrap(), cached }
    }

    #[test]
    fn threads_that_want_one_set_download_it_once() {
        let outcome = fetch(&[WHOLE], 4);
        assert!(outcome.results.iter().all(Result::is_ok), "{:?}", outcome.results);
        assert_eq!(outcome.cached.unwrap(), b"abc");
    }

    #[test]
    fn a_download_is_tried_again_and_resumed() {
        const REST: &str = "206 Partial Content\r\nContent-Length: 2\r\n\r\nbc";
        const WRONG_REST: &str = "206 Partial Content\r\nContent-Length: 2\r\n\r\nxx";
        let cases: [(&'static [&str], &[&str]); 4] = [
            (&["503 Busy\r\nContent-Length: 0\r\n\r\n", WHOLE], &["", ""]),
            (&[CUT, REST], &["", "bytes=1-"]),
            (&[CUT, WHOLE], &["", "bytes=1-"]),
            (&[CUT, WRONG_REST, WHOLE], &["", "bytes=1-", ""]),
        ];
        for (replies, ranges) in cases {
            let outcome = fetch(replies, 1);
            assert_eq!(outcome.ranges, ranges);
            assert_eq!(outcome.cached.unwrap(), b"abc");
        }
    }

    #[test]
    fn a_wrong_or_missing_file_is_not_cached_nor_asked_for_again() {
        let cases: [(&'static [&str], _); 2] = [
            (&["200 OK\r\nContent-Length: 3\r\n\r\nabd"], "SHA-256"),
            (&["404 Not Found\r\nContent-Length: 0\r\n\r\n"], "404"),
        ];
        for (replies, cause) in cases {
            let outcome = fetch(replies, 1);
            let message = outcome.results[0].as_ref().unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("Put these files in"), "{message}");
            assert_eq!(outcome.cached, None);
        }
    }
}
