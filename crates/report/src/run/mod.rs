//! The report of one run.

mod classes;
mod clip;
pub mod curves;
mod details;
mod favourites;
mod folder;
mod histograms;
pub mod kernels;
mod links;
mod mistakes;
mod numbers;
mod summary;
mod words;

use std::path::Path;

use areanet_experiment::Score;

use crate::Error;
use crate::page::{Report, Section};
pub use folder::Folder;

pub fn report(dir: &Path) -> Result<Report, Error> {
    let run = Folder::read(dir)?;
    let Folder { summary, config, details, metrics: Some(metrics), .. } = &run else {
        return Ok(numbers::report(&run));
    };
    let score = run.score();

    let learning_curve = metrics.learning_curve(summary.number("accuracy"), config)?;
    let learning = [learning_curve, metrics.speed()?];
    let neurons = kernels::figures(details).into_iter().chain(favourites::figures(details));
    let mut connections = metrics.pruning_profile()?;
    connections
        .extend(run.histograms.as_ref().map(histograms::figures).transpose()?.unwrap_or_default());

    let sections = vec![
        words::section(&run),
        Section::new("Learning", learning.into_iter().flatten()),
        clip::section(details),
        classes::section(score.as_ref()),
        mistakes::section(details),
        links::section(details),
        Section::new("What the neurons stand for", neurons),
        Section::new(
            "Health of the layers",
            metrics.health()?.into_iter().chain(curves::wins(details)),
        ),
        Section::new("Connections and pruning", connections),
        summary.section(config),
    ];
    let (subtitle, cards) =
        (summary.subtitle(details.classes.len()), summary.cards(score.as_ref()));
    let unfinished = (!run.is_finished).then(|| {
        let shown = match summary.number("train_frames") {
            Some(_) => "This page shows its last checkpoint, and nothing has been tested.",
            None => "It has no checkpoint yet, so only its config is known.",
        };
        format!(
            "the run is not finished. {shown} If it was stopped, areanet run --resume continues it."
        )
    });
    let of_test = score.iter().flat_map(Score::warnings);
    let warnings = unfinished.into_iter().chain(of_test).chain(summary.health_warning()).collect();
    Ok(Report { kind: "run", subtitle, warnings, cards, sections, overview: None })
}
