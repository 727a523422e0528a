//! Feeds a stream to a learner, and keeps the books.

use std::ops::Range;
use std::slice::ChunksExactMut;
use std::time::{Duration, Instant};

use areanet_data::stream::{Stream, StreamConfig};

use super::calibration::{RECENT_FRAMES, winner};
use super::onlooker::Attendant;
use super::validation_curve::ValidationCurve;
use super::{Encoded, History, Model, Occasion, Purpose, TrainingSet};
use crate::{Control, Error, Event, Result, Stage, learners};

/// How long a batch should take: short enough for a prompt stop, long enough to cost nothing.
const BATCH_TIME: Duration = Duration::from_millis(50);
const MOST_FRAMES: usize = 4096;
/// The most scores that a batch may have, which matters with thousands of classes.
const MOST_SCORES: usize = 1 << 20;

/// With more items, the end of the first pass is close enough to the trained model to calibrate it.
const FEW_ITEMS: usize = 4 * RECENT_FRAMES;

/// Kernels hold so few items so well that only others can show how surprising a known one is.
const MEMORISED_ITEMS: usize = 500;

/// Why training has handed the model over between two batches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pause {
    Passing,
    Stopping,
}

/// Sizes batches to the learner's speed. No result depends on where they are cut.
pub(super) struct Pace {
    classes: usize,
    frames: usize,
    scores: Vec<f32>,
}

impl Pace {
    pub fn new(classes: usize) -> Self {
        Self { classes, frames: 64, scores: Vec::new() }
    }

    /// How many frames the next batch should have.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// Has `fill` score a batch of `frames`, and gives each frame's scores.
    pub fn score(
        &mut self,
        frames: usize,
        fill: impl FnOnce(&mut [f32]),
    ) -> ChunksExactMut<'_, f32> {
        self.scores.resize(frames * self.classes, 0.0);
        let began = Instant::now();
        fill(&mut self.scores);
        let fitting = frames as f64 * BATCH_TIME.div_duration_f64(began.elapsed());
        self.frames =
            (fitting as usize).clamp(16, MOST_FRAMES).min(MOST_SCORES / self.classes.max(1));
        self.scores.chunks_exact_mut(self.classes.max(1))
    }
}

/// Validation is shown as the `test` is, but whole, and less the phases that would draw on test data.
fn for_validation(test: &StreamConfig) -> StreamConfig {
    let mut shown = test.clone();
    if shown.max_frames.take().is_some() {
        // Only the limit may have kept the passes from going on for ever.
        shown.passes = 1;
    }
    shown.phases.retain(|phase| phase.data.is_none());
    shown.phases.iter_mut().for_each(|phase| phase.frames = None);
    shown
}

impl Model {
    /// A whole training with no checkpoints.
    pub(super) fn learn_set(
        &mut self,
        set: &TrainingSet,
        stream: &StreamConfig,
        control: Control,
    ) -> Result<History> {
        let mut history = History::default();
        let protects = self.frames_learned > 0 || set.occasion == Occasion::Part;
        let encoded = self.encode_training(set.train(), (stream, protects), control)?;
        self.train(set, &encoded, &mut history, control, &mut ())?;
        Ok(history)
    }

