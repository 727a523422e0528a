//! How a stream's answers have fared, in bounded memory. Each was given before its label was seen.

use serde::Serialize;

use super::course::{Course, Moment};
use crate::model::Learned;
use crate::numbers::Errors;
use crate::{Estimate, Surprise, ValueScore};

/// A full curve joins its stretches in pairs.
const MOST_STRETCHES: usize = 128;
const FIRST_STRETCH: u64 = 25;
/// Even steps of confidence.
const CONFIDENCE_BINS: usize = 10;
/// Only the latest drifts are listed.
const MOST_DRIFTS: usize = 1000;
/// The running accuracy is the mean of about so many labelled frames.
const RECENT_FRAMES: u64 = 1000;

/// Sums over some labelled frames.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// How many there were.
    pub frames: u64,
    /// How many were answered right. No answer is a wrong one.
    pub right: u64,
    /// How many had the label of the one before.
    pub repeats: u64,
    /// The sum of their confidences.
    pub confidence: f64,
    /// The index in the stream of the last.
    pub last: u64,
}

impl Counts {
    fn add(&mut self, later: Self) {
        self.frames += later.frames;
        self.right += later.right;
        self.repeats += later.repeats;
        self.confidence += later.confidence;
        self.last = later.last;
    }

    /// `sum` for each frame, if there was one.
    pub fn mean(&self, sum: f64) -> Option<f64> {
        (self.frames > 0).then(|| sum / self.frames as f64)
    }

    /// The share that was right.
    pub fn accuracy(&self) -> Option<f64> {
        self.mean(self.right as f64)
    }
}

/// The score of a stream so far.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Frames that were answered.
    pub frames: u64,
    /// Lines that were not.
    pub bad_lines: u64,
    /// Frames that had a number to predict.
    pub values: u64,
    /// All labelled frames.
    pub all: Counts,
    /// The accuracy on the latest of them.
    pub recent_accuracy: f64,
    /// The labelled frames in stretches of one length; the last may be shorter.
    pub curve: Vec<Counts>,
    /// Those that had an answer, by its confidence, in even steps from 0 to 1.
    pub by_confidence: [Counts; CONFIDENCE_BINS],
    /// Those of each of the model's classes.
    pub by_class: Vec<Counts>,
    /// How many drifts there were.
    pub drift_count: u64,
    /// The index of the frame at which each of the latest was noticed.
    pub drifts: Vec<u64>,
    /// The series, its surprise and the alarms.
    pub course: Course,
    /// Of the answers for numbers, and of repeating the latest value that they could have used.
    errors: [Errors; 2],
    latest_values: std::collections::VecDeque<f64>,
    /// How often the curve's stretches have been joined.
    halvings: u32,
    last_label: String,
}

/// What `stream --summary` prints. The shares are null where no frame had a label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StreamSummary {
    /// Frames that were answered.
    pub frames: u64,
    /// From the start of the command to the end of the stream.
    pub seconds: f64,
    /// The share of the labelled frames that were answered right.
    pub accuracy: Option<f64>,
    /// The mean of the classes' recalls.
    pub balanced_accuracy: Option<f64>,
    /// The accuracy of repeating the last label.
    pub no_change_accuracy: Option<f64>,
    /// The expected calibration error, over ten even steps of confidence.
    pub calibration_error: Option<f64>,
    /// Frames that had a label.
    pub labelled_frames: u64,
    /// Lines that were not answered.
    pub bad_lines: u64,
    /// How many drifts there were.
    pub drift_count: u64,
    /// The index of the frame at which each was noticed; of more than 1,000, only the latest.
    pub drifts: Vec<u64>,
    /// How many alarms there were.
    pub alarm_count: u64,
    /// The index of each one's frame; of more than 1,000, only the latest.
    pub alarms: Vec<u64>,
    /// Where numbers were predicted, how far they were missed.
    #[serde(flatten)]
    pub errors: Option<ValueScore>,
    /// The mean absolute error of repeating the latest value that an answer could have used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_change_error: Option<f64>,
}

