//! Reads `details.json`, and checks what the figures take for granted.

use std::path::Path;

use areanet_experiment::record::{Details, Example, KernelSheet, LinkedGroup};

use crate::picture::is_whole;
use crate::text::shorten;
use crate::{Error, files};

/// More neurons than a run ever draws of one group.
const MOST_LINKED: usize = 32;

pub fn read(path: &Path) -> Result<Details, Error> {
    let details = files::read_json(path)?;
    check(&details).map_err(|problem| Error::damaged(path, problem))?;
    Ok(details)
}

/// The name of a class that [`read`] has checked.
pub fn class_name(details: &Details, class: u32) -> String {
    shorten(&details.classes[class as usize], 60)
}

fn check(details: &Details) -> Result<(), String> {
    let examples = || details.mistakes.iter().chain(&details.clip);
    let classes_of = |example: &Example| [example.predicted].into_iter().chain(example.label);
    let confused = details.confusion.iter().flat_map(|&(class, predicted, _)| [class, predicted]);
    let known = details.classes.len();
    let neurons = || details.links.iter().flat_map(|group| &group.neurons);
    let classes = confused.chain(examples().flat_map(classes_of));
    let mut classes = classes.chain(neurons().filter_map(|neuron| neuron.class));
    if let Some(class) = classes.find(|&class| class as usize >= known) {
        return Err(format!("it mentions class {class}, but `classes` names only {known}"));
    }
    if let Some(example) = examples().find(|e| !e.picture.iter().all(is_whole)) {
        let item = shorten(&example.item, 60);
        return Err(format!(
            "the picture of item `{item}` does not fill a shape of 1 or 3 channels"
        ));
    }
    let is_drawable = |group: &LinkedGroup| {
        group.neurons.len() <= MOST_LINKED
            && group.links.len() <= MOST_LINKED * MOST_LINKED
            && group.links.iter().all(|link| link.0.max(link.1) < group.neurons.len())
    };
    if !details.links.iter().all(is_drawable) || !neurons().flat_map(|it| &it.picture).all(is_whole)
    {
        return Err("`links` has a group that cannot be drawn".into());
    }
    let mut won = details.favourites.iter().flat_map(|it| &it.neurons).flat_map(|it| &it.1);
    if !won.all(is_whole) {
        return Err("`favourites` has a picture that does not fill its shape".into());
    }
    let mut sheets = details.kernels.iter().chain(&details.kernels_before_pruning);
    match sheets.find(|sheet| !is_uniform(sheet)) {
        Some(sheet) => {
            let title = shorten(&sheet.title, 60);
            Err(format!("the kernels of `{title}` do not all fill one shape of 1 or 3 channels"))
        }
        None => Ok(()),
    }
}

fn is_uniform(sheet: &KernelSheet) -> bool {
    sheet.kernels.iter().all(|kernel| is_whole(kernel) && kernel.shape == sheet.kernels[0].shape)
}
