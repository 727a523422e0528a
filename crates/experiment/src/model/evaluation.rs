//! Scores a model on labelled data, which it never learns from.

use std::collections::BTreeMap;

use areanet_data::stream::{Stream, StreamConfig};
use areanet_data::{Dataset, Frame};

use super::calibration::{Evidence, RECENT_FRAMES, winner};
use super::history::Hits;
use super::training::Pace;
use super::{Encoded, Model, Prediction, Score, predict};
use crate::{Control, Error, Result, Stage};

/// How many of the most confident mistakes are kept.
const WORST_MISTAKES: usize = 24;
/// How many of the first predictions on clips are kept.
const OPENING_FRAMES: usize = 64;

/// A score, and what it is made of.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The figures.
    pub score: Score,
    /// The model's classes, followed by those that only the data has.
    pub classes: Vec<String>,
    /// `(class, predicted class, count)`, for each count above zero.
    pub confusion: Vec<(u32, u32, u64)>,
    /// The most confident mistakes by their place in the stream, worst first.
    pub(crate) mistakes: Vec<(usize, Prediction)>,
    /// On clips, the first frames' predictions.
    pub(crate) opening: Vec<(usize, Prediction)>,
    pub(super) evidence: Evidence,
}

/// Accuracy over all frames, and over those that end a clip.
#[derive(Default)]
struct ClipHits {
    all: Hits,
    last: Hits,
}

impl ClipHits {
    fn add(&mut self, frame: &Frame, predicted: u32) {
        let Some(label) = frame.label else { return };
        self.all.add(predicted == label);
        if frame.ends_clip {
            self.last.add(predicted == label);
        }
    }
}

/// Scores one frame after another.
#[derive(Default)]
struct Scorer {
    has_clips: bool,
    temperature: f32,
    smoothing: f32,
    /// One frame in this many is kept as evidence.
    stride: usize,
    plain: ClipHits,
    smoothed: ClipHits,
    /// The weight of the frames that were right, and of all.
    weighted: (f64, f64),
    smoothed_scores: Vec<f32>,
    confusion: BTreeMap<(u32, u32), u64>,
    mistakes: Vec<(usize, Prediction)>,
    opening: Vec<(usize, Prediction)>,
    evidence: Evidence,
}

impl Scorer {
    fn add(&mut self, at: usize, frame: &Frame, weight: f64, scores: &mut [f32]) {
        let predicted = winner(scores);
        self.plain.add(frame, predicted);
        if self.has_clips {
            self.smoothed_scores.resize(scores.len(), 0.0);
            for (smoothed, &score) in self.smoothed_scores.iter_mut().zip(&*scores) {
                *smoothed = if frame.reset { score } else { self.smoothing * *smoothed + score };
            }
            self.smoothed.add(frame, winner(&self.smoothed_scores));
        }
        if at.is_multiple_of(self.stride) {
            self.evidence.add(scores, frame.label);
        }
        if let Some(label) = frame.label {
            *self.confusion.entry((label, predicted)).or_default() += 1;
            self.weighted.0 += if label == predicted { weight } else { 0.0 };
            self.weighted.1 += weight;
        }
        let wrong = frame.label.is_some_and(|label| label != predicted);
        let opens = self.has_clips && at < OPENING_FRAMES;
        if wrong || opens {
            let answer = (at, predict(scores, self.temperature));
            self.opening.extend(opens.then_some(answer));
            self.mistakes.extend(wrong.then_some(answer));
            if self.mistakes.len() > 16 * WORST_MISTAKES {
                self.keep_worst_mistakes();
            }
        }
    }

    fn keep_worst_mistakes(&mut self) {
        self.mistakes.sort_by(|(_, a), (_, b)| b.confidence.total_cmp(&a.confidence));
        self.mistakes.truncate(WORST_MISTAKES);
    }

    fn finish(mut self, test: &Encoded) -> Result<Evaluation> {
        self.keep_worst_mistakes();
        let unlabelled = || Error::Input(format!("{}: no frame shown has a label", test.origin));
        let confusion = self.confusion.into_iter().map(|((of, to), count)| (of, to, count));
        let confusion: Vec<_> = confusion.collect();
        let (right, all) = self.weighted;
        Ok(Evaluation {
            score: Score {
                weighted_accuracy: (all > 0.0).then(|| right / all),
                last_frame_accuracy: self.plain.last.accuracy().filter(|_| self.has_clips),
                smoothed_accuracy: self.smoothed.all.accuracy(),
                smoothed_last_frame_accuracy: self.smoothed.last.accuracy(),
                ..Score::of_confusion(&test.classes, &confusion).ok_or_else(unlabelled)?
            },
            classes: test.classes.clone(),
            confusion,
            mistakes: self.mistakes,
            opening: self.opening,
            evidence: self.evidence,
        })
    }
}

impl Model {
    /// Scores the model on `data` as it is. An item of a class that it never learned is a mistake.
    pub fn evaluate(&mut self, data: &Dataset, control: Control) -> Result<Evaluation> {
        self.evaluate_stream(data, &StreamConfig::in_order(), control)
    }

    /// Scores the model on `data` shown as `stream` says. The config's `test` gives a run's
    /// figures.
    pub fn evaluate_stream(
        &mut self,
        data: &Dataset,
        stream: &StreamConfig,
        control: Control,
    ) -> Result<Evaluation> {
        let test = self.encode_test(data, stream, control)?;
        self.score_stream(&test, &test.stream(self.config.seed)?, control)
    }

    pub(crate) fn score_stream(
        &mut self,
        test: &Encoded,
        stream: &Stream,
        control: Control,
    ) -> Result<Evaluation> {
        let mut scorer = Scorer {
            has_clips: stream.has_clips(),
            temperature: self.temperature,
            smoothing: self.config.record.smoothing,
            // Odd, so that it does not fall in step with clips of the usual lengths.
            stride: (stream.len() / (2 * RECENT_FRAMES)) | 1,
            ..Scorer::default()
        };
        let mut pace = Pace::new(self.classes.len());
        let outcome: Result<()> = stream.read(0, |reader| {
            while let Some(batch) = reader.next_batch(reader.position() + pace.frames()) {
                control.check()?;
                let hidden = batch.frames.iter().map(|&frame| Frame { label: None, ..frame });
                let hidden: Vec<_> = hidden.collect();
                let rows = pace.score(hidden.len(), |scores| self.learner.predict(&hidden, scores));
                for ((scores, frame), at) in rows.zip(&batch.frames).zip(batch.start..) {
                    let item = batch.items[at - batch.start];
                    let weight = item.and_then(|item| test.test_weights().get(item));
                    scorer.add(at, frame, weight.copied().unwrap_or(0.0), scores);
                }
                let done = batch.start + hidden.len();
                control.progress(Stage::Predicting, done as u64, stream.len() as u64);
            }
            Ok(())
        });
        self.rest();
        outcome.and_then(|()| scorer.finish(test))
    }
}
