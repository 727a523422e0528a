//! The report of a sweep.

mod curves;
mod grids;
mod results;
mod tables;

use std::path::Path;

use areanet_experiment::Score;

use crate::Error;
use crate::chart::Drawing;
use crate::page::{Card, Figure, Report, Section};
use crate::text::{count, counted};
use results::{Measure, Results, Setting};

const MOST_PATHS: usize = 8;

pub fn report(dir: &Path) -> Result<Report, Error> {
    let results = Results::read(dir)?;
    let ranked = tables::ranked(&results);
    let pruning = Section::new("What pruning costs and saves", curves::price_of_pruning(&results));
    let mut neurons =
        Section::new("Many small areas or few large ones", curves::equal_neurons(&results));
    let mut grids = Section::new("Two paths at once", grids::figures(&results));
    if !neurons.figures.is_empty() {
        neurons.figures.append(&mut grids.figures);
    }
    let paths = results.varied.iter().enumerate().filter(|(_, varied)| varied.values.len() > 1);
    let by_path = paths.take(MOST_PATHS).map(|(index, varied)| {
        Section::new(format!("By {}", varied.path), curves::against_path(&results, index))
    });

    let mut sections: Vec<_> = [pruning, neurons].into_iter().chain(by_path).collect();
    sections.extend([grids, tables::ranking(&results, &ranked), tables::failures(&results)]);
    let overview = overview(&sections);
    let paths: Vec<_> = results.varied.iter().map(|varied| varied.path.as_str()).collect();
    let cards = cards(&results, ranked.first().copied());
    let warnings = ranked.first().and_then(|best| baseline_warning(&results, best));
    let warnings = warnings.into_iter().collect();
    Ok(Report { kind: "sweep", subtitle: paths.join(" · "), warnings, cards, sections, overview })
}

fn baseline_warning(results: &Results, best: &Setting) -> Option<String> {
    let mean = |measure| Some(results.spread(&best.jobs, measure)?.mean);
    let (accuracy, baseline) = (mean(Measure::Accuracy)?, mean(Measure::Baseline)?);
    Score::sweep_warning(accuracy, baseline, mean(Measure::TestItems)?)
}

/// The first six charts.
fn overview(sections: &[Section]) -> Option<Drawing> {
    let figures: Vec<&Figure> =
        sections.iter().flat_map(|section| &section.figures).take(6).collect();
    let panels: Vec<_> = figures.iter().map(|figure| (&*figure.title, &figure.drawing)).collect();
    (!panels.is_empty()).then(|| Drawing::panels(&panels))
}

fn cards(results: &Results, best: Option<&Setting>) -> Vec<Card> {
    let mut cards = Vec::new();
    if let Some(best) = best.filter(|_| results.validation().is_some()) {
        let seeds = format!("over {}", counted(best.jobs.len(), "seed"));
        for (label, measure, note) in [
            ("Best validation RMSE", Measure::ValidationRmse, results.describe(&best.choice)),
            ("Its test RMSE", Measure::Rmse, seeds.clone()),
            ("Best validation accuracy", Measure::Validation, results.describe(&best.choice)),
            ("Its test accuracy", Measure::Accuracy, seeds),
        ] {
            let value = results.spread(&best.jobs, measure).map(|s| measure.unit().full(s.mean));
            cards.extend(value.map(|value| Card { label, value, note }));
        }
    }
    let finished: usize = results.settings.iter().map(|setting| setting.jobs.len()).sum();
    let note = format!("in {}", counted(results.settings.len(), "setting"));
    cards.push(Card { label: "Finished jobs", value: count(finished as u64), note });
    let value = count(results.failures.len() as u64);
    cards.push(Card { label: "Failed jobs", value, note: String::new() });
    cards
}
