//! NumPy's `.npz` archives: finding the items and the labels among several arrays.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use zip::ZipArchive;

use super::source::{Source, most_inflated};
use super::tensor::Tensor;
use super::{Request, npy};
use crate::error::{quoted, some_of};
use crate::labels::Labels;
use crate::{Error, Result};

const ITEM_WORDS: [&str; 7] = ["x", "images", "image", "data", "features", "inputs", "frames"];
const LABEL_WORDS: [&str; 5] = ["y", "labels", "label", "target", "targets"];
const CLASS_LISTS: [&str; 4] = ["classes", "class_names", "target_names", "label_names"];

struct Member {
    index: usize,
    name: String,
    dims: Vec<u64>,
}

impl Member {
    fn has_word(&self, words: &[&str]) -> bool {
        let name = self.name.to_lowercase();
        name.split(|it: char| !it.is_alphabetic()).any(|word| words.contains(&word))
    }

    fn split(&self) -> Option<&'static str> {
        ["train", "test", "val"].into_iter().find(|it| self.name.to_lowercase().contains(it))
    }

    fn is_list(&self) -> bool {
        matches!(self.dims[..], [_] | [_, 1])
    }
}

struct Archive<'a> {
    path: &'a Path,
    zip: ZipArchive<BufReader<File>>,
}

/// The items, and their labels if the archive has any.
pub(super) fn read(path: &Path, request: Request) -> Result<(Tensor, Option<Labels>)> {
    let zip =
        File::open(path).map_err(Into::into).and_then(|it| ZipArchive::new(BufReader::new(it)));
    let mut archive = Archive { path, zip: zip.map_err(|error| damaged(path, error))? };
    let members = archive.members()?;
    let listed = |problem: &str| {
        let names = some_of(members.iter().map(|member| &member.name));
        Error::in_file(path, format!("{problem}; its arrays are {names}"))
    };
    let named = |name: &String| {
        let member = members.iter().find(|member| member.name == *name);
        member.ok_or_else(|| listed(&format!("it has no array {}", quoted(name))))
    };

    let split = if request.is_for_training { "train" } else { "test" };
    let items = match &request.options.array {
        Some(name) => named(name)?,
        None => only(
            members.iter().filter(|it| it.dims.len() > 1 && !it.has_word(&LABEL_WORDS)).collect(),
            &[&|it| !it.is_list(), &|it| it.has_word(&ITEM_WORDS), &|it| it.split() == Some(split)],
        )
        .ok_or_else(|| listed("set `array` to the one that holds the items"))?,
    };
    let could_label = |it: &&Member| {
        it.index != items.index
            && it.split() == items.split()
            && (it.has_word(&LABEL_WORDS)
                || it.dims.len() < 3 && it.dims.first() == items.dims.first())
    };
    let candidates: Vec<_> = members.iter().filter(could_label).collect();
    let labels = match &request.options.labels_array {
        Some(name) => Some(named(name)?),
        None if candidates.is_empty() || request.options.labels_file.is_some() => None,
        None => {
            let is_class_list = |it: &Member| it.dims.first() != items.dims.first();
            let chosen = only(
                candidates,
                &[&|it| it.has_word(&LABEL_WORDS), &|it| !is_class_list(it), &Member::is_list],
            );
            Some(
                chosen
                    .ok_or_else(|| listed("set `labels_array` to the one that holds the labels"))?,
            )
        }
    };

    let class_list = members.iter().find(|it| CLASS_LISTS.contains(&it.name.as_str()));
    let names =
        class_list.and_then(|list| archive.tensor(list).ok()?.to_names()).unwrap_or_default();
    let labels = labels.map(|member| archive.tensor(member)?.to_labels(&names)).transpose()?;
    Ok((archive.tensor(items)?, labels))
}

/// The one member that is left when each preference in turn narrows the choice, where it can.
fn only<'a>(
    mut members: Vec<&'a Member>,
    preferences: &[&dyn Fn(&Member) -> bool],
) -> Option<&'a Member> {
    for prefers in preferences {
        if members.iter().any(|member| prefers(member)) {
            members.retain(|member| prefers(member));
        }
    }
    members.pop().filter(|_| members.is_empty())
}

impl Archive<'_> {
    fn members(&mut self) -> Result<Vec<Member>> {
        let names = self.zip.file_names().map(|name| name.map(String::from));
        let names: Vec<_> = names.collect::<Result<_, _>>().map_err(|it| damaged(self.path, it))?;
        let mut members = Vec::new();
        for (index, name) in names.iter().enumerate() {
            if let Some(name) = name.strip_suffix(".npy") {
                let dims = npy::header(&mut self.source(index, name)?)?.shape().to_vec();
                members.push(Member { index, name: name.into(), dims });
            }
        }
        if members.is_empty() {
            let problem =
                "it is a ZIP archive with no arrays; unpack it, or save a workbook as CSV";
            return Err(Error::in_file(self.path, problem));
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
