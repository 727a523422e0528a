//! Folders of pictures and clips, with a subfolder for each class.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::Request;
use super::format::Format;
use super::picture_file::{self, Shown};
use super::source::Source;
use crate::dataset::Content;
use crate::labels::Labels;
use crate::limits::MAX_DEPTH;
use crate::{Dataset, Error, Result, Step};

/// A file so named must be a picture or a video, and is an error if it cannot be decoded.
const EXTENSIONS: [&str; 17] = [
    "png", "jpg", "jpeg", "jpe", "jfif", "gif", "bmp", "tif", "tiff", "webp", "pbm", "pgm", "ppm",
    "pnm", "y4m", "heic", "avif",
];
/// What archivers, file servers and tools leave behind, besides names that start with a dot.
const LITTER: [&str; 4] = ["__MACOSX", "@eaDir", "__pycache__", "$RECYCLE.BIN"];
const TRAINING_SPLITS: &[&str] = &["train", "training"];
/// The first that is there is taken.
const TEST_SPLITS: &[&str] = &["test", "testing", "val", "valid", "validation"];

/// A picture or video in a folder.
pub(super) struct Entry {
    path: PathBuf,
    /// The names from the top folder down to the file.
    parts: Vec<String>,
}

impl Entry {
    pub fn alone(path: &Path) -> Self {
        Self { path: path.into(), parts: vec![name_of(path)] }
    }

    fn folders(&self) -> &[String] {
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

/// Every picture and video under `folder`.
pub(super) fn find_pictures(folder: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    walk(folder, &[], &mut entries)?;
    Ok(entries)
}

fn walk(folder: &Path, above: &[String], entries: &mut Vec<Entry>) -> Result<()> {
    if above.len() > MAX_DEPTH {
        let problem =
            format!("folders nest more than {MAX_DEPTH} deep, or a link leads in a circle");
        return Err(Error::in_file(folder, problem));
    }
    for path in visible(folder)? {
        let parts = [above, &[name_of(&path)]].concat();
        if path.is_dir() {
            walk(&path, &parts, entries)?;
        } else if is_picture(&path) {
            entries.push(Entry { path, parts });
        }
    }
    Ok(())
}

fn is_picture(path: &Path) -> bool {
    match path
        .extension()
        .filter(|extension| !extension.to_string_lossy().starts_with(char::is_numeric))
    {
        Some(extension) => EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)),
        None => {
            let shows = |it: Source| matches!(Format::of(&it.head), Format::Picture | Format::Y4m);
            path.is_file() && Source::open(path).is_ok_and(shows)
        }
    }
}

/// Decodes the entries, which were found at `top`, on all threads.
pub(super) fn read(
    top: &Path,
    mut entries: Vec<Entry>,
    request: Request,
) -> Result<Dataset<'static>> {
    let top = &keep_one_split(top, &mut entries, request.is_for_training)?;
    // Beside class folders, a few loose pictures are strays. Where most are loose, none is a class.
    let loose = entries.iter().filter(|entry| entry.folders().is_empty()).count();
    let has_classes = loose * 2 < entries.len();
    entries.retain(|entry| !has_classes || !entry.folders().is_empty());

    let (done, total) = (AtomicU64::new(0), entries.len() as u64);
    let decode = |entry: &Entry| {
        let shown = picture_file::read(Source::open(&entry.path)?, request.picture_size());
        let done = done.fetch_add(1, Relaxed) + 1;
        (request.progress)(Step { task: "decoding pictures", done, total });
        shown
    };
    let shown: Vec<_> = entries.par_iter().map(decode).collect::<Result<_>>()?;

    let (mut pictures, mut names, mut classes, mut starts) = (vec![], vec![], vec![], vec![]);
    let mut open_clip = None;
    for (entry, shown) in entries.iter().zip(shown) {
        let (name, mut folders) = (entry.parts.join("/"), entry.folders());
        match shown {
            Shown::Clip(frames) => {
                open_clip = None;
                starts.push(pictures.len());
                names.extend((0..frames.len()).map(|frame| format!("{name}#{frame}")));
                pictures.extend(frames);
            }
            Shown::Still(picture) => {
                let clip = request.options.clips.unwrap_or(folders.len() > 1).then_some(folders);
                if clip.is_none() || clip != open_clip {
                    starts.push(pictures.len());
                }
                open_clip = clip;
                // A clip's own folder is not its class.
                folders = &folders[..folders.len().saturating_sub(clip.is_some().into())];
                names.push(name);
                pictures.push(picture);
            }
        }
        classes.resize(pictures.len(), folders.first().filter(|_| has_classes).map(String::as_str));
    }
    let labels = Labels::from_names(classes.into_iter()).map_err(|it| Error::in_file(top, it))?;
    let clip_starts = if starts.len() == pictures.len() { Vec::new() } else { starts };
    Ok(Dataset {
        names,
        clip_starts,
        ..Dataset::new(top.display(), Content::Pictures(pictures), labels)
    })
}

/// Where the subfolders are splits, keeps the entries of the one wanted. Gives the folder that
/// the entries are then in. `train` and `test` would otherwise be taken for classes.
fn keep_one_split(top: &Path, entries: &mut Vec<Entry>, is_for_training: bool) -> Result<PathBuf> {
    let subfolders: BTreeSet<_> = entries.iter().filter_map(|it| it.folders().first()).collect();
    let find = |splits: &[&str]| {
        let named = |split: &&str| subfolders.iter().find(|it| it.eq_ignore_ascii_case(split));
        splits.iter().find_map(named).map(|name| name.to_string())
    };
    let is_split = |name: &str| {
        TRAINING_SPLITS.iter().chain(TEST_SPLITS).any(|split| name.eq_ignore_ascii_case(split))
    };
    let (train, test) = (find(TRAINING_SPLITS), find(TEST_SPLITS));
    // Among vehicles, `train` alone is a class.
    let are_splits = train.is_some() && test.is_some() || subfolders.iter().all(|it| is_split(it));
    let nested = entries.iter().find(|entry| entry.parts.len() > 2 && is_split(&entry.parts[0]));
    let Some(nested) = nested.filter(|_| are_splits) else { return Ok(top.into()) };

    let (wanted, purpose) = if is_for_training { (train, "training") } else { (test, "testing") };
    let wanted = wanted.ok_or_else(|| {
        let other = top.join(&nested.parts[0]);
        let problem = format!("its subfolders are splits, and none is for {purpose}");
        Error::in_file(top, format!("{problem}; give one of them, such as {}", other.display()))
    })?;
    entries.retain_mut(|entry| entry.parts.remove(0) == wanted);
    Ok(top.join(wanted))
}
