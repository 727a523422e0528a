//! The report of a run that learned numbers.

use areanet_experiment::record::Details;
use maud::html;

use super::{Folder, words};
use crate::chart::{Axis, Scale, Series, Style, extent, line_chart};
use crate::page::{Card, Figure, Report, Section};
use crate::text::{Unit, shorten};

pub fn report(run: &Folder) -> Report {
    let Folder { summary, config, details, .. } = run;
    let cards = [
        ("Test RMSE", "rmse", Unit::Amount, "root mean squared error"),
        ("Baseline", "baseline_rmse", Unit::Amount, "by always answering the mean"),
        ("Mean error", "mean_error", Unit::Amount, "absolute"),
        ("R²", "r2", Unit::Amount, "of the variance is explained"),
        ("In the interval", "coverage", Unit::Share, "which should hold 90%"),
        ("Validation RMSE", "validation_rmse", Unit::Amount, ""),
    ];
    let cards = cards.into_iter().filter_map(|(label, name, unit, note)| {
        Some(Card { label, value: unit.full(summary.number(name)?), note: note.into() })
    });
    let is_poor = summary.number("r2").is_some_and(|r2| r2 <= 0.0);
    let warning = is_poor.then(|| "Always answering the mean would have done as well.".into());
    let errors = Section::new("Errors", figures(details).into_iter().flatten());
    Report {
        kind: "run",
        subtitle: summary.subtitle(0),
        warnings: warning.into_iter().collect(),
        cards: cards.chain(summary.cards(None)).collect(),
        sections: vec![words::section(run), errors, worst(details), summary.section(config)],
        overview: None,
    }
}

fn figures(details: &Details) -> [Option<Figure>; 2] {
    let rows =
        || details.values.iter().take(256).filter(|it| (it.value - it.predicted).abs() < 1e100);
    let figure = |name, title, height: fn(f64, f64) -> f64, note| {
        let (low, high) = extent(rows().map(|it| it.predicted))?;
        let dots = rows().map(|it| (it.predicted, height(it.value, it.predicted)));
        let series = vec![
            Series { style: Style::Dots, ..Series::line("test rows", 0, dots) },
            Series::line("ideal", 7, [low, high].map(|it| (it, height(it, it)))).dashed(),
        ];
        let axis = |title| Axis::new(title, Unit::Plain, Scale::Fitted);
        Some(Figure::new(name, title, note, line_chart(&axis("predicted"), &axis(name), series)?))
    };
    [
        figure("value", "Values against predictions", |value, _| value, "Up to 200 test rows."),
        figure(
            "error",
            "Errors against predictions",
            |value, predicted| value - predicted,
            "The interval has one width, so it is too narrow where the errors fan out.",
        ),
    ]
}

fn worst(details: &Details) -> Section {
    Section::new("Largest errors", []).followed_by(html! {
        @if !details.worst_values.is_empty() {
            div.double {
                table {
                    thead { tr { th { "item" } th.number { "value" } th.number { "predicted" } } }
                    @for row in details.worst_values.iter().take(50) {
                        tr {
                            td { (shorten(&row.item, 60)) }
                            td.number { (Unit::Plain.full(row.value)) }
                            td.number { (Unit::Plain.full(row.predicted)) }
                        }
                    }
                }
            }
        }
    })
}
