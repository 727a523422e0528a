//! A run's last lines: what it learned, how well against the baseline, and what to try next.

use std::path::Path;

use areanet_experiment::{ClassScore, Config, Score, Summary, ValueScore};

use crate::commands::eval::percent;
use crate::commands::numbers::amount;
use crate::console::pasteable;

/// With more classes, they are counted and not named.
const NAMED: usize = 4;

pub fn words(summary: &Summary, config: &Config, folder: &Path, report: &Path) -> String {
    let mut lines = vec![String::new(), learned(summary, config)];
    lines.extend(summary.test.as_ref().map(how_well));
    lines.extend(summary.errors.as_ref().map(how_near));
    lines.push(format!("The run is in {}; open {}", folder.display(), report.display()));
    lines.push("To try next:".into());
    for (command, purpose) in next_steps(summary, config, folder) {
        lines.push(format!("  # {purpose}\n  areanet {command}"));
    }
    lines.join("\n")
}

fn learned(summary: &Summary, config: &Config) -> String {
    let data = &config.data;
    let file = data.train.as_ref().or(data.unlabelled.as_ref().filter(|_| data.name.is_none()));
    let source = match file.map(|path| path.file_name().unwrap_or(path.as_os_str())) {
        Some(name) => name.to_string_lossy(),
        None => data
            .name
            .as_deref()
            .filter(|&it| it != "sample")
            .unwrap_or("the built-in sample")
            .into(),
    };
    let task = match (&summary.test, summary.groups, &data.read.value_column) {
        (Some(score), ..) => match &classes(score)[..] {
            [first @ .., last] if (1..NAMED).contains(&first.len()) => {
                let first: Vec<_> = first.iter().map(|name| format!("{name:?}")).collect();
                format!("to tell {} and {last:?} apart", first.join(", "))
            }
            all => format!("to tell {} classes apart", all.len()),
        },
        (_, Some(groups), _) => format!("which items belong together, in {groups} groups,"),
        (.., Some(_)) => "to predict a number".into(),
        _ => "its classes".into(),
    };
    let has_failed = summary.test.as_ref().is_some_and(|it| it.beats_baseline() == Some(false));
    let verb = if has_failed { "tried to learn" } else { "learned" };
    format!("It {verb} {task} from {source}, in {:.2} s.", summary.train_seconds)
}

/// The model's classes, as far as the test tells.
fn classes(score: &Score) -> Vec<&str> {
    let tested = score.per_class.iter().filter(|it| it.items > 0).map(|it| &*it.class);
    tested.chain(score.untested_classes.iter().map(|it| &**it)).collect()
}

fn how_well(score: &Score) -> String {
    let right =
        format!("It is right on {} of {} test items", percent(score.accuracy), score.test_items);
    let Some((class, baseline)) = score.commonest().zip(score.baseline_accuracy) else {
        return right + ".";
    };
    let verdict = match score.beats_baseline() {
        _ if baseline == 1.0 => "as the test has one class,",
        Some(true) => "where",
        _ => "which is no real gain:",
    };
    format!("{right}, {verdict} always answering {:?} gets {}.", class.class, percent(baseline))
}

fn how_near(errors: &ValueScore) -> String {
    format!(
        "It is off by {} (RMSE) on {} test items, where always answering the mean is off by {}.",
        amount(errors.rmse),
        errors.test_items,
        amount(errors.baseline_rmse)
    )
}

/// Commands, each with what it is for.
fn next_steps(summary: &Summary, config: &Config, folder: &Path) -> Vec<(String, String)> {
    let (run, again) = (pasteable(folder), pasteable(&folder.join("config.json")));
    if summary.groups.is_some() {
        let purpose = "name the groups, with one or two labelled items of each";
        return vec![(format!("run --from {run} --train LABELLED"), purpose.into())];
    }
    let mut steps = vec![(format!("predict {run} NEW-DATA"), "answer new items".into())];
    if config.data.read.value_column.is_some() {
        return steps;
    }
    let neglected = summary.test.as_ref().filter(|_| config.data.class_weight.is_none());
    steps.push(match neglected.and_then(neglected_class) {
        Some(ClassScore { class, recall, .. }) => (
            format!("run {again} --set data.class_weight=balanced"),
            format!(
                "give rare classes more weight: it finds {} of {class:?}",
                percent(recall.unwrap_or(0.0))
            ),
        ),
        None => {
            let (key, now) = match config.train.max_frames {
                Some(frames) => ("max_frames", frames),
                None => ("passes", config.train.passes),
            };
            let vary = format!("--vary train.{key}={now},{}", now.saturating_mul(3));
            (
                format!("sweep {again} {vary}"),
                "see, on validation data, whether a longer training helps".into(),
            )
        }
    });
    if config.backprop.is_none() {
        steps.push((format!("watch {run}"), "look inside the network".into()));
    }
    steps
}

/// The rare class that is missed most, if one is missed more often than found.
fn neglected_class(score: &Score) -> Option<&ClassScore> {
    let most = score.commonest()?.items;
    let recall = |class: &&ClassScore| class.recall.unwrap_or(1.0);
    let rare =
        score.per_class.iter().filter(|class| 3 * class.items <= most && recall(class) < 0.5);
    rare.min_by(|one, other| recall(one).total_cmp(&recall(other)))
}
