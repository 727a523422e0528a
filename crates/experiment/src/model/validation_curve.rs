//! The validation curve: now and then, training scores a sample of the validation share.

use areanet_data::Frame;
use areanet_data::stream::Stream;

use super::calibration::winner;
use super::history::Hits;
use super::training::Pace;
use crate::learner::Learner;

const POINTS: usize = 10;
/// All points together predict this share of the frames that are learned, within these bounds for each.
const SHARE: f64 = 0.2;
const FEWEST_FRAMES: usize = 250;
const MOST_FRAMES: usize = 2000;

/// What is scored, and when.
pub(super) struct ValidationCurve<'a> {
    stream: &'a Stream<'a>,
    /// Every point has the same first frames of it.
    frames: usize,
    training_frames: usize,
}

impl<'a> ValidationCurve<'a> {
    /// `stream` must be shuffled, as only its start may be read.
    pub fn new(stream: &'a Stream<'a>, training_frames: usize) -> Self {
        let frames = (SHARE * training_frames as f64) as usize / POINTS;
        let frames = frames.clamp(FEWEST_FRAMES, MOST_FRAMES).min(stream.len());
        Self { stream, frames, training_frames }
    }

    /// Whether the interval from frame `start` to `end` completes a tenth of the training.
    pub fn is_due(&self, start: usize, end: usize) -> bool {
        start * POINTS / self.training_frames < end * POINTS / self.training_frames
    }

    /// The accuracy now. It leaves the learner exactly as it was, even within a clip.
    pub fn score(&self, learner: &mut dyn Learner, classes: usize) -> Option<f64> {
        match learner.engine_mut() {
            _ if classes == 0 => None,
            Some(engine) => engine.aside(|engine| self.accuracy(engine, classes)),
            None => self.accuracy(learner, classes),
        }
    }

    fn accuracy(&self, learner: &mut dyn Learner, classes: usize) -> Option<f64> {
        let (mut hits, mut pace) = (Hits::default(), Pace::new(classes));
        self.stream.read(0, |reader| {
            while reader.position() < self.frames
                && let Some(batch) =
                    reader.next_batch(self.frames.min(reader.position() + pace.frames()))
            {
                let hidden: Vec<_> =
                    batch.frames.iter().map(|&it| Frame { label: None, ..it }).collect();
                let rows = pace.score(hidden.len(), |scores| learner.predict(&hidden, scores));
                for (scores, frame) in rows.zip(&batch.frames) {
                    frame.label.into_iter().for_each(|label| hits.add(winner(scores) == label));
                }
            }
        });
        hits.accuracy()
    }
}
