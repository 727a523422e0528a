//! How a caller watches long work and stops it.

use std::sync::atomic::{AtomicBool, Ordering};

use areanet_data::Step;

use crate::error::{Error, Result};

/// What is being done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage<'a> {
    /// Downloading or reading data, in bytes or files. The text says which.
    Loading(&'a str),
    /// Learning, in frames.
    Training,
    /// Predicting, in frames.
    Predicting,
    /// Running a sweep, in jobs.
    Sweeping,
}

/// News of work under way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event<'a> {
    /// So much of a stage is done.
    Progress {
        /// What is being done.
        stage: Stage<'a>,
        /// How much of it is behind.
        done: u64,
        /// How much there is in all; 0 when that is unknown.
        total: u64,
        /// In training, the last interval's accuracy, predicted before learning.
        accuracy: Option<f64>,
    },
    /// Something that the user should know, such as what was chosen for them.
    Note(&'a str),
}

/// A stop flag and a progress callback. The default has neither.
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    /// Once this is true, work ends with [`Error::Stopped`] after the batch in hand.
    pub stop: Option<&'a AtomicBool>,
    /// Called between batches, and while reading from any thread.
    pub on_event: Option<&'a (dyn Fn(Event) + Sync)>,
}

impl Control<'_> {
    /// The same stop flag with no callback.
    pub fn silent(self) -> Self {
        Self { on_event: None, ..self }
    }

    /// Fails if the stop flag is up.
    pub fn check(self) -> Result<()> {
        match self.stop {
            Some(stop) if stop.load(Ordering::Relaxed) => Err(Error::Stopped),
            _ => Ok(()),
        }
    }

    /// Tells the user something.
    pub fn note(self, text: &str) {
        self.send(Event::Note(text));
    }

    /// A callback for the data crate, which passes its steps on as events.
    pub fn steps(self) -> impl Fn(Step) + Sync {
        move |step| self.progress(Stage::Loading(step.task), step.done, step.total)
    }

    pub(crate) fn progress(self, stage: Stage, done: u64, total: u64) {
        self.send(Event::Progress { stage, done, total, accuracy: None });
    }

    pub(crate) fn send(self, event: Event) {
        if let Some(on_event) = self.on_event {
            on_event(event);
        }
    }
}

/// The cores that this process may use.
pub fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
