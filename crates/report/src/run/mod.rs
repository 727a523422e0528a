//! The report of one run.

mod clip;
mod curves;
mod details;
mod histograms;
pub mod kernels;
mod mistakes;
mod summary;

use std::path::Path;

use crate::page::{Report, Section};
use crate::table::Table;
use crate::{Error, files};
use curves::Metrics;
use summary::Summary;

pub fn report(dir: &Path) -> Result<Report, Error> {
    let summary: Summary = files::read_json(&dir.join("summary.json"))?;
    let config = files::read_json(&dir.join("config.json"))?;
    let metrics = Metrics::new(Table::read(&dir.join("metrics.csv"))?)?;
    let details = details::read(&dir.join("details.json"))?;

    let learning_curve = metrics.learning_curve(summary.number("accuracy"))?;
    let learning = [learning_curve, metrics.speed()?];
    let neurons = kernels::figures(&details).into_iter().chain(curves::wins(&details));
    let mut connections = metrics.pruning_profile()?;
    connections.extend(histograms::figures(&dir.join("histograms.csv"))?);

    let sections = vec![
        Section::new("Learning", learning.into_iter().flatten()),
        clip::section(&details),
        mistakes::section(&details),
        Section::new("Health of the layers", metrics.health()?),
        Section::new("Kernels and wins", neurons),
        Section::new("Connections and pruning", connections),
        summary.section(&config),
    ];
    let (subtitle, cards) = (summary.subtitle(details.classes.len()), summary.cards());
    Ok(Report { kind: "run", subtitle, cards, sections, overview: None })
}
