//! A stream's running accuracy, on a terminal.

use std::io::{self, IsTerminal};

use areanet_experiment::live::Tally;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::console;

/// Off a terminal it shows nothing but notes.
#[derive(Clone)]
pub struct Status {
    pub bar: ProgressBar,
    pub is_shown: bool,
}

impl Status {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_msg}").expect("the template is well formed");
        let bar = ProgressBar::no_length().with_style(style);
        Self { bar, is_shown: io::stderr().is_terminal() }
    }

    pub fn say(&self, line: &str) {
        self.bar.suspend(|| console::say(line));
    }

    pub fn show(&self, tally: &Tally) {
        self.bar.set_message(sentence(tally));
    }

    pub fn mark_drift(&self, index: u64) {
        if self.is_shown {
            self.say(&format!("drift at frame {index}: the rate of mistakes has risen"));
        }
    }

    pub fn mark_alarm(&self, index: u64, sources: &str) {
        if self.is_shown {
            self.say(&format!("alarm at frame {index}: {sources}"));
        }
    }

    /// Leaves the last figures on the screen.
    pub fn finish(&self, tally: &Tally) {
        self.bar.finish_and_clear();
        if self.is_shown && tally.all.frames > 0 {
            console::say(&sentence(tally));
        }
    }
}

fn sentence(tally: &Tally) -> String {
    let mut text = format!("{} frames", HumanCount(tally.frames));
    if let Some(accuracy) = tally.all.accuracy() {
        let (all, recent) = (100.0 * accuracy, 100.0 * tally.recent_accuracy);
        text += &format!(", accuracy {all:.1}% in all and {recent:.1}% of late");
    }
    match tally.drift_count {
        0 => text,
        1 => text + ", 1 drift",
        count => format!("{text}, {count} drifts"),
    }
}
