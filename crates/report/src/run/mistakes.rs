//! Where the test went wrong: the confusion matrix and the most confident mistakes.

use std::cmp::Reverse;

use areanet_experiment::record::{Details, Example};
use maud::{Html, html};

use super::details::class_name;
use crate::chart::{Cell, HeatMap};
use crate::page::{Figure, Section};
use crate::picture::thumbnail;
use crate::text::{count, shorten};

const MOST_CLASSES: usize = 20;
const MOST_MISTAKES: usize = 24;
const THUMBNAIL_SIDE: usize = 48;

pub fn section(details: &Details) -> Section {
    let mistakes = &details.mistakes[..details.mistakes.len().min(MOST_MISTAKES)];
    Section::new("Mistakes", confusion(details)).followed_by(html! {
        @if !mistakes.is_empty() {
            div.double {
                h3 { "The most confident mistakes" }
                @if mistakes.iter().any(|mistake| mistake.picture.is_some()) {
                    (gallery(details, mistakes))
                } @else {
                    (table(details, &mistakes[..mistakes.len().min(MOST_MISTAKES / 2)]))
                }
            }
        }
    })
}

fn confusion(details: &Details) -> Option<Figure> {
    details.confusion.first()?;
    let mut items = vec![0.0; details.classes.len()];
    let mut errors = Vec::new();
    for &(class, predicted, number) in &details.confusion {
        items[class as usize] += number as f64;
        if class != predicted {
            errors.push((class, predicted, number));
        }
    }
    errors.sort_by_key(|&(_, _, number)| Reverse(number));
    let worst = errors.first().map_or(1, |&(_, _, number)| number) as f64;
    let shown = classes_to_show(&errors, details.classes.len());

    let cells = details.confusion.iter().filter_map(|&(class, predicted, number)| {
        let (row, column) =
            (shown.binary_search(&class).ok()?, shown.binary_search(&predicted).ok()?);
        let (colour, strength) = match class == predicted {
            true => (0, number as f64 / items[class as usize]),
            false => (1, 0.6 * number as f64 / worst),
        };
        Some(Cell { column, row, strength, colour, text: number.to_string() })
    });
    let names: Vec<_> = shown.iter().map(|&class| class_name(details, class)).collect();
    let map = HeatMap {
        x_title: "predicted class".into(),
        y_title: "true class".into(),
        columns: names.clone(),
        rows: names,
        cells: cells.collect(),
        height: 290.0,
        key: None,
    };
    let mut note =
        "Test items. Blue deepens with a class's accuracy, orange with the number of mistakes."
            .to_owned();
    if shown.len() < details.classes.len() {
        let all = count(details.classes.len() as u64);
        note +=
            &format!(" Of {all} classes, these {} are in the commonest confusions.", shown.len());
    }
    Some(Figure::new("confusion", "Confusion matrix", &note, map.draw()))
}

/// In their own order: the classes of the commonest `errors`, then others while there is room.
fn classes_to_show(errors: &[(u32, u32, u64)], classes: usize) -> Vec<u32> {
    let confused = errors.iter().flat_map(|&(class, predicted, _)| [class, predicted]);
    let mut shown = Vec::new();
    for class in confused.chain(0..classes as u32) {
        if shown.len() < MOST_CLASSES && !shown.contains(&class) {
            shown.push(class);
        }
    }
    shown.sort_unstable();
    shown
}

fn gallery(details: &Details, mistakes: &[Example]) -> Html {
    html! {
        ul.gallery {
            @for mistake in mistakes {
                @let item = shorten(&mistake.item, 200);
                li title=(item) {
                    @if let Some(picture) = &mistake.picture {
                        img src=(thumbnail(picture, THUMBNAIL_SIDE)) alt=(item);
                    }
                    (true_class(details, mistake)) " → "
                    b.wrong { (class_name(details, mistake.predicted)) }
                    small { (confidence(mistake)) " sure" }
                }
            }
        }
        p.note { "The true class, then the prediction." }
    }
}

fn table(details: &Details, mistakes: &[Example]) -> Html {
    html! {
        table {
            thead { tr { th { "item" } th { "true class" } th { "predicted" } th.number { "confidence" } } }
            @for mistake in mistakes {
                tr {
                    td { (shorten(&mistake.item, 200)) }
                    td { (true_class(details, mistake)) }
                    td.wrong { (class_name(details, mistake.predicted)) }
                    td.number { (confidence(mistake)) }
                }
            }
        }
    }
}

pub fn true_class(details: &Details, example: &Example) -> String {
    example.label.map_or_else(|| "unknown".into(), |class| class_name(details, class))
}

pub fn confidence(example: &Example) -> String {
    format!("{:.0}%", 100.0 * example.confidence)
}
