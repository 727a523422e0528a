//! `areanet stream`.

mod output;
mod read_ahead;
mod status;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use areanet_experiment::MOST_AHEAD;
use areanet_experiment::live::{Entry, Feed, FeedOptions, Session, SessionOptions};
use areanet_report::StreamReport;
use clap::{ArgGroup, Args};
use parking_lot::FairMutex;
use serde_json::json;

use self::output::{FlushingReader, Output};
use self::read_ahead::read_ahead;
use self::status::Status;
use crate::console;
use crate::failure::{Failure, Outcome};

/// How often a stream looks for a signal, and shows its accuracy.
const HEARTBEAT: Duration = Duration::from_millis(50);
const READ_BYTES: usize = 1 << 16;

#[derive(Args)]
#[command(
    group(ArgGroup::new("learning").args(["new", "learn"]).multiple(true)),
    override_usage = "areanet stream --new [OPTIONS] [FILE]\n       \
        areanet stream [OPTIONS] <MODEL> [FILE]"
)]
pub struct Stream {
    /// A model file, or the run folder that holds one
    #[arg(required_unless_present = "new")]
    model: Option<PathBuf>,
    /// CSV with a header, JSON lines such as {"frame": {"size": 3}, "label": "a"}, or Y4M video
    /// [default: stdin]
    #[arg(value_name = "FILE")]
    input: Option<PathBuf>,
    /// Start from nothing, with no MODEL: answer each frame, and then learn it
    #[arg(long)]
    new: bool,
    /// Learn each frame after answering it, and save to MODEL; the original stays as MODEL.orig
    #[arg(long)]
    learn: bool,
    /// The column of classes [default: the model's, or one headed label, target, class or y]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The column of numbers to predict, in place of classes
    #[arg(long, value_name = "COLUMN", conflicts_with = "label")]
    value: Option<String>,
    /// Answer for the row N later; the answer may then use this row's label or value
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=MOST_AHEAD as i64))]
    ahead: Option<u16>,
    /// Save the model to this new file, and leave any MODEL as it is
    #[arg(long, value_name = "FILE", requires = "learning")]
    out: Option<PathBuf>,
    /// Print one JSON object at the end, in place of a line for each frame
    #[arg(long)]
    summary: bool,
    /// Write a page with the series, its forecast and alarms, or the accuracy over time
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Seconds between saves of the model and the report
    #[arg(long, value_name = "N", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    save_every: u32,
    /// Whether the state is cleared before a frame that does not say [default: false for video;
    /// for lines, true until one starts a clip with "reset": true]
    #[arg(long, value_name = "BOOL")]
    reset: Option<bool>,
    /// The decimal mark of CSV [default: as its cells show]
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    decimal: Option<String>,
    /// How many threads work on a frame; more pay only in large networks
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// Changes nothing: the output is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

/// Reads frames and writes their answers. Either may block for ever.
struct Answering {
    /// With none, stdin.
    input: Option<PathBuf>,
    origin: String,
    options: FeedOptions,
    writes_lines: bool,
    session: Arc<FairMutex<Session>>,
    status: Status,
    stop: Arc<AtomicBool>,
}

