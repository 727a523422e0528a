//! Folders of pictures and clips, with a subfolder for each class.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::listing::{Entry, left_out, listed, name_of};
use super::nesting::{Nesting, is_container};
use super::picture_file::{self, Shown};
use super::source::Source;
use super::split::Split;
use super::{Request, motion};
use crate::dataset::Content;
use crate::error::some_of;
use crate::labels::Labels;
use crate::levels::BYTES;
use crate::{Dataset, Error, Result, Step, room};

/// So many damaged files are skipped, or else a tenth of all.
const FEW_DAMAGED: usize = 5;

/// A file that was decoded.
struct Item {
    entry: Entry,
    shown: Shown,
    /// Whether it is a frame of the clip that its folder holds.
    is_frame: bool,
}

impl Item {
    /// The folders that may name its class. A clip's own folder does not.
    fn folders(&self) -> &[String] {
        let folders = self.entry.folders();
        &folders[..folders.len().saturating_sub(self.is_frame.into())]
    }
}

/// Decodes the pictures among `entries`, which were found at `top`, on all threads.
pub(super) fn read(top: &Path, entries: Vec<Entry>, request: Request) -> Result<Dataset<'static>> {
    let (mut entries, mut others): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|it| it.is_picture);
    let labels_file = request.options.labels_file.as_deref();
    others.retain(|other| labels_file.is_none_or(|it| it.file_name() != other.path.file_name()));
    let mut notes =
        Vec::from_iter(left_out("as they are no pictures", others.iter().map(Entry::name)));
    let top = keep_one_split(top, &mut entries, request.is_for_training, &mut notes)?;

    let is_loose = |entry: &&Entry| entry.folders().is_empty();
    let has_classes = !request.is_unlabelled
        && (entries.iter().filter(is_loose).count() * 2 < entries.len()
            || names_at(&entries, 0).len() > 1);
    let nesting = Nesting::find(&name_of(&top), &entries, request.model.is_none());
    if has_classes && request.is_for_training && labels_file.is_none() {
        let loose = entries.iter().filter(is_loose).map(Entry::name);
        notes.extend(left_out("as they lie in no class's folder", loose));
        let asides: BTreeSet<_> = entries.iter().filter_map(|it| nesting.aside_of(it)).collect();
        notes.extend(left_out("as these folders seem to be no classes", asides));
        entries.retain(|entry| !is_loose(&entry) && !nesting.is_aside(entry));
    }

    let parts = nesting.parts.first().map(|_| some_of(&nesting.parts));
    notes.extend(parts.map(|it| format!("these folders divide the data and are no classes: {it}")));

    let mut items = decode(&top, entries, request, &mut notes)?;
    let clip_depth = if request.is_unlabelled { 0 } else { nesting.depth + 2 };
    mark_frames(&mut items, clip_depth, request.options.clips, &mut notes);
    let depth = class_depth(&items, nesting.depth);
    let class = |item: &Item| {
        item.folders().get(depth).filter(|_| has_classes && !nesting.is_aside(&item.entry)).cloned()
    };
    let classes: Vec<_> = items.iter().map(class).collect();
    let folders =
        items.iter().flat_map(|it| it.shown.pictures().iter().map(|_| it.entry.folders()));
    let are_clips = items.iter().all(|item| item.is_frame);
    let groups = nesting.groups(&folders.collect::<Vec<_>>(), depth, are_clips);
    Ok(Dataset { notes, groups, ..assemble(&top, items, &classes)? })
}

/// The names of the folders at this depth.
fn names_at(entries: &[Entry], depth: usize) -> BTreeSet<&String> {
    entries.iter().filter_map(|entry| entry.folders().get(depth)).collect()
}