    /// Learns `encoded` from where `history` ends, then validates and calibrates.
    pub(crate) fn train(
        &mut self,
        set: &TrainingSet,
        encoded: &Encoded,
        history: &mut History,
        control: Control,
        attendant: &mut dyn Attendant,
    ) -> Result<()> {
        let (began, before) = (Instant::now(), history.seconds);
        let clock = || before + began.elapsed().as_secs_f64();
        let (is_whole, is_part) = (set.occasion == Occasion::Whole, set.occasion == Occasion::Part);
        if !is_part {
            encoded.require_weight()?;
        }
        if !self.config.data.holds_test_out() {
            set.notes.iter().for_each(|note| control.note(note));
        }
        // Each training of one model has a shuffle of its own.
        let learned_before = self.frames_learned.saturating_sub(history.frames);
        let stream = encoded.stream(self.config.seed.wrapping_add(learned_before))?;
        let is_taught = !is_part && !self.classes.is_empty();
        if let Some(engine) = self.learner.engine_mut().filter(|_| is_taught) {
            engine
                .set_horizon(engine.frames().saturating_sub(history.frames) + stream.len() as u64);
        }

        if is_whole || (is_part && self.frames_learned == 0) {
            let has_clips = stream.has_clips() || self.config.test.variations.is_some();
            let for_data = self.config.warnings_for(self.encoding.kind(), has_clips);
            self.config.warnings().iter().chain(&for_data).for_each(|it| control.note(it));
        }

        let shown = for_validation(&self.config.test);
        let encode = |data| self.encoder().encode(data, &shown, Purpose::Validation, control);
        let validation = set.validation.as_ref().map(encode).transpose()?;
        let validation = validation.as_ref().map(|data| Ok((data, data.stream(self.config.seed)?)));
        let validation =
            validation.transpose().map_err(|error: Error| error.within("validation"))?;
        let for_curve = validation.as_ref().filter(|_| set.has_curve);
        let for_curve = for_curve.map(|(data, _)| data.shuffled(self.config.seed)).transpose()?;
        let curve = for_curve.as_ref().map(|it| ValidationCurve::new(it, stream.len()));

        let interval =
            if is_part { usize::MAX } else { self.config.record.interval_of(stream.len()) };
        // Only the first pass shows items that the model has not met.
        let repeats = !is_part && self.config.train.passes > 1;
        let frames_each = self.config.train.variations.map_or(1, |variations| variations.frames);
        let first = stream.unlabelled_frames();
        let fresh = if repeats { set.train().len() * frames_each } else { usize::MAX };
        let mut second = None;
        let fresh = fresh.min(stream.len() - first);
        // Early scores are of a model that no longer exists, so they are no guide to confidence.
        // With a label or two for each class, all are early, and the votes of `spread` must do.
        // So must they where it has watched these very frames.
        let has_watched = first > 0 && set.train().unlabelled().is_none();
        let is_few = has_watched || fresh < 4 * self.classes.len();
        let is_spread = self.config.network.label.rule == "spread";
        let count = if is_spread && is_few { 0 } else { RECENT_FRAMES.min(fresh.div_ceil(2)) };
        let recent = first + fresh - count..first + fresh;
        let outcome = self
            .feed(&stream, (interval, recent, curve), history, control, &clock, attendant)
            .and_then(|()| {
                if is_whole {
                    history.health_warning = self.health_warning(history);
                    history.health_warning.iter().for_each(|warning| control.note(warning));
                }
                self.recent.keep_recent(self.classes.len());
                let Some((data, stream)) = &validation else {
                    self.rest();
                    let is_new = is_whole && learned_before == 0 && first == 0;
                    let held_out =
                        if is_new { self.calibration_model(set, control)? } else { None };
                    let held_out = held_out.and_then(|(model, its_history, is_for_confidence)| {
                        history.take_curve_of(&its_history);
                        second = Some(model.familiar);
                        is_for_confidence.then_some(model.temperature)
                    });
                    return Ok(
                        held_out.or_else(|| self.recent.temperature(self.classes.len().max(1)))
                    );
                };
                let evaluation = self.score_stream(data, stream, control)?;
                history.validation_accuracy = Some(evaluation.score.accuracy);
                Ok(evaluation.evidence.temperature(self.classes.len()))
            });
        // Of the trials, only one that calibrates another model needs surprise.
        if outcome.is_ok() && (set.occasion != Occasion::Trial || set.validation.is_some()) {
            self.learn_expectations(set, stream.len() as u64, second)?;
        }
        history.seconds = clock();
        if matches!(outcome, Err(Error::Stopped)) {
            attendant.pause(self, history, Pause::Stopping)?;
        }
        self.temperature = outcome?.unwrap_or(self.temperature);
        Ok(())
    }

