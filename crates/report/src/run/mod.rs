//! The report of one run.

mod classes;
mod clip;
mod curves;
mod details;
mod histograms;
pub mod kernels;
mod links;
mod mistakes;
mod numbers;
mod summary;

use std::path::Path;

use areanet_experiment::Score;

use crate::page::{Report, Section};
use crate::table::Table;
use crate::{Error, files};
use curves::Metrics;
use summary::Summary;

pub fn report(dir: &Path) -> Result<Report, Error> {
    let summary: Summary = files::read_json(&dir.join("summary.json"))?;
    let config: serde_json::Value = files::read_json(&dir.join("config.json"))?;
    if !config["data"]["read"]["value_column"].is_null() {
        return Ok(numbers::report(
            &summary,
            &config,
            &files::read_json(&dir.join("details.json"))?,
        ));
    }
    let metrics = Metrics::new(Table::read(&dir.join("metrics.csv"))?)?;
    let details = details::read(&dir.join("details.json"))?;

    // From the confusion matrix, so that a folder whose summary lacks these figures has them too.
    let score = Score::of_confusion(&details.classes, &details.confusion);

    let learning_curve = metrics.learning_curve(summary.number("accuracy"))?;
    let learning = [learning_curve, metrics.speed()?];
    let neurons = kernels::figures(&details).into_iter().chain(curves::wins(&details));
    let mut connections = metrics.pruning_profile()?;
    connections.extend(histograms::figures(&dir.join("histograms.csv"))?);

    let sections = vec![
        Section::new("Learning", learning.into_iter().flatten()),
        clip::section(&details),
        classes::section(score.as_ref()),
        mistakes::section(&details),
        links::section(&details),
        Section::new("Health of the layers", metrics.health()?),
        Section::new("Kernels and wins", neurons),
        Section::new("Connections and pruning", connections),
        summary.section(&config),
    ];
    let (subtitle, cards) =
        (summary.subtitle(details.classes.len()), summary.cards(score.as_ref()));
    let warnings = score.iter().flat_map(Score::warnings).chain(summary.health_warning()).collect();
    Ok(Report { kind: "run", subtitle, warnings, cards, sections, overview: None })
}
