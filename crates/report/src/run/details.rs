//! Reads `details.json`, and checks what the figures take for granted.

use std::path::Path;

use areanet_experiment::record::{Details, Example, KernelSheet};

use crate::picture::is_whole;
use crate::text::shorten;
use crate::{Error, files};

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
    let mut classes = confused.chain(examples().flat_map(classes_of));
    if let Some(class) = classes.find(|&class| class as usize >= known) {
        return Err(format!("it mentions class {class}, but `classes` names only {known}"));
    }
    if let Some(example) = examples().find(|e| !e.picture.iter().all(is_whole)) {
        let item = shorten(&example.item, 60);
        return Err(format!(
            "the picture of item `{item}` does not fill a shape of 1 or 3 channels"
        ));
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
