//! Finding the files in a folder, and naming those that are left out.

use std::fs;
use std::path::{Path, PathBuf};

use super::format::Format;
use super::source::Source;
use crate::limits::MAX_DEPTH;
use crate::{Error, Result};

/// A file so named is taken for a picture or a video, and is damaged if it cannot be decoded.
pub(super) const EXTENSIONS: [&str; 18] = [
    "png", "apng", "jpg", "jpeg", "jpe", "jfif", "gif", "bmp", "tif", "tiff", "webp", "pbm", "pgm",
    "ppm", "pnm", "y4m", "heic", "avif",
];
/// What archivers, file servers and tools leave behind, besides names that start with a dot.
const LITTER: [&str; 6] =
    ["__MACOSX", "@eaDir", "__pycache__", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini"];
/// A note names this many files, and counts the rest.
const MOST_NAMED: usize = 100;

/// A file in a folder.
pub(super) struct Entry {
    pub path: PathBuf,
    /// The names from the top folder down to the file.
    pub parts: Vec<String>,
    /// Whether it is a picture or a video.
    pub is_picture: bool,
}

impl Entry {
    /// A picture or video that was given by itself.
    pub fn alone(path: &Path) -> Self {
        Self { path: path.into(), parts: vec![name_of(path)], is_picture: true }
    }

    pub fn name(&self) -> String {
        self.parts.join("/")
    }

    pub fn folders(&self) -> &[String] {
        &self.parts[..self.parts.len() - 1]
    }
}

/// What `folder` holds but for hidden files, in natural order: `frame2` before `frame10`.
pub(super) fn visible(folder: &Path) -> Result<Vec<PathBuf>> {
    let names = fs::read_dir(folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    let paths: Vec<PathBuf> =
        names.map_err(|error| Error::in_file(folder, format!("cannot be read: {error}")))?;
    let mut named: Vec<_> = paths.into_iter().map(|path| (name_of(&path), path)).collect();
    named.retain(|(name, _)| !name.starts_with('.') && !LITTER.contains(&name.as_str()));
    named.sort_by(|a, b| natord::compare(&a.0, &b.0).then_with(|| a.cmp(b)));
    Ok(named.into_iter().map(|(_, path)| path).collect())
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Every file under `folder`, and the names of the folders there that hold nothing.
pub(super) fn find_files(folder: &Path) -> Result<(Vec<Entry>, Vec<String>)> {
    let (mut entries, mut empty) = (Vec::new(), Vec::new());
    walk(folder, &[], &mut entries, &mut empty)?;
    Ok((entries, empty))
}

fn walk(
    folder: &Path,
    above: &[String],
    entries: &mut Vec<Entry>,
    empty: &mut Vec<String>,
) -> Result<()> {
    if above.len() > MAX_DEPTH {
        let problem =
            format!("folders nest more than {MAX_DEPTH} deep, or a link leads in a circle");
        return Err(Error::in_file(folder, problem));
    }
    let paths = visible(folder)?;
    empty.extend(paths.is_empty().then(|| above.join("/")));
    for path in paths {
        let parts = [above, &[name_of(&path)]].concat();
        if path.is_dir() {
            walk(&path, &parts, entries, empty)?;
        } else {
            entries.push(Entry { is_picture: is_picture(&path), path, parts });
        }
    }
    Ok(())
}

fn is_picture(path: &Path) -> bool {
    let has = |known: &&str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known));
    let shows = |it: Source| matches!(Format::of(&it.head), Format::Picture | Format::Y4m);
    EXTENSIONS.iter().any(has) || path.is_file() && Source::open(path).is_ok_and(shows)
}

/// A note that `names` are left out `because` of something, unless there are none.
pub(super) fn left_out<T: AsRef<str>>(
    because: &str,
    names: impl IntoIterator<Item = T>,
) -> Option<String> {
    listed(names).map(|names| format!("left out, {because}: {names}"))
}

/// The names, whole and with control characters escaped, unless there are none.
pub(super) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> Option<String> {
    let mut names = names.into_iter();
    let shown: Vec<_> =
        names.by_ref().take(MOST_NAMED).map(|it| format!("{:?}", it.as_ref())).collect();
    match names.count() {
        0 => (!shown.is_empty()).then(|| shown.join(", ")),
        rest => Some(format!("{} and {rest} more", shown.join(", "))),
    }
}
