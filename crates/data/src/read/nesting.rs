//! Finding the level of folders that names the classes, and the sources of the pictures.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::listing::Entry;
use super::split::{Split, is_among, words};
use crate::memory::numbered;

/// Folders so named say that they hold pictures, and no more.
const CONTAINERS: &str = "images image imgs img pictures photos data dataset";
/// A word that says that a folder's pictures have no class.
const UNLABELLED: &str =
    "unlabeled unlabelled unsorted pred predict prediction predictions inference";
/// What lies beside a data set. These may be classes too, so the name alone does not decide.
const EXTRAS: &str = "doc docs documentation example examples sample samples preview previews \
    assets figs figures plots screenshots thumbnails extra";
/// A word that says where or when pictures were taken, and not what they show.
const SOURCES: &str = "fold batch part split set shard chunk session run day week visit patient \
    subject participant volunteer case writer user site hospital camera cam scanner device";
const TAKES: &str = "clip video take";
/// So many pictures only illustrate a data set that has `FAR_MORE` times as many.
const FEW: usize = 3;
const FAR_MORE: usize = 20;
/// With this many subfolders a class, each is taken for one source, such as a patient.
const LEAST_GROUPS: usize = 5;

/// What lies above and beside the classes' folders.
#[derive(Default)]
pub(super) struct Nesting {
    /// How many levels only wrap the classes, or divide the data into parts.
    pub depth: usize,
    /// The names of those parts.
    pub parts: Vec<String>,
    /// The depth and the name of each folder that is no class and holds none.
    asides: Vec<(usize, String)>,
}

/// What all folders of one name at one depth hold.
#[derive(Default)]
struct Folder<'a> {
    pictures: usize,
    /// The paths from it to the folders with pictures.
    below: BTreeSet<&'a [String]>,
}

type Level<'a> = BTreeMap<&'a str, Folder<'a>>;

impl Nesting {
    /// `top` is the name of the folder that holds `entries`. A model that `is_new` needs more than
    /// one class.
    pub fn find(top: &str, entries: &[Entry], is_new: bool) -> Self {
        let (mut nesting, mut above) = (Self::default(), top);
        loop {
            let mut level = nesting.level(entries);
            let asides = asides(&level);
            level.retain(|name, _| !asides.contains(name));
            nesting.asides.extend(asides.iter().map(|&name| (nesting.depth, name.into())));
            match Vec::from_iter(&level)[..] {
                [(&name, folder)] if folder.wraps(name, above, is_new || !asides.is_empty()) => {
                    above = name;
                }
                _ if are_parts(&level) => nesting.parts.extend(level.keys().map(|&it| it.into())),
                _ => return nesting,
            }
            nesting.depth += 1;
        }
    }

    pub fn is_aside(&self, entry: &Entry) -> bool {
        self.aside_of(entry).is_some()
    }

    /// The folders of `entry` down to the one that is set aside, if one is.
    pub fn aside_of(&self, entry: &Entry) -> Option<String> {
        let holds = |(depth, name): &&(usize, String)| entry.folders().get(*depth) == Some(name);
        self.asides.iter().find(holds).map(|&(depth, _)| entry.folders()[..=depth].join("/"))
    }

    /// The group of each of the pictures in these `folders`, or nothing if folders are no sources.
    /// The class is at `depth` and plays no part, since one patient may have several.
    pub fn groups(&self, folders: &[&[String]], depth: usize, are_clips: bool) -> Vec<u32> {
        let is_nested = |path: &&[String]| match path.get(depth + 1) {
            // The clips of different classes are often numbered alike.
            Some(name) if are_clips => source_word(name).is_some_and(|it| !is_among(TAKES, &it)),
            name => name.is_some(),
        };
        if self.parts.is_empty() && !folders.iter().all(is_nested) {
            return Vec::new();
        }
        let classes: HashSet<_> = folders.iter().map(|path| path.get(depth)).collect();
        let longest = folders.iter().map(|path| path.len()).max().unwrap_or(0);
        // The outermost sources that are many enough: a patient, and not each of their visits.
        let at_length = |length: usize| {
            let sources = folders.iter().map(|path| {
                let path = &path[..length.min(path.len())];
                (&path[..depth.min(path.len())], path.get(depth + 1..).unwrap_or_default())
            });
            let groups = numbered(sources).0;
            let pairs: HashSet<_> =
                groups.iter().zip(folders).map(|it| (it.0, it.1.get(depth))).collect();
            (pairs.len() >= LEAST_GROUPS * classes.len()).then_some(groups)
        };
        (1..=longest).find_map(at_length).unwrap_or_default()
    }

