//! Downloading a set's files. A file appears in the cache whole and checked, or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use flate2::read::GzDecoder;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use ureq::tls::TlsConfig;

use super::catalogue::{Form, Set};
use super::{Store, locate};
use crate::replace::{self, Outlast};
use crate::{Error, Progress, Result, Step};

/// No file of any set is near this size.
const MOST_BYTES: u64 = 1 << 30;
const PATIENCE: Duration = Duration::from_secs(15);

/// Brings what the set lacks into `folder`.
pub(super) fn complete(store: &Store, set: &Set, folder: &Path, progress: Progress) -> Result<()> {
    let addresses = match &store.mirror {
        Some(mirror) => vec![format!("{}/{}", mirror.trim_end_matches('/'), set.name)],
        None => set.addresses.iter().map(|&address| address.to_owned()).collect(),
    };
    let missing = || set.downloads.iter().filter(|(file, _)| locate(folder, file).is_none());
    let by_hand = |cause: String| {
        let files: Vec<_> =
            missing().map(|(file, _)| format!("\n  {}/{file}", addresses[0])).collect();
        let advice = format!("Put these files in {}:{}", folder.display(), files.concat());
        Error::bad_input(set.name, format!("the data set is not here, and {cause}. {advice}"))
    };
    for &(file, sum) in missing() {
        if store.offline {
            return Err(by_hand("AREANET_OFFLINE forbids downloads".into()));
        }
        let mut failures = Vec::new();
        for address in &addresses {
            match download(&format!("{address}/{file}"), sum, &folder.join(file), progress) {
                Ok(()) => break,
                Err(error) if error.is_bad_input() => failures.push(error.to_string()),
                Err(error) => return Err(error),
            }
        }
        if failures.len() == addresses.len() {
            return Err(by_hand(format!("the download failed ({})", failures.join("; "))));
        }
    }
    match (set.form, locate(folder, set.downloads[0].0)) {
        (Form::Cifar(_), Some(archive)) => unpack(&archive, set, folder),
        _ => Ok(()),
    }
}

fn download(address: &str, sum: &str, path: &Path, progress: Progress) -> Result<()> {
    let failed = |problem: &dyn std::fmt::Display| Error::bad_input(address, problem);
    // The default provider takes minutes to build, for secrecy that public files do not need.
    #[allow(deprecated)]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let agent = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build())
        .timeout_resolve(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(2 * PATIENCE))
        .build()
        .new_agent();
    let body = agent.get(address).call().map_err(|error| failed(&error))?.into_body();
    let total = body.content_length().unwrap_or(0);
    let task = format!("downloading {}", path.file_name().unwrap_or_default().display());

    let mut file = beside(path)?;
    let mut reader = body.into_reader().take(MOST_BYTES);
    let (mut hasher, mut block, mut done) = (Sha256::new(), vec![0; 1 << 16], 0);
    while let count @ 1.. = reader.read(&mut block).map_err(|error| failed(&error))? {
        hasher.update(&block[..count]);
        file.write_all(&block[..count]).map_err(|error| unwritable(path, error))?;
        done += count as u64;
        progress(Step { task: &task, done, total });
    }
    let found: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    if found != sum {
        return Err(failed(&format!("its SHA-256 is {found}, not {sum}")));
    }
    publish(file, path)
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
        let mut file = beside(&path)?;
        file.write_all(&bytes).map_err(|error| unwritable(&path, error))?;
        unpacked.push((file, path));
    }
    // Only now is the archive known to be whole. The names go first, so no data is without them.
    unpacked.sort_by_key(|(_, path)| path.extension().is_some_and(|it| it == "bin"));
    unpacked.into_iter().try_for_each(|(file, path)| publish(file, &path))
}

fn beside(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)
        .and_then(|()| replace::beside(path))
        .map_err(|error| unwritable(path, error))
}

fn publish(file: NamedTempFile, path: &Path) -> Result<()> {
    replace::publish(file, path, Outlast::PowerCut).map_err(|error| unwritable(path, error))
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    let path = path.display();
    Error::Failed(format!("cannot write {path}: {error}; AREANET_DATA can name another folder"))
}

#[cfg(test)]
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

    /// Fetches the set from a server on loopback that gives `reply`. Returns the files cached too.
    fn fetch(reply: &'static str) -> (Result<()>, Vec<Vec<u8>>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = Some(format!("http://{}", listener.local_addr().unwrap()));
        let server = std::thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            write!(stream, "HTTP/1.1 {reply}").unwrap();
            request
        });
        let folder = tempfile::tempdir().unwrap();
        let store = Store { folder: folder.path().into(), mirror, offline: false };
        let result = complete(&store, &SET, folder.path(), &|_| {});
        assert_eq!(server.join().unwrap()[0], "GET /letters/abc HTTP/1.1");
        let files = fs::read_dir(folder.path()).unwrap();
        (result, files.map(|file| fs::read(file.unwrap().path()).unwrap()).collect())
    }

    #[test]
    fn a_download_with_the_right_sum_is_cached() {
        let (result, files) = fetch("200 OK\r\nContent-Length: 3\r\n\r\nabc");
        result.unwrap();
        assert_eq!(files, [b"abc"]);
    }

    #[test]
    fn a_wrong_cut_or_missing_download_leaves_nothing() {
        for (reply, cause) in [
            ("200 OK\r\nContent-Length: 3\r\n\r\nabd", "SHA-256"),
            ("200 OK\r\nContent-Length: 9\r\n\r\nabc", "download failed"),
            ("404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"),
        ] {
            let (result, files) = fetch(reply);
            let message = result.unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("Put these files in"), "{message}");
            assert!(files.is_empty());
        }
    }
}
