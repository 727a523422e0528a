//! Writing files safely: each is replaced in one step, so that a reader never sees half of one, and
//! none is written over an input.

mod lock;

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub use self::lock::Lock;
use crate::error::{Error, Result};

/// How the name of a file that is still being written starts.
pub const UNFINISHED: &str = ".areanet-";

/// The longest chain of symbolic links that is followed, as on Linux.
const MOST_LINKS: usize = 40;

/// What a written file must outlast.
#[derive(Clone, Copy, PartialEq)]
pub enum Outlast {
    /// The end of the process: enough for what is quickly made again.
    Kill,
    /// The end of the machine, which means waiting for the disk.
    PowerCut,
}

/// Replaces the file at `path`, or the one that it links to, with `bytes`. The file keeps its mode,
/// and its owner and group where the system allows.
pub fn replace_file(path: &Path, bytes: &[u8], outlast: Outlast) -> io::Result<()> {
    replace_file_like(path, path, bytes, outlast)
}

/// As [`replace_file`], but a new file is open to the same users as `source`, whose data it holds.
pub fn replace_file_like(
    source: &Path,
    path: &Path,
    bytes: &[u8],
    outlast: Outlast,
) -> io::Result<()> {
    let before = fs::metadata(path);
    if before.as_ref().is_ok_and(|before| !before.is_file()) {
        // A rename would put a plain file in the place of a pipe, or of `/dev/null`.
        return fs::write(path, bytes);
    }
    let path = link_target(path);
    let like = before.or_else(|_| fs::metadata(source)).ok().filter(Metadata::is_file);
    let mut file = match like {
        Some(like) => beside_like(&path, &like)?,
        None => beside(&path)?,
    };
    file.as_file_mut().write_all(bytes)?;
    publish(file, &path, outlast)
}

/// The file that a write to `path` lands in, even if that does not exist yet.
pub fn link_target(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS);
    chain.last().expect("the chain starts with the path itself")
}

/// Fails if writing `output` would replace one of `inputs`, or a file in a folder among them, under
/// any name or link.
pub fn require_not_input(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    match inputs.into_iter().find(|input| leads_to(input.as_ref(), &target)) {
        None => Ok(()),
        Some(input) => {
            let input = input.as_ref().display();
            let problem = format!("writing it would destroy the input {input}; give another --out");
            Err(Error::in_file(output, problem))
        }
    }
}

/// Whether reading `input` may reach `target`, which is canonical.
fn leads_to(input: &Path, target: &Path) -> bool {
    let (mut pending, mut seen) = (vec![input.to_owned()], HashSet::new());
    while let Some(path) = pending.pop() {
        let Ok(path) = path.canonicalize() else { continue };
        if target.starts_with(&path) {
            return true;
        }
        if seen.insert(path.clone()) {
            // Only a link, here or further down, can lead out of a folder.
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            let onward = entries.filter(|entry| entry.file_type().is_ok_and(|it| !it.is_file()));
            pending.extend(onward.map(|entry| entry.path()));
        }
    }
    false
}

/// An empty file, to be filled and then published as `path`.
pub(crate) fn beside(path: &Path) -> io::Result<NamedTempFile> {
    // `File::create_new` gives the usual permissions; a plain temporary file is private.
    tempfile::Builder::new().prefix(UNFINISHED).make_in(folder_of(path), |to| File::create_new(to))
}

/// The same with the permissions of `like`. It is never open to more users than that.
#[cfg(unix)]
fn beside_like(path: &Path, like: &Metadata) -> io::Result<NamedTempFile> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder_of(path))?;
    let keeps_group = fchown(&file, None, Some(like.gid())).is_ok();
    // Another group gets only what everyone had.
    let mode = like.mode() & if keeps_group { 0o777 } else { 0o707 | like.mode() << 3 & 0o070 };
    // A file system with no modes refuses, and only root may give a file away.
    file.as_file().set_permissions(fs::Permissions::from_mode(mode)).ok();
    fchown(&file, Some(like.uid()), None).ok();
    Ok(file)
}

/// Elsewhere a file takes its permissions from its folder.
#[cfg(not(unix))]
fn beside_like(path: &Path, _: &Metadata) -> io::Result<NamedTempFile> {
    beside(path)
}

pub(crate) fn publish(file: NamedTempFile, path: &Path, outlast: Outlast) -> io::Result<()> {
    if outlast == Outlast::PowerCut {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    if outlast == Outlast::PowerCut {
        // The new name is on the disk only once its folder is. Not every system can sync a folder.
        File::open(folder_of(path)).and_then(|folder| folder.sync_all()).ok();
    }
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
