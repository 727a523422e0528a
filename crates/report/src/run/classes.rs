//! Each class's precision and recall.

use areanet_experiment::Score;
use maud::html;

use crate::page::Section;
use crate::text::{Unit, count, shorten};

const MOST_CLASSES: usize = 50;

pub fn section(score: Option<&Score>) -> Section {
    let share = |share: Option<f64>| share.map_or_else(|| "–".into(), |it| Unit::Share.full(it));
    Section::new("Classes", []).followed_by(html! {
        @if let Some(score) = score {
            div.double {
                table {
                    thead { tr {
                        th { "class" } th.number { "test items" }
                        th.number { "precision" } th.number { "recall" }
                    } }
                    @for class in score.weakest_classes(MOST_CLASSES) {
                        tr {
                            td { (shorten(&class.class, 60)) }
                            td.number { (count(class.items)) }
                            td.number { (share(class.precision)) }
                            td.number.wrong[class.recall.is_some_and(|recall| recall < 0.5)] {
                                (share(class.recall))
                            }
                        }
                    }
                }
                p.note {
                    "Precision is the share of a class's predictions that were right, and recall "
                    "the share of its items that were found. A recall below a half is marked."
                    @if score.per_class.len() > MOST_CLASSES {
                        " These are the " (MOST_CLASSES) " lowest recalls of "
                        (count(score.per_class.len() as u64)) " classes."
                    }
                }
            }
        }
    })
}
