//! A sweep's settings by rank, and its failed jobs.

use maud::{Html, html};

use super::results::{Measure, Results, Setting};
use crate::page::Section;
use crate::text::{Unit, counted, shorten};

const MOST_ROWS: usize = 100;

/// Best first on validation data. Without any they keep their order: test data chooses nothing.
pub fn ranked(results: &Results) -> Vec<&Setting> {
    let measure = results.score();
    let sign = if measure.is_error() { -1.0 } else { 1.0 };
    let score = |setting: &Setting| {
        results.spread(&setting.jobs, measure).map_or(f64::MIN, |spread| sign * spread.mean)
    };
    let mut settings: Vec<_> = results.settings.iter().collect();
    if results.validation().is_some() {
        // Ties keep the order of `results.csv`, as they do in the terminal.
        settings.sort_by(|a, b| score(b).total_cmp(&score(a)).then(a.jobs.cmp(&b.jobs)));
    }
    settings
}

pub fn ranking(results: &Results, ranked: &[&Setting]) -> Section {
    let is_ranked = results.validation().is_some();
    let is_shown = |&measure: &Measure| measure != Measure::TestItems && results.has(measure);
    let measures: Vec<_> = Measure::ALL.into_iter().filter(is_shown).collect();
    Section::new(if is_ranked { "Ranking" } else { "Settings" }, []).followed_by(html! {
        @if !ranked.is_empty() {
            div.wide {
                div.scroll { table {
                    thead { tr {
                        @if is_ranked { th.number { "Rank" } }
                        @for varied in &results.varied { th { (varied.path) } }
                        @for measure in &measures { th.number { (measure.title()) } }
                        th.number { "Seeds" }
                    } }
                    @for (index, setting) in ranked.iter().take(MOST_ROWS).enumerate() {
                        tr.best[is_ranked && index == 0] {
                            @if is_ranked { td.number { (index + 1) } }
                            @for value in results.values(&setting.choice) { td { (value) } }
                            @for &measure in &measures { td.number { (cell(results, setting, measure)) } }
                            td.number { (setting.jobs.len()) }
                        }
                    }
                } }
                p.note {
                    "Means over seeds; ± is their sample standard deviation. "
                    @if is_ranked {
                        "Ranked by validation " (if results.score().is_error() { "RMSE" } else { "accuracy" })
                        ", so the test data chooses nothing."
                    } @else {
                        "Not ranked: set data.validation to hold out data for choosing a setting."
                    }
                    (rest_of(ranked.len(), "setting"))
                }
            }
        }
    })
}

fn cell(results: &Results, setting: &Setting, measure: Measure) -> Html {
    let is_accuracy = measure.unit() == Unit::Share && measure != Measure::Baseline;
    html! {
        @if let Some(spread) = results.spread(&setting.jobs, measure) {
            (measure.unit().full(spread.mean))
            @if measure == Measure::TestSpeed { "/s" }
            @if let Some(deviation) = spread.deviation.filter(|_| is_accuracy) {
                small { (format!(" ± {:.2}", 100.0 * deviation)) }
            }
            @if let Some(deviation) = spread.deviation.filter(|_| measure.unit() == Unit::Amount) {
                small { " ± " (Unit::Amount.full(deviation)) }
            }
        }
    }
}

pub fn failures(results: &Results) -> Section {
    Section::new("Failed jobs", []).followed_by(html! {
        @if !results.failures.is_empty() {
            div.wide {
                @for failure in results.failures.iter().take(MOST_ROWS) {
                    p.failure {
                        (results.describe(&failure.choice))
                        @if !failure.seed.is_empty() { ", seed " (shorten(&failure.seed, 20)) }
                        ": " span.wrong { (shorten(&failure.reason, 400)) }
                    }
                }
                p.note { "The charts leave these out." (rest_of(results.failures.len(), "job")) }
            }
        }
    })
}

fn rest_of(rows: usize, noun: &str) -> Html {
    html! {
        @if rows > MOST_ROWS {
            " These are the first " (MOST_ROWS) " of " (counted(rows, noun)) "; results.csv has all."
        }
    }
}