    /// What to say if a layer's activity had vanished or concentrated when training ended. One
    /// interval can be too short to tell, so the last few that counted anything must agree.
    fn health_warning(&self, history: &History) -> Option<String> {
        let engine = self.learner.engine()?;
        let profiles = history.intervals.iter().rev().map(|interval| &interval.profile.layers);
        let counted = profiles.filter(|layers| layers.iter().all(|layer| layer.active.is_some()));
        let verdicts: Option<Vec<_>> = counted
            .take(3)
            .map(|it| crate::health::warning(&self.config.network, engine, it))
            .collect();
        verdicts?.into_iter().next()
    }

    /// A model trained alike on three quarters of the data, and calibrated on the
    /// rest. Items that have copies, or few that were shown again or shaped the encoding, leave no
    /// honest predictions of their own, and then it also says that its temperature is to be taken.
    fn calibration_model(
        &self,
        set: &TrainingSet,
        control: Control,
    ) -> Result<Option<(Self, History, bool)>> {
        let encoding = &self.config.data.encoding;
        let is_familiar = self.config.train.passes > 1
            || encoding.weighted == Some(true)
            || encoding.derived.is_some();
        let is_few = set.train().len() <= FEW_ITEMS;
        let is_for_confidence = is_familiar && is_few || set.repeats_itself(&self.config);
        if !is_for_confidence && set.train().len() > MEMORISED_ITEMS {
            return Ok(None);
        }
        let mut config = self.config.clone();
        config.data.validation = Some(0.25);
        let threads = if is_few { 1 } else { self.threads };
        let hold_out =
            || TrainingSet::new(&config, set.train()).on(Occasion::Trial).with_curve(set.has_curve);
        match Self::fit_set(&config, threads, control.silent(), hold_out) {
            Ok((model, history)) => Ok(Some((model, history, is_for_confidence))),
            // A part may lack what the whole has, such as a column with a repeated word.
            Err(Error::Input(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn feed(
        &mut self,
        stream: &Stream,
        (interval, recent, curve): (usize, Range<usize>, Option<ValidationCurve>),
        history: &mut History,
        control: Control,
        clock: &dyn Fn() -> f64,
        attendant: &mut dyn Attendant,
    ) -> Result<()> {
        let total = stream.len();
        let mut pace = Pace::new(self.classes.len());
        let mut since = clock();
        stream.read(history.frames as usize, |reader| {
            loop {
                let accuracy = history.intervals.last().and_then(|interval| interval.accuracy);
                let (stage, done) = (Stage::Training, history.frames);
                control.send(Event::Progress { stage, done, total: total as u64, accuracy });
                control.check()?;

                let start = reader.position();
                let interval_end = (start / interval + 1).saturating_mul(interval).min(total);
                let Some(batch) = reader.next_batch(interval_end.min(start + pace.frames())) else {
                    return Ok(());
                };
                let frames = &batch.frames;
                let rows = pace.score(frames.len(), |it| attendant.learn(self, frames, it, total));
                for ((scores, frame), at) in rows.zip(frames).zip(start..) {
                    if let Some(label) = frame.label {
                        history.open_interval.add(winner(scores) == label);
                    }
                    if recent.contains(&at) {
                        self.recent.add(scores, frame.label);
                    }
                }
                history.frames += frames.len() as u64;
                history.seconds = clock();
                history.open_seconds +=
                    history.seconds - std::mem::replace(&mut since, history.seconds);
                if history.frames == interval_end as u64 {
                    history.close_interval(&mut *self.learner, learners::prunes(&self.config));
                    let is_due = |it: &&ValidationCurve| {
                        it.is_due(start / interval * interval, interval_end)
                    };
                    if let Some((curve, last)) =
                        curve.as_ref().filter(is_due).zip(history.intervals.last_mut())
                    {
                        last.validation_accuracy =
                            curve.score(&mut *self.learner, self.classes.len());
                        since = clock();
                    }
                }
                attendant.pause(self, history, Pause::Passing)?;
            }
        })
    }
}
