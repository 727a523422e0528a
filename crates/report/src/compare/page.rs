//! A comparison as a page.

use maud::{Html, html};

use super::{Comparison, Row, Run, letter, tail};
use crate::chart::{Axis, COLOURS, Scale, Series, line_chart};
use crate::page::{Card, Figure, Report, Section};
use crate::run::curves::over_frames;
use crate::text::Unit;

const LETTERS: [&str; COLOURS.len()] = ["A", "B", "C", "D", "E", "F", "G", "H"];
const MOST_SETTINGS: usize = 200;

pub fn report(comparison: &Comparison) -> Report {
    let card = |(run, label): (&Run, &'static str)| {
        let figure = |key, unit: Unit| Some(unit.full(run.figures.get(key)?.as_f64()?));
        let error = || figure("rmse", Unit::Amount).map(|it| it + " RMSE");
        let value =
            figure("accuracy", Unit::Share).or_else(error).unwrap_or_else(|| "no test".into());
        Card { label, value, note: tail(&run.name, 60) }
    };
    let settings = comparison.setting_rows();
    let tables = html! {
        div.wide {
            h3 { "Settings that differ" }
            @if settings.is_empty() { p { "None." } } @else {
                (table(comparison, &settings[..settings.len().min(MOST_SETTINGS)]))
            }
        }
        div.wide { h3 { "Figures" } (table(comparison, &comparison.figure_rows())) }
    };
    Report {
        kind: "comparison",
        subtitle: "Each run’s result on its test. Choose between settings by validation.".into(),
        warnings: comparison.warnings(),
        cards: comparison.runs.iter().zip(LETTERS).map(card).collect(),
        sections: vec![
            Section::new("Curves", curves(comparison).into_iter().flatten()),
            Section::new("Settings and figures", []).followed_by(tables),
        ],
        overview: None,
    }
}

fn curves(comparison: &Comparison) -> [Option<Figure>; 4] {
    let accuracy = |lines| over_frames("accuracy", Unit::Share, Scale::Fitted, lines);
    let over_time = comparison.lines(|run| {
        let seconds = |frame| run.seconds.binary_search_by(|it| it.0.total_cmp(&frame)).ok();
        run.training
            .iter()
            .filter_map(|&(frame, it)| Some((run.seconds[seconds(frame)?].1, it)))
            .collect()
    });
    let axes =
        [("seconds", Unit::Plain, Scale::FromZero), ("accuracy", Unit::Share, Scale::Fitted)];
    let [x, y] = axes.map(|(title, unit, scale)| Axis::new(title, unit, scale));
    let connections = comparison.lines(|run| run.connections.clone());
    let is_pruned = !connections.iter().all(Series::is_level);
    [
        (
            "Learning curves",
            "Each frame is predicted before it is learned. After a first pass, the items are known.",
            accuracy(comparison.lines(|run| run.training.clone())),
        ),
        (
            "Validation",
            "On a sample of held-out training data. Without data.validation, it is that of a twin \
             which learned three quarters of the data.",
            accuracy(comparison.lines(|run| run.validation.clone())),
        ),
        (
            "Learning against time",
            "The learning curves over the time of training, which includes any automatic choice.",
            line_chart(&x, &y, over_time),
        ),
        (
            "Live connections",
            "At the end of each interval.",
            over_frames("connections", Unit::Count, Scale::FromZero, connections).filter(|_| is_pruned),
        ),
    ]
    .map(|(title, note, drawing)| Some(Figure::new(title, title, note, drawing?)))
}

fn table(comparison: &Comparison, rows: &[Row]) -> Html {
    html! {
        div.scroll {
            table.runs {
                thead { tr {
                    th {}
                    @for (index, run) in comparison.runs.iter().enumerate() {
                        th { b { (letter(index)) } " " (tail(&run.name, 30)) }
                    }
                } }
                @for (name, cells) in rows {
                    tr { th { (name) } @for cell in cells { td title=(cell) { (tail(cell, 40)) } } }
                }
            }
        }
    }
}
