//! The terminal: progress and notes on stderr, and results on stdout. All output passes through
//! here, so that no name from a file can act on the terminal.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use areanet_experiment::{Control, Event, Stage};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;
use serde::Serialize;

use crate::escape::{Escaping, printable};
use crate::failure::{Failure, Outcome};
use crate::signals;

/// How often a log that is no terminal hears of progress.
const QUIET_PAUSE: Duration = Duration::from_secs(5);

/// Writes a line to stderr. If nobody listens there, the work goes on.
pub fn say(line: &str) {
    writeln!(io::stderr(), "{}", printable(line)).ok();
}

/// Writes a line of text or JSON to stdout.
pub fn print(line: impl AsRef<str>) -> Outcome {
    Ok(writeln!(io::stdout(), "{}", printable(line.as_ref()))?)
}

/// Stdout for data such as CSV, to be flushed at the end. A file or a pipe gets the very bytes.
pub fn data_output() -> Box<dyn Write> {
    let stdout = BufWriter::new(io::stdout().lock());
    if io::stdout().is_terminal() { Box::new(Escaping::new(stdout)) } else { Box::new(stdout) }
}

/// Writes `value` to stdout as indented JSON.
pub fn print_json(value: &impl Serialize) -> Outcome {
    print(serde_json::to_string_pretty(value).map_err(io::Error::from)?)
}

/// `path` as it can be pasted into a shell.
pub fn pasteable(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), String::from)
}

/// Does `work` while showing its progress. Signals end the process as usual.
pub fn watch<T>(work: impl FnOnce(Control) -> T) -> T {
    let display = Display::default();
    work(Control { stop: None, on_event: Some(&|event| display.show(event)) })
}

/// Like [`watch`], but signals raise the stop flag. They still kill while data is being loaded,
/// when there is nothing to save.
pub fn watch_until_stopped<T>(work: impl FnOnce(Control) -> T) -> Outcome<T> {
    let loading = Arc::new(AtomicBool::new(false));
    let stop = stop_flag(&loading)?;
    let display = Display::default();
    let on_event = |event: Event| {
        if let Event::Progress { stage, .. } = event {
            loading.store(matches!(stage, Stage::Loading(_)), Ordering::Relaxed);
        }
        display.show(event);
    };
    Ok(work(Control { stop: Some(&stop), on_event: Some(&on_event) }))
}

/// [`signals::stop_flag`], for a command.
pub fn stop_flag(may_kill: &Arc<AtomicBool>) -> Outcome<Arc<AtomicBool>> {
    signals::stop_flag(may_kill)
        .map_err(|cause| Failure::Other(format!("cannot listen for signals: {cause}")))
}

#[derive(Default)]
struct Display(Mutex<Option<Shown>>);

/// The stage under way. Off a terminal its bar draws nothing, and only estimates the time.
struct Shown {
    verb: String,
    bar: ProgressBar,
    last_line: Instant,
}

impl Display {
    fn show(&self, event: Event) {
        let mut shown = self.0.lock();
        let (stage, done, total, accuracy) = match (event, &*shown) {
            (Event::Note(text), Some(shown)) => return shown.bar.suspend(|| say(text)),
            (Event::Note(text), None) => return say(text),
            (Event::Progress { stage, done, total, accuracy }, _) => (stage, done, total, accuracy),
        };
        let (verb, unit) = words(stage);
        shown.take_if(|shown| shown.verb != verb || shown.bar.length() != Some(total));
        let Shown { bar, last_line, .. } =
            shown.get_or_insert_with(|| Shown::new(verb, unit, done, total));
        if let Some(accuracy) = accuracy {
            bar.set_message(format!(", {:.1}% right", 100.0 * accuracy));
        }
        bar.set_position(done);
        if !io::stderr().is_terminal() && last_line.elapsed() >= QUIET_PAUSE {
            *last_line = Instant::now();
            let left = bar.eta().as_secs();
            say(&format!("{verb}: {done} of {total}{unit}{}, about {left} s left", bar.message()));
        }
    }
}

impl Shown {
    fn new(verb: &str, unit: &str, done: u64, total: u64) -> Self {
        let template = format!(
            "{{prefix}} {{wide_bar}} {{human_pos}}/{{human_len}}{unit}{{msg}}, {{eta}} left"
        );
        let style = ProgressStyle::with_template(&template).expect("the template is well formed");
        let bar = ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear);
        // What a resumed run did earlier says nothing about the time that is left.
        bar.set_position(done);
        bar.reset_eta();
        bar.set_prefix(printable(verb).into_owned());
        Self { verb: verb.to_owned(), bar, last_line: Instant::now() }
    }
}

fn words(stage: Stage<'_>) -> (&str, &'static str) {
    match stage {
        Stage::Loading(task) => (task, ""),
        Stage::Training => ("training", " frames"),
        Stage::Predicting => ("predicting", " frames"),
        Stage::Sweeping => ("sweeping", " jobs"),
    }
}