/// Where the folders at some depth are splits, keeps the entries of the one wanted. Gives the folder
/// that their names then start from. `train` and `test` would otherwise be taken for classes.
fn keep_one_split(
    top: &Path,
    entries: &mut Vec<Entry>,
    is_for_training: bool,
    notes: &mut Vec<String>,
) -> Result<PathBuf> {
    let found = (0..3).find_map(|depth| Some((depth, splits_at(entries, depth)?)));
    let Some((depth, splits)) = found else { return Ok(top.into()) };
    let wanted = Split::wanted(is_for_training).iter().find_map(|split| splits.get(split));
    let Some(wanted) = wanted else {
        let purpose = if is_for_training { "training" } else { "testing" };
        let names = listed(splits.values().flatten()).unwrap_or_default();
        let problem = format!("its subfolders are splits, and none is for {purpose}");
        return Err(Error::in_file(top, format!("{problem}; give one of them: {names}")));
    };
    let is_wanted =
        |entry: &Entry| entry.folders().get(depth).is_some_and(|it| wanted.contains(it));
    let place = |entry: &Entry| entry.parts[..entry.parts.len().min(depth + 1)].join("/");
    let others: BTreeSet<_> = entries.iter().filter(|it| !is_wanted(it)).map(place).collect();
    let taken = listed(wanted).unwrap_or_default();
    notes.extend(left_out(&format!("as the split {taken} is taken"), others));
    entries.retain(is_wanted);
    entries.iter_mut().for_each(|entry| drop(entry.parts.remove(depth)));
    Ok(match &wanted[..] {
        [name] if depth == 0 => top.join(name),
        _ => top.into(),
    })
}

/// The folders of each split, if those at this depth are splits.
fn splits_at(entries: &[Entry], depth: usize) -> Option<BTreeMap<Split, Vec<String>>> {
    let names = names_at(entries, depth);
    // `seg_train` and `seg_test` are a pair, and `bullet_train` and `test_tube` are classes.
    let mut families: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for &name in &names {
        if let Some((split, rest)) = Split::with_rest(name) {
            families.entry(rest).or_default().entry(split).or_default().push(name.clone());
        }
    }
    let (rest, splits) = families.into_iter().rev().max_by_key(|(_, splits)| splits.len())?;
    let is_inside = |entry: &&Entry| {
        entry.folders().get(depth).is_some_and(|name| splits.values().any(|it| it.contains(name)))
    };
    let inside = entries.iter().filter(is_inside).count();
    let is_nested = entries.iter().filter(is_inside).any(|it| it.folders().len() > depth + 1);
    let are_splits = match splits.len() {
        // Among vehicles, `train` alone is a class.
        1 => rest.is_empty() && is_nested && inside == entries.len(),
        _ if depth == 0 && is_nested && splits.contains_key(&Split::Train) => true,
        _ => inside * 2 > entries.len(),
    };
    are_splits.then_some(splits)
}

/// The depth of the classes' folders: below any that is alone above several folders of stills.
fn class_depth(items: &[Item], wrappers: usize) -> usize {
    let names =
        |depth| -> BTreeSet<_> { items.iter().filter_map(|it| it.folders().get(depth)).collect() };
    let has_clips = items.iter().any(|item| item.is_frame);
    wrappers
        + usize::from(!has_clips && names(wrappers).len() == 1 && names(wrappers + 1).len() > 1)
}

/// Skips damaged files and names each, unless they are many.
fn decode(
    top: &Path,
    entries: Vec<Entry>,
    request: Request,
    notes: &mut Vec<String>,
) -> Result<Vec<Item>> {
    let (done, total) = (AtomicU64::new(0), entries.len());
    let decode = |entry: &Entry| {
        let shown =
            Source::open(&entry.path).and_then(|it| picture_file::read(it, request.picture_size()));
        let done = done.fetch_add(1, Relaxed) + 1;
        (request.progress)(Step { task: "decoding pictures", done, total: total as u64 });
        shown
    };
    // A few files from all over the folder show how much memory the rest will take.
    let step = total.div_ceil(64).max(1);
    let sample: Vec<_> = entries.par_iter().step_by(step).map(decode).collect();
    let sizes = sample.iter().flatten().flat_map(Shown::pictures).map(|it| it.pixels.len() as u64);
    room::require(sizes.sum::<u64>() * (step as u64 - 1), &top.display().to_string())?;
    let mut all: Vec<_> = entries.iter().map(|_| None).collect();
    all.iter_mut().step_by(step).zip(sample).for_each(|(slot, shown)| *slot = Some(shown));
    let all: Vec<_> = all
        .into_par_iter()
        .zip(&entries)
        .map(|(shown, it)| shown.unwrap_or_else(|| decode(it)))
        .collect();

    let (mut items, mut damaged) = (Vec::new(), Vec::new());
    for (entry, shown) in entries.into_iter().zip(all) {
        match shown {
            Ok(shown) => items.push(Item { entry, shown, is_frame: false }),
            Err(Error::BadInput { problem, .. }) if total > 1 => {
                damaged.push(format!("{:?}: {problem}", entry.name()));
            }
            Err(error) => return Err(error),
        }
    }
    let count = damaged.len();
    if count > FEW_DAMAGED.max(total / 10) || count > items.len() {
        let first = damaged[..count.min(FEW_DAMAGED)].join("\n  ");
        let problem = format!("{count} of its {total} pictures cannot be read, such as\n  {first}");
        return Err(Error::in_file(top, problem));
    }
    notes.extend(damaged.iter().map(|file| format!("left out {file}")));
    Ok(items)
}

