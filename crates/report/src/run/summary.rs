//! A run's headline figures, and the record of how it was made.

use areanet_experiment::Score;
use maud::html;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::page::{Card, Section};
use crate::text::{Unit, count, counted, shorten};

/// The config of a run with very many classes or phases is cut short at this many characters.
const CONFIG_LENGTH: usize = 20_000;

/// `summary.json`. Any figure may be absent, since learners and data differ.
#[derive(Deserialize)]
pub struct Summary(Map<String, Value>);

impl Summary {
    pub fn number(&self, name: &str) -> Option<f64> {
        self.0.get(name)?.as_f64()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    pub fn subtitle(&self, classes: usize) -> String {
        let text = |name| self.get(name).map(plain);
        let parts = [
            (classes > 1).then(|| format!("{} classes", count(classes as u64))),
            text("label_rule").map(|rule| format!("label rule {rule}")),
            text("seed").map(|seed| format!("seed {seed}")),
            self.number("threads").map(|threads| counted(threads as usize, "thread")),
            text("simd"),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    pub fn health_warning(&self) -> Option<String> {
        self.0.get("health_warning")?.as_str().map(String::from)
    }

    pub fn cards(&self, score: Option<&Score>) -> Vec<Card> {
        let card = |label, name, unit: Unit, note: Option<String>| {
            Some(Card {
                label,
                value: unit.full(self.number(name)?),
                note: note.unwrap_or_default(),
            })
        };
        let number_of = |name, noun| self.number(name).map(|number| counted(number as usize, noun));
        let ratio = |a, b| Some(self.number(a)? / self.number(b)?).filter(|r| r.is_finite());
        let kept = ratio("live_connections", "initial_connections")
            .map(|share| format!("{:.0}% of those at the start", 100.0 * share));
        let bytes_each = ratio("graph_bytes", "live_connections")
            .map(|bytes| format!("{bytes:.1} bytes a connection"));
        let test_speed = ratio("test_items", "test_seconds")
            .map(|speed| format!("{} items a second", Unit::Count.full(speed)));
        let share = |label, share: Option<f64>, note| {
            Some(Card { label, value: Unit::Share.full(share?), note })
        };
        let commonest = score.and_then(Score::commonest).map(|it| shorten(&it.class, 40));
        let cards = [
            card("Test accuracy", "accuracy", Unit::Share, number_of("test_items", "item")),
            share(
                "Balanced accuracy",
                score.and_then(|it| it.balanced_accuracy),
                "the mean of the classes' recalls".into(),
            ),
            share(
                "Baseline",
                score.and_then(|it| it.baseline_accuracy),
                format!("by always answering {}", commonest.unwrap_or_default()),
            ),
            card("Weighted accuracy", "weighted_accuracy", Unit::Share, None),
            card(
                "On last frames",
                "last_frame_accuracy",
                Unit::Share,
                Some("of test clips".into()),
            ),
            card("Validation accuracy", "validation_accuracy", Unit::Share, None),
            card("Groups", "groups", Unit::Count, Some("of items that belong together".into())),
            card("Training", "train_seconds", Unit::Seconds, number_of("train_frames", "frame")),
            card("Testing", "test_seconds", Unit::Seconds, test_speed),
            card("Live connections", "live_connections", Unit::Count, kept),
            card("Memory", "graph_bytes", Unit::Bytes, bytes_each),
        ];
        cards.into_iter().flatten().collect()
    }

    pub fn section(&self, config: &Value) -> Section {
        let config: String = format!("{config:#}").chars().take(CONFIG_LENGTH).collect();
        let figures = self.0.iter().filter(|(name, _)| *name != "per_class");
        Section::new("Record", []).followed_by(html! {
            details.wide {
                summary { "summary.json" }
                table {
                    @for (name, value) in figures { tr { th { (name) } td { (plain(value)) } } }
                }
            }
            details.wide { summary { "config.json" } pre { (config) } }
        })
    }
}

fn plain(value: &Value) -> String {
    shorten(&value.as_str().map_or_else(|| value.to_string(), String::from), 200)
}
