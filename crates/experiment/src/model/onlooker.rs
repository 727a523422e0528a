//! Who attends a training between its batches.

use areanet_data::Frame;

use super::calibration::winner;
use super::{History, Model, Pause};
use crate::Result;

/// Sees a training frame by frame, and sets its pace. The result stays the same, unless it changes
/// the model.
pub trait Onlooker {
    /// Called before `next` is learned, in a stream of `total` frames. It may wait, and gives how
    /// many frames to learn before the next call.
    fn before(&mut self, model: &mut Model, next: Frame, total: usize) -> usize;

    /// Called after so many `frames`, of which so many had a label and so many were predicted right.
    fn after(&mut self, model: &Model, frames: usize, labelled: usize, right: usize);
}

/// What training calls. A closure is one that only pauses.
pub(crate) trait Attendant {
    fn learn(&mut self, model: &mut Model, frames: &[Frame], scores: &mut [f32], _total: usize) {
        model.learn_batch(frames, scores);
    }

    /// Sees a model and a history from which training can go on exactly.
    fn pause(&mut self, _: &Model, _: &History, _: Pause) -> Result<()> {
        Ok(())
    }
}

impl Attendant for () {}

impl<F: FnMut(&Model, &History, Pause) -> Result<()>> Attendant for F {
    fn pause(&mut self, model: &Model, history: &History, pause: Pause) -> Result<()> {
        self(model, history, pause)
    }
}

impl Attendant for &mut dyn Onlooker {
    fn learn(&mut self, model: &mut Model, frames: &[Frame], scores: &mut [f32], total: usize) {
        let (classes, mut done) = (model.classes.len(), 0);
        while let Some(&next) = frames.get(done) {
            let count = self.before(model, next, total).clamp(1, frames.len() - done);
            let frames = &frames[done..][..count];
            let scores = &mut scores[done * classes..][..count * classes];
            model.learn_batch(frames, scores);
            let rows = scores.chunks(classes.max(1)).zip(frames);
            let hits = rows.filter_map(|(row, frame)| Some(frame.label? == winner(row)));
            self.after(model, count, hits.clone().count(), hits.filter(|&hit| hit).count());
            done += count;
        }
    }
}

impl Model {
    fn learn_batch(&mut self, frames: &[Frame], scores: &mut [f32]) {
        self.learner.learn(frames, scores);
        self.frames_learned = self.frames_learned.saturating_add(frames.len() as u64);
    }
}
