//! Downloading a set's files. A file appears in the cache whole and checked, or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::cache::{MOST_BYTES, unwritable};
use crate::{Error, Progress, Step};

const PATIENCE: Duration = Duration::from_secs(15);
/// The pauses before trying again. An attempt that brings more of the file starts them anew.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_millis(800), Duration::from_millis(3200)];
/// However well they go, there are no more attempts at an address than this.
const MOST_ATTEMPTS: usize = 100;

/// Why an attempt failed.
enum Failure {
    /// Another attempt may do better.
    Passing(String),
    /// The address does not have the file.
    Lasting(String),
    Disk(io::Error),
}

/// Fetches the file with this SHA-256 to `path`, from the first of `addresses` that has it. What
/// has arrived is kept beside `path`, and a later attempt or run goes on from there.
pub(super) fn fetch(
    addresses: &[String],
    sum: &str,
    path: &Path,
    progress: Progress,
) -> Result<(), Error> {
    let name = path.file_name().unwrap_or_default().display();
    let partial = path.with_file_name(format!(".{name}.part"));
    let arrived = || fs::metadata(&partial).map_or(0, |it| it.len());
    let (agent, task) = (agent(), format!("downloading {name}"));
    let report = |done, total| progress(Step { task: &task, done, total });

    let (mut open, mut causes) =
        (Vec::from_iter(0..addresses.len()), vec![String::new(); addresses.len()]);
    let (mut pauses, mut most) = (PAUSES.iter(), arrived());
    for _ in 0..MOST_ATTEMPTS {
        for at in std::mem::take(&mut open) {
            causes[at] = match attempt(&agent, &addresses[at], sum, &partial, &report) {
                // Where the file system has no locks, another process may finish first.
                _ if path.is_file() => return Ok(()),
                Ok(()) => {
                    let renamed = fs::rename(&partial, path);
                    return renamed.or_else(|it| {
                        path.is_file().then_some(()).ok_or_else(|| unwritable(path, it))
                    });
                }
                Err(Failure::Disk(error)) => return Err(unwritable(path, error)),
                Err(Failure::Lasting(cause)) => cause,
                Err(Failure::Passing(cause)) => {
                    open.push(at);
                    cause
                }
            };
        }
        if arrived() > most {
            (pauses, most) = (PAUSES.iter(), arrived());
        }
        let Some(&pause) = pauses.next().filter(|_| !open.is_empty()) else { break };
        std::thread::sleep(pause);
    }
    let causes: Vec<_> =
        addresses.iter().zip(causes).map(|(at, why)| format!("{at}: {why}")).collect();
    Err(Error::bad_input(name, causes.join("; ")))
}

fn agent() -> Agent {
    // A firm's proxy needs the system's certificates, and a bare container has none.
    let system = rustls_native_certs::load_native_certs().certs;
    let roots = system.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    let roots: Vec<_> = roots.map(|root| Certificate::from_der(root).to_owned()).collect();
    // The default provider takes minutes to build, for secrecy that public files do not need.
    #[allow(deprecated)]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(crypto);
    Agent::config_builder()
        .tls_config(tls.root_certs(RootCerts::new_with_certs(&roots)).build())
        .timeout_resolve(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(2 * PATIENCE))
        .build()
        .new_agent()
}

/// Completes `partial` and checks it.
fn attempt(
    agent: &Agent,
    address: &str,
    sum: &str,
    partial: &Path,
    report: &dyn Fn(u64, u64),
) -> Result<(), Failure> {
    let kept = fs::metadata(partial).map_or(0, |it| it.len());
    let mut request = agent.get(address);
    if kept > 0 {
        request = request.header("Range", format!("bytes={kept}-"));
    }
    match request.call() {
        Ok(response) => {
            // A server that cannot resume sends the whole file.
            let start = if response.status() == 206 { kept } else { 0 };
            receive(response.into_body(), partial, start, report)?;
        }
        // There is nothing past what was kept, so that may be all.
        Err(ureq::Error::StatusCode(416)) if kept > 0 => {}
        Err(error @ ureq::Error::StatusCode(400..=407 | 409..=428)) => {
            return Err(Failure::Lasting(error.to_string()));
        }
        Err(error) => return Err(Failure::Passing(error.to_string())),
    }
    let found = checked(partial).map_err(Failure::Disk)?;
    if found == sum {
        return Ok(());
    }
    fs::remove_file(partial).map_err(Failure::Disk)?;
    let cause = format!("its SHA-256 is {found}, not {sum}");
    // The part that was kept may be to blame.
    Err(if kept > 0 { Failure::Passing(cause) } else { Failure::Lasting(cause) })
}

fn receive(
    body: ureq::Body,
    partial: &Path,
    start: u64,
    report: &dyn Fn(u64, u64),
) -> Result<(), Failure> {
    let open = || {
        // It is never cut, so processes that share it write the same bytes to the same places.
        let mut file = File::options().write(true).create(true).truncate(false).open(partial)?;
        file.seek(io::SeekFrom::Start(start)).map(|_| file)
    };
    let mut file = open().map_err(Failure::Disk)?;
    let total = body.content_length().map_or(0, |length| start.saturating_add(length));
    let mut reader = body.into_reader().take(MOST_BYTES.saturating_sub(start));
    let (mut block, mut done) = (vec![0; 1 << 16], start);
    while let count @ 1.. =
        reader.read(&mut block).map_err(|it| Failure::Passing(it.to_string()))?
    {
        file.write_all(&block[..count]).map_err(Failure::Disk)?;
        done += count as u64;
        report(done, total);
    }
    Ok(())
}

/// The SHA-256 of the file, once it is on the disk.
fn checked(path: &Path) -> io::Result<String> {
    let mut file = File::options().read(true).write(true).open(path)?;
    file.sync_all()?;
    let (mut hasher, mut block) = (Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut block)? {
        hasher.update(&block[..count]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