    fn level<'a>(&self, entries: &'a [Entry]) -> Level<'a> {
        let kept = entries.iter().filter(|entry| !self.is_aside(entry));
        level_of(kept.filter_map(|entry| entry.folders().get(self.depth..)))
    }
}

/// The first folders of these paths.
fn level_of<'a>(paths: impl Iterator<Item = &'a [String]>) -> Level<'a> {
    let mut level = Level::new();
    for (name, below) in paths.filter_map(<[_]>::split_first) {
        let folder = level.entry(name).or_default();
        folder.pictures += 1;
        folder.below.extend((!below.is_empty()).then_some(below));
    }
    level
}

impl<'a> Folder<'a> {
    fn subfolders(&self) -> BTreeSet<&'a str> {
        self.below.iter().map(|path| path[0].as_str()).collect()
    }

    /// Whether it could hold several classes.
    fn branches(&self) -> bool {
        self.below.len() > 1
    }

    /// Whether, alone at its depth, it is no class. One class may hold several clips, so that is
    /// in doubt unless it `needs_classes`.
    fn wraps(&self, name: &str, above: &str, needs_classes: bool) -> bool {
        let holds_wrapper =
            matches!(Vec::from_iter(self.subfolders())[..], [only] if !is_container(only));
        let holds_parts = || are_parts(&level_of(self.below.iter().copied()));
        is_container(name)
            || name == above && !self.below.is_empty()
            || self.branches() && (needs_classes || holds_wrapper || holds_parts())
    }
}

/// The folders that are no class and hold none.
fn asides<'a>(level: &Level<'a>) -> Vec<&'a str> {
    let is_unlabelled = |name: &str| words(name).iter().any(|word| is_among(UNLABELLED, word));
    let is_named = |name: &str| is_unlabelled(name) || is_among(EXTRAS, name);
    let is_dwarfed = |it: &Folder, by: usize| it.pictures <= FEW && it.pictures * FAR_MORE <= by;
    let all: usize = level.values().map(|folder| folder.pictures).sum();

    let mut branching = level.iter().filter(|(name, folder)| folder.branches() && !is_named(name));
    if let (Some((&main, folder)), None) = (branching.next(), branching.next()) {
        // Among vehicles, `train` is one class of many.
        let is_split = Split::with_rest(main).is_some_and(|(_, rest)| rest.is_empty())
            && (level.len() <= 3 || folder.pictures * 2 > all);
        let others = level.iter().filter(|(name, _)| **name != main);
        if is_split || others.clone().all(|(name, it)| is_named(name) || is_dwarfed(it, all)) {
            return others.map(|(&name, _)| name).collect();
        }
    }
    let asides = level
        .iter()
        .filter(|(name, it)| is_unlabelled(name) || is_named(name) && is_dwarfed(it, all));
    let asides: Vec<_> = asides.map(|(&name, _)| name).collect();
    if level.len() - asides.len() > 1 { asides } else { Vec::new() }
}

/// Whether the folders are parts of the data, as `fold0` and `fold1` are, that hold the same classes.
fn are_parts(level: &Level) -> bool {
    let is_dated = |name: &&str| {
        name.starts_with("20") && name.len() >= 4 && !name.contains(char::is_alphabetic)
    };
    let kinds: BTreeSet<_> = level.keys().map(|name| source_word(name)).collect();
    let mut holders = HashMap::<_, usize>::new();
    for name in level.values().flat_map(Folder::subfolders) {
        *holders.entry(name).or_default() += 1;
    }
    let is_class = |name: &&str| source_word(name).is_none() && !is_container(name);
    let shared = holders.iter().filter(|&(name, &count)| count > 1 && is_class(name)).count();
    let are_wrapped = holders.len() == 1 && level.values().any(Folder::branches);
    level.len() > 1
        && (kinds.len() == 1 && !kinds.contains(&None) || level.keys().all(is_dated))
        && (shared > 1 && shared * 2 > holders.len() || are_wrapped)
}

/// The word of a name such as `fold2` or `siteA`. A name that says more, as `part_ok` does, has none.
fn source_word(name: &str) -> Option<String> {
    let mut words = words(name).into_iter().filter(|word| word.len() > 1);
    let only = words.next().filter(|_| words.next().is_none());
    only.filter(|word| is_among(SOURCES, word) || is_among(TAKES, word))
}

pub(super) fn is_container(name: &str) -> bool {
    is_among(CONTAINERS, name)
}