/// Marks the stills of each folder that is a clip: all if `clips` says so, and by default those
/// that look like one, at least `depth` folders down.
fn mark_frames(items: &mut [Item], depth: usize, clips: Option<bool>, notes: &mut Vec<String>) {
    let may_be_frame = |item: &Item| {
        let folders = item.entry.folders();
        let is_inside =
            folders.len() >= depth && (depth == 0 || !is_container(&folders[folders.len() - 1]));
        matches!(item.shown, Shown::Still(..)) && clips.unwrap_or(is_inside)
    };
    let go_together = |a: &Item, b: &Item| {
        a.entry.folders() == b.entry.folders() && may_be_frame(a) == may_be_frame(b)
    };
    let mark = |folder: &mut [Item]| {
        let frames: Vec<_> = folder.iter().flat_map(|item| item.shown.pictures()).collect();
        let is_clip = clips.unwrap_or_else(|| motion::is_clip(&frames));
        folder.iter_mut().for_each(|item| item.is_frame = is_clip);
        let name = folder[0].entry.folders().join("/");
        (if name.is_empty() { ".".into() } else { name }, is_clip)
    };
    let folders = items.par_chunk_by_mut(go_together).filter(|folder| may_be_frame(&folder[0]));
    let folders: Vec<_> = folders.map(mark).collect();
    for (are_clips, taken_for, option) in [(true, "a clip", "false"), (false, "stills", "true")] {
        let mut names = folders.iter().filter(|it| it.1 == are_clips && clips.is_none());
        if let Some((name, _)) = names.next() {
            notes.push(format!(
                "{} of {} subfolders, such as {name:?}, look like {taken_for} and are each read so; \
                 `data.read.clips={option}` changes that",
                names.count() + 1,
                folders.len()
            ));
        }
    }
}

/// `classes` has each item's class.
fn assemble(top: &Path, items: Vec<Item>, classes: &[Option<String>]) -> Result<Dataset<'static>> {
    let (mut pictures, mut ranges, mut names) = (Vec::new(), Vec::new(), Vec::new());
    let (mut labels, mut starts, mut open_clip) = (Vec::new(), Vec::new(), None);
    for (Item { entry, shown, is_frame }, class) in items.into_iter().zip(classes) {
        let clip = is_frame.then(|| entry.folders().to_vec());
        if clip.is_none() || clip != open_clip {
            starts.push(pictures.len());
        }
        open_clip = clip;
        match shown {
            Shown::Clip(frames) => {
                names.extend((0..frames.len()).map(|frame| format!("{}#{frame}", entry.name())));
                pictures.extend(frames);
            }
            Shown::Still(picture, range) => {
                names.push(entry.name());
                pictures.push(picture);
                ranges.push(range);
            }
        }
        ranges.resize(pictures.len(), BYTES);
        labels.resize(pictures.len(), class.as_deref());
    }
    let labels = Labels::from_names(labels.into_iter()).map_err(|it| Error::in_file(top, it))?;
    if ranges.iter().all(|&range| range == BYTES) {
        ranges.clear();
    }
    let clip_starts = if starts.len() == pictures.len() { Vec::new() } else { starts };
    let dataset = Dataset::new(top.display(), Content::Pictures(pictures), labels);
    Ok(Dataset { names, clip_starts, ranges, ..dataset })
}
