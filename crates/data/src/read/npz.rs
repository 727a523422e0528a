//! NumPy's `.npz` archives: finding the items and the labels among several arrays.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use zip::ZipArchive;

use super::listing::listed;
use super::source::{Source, most_inflated};
use super::split::{Split, words};
use super::tensor::{Element, Tensor};
use super::{Request, npy};
use crate::error::{quoted, some_of};
use crate::labels::Labels;
use crate::{Dataset, Error, Result};

const ITEM_WORDS: [&str; 9] =
    ["x", "images", "image", "imgs", "data", "features", "inputs", "frames", "values"];
const LABEL_WORDS: [&str; 5] = ["y", "labels", "label", "target", "targets"];
const CLASS_LISTS: [&str; 4] = ["classes", "class_names", "target_names", "label_names"];

struct Member {
    index: usize,
    name: String,
    /// Empty for a scalar, and for records or whatever else has no plain header.
    dims: Vec<u64>,
    /// Nothing for objects, dates and the like.
    element: Option<Element>,
}

impl Member {
    fn has_word(&self, known: &[&str]) -> bool {
        words(&self.name).iter().any(|word| known.contains(&word.as_str()))
    }

    /// Whether its name says no more than a known word and a split: `x_train`, but not `x_mean`.
    fn is_called(&self, known: &[&str]) -> bool {
        let says_no_more =
            |word: &String| known.contains(&word.as_str()) || Split::of(word).is_some();
        self.has_word(known) && words(&self.name).iter().all(says_no_more)
    }

    fn split(&self) -> Option<Split> {
        Split::of(&self.name)
    }

    fn is_list(&self) -> bool {
        matches!(self.dims[..], [_] | [_, 1])
    }

    fn is_as_long_as(&self, other: &Self) -> bool {
        self.index != other.index && self.dims.first() == other.dims.first()
    }

    fn is_text(&self) -> bool {
        self.element.is_some_and(Element::is_text)
    }
}

struct Archive<'a> {
    path: &'a Path,
    zip: ZipArchive<BufReader<File>>,
}

/// The items, with their labels if the archive has any.
pub(super) fn read(path: &Path, request: Request) -> Result<Dataset<'static>> {
    let zip =
        File::open(path).map_err(Into::into).and_then(|it| ZipArchive::new(BufReader::new(it)));
    let mut archive = Archive { path, zip: zip.map_err(|error| damaged(path, error))? };
    let members = archive.members()?;
    let refuse = |problem: &str| {
        let names = some_of(members.iter().map(|member| &member.name));
        Error::in_file(path, format!("{problem}; its arrays are {names}"))
    };
    let named = |name: &String| {
        let member = members.iter().find(|member| member.name == *name);
        member.ok_or_else(|| refuse(&format!("it has no array {}", quoted(name))))
    };

    let items = match &request.options.array {
        Some(name) => named(name)?,
        None => find_items(&members, request.is_for_training)
            .ok_or_else(|| refuse("set `array` to the one that holds the items"))?,
    };
    let labels = match (&request.options.labels_array, &label_candidates(&members, items)[..]) {
        (Some(name), _) => Some(named(name)?),
        _ if request.options.labels_file.is_some() => None,
        (None, &[only]) => Some(only),
        // Data to predict needs no labels.
        (None, all)
            if all.iter().all(|it| !request.is_for_training && !it.has_word(&LABEL_WORDS)) =>
        {
            None
        }
        (None, []) => None,
        (None, _) => return Err(refuse("set `labels_array` to the one that holds the labels")),
    };

    let (mut notes, mut used) = (Vec::new(), vec![items.index]);
    let mut found = Labels::default();
    if let Some(labels) = labels {
        let is_list =
            |it: &&Member| CLASS_LISTS.contains(&it.name.as_str()) && it.index != labels.index;
        let list = members.iter().filter(is_list).find(|it| it.is_text());
        let names = list.map(|it| archive.tensor(it)).transpose()?.and_then(|it| it.to_names());
        // A split may lack the first or the last class, so all splits show where the count starts.
        let is_twin =
            |it: &&Member| it.split().is_some() && it.is_called(&LABEL_WORDS) && it.is_list();
        let twins = members.iter().filter(is_twin).filter(|_| names.is_some());
        let twins: Vec<_> = twins.filter_map(|it| archive.tensor(it).ok()).collect();
        let names = names.unwrap_or_default();
        match archive.tensor(labels).and_then(|it| it.to_named_labels(&names, &twins, &mut notes)) {
            Ok(labels_read) => {
                used.extend(list.iter().chain([&labels]).map(|it| it.index));
                found = labels_read;
            }
            // An array that merely has the right length may be anything, such as weights.
            Err(_) if request.options.labels_array.is_none() && !labels.has_word(&LABEL_WORDS) => {}
            Err(error) => return Err(error),
        }
    }
    if let Some(others) =
        listed(members.iter().filter(|it| !used.contains(&it.index)).map(|it| &it.name))
    {
        let taken = some_of(
            [items]
                .into_iter()
                .chain(labels)
                .filter(|it| used.contains(&it.index))
                .map(|it| &it.name),
        );
        notes.push(format!("the arrays {taken} are read, and these are left out: {others}"));
    }
    let mut dataset = archive.tensor(items)?.into_dataset(found)?;
    dataset.notes.extend(notes);
    Ok(dataset)
}