impl Stream {
    pub fn execute(self) -> Outcome {
        let began = Instant::now();
        let (model, input) = self.paths()?;
        let origin = input.map_or("stdin".into(), |path| path.display().to_string());
        let report =
            self.report.as_deref().map(|path| self.report_at(path, &origin)).transpose()?;
        let learn = self.learn || self.new;
        let options = SessionOptions {
            learn,
            out: self.out.clone(),
            reset: self.reset,
            value: self.value.clone(),
            ahead: self.ahead.map(usize::from),
        };
        let session = match model {
            Some(model) => Session::open(model, &options, self.threads.into())?,
            None => Session::new(&options, self.threads.into())?,
        };
        let decimal = self.decimal.as_ref().and_then(|mark| mark.chars().next());
        let options = session.feed_options(self.label.clone(), decimal)?;
        let (session, status) = (Arc::new(FairMutex::new(session)), Status::new());
        // With nothing to keep, signals end the process as usual.
        let has_results = learn || self.summary || report.is_some();
        let stop = if has_results { console::stop_flag(&Arc::default())? } else { Arc::default() };
        let answering = Answering {
            input: input.map(Path::to_owned),
            origin: origin.clone(),
            options,
            writes_lines: !self.summary,
            session: Arc::clone(&session),
            status: status.clone(),
            stop: Arc::clone(&stop),
        };
        let save = |session: &mut Session| -> Outcome {
            session.save()?;
            let seconds = began.elapsed().as_secs_f64();
            Ok(report.iter().try_for_each(|report| report.write(session, seconds))?)
        };

        let (ended, end) = mpsc::channel();
        let thread = thread::spawn(move || ended.send(answering.run()));
        let (pause, mut saved) = (Duration::from_secs(self.save_every.into()), Instant::now());
        let outcome = loop {
            // After a signal it has one more beat to write what it holds, and is then left behind.
            let is_stopping = stop.load(Ordering::Relaxed);
            match end.recv_timeout(HEARTBEAT) {
                Ok(outcome) => break outcome,
                Err(RecvTimeoutError::Timeout) if is_stopping => break Ok(()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    std::panic::resume_unwind(thread.join().expect_err("it sends before it ends"))
                }
            }
            if status.is_shown {
                status.show(session.lock().tally());
            }
            if saved.elapsed() >= pause {
                let outcome = save(&mut session.lock());
                if let Some((_, error)) = outcome.err().and_then(Failure::into_error) {
                    status.say(&format!("warning: {error}; the next save tries again"));
                }
                saved = Instant::now();
            }
        };

        // The lock is kept, so that no frame is answered after the last save.
        let session = parking_lot::FairMutexGuard::leak(session.lock());
        let seconds = began.elapsed().as_secs_f64();
        status.finish(session.tally());
        if outcome.is_ok() || session.tally().frames > 0 {
            save(session)?;
        }
        self.sum_up(session, &origin, outcome.is_ok());
        outcome?;
        match self.summary {
            true => console::print(json!(session.tally().summary(seconds)).to_string()),
            false => Ok(()),
        }
    }

    /// The model, unless the stream starts from nothing, and the input, unless that is stdin.
    fn paths(&self) -> Outcome<(Option<&Path>, Option<&Path>)> {
        let (model, input) = match (self.model.as_deref(), self.input.as_deref()) {
            (input, None) if self.new => (None, input),
            _ if self.new => {
                let problem = "--new takes no model, only a file; --learn goes on from a model";
                return Err(Failure::BadInput(problem.into()));
            }
            paths => paths,
        };
        Ok((model, input.filter(|path| path.as_os_str() != "-")))
    }

    fn report_at(&self, path: &Path, origin: &str) -> Outcome<StreamReport> {
        let absolute = |path: &Path| std::path::absolute(path).ok();
        if self.out.as_deref().is_some_and(|out| absolute(out) == absolute(path)) {
            return Err(Failure::BadInput("--report and --out name the same file".into()));
        }
        Ok(StreamReport::at(path, origin)?)
    }

