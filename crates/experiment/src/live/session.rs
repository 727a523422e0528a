//! Answers a live stream's frames, and keeps what they teach.

use std::path::{Path, PathBuf};

use areanet_data::replace::{link_target, replace_file_like};
use areanet_data::{Encoding, Frame};

use super::feed::Entry;
use super::line::BadLine;
use crate::files::{self, Lock, Outlast};
use crate::{Error, Model, Result};

/// How a model meets a live stream.
#[derive(Clone, Debug, Default)]
pub struct SessionOptions {
    /// Whether each frame is learned after it is answered.
    pub learn: bool,
    /// The new file that learning is saved to. Left out, it is the model's own.
    pub out: Option<PathBuf>,
    /// Whether the state is cleared before a frame that does not say. Left out, a video is one
    /// clip, and JSON lines are stills until one of them starts a clip with `"reset": true`.
    pub reset: Option<bool>,
}

/// The answer for one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Answer<'a> {
    /// The likeliest class, predicted before the frame was learned.
    pub label: &'a str,
    /// The probability that it is right.
    pub confidence: f32,
}

/// A saved model at work on a live stream.
pub struct Session {
    model: Model,
    reset: Option<bool>,
    /// Where learning is saved; none if nothing is learned.
    saver: Option<Saver>,
    has_begun: bool,
    /// Whether a line has said that it starts a clip.
    marks_clips: bool,
}

/// Where a session saves, and what it has saved.
struct Saver {
    path: PathBuf,
    /// The model that it began with. New files are open to the same users.
    source: PathBuf,
    /// Where the model that `path` held at the start is still to be kept.
    backup: Option<PathBuf>,
    has_news: bool,
    has_saved: bool,
    _lock: Lock,
}

impl Session {
    /// Loads a model file, or the one in a run's folder. Learning that could not be saved is
    /// refused here, before any is done.
    pub fn open(model: &Path, options: &SessionOptions, threads: usize) -> Result<Self> {
        let own = Model::file_at(model);
        let saver = options.learn.then(|| Saver::claim(&own, options.out.as_deref()));
        let saver = saver.transpose()?;
        let model = Model::load(own, threads)?;
        Ok(Self { model, reset: options.reset, saver, has_begun: false, marks_clips: false })
    }

    /// The encoding that a [`Feed`](super::Feed) for this session needs.
    pub fn encoding(&self) -> &Encoding {
        self.model.encoding()
    }

    /// Answers a frame and then, if told to, learns it. A bad entry changes nothing.
    pub fn answer(&mut self, entry: &Entry) -> Result<Answer<'_>, BadLine> {
        let arrival = entry.frame.as_ref().map_err(BadLine::clone)?;
        let is_still = entry.line.is_some() && !self.marks_clips;
        // The state that the model was saved in belongs to another stream.
        let reset = arrival.reset.or(self.reset).unwrap_or(is_still) || !self.has_begun;
        let values = arrival.values.as_row();
        let frame = Frame { values, label: None, reset, ends_clip: false };
        let prediction = match &mut self.saver {
            Some(saver) => {
                let learned = self.model.learn_frame(frame, arrival.label.as_deref());
                saver.has_news |= learned.is_ok();
                learned
            }
            None => self.model.step(frame, false),
        };
        let prediction = prediction.map_err(|error| BadLine::Refused(error.to_string()))?;
        let prediction = self.model.temper(prediction, arrival.familiarity);
        self.has_begun = true;
        self.marks_clips |= arrival.reset == Some(true);
        let label = &self.model.classes()[prediction.class as usize];
        Ok(Answer { label, confidence: prediction.confidence })
    }

    /// Saves what was learned since the last save, if anything was. The file is replaced in one
    /// step, so it always holds a whole model.
    pub fn save(&mut self) -> Result<()> {
        let Some(saver) = self.saver.as_mut().filter(|it| it.has_news) else { return Ok(()) };
        if let Some(backup) = &saver.backup {
            let before = std::fs::read(&saver.path).map_err(Error::writing(backup))?;
            saver.write(backup, &before)?;
            saver.backup = None;
        }
        self.model.calibrate_on_recent();
        saver.write(&saver.path, &self.model.to_bytes()?)?;
        // Saving copies the model, and a stream may go on for days.
        areanet_network::kernels::memory::return_freed_memory();
        (saver.has_news, saver.has_saved) = (false, true);
        Ok(())
    }

    /// The file that learning was saved to, once any was.
    pub fn saved_to(&self) -> Option<&Path> {
        self.saver.as_ref().filter(|saver| saver.has_saved).map(|saver| saver.path.as_path())
    }
}

impl Saver {
    fn claim(own: &Path, out: Option<&Path>) -> Result<Self> {
        // Through a link, it is the file linked to that learns.
        let own = own.canonicalize().map_err(|cause| Error::in_file(own, cause))?;
        let path = match out {
            Some(out) if out.exists() => {
                return Err(Error::in_file(out, "it exists already; give --out a new file"));
            }
            Some(out) => files::absolute(&link_target(out))?,
            None if own.metadata().is_ok_and(|file| file.permissions().readonly()) => {
                return Err(Error::in_file(&own, "it is read-only; give --out a new file"));
            }
            None => own.clone(),
        };
        let beside = |prefix: &str, suffix: &str| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            path.with_file_name(format!("{prefix}{name}{suffix}"))
        };
        // The model's own file is replaced by each save, so the lock is a file of its own.
        let lock = Lock::try_take(&beside(".", ".lock")).map_err(Error::writing(&path))?;
        let lock = lock.ok_or_else(|| Error::Busy(path.clone()))?;
        let backup = out.is_none().then(|| beside("", ".orig")).filter(|it| !it.exists());
        Ok(Self { path, source: own, backup, has_news: false, has_saved: false, _lock: lock })
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        replace_file_like(&self.source, path, bytes, Outlast::PowerCut)
            .map_err(Error::writing(path))
    }
}