impl Tally {
    /// Takes a frame's surprise, and the answer that was given for its number.
    pub(super) fn follow(&mut self, index: u64, surprise: &Surprise, forecast: Option<Estimate>) {
        let moment = Moment { index, value: surprise.series, forecast, surprise: surprise.level };
        self.course.add(moment, surprise.is_alarm.then_some(&surprise.sources));
    }

    /// Takes a frame of a stream of numbers, whose answer was given `ahead` rows before.
    pub(super) fn add_value(&mut self, value: Option<f64>, answer: Option<Estimate>, ahead: usize) {
        self.frames += 1;
        let latest = &mut self.latest_values;
        let last = latest.back().copied().unwrap_or(f64::NAN);
        let repeated = (latest.len() >= ahead.max(1)).then(|| latest.pop_front()).flatten();
        latest.push_back(value.unwrap_or(last));
        self.values += u64::from(value.is_some());
        let Some((value, answer)) = value.zip(answer) else { return };
        self.errors[0].add(answer, value);
        if let Some(repeated) = repeated.filter(|it| !it.is_nan()) {
            self.errors[1].add(Estimate { value: repeated, interval: None }, value);
        }
    }

    pub(super) fn add(&mut self, index: u64, label: Option<&str>, learned: Learned) {
        self.frames += 1;
        let Some(label) = label else { return };
        let is_right = learned.prediction.is_some_and(|it| Some(it.class) == learned.label);
        let confidence = learned.prediction.map_or(0.0, |it| f64::from(it.confidence));
        let repeats = u64::from(label == self.last_label);
        let one = Counts { frames: 1, right: is_right.into(), repeats, confidence, last: index };
        label.clone_into(&mut self.last_label);

        self.all.add(one);
        let frames = self.all.frames.min(RECENT_FRAMES) as f64;
        self.recent_accuracy += (one.right as f64 - self.recent_accuracy) / frames;
        self.extend_curve(one);
        if learned.prediction.is_some() {
            let bin = (confidence * CONFIDENCE_BINS as f64) as usize;
            self.by_confidence[bin.min(CONFIDENCE_BINS - 1)].add(one);
        }
        if let Some(class) = learned.label.map(|class| class as usize) {
            self.by_class.resize(self.by_class.len().max(class + 1), Counts::default());
            self.by_class[class].add(one);
        }
        if learned.is_drift {
            self.drift_count += 1;
            self.drifts.drain(..self.drifts.len().saturating_sub(MOST_DRIFTS - 1));
            self.drifts.push(index);
        }
    }

    fn extend_curve(&mut self, one: Counts) {
        match self.curve.last_mut() {
            Some(last) if last.frames < FIRST_STRETCH << self.halvings => return last.add(one),
            _ => {}
        }
        if self.curve.len() == MOST_STRETCHES {
            let joined = |pair: &[Counts]| {
                let mut both = pair[0];
                both.add(pair[1]);
                both
            };
            self.curve = self.curve.as_chunks::<2>().0.iter().map(|it| joined(it)).collect();
            self.halvings += 1;
        }
        self.curve.push(one);
    }

    /// Its figures, for a stream that has taken `seconds`.
    pub fn summary(&self, seconds: f64) -> StreamSummary {
        let recalls: Vec<_> = self.by_class.iter().filter_map(Counts::accuracy).collect();
        let answered: u64 = self.by_confidence.iter().map(|bin| bin.frames).sum();
        let gaps = self.by_confidence.iter().map(|bin| (bin.confidence - bin.right as f64).abs());
        StreamSummary {
            frames: self.frames,
            seconds,
            accuracy: self.all.accuracy(),
            balanced_accuracy: (!recalls.is_empty())
                .then(|| recalls.iter().sum::<f64>() / recalls.len() as f64),
            no_change_accuracy: self.all.mean(self.all.repeats as f64),
            calibration_error: (answered > 0).then(|| gaps.sum::<f64>() / answered as f64),
            labelled_frames: self.all.frames + self.values,
            bad_lines: self.bad_lines,
            drift_count: self.drift_count,
            drifts: self.drifts.clone(),
            alarm_count: self.course.alarm_count,
            alarms: self.course.alarms.iter().map(|alarm| alarm.moment.index).collect(),
            errors: self.errors[0].score(),
            no_change_error: self.errors[1].score().map(|score| score.mean_error),
        }
    }
}