fn find_items(members: &[Member], is_for_training: bool) -> Option<&Member> {
    let has_labels = |items: &Member| {
        members.iter().any(|it| it.is_called(&LABEL_WORDS) && it.is_as_long_as(items))
    };
    let wanted = Split::wanted(is_for_training);
    let may_be = |it: &&Member| it.dims.len() > 1 && !it.has_word(&LABEL_WORDS);
    let best = narrowed(
        members.iter().filter(may_be).collect(),
        &[
            &|it| it.element.is_some() && !it.is_text(),
            &|it| it.is_called(&ITEM_WORDS),
            &|it| it.split() == Some(wanted[0]),
            &|it| it.split() == wanted.last().copied(),
            &|it| it.split().is_none(),
            &has_labels,
            &|it| !it.is_list(),
            &|it| it.has_word(&ITEM_WORDS),
        ],
    );
    (best.len() == 1).then(|| best[0])
}

/// The arrays that are likeliest to hold the labels of `items`.
fn label_candidates<'a>(members: &'a [Member], items: &Member) -> Vec<&'a Member> {
    let may_be = |it: &&Member| {
        let fits = it.is_as_long_as(items) && it.dims.len() < 3;
        it.index != items.index
            && !it.dims.is_empty()
            && it.split() == items.split()
            && (it.is_called(&LABEL_WORDS)
                || fits && (it.element.is_some() || it.has_word(&LABEL_WORDS)))
    };
    narrowed(
        members.iter().filter(may_be).collect(),
        &[
            &|it| it.has_word(&LABEL_WORDS),
            &|it| it.is_as_long_as(items),
            &|it| it.is_called(&LABEL_WORDS),
            &Member::is_list,
            &|it| it.has_word(&["class", "classes"]),
        ],
    )
}

/// The members that are left when each preference in turn narrows the choice, where it can.
fn narrowed<'a>(
    mut members: Vec<&'a Member>,
    preferences: &[&dyn Fn(&Member) -> bool],
) -> Vec<&'a Member> {
    for prefers in preferences {
        if members.iter().any(|member| prefers(member)) {
            members.retain(|member| prefers(member));
        }
    }
    members
}

impl Archive<'_> {
    fn members(&mut self) -> Result<Vec<Member>> {
        let names = self.zip.file_names().map(|name| name.map(String::from));
        let names: Vec<_> = names.collect::<Result<_, _>>().map_err(|it| damaged(self.path, it))?;
        let mut members = Vec::new();
        for (index, name) in names.iter().enumerate() {
            if let Some(name) = name.strip_suffix(".npy") {
                let mut member =
                    Member { index, name: name.into(), dims: Vec::new(), element: None };
                match npy::header(&mut self.source(index, name)?) {
                    Ok(header) => {
                        member.dims = header.shape().to_vec();
                        member.element = npy::element(&header).map(|(element, ..)| element);
                    }
                    Err(error)
                        if member.is_called(&ITEM_WORDS) || member.is_called(&LABEL_WORDS) =>
                    {
                        return Err(error);
                    }
                    Err(_) => {}
                }
                members.push(member);
            }
        }
        if members.is_empty() {
            return Err(Error::in_file(self.path, "it is a ZIP archive with no arrays; unpack it"));
        }
        Ok(members)
    }

    fn source(&mut self, index: usize, name: &str) -> Result<Source<'_>> {
        let file = self.zip.by_index(index).map_err(|error| damaged(self.path, error))?;
        let length = file.size().min(most_inflated(file.compressed_size()));
        Source::new(format!("{}, array {}", self.path.display(), quoted(name)), file, length)
    }

    fn tensor(&mut self, member: &Member) -> Result<Tensor> {
        npy::read(self.source(member.index, &member.name)?)
    }
}

fn damaged(path: &Path, error: zip::result::ZipError) -> Error {
    Error::in_file(path, format!("the archive is cut or damaged: {error}"))
}