    fn sum_up(&self, session: &Session, origin: &str, has_ended_well: bool) {
        let tally = session.tally();
        if tally.bad_lines > 0 {
            let (bad, all) = (tally.bad_lines, tally.bad_lines + tally.frames);
            console::say(&format!("warning: {bad} of the {all} lines of {origin} were bad"));
        }
        if let Some(model) = session.regressor() {
            if let Some(column) =
                self.value.as_ref().filter(|_| tally.frames > 0 && tally.values == 0)
            {
                console::say(&format!(
                    "warning: no frame of {origin} had a value under {column:?}"
                ));
            }
            if let periods @ [_, ..] = model.periods() {
                console::say(&format!(
                    "the series repeats most after these numbers of rows: {periods:?}"
                ));
            }
        } else if let Some(label) =
            self.label.as_ref().filter(|_| tally.frames > 0 && tally.all.frames == 0)
        {
            console::say(&format!("warning: no frame of {origin} had a label under {label:?}"));
        } else if self.new && tally.frames > 0 && tally.all.frames == 0 {
            console::say(&format!("no frame of {origin} had a label; --label names their column"));
        }
        match (session.saved_to(), &self.out) {
            (Some(path), _) => console::say(&format!("what was learned is in {}", path.display())),
            (None, Some(out)) if has_ended_well => {
                console::say(&format!("no frame was learned, so {} was not made", out.display()));
            }
            (None, _) => {}
        }
    }
}

impl Answering {
    /// Writes a line for each frame of the input, until that ends or a signal has come.
    fn run(self) -> Outcome {
        let open = |path| {
            File::open(path).map_err(|cause| Failure::BadInput(format!("{}: {cause}", self.origin)))
        };
        let output = RefCell::new(Output::new(&self.status.bar, self.options.has_values));
        let mut has_told_why = false;
        let mut answer = |entry: &Entry| self.answer(entry, &output, &mut has_told_why);
        let outcome = match self.input.as_ref().map(open).transpose()? {
            // A file never waits for an answer, as the other end of a pipe may.
            Some(file) if file.metadata()?.is_file() => read_ahead(self.feed(file)?, answer),
            pipe => {
                let input: Box<dyn Read> = match pipe {
                    Some(pipe) => Box::new(pipe),
                    None => Box::new(io::stdin().lock()),
                };
                let feed = self.feed(FlushingReader { input, output: &output })?;
                let mut flows = feed.map(|entry| answer(&entry?));
                flows.find(|it| !matches!(it, Ok(Continue(())))).transpose().map(drop)
            }
        };
        output.borrow_mut().flush()?;
        outcome
    }

    fn feed<R: Read>(&self, input: R) -> Outcome<Feed<BufReader<R>>> {
        let input = BufReader::with_capacity(READ_BYTES, input);
        Ok(Feed::new(input, &self.origin, self.options.clone())?)
    }

    /// Answers one entry, and says whether to go on.
    fn answer(
        &self,
        entry: &Entry,
        output: &RefCell<Output>,
        has_told_why: &mut bool,
    ) -> Outcome<ControlFlow<()>> {
        let mut output = output.borrow_mut();
        entry.notes.iter().for_each(|note| self.status.say(note));
        let (mut session, mut alarm) = (self.session.lock(), None);
        let answer = session.answer(entry).map_err(|error| error.within(&self.origin))?;
        match &answer {
            Ok(answer) if self.writes_lines => output.add_answer(entry.index, answer),
            Err(problem) if self.writes_lines => output.add_error(entry, problem),
            _ => {}
        }
        if let Some(answer) = answer.as_ref().ok().filter(|it| it.surprise.is_alarm) {
            alarm = Some(answer.surprise.sources.join("; "));
        }
        let is_drift = answer.map(|answer| answer.is_drift);
        drop(session);
        alarm.inspect(|sources| self.status.mark_alarm(entry.index, sources));
        match is_drift {
            Ok(true) => self.status.mark_drift(entry.index),
            Err(problem) if !self.writes_lines && !*has_told_why => {
                let (origin, line) = (&self.origin, entry.line.unwrap_or_default());
                self.status.say(&format!("{origin}: line {line} is the first bad one: {problem}"));
                *has_told_why = true;
            }
            _ => {}
        }
        if self.stop.load(Ordering::Relaxed) {
            return Ok(Break(()));
        }
        if output.is_full() {
            output.flush()?;
        }
        Ok(Continue(()))
    }
}
