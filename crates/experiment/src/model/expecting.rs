//! A model's surprise: teaching its expectation head, and asking that and its watcher.

use areanet_data::{Dataset, Frame, Kind, Record, Row, Values};
use areanet_network::{Signs, Winners};

use super::{Model, Occasion, Prediction, TrainingSet};
use crate::surprise::{self, Familiar, Unfamiliarity, Watcher, Yardstick};
use crate::{Control, Result, Surprise, learners};

/// How many training items teach the expectation head: a share of the frames, within these counts.
const SHARE: u64 = 32;
const SAMPLE: (u64, u64) = (512, 2048);
/// In a stream, an unknown frame raises an alarm only from this surprise on.
const ALARM: f32 = 0.92;

impl Model {
    /// As [`predict_each`](Self::predict_each), with how unlike the training data each item is.
    /// A model of the first release, or one that has met under 8 items, cannot tell that.
    pub fn judge_each(
        &mut self,
        data: &Dataset,
        control: Control,
        take: impl FnMut(Prediction, &[f32], Option<Unfamiliarity>),
    ) -> Result<()> {
        self.answer_each(data, control, true, take)
    }

    /// How surprising the latest frame of its stream was.
    pub fn surprise(&self) -> &Surprise {
        &self.watcher.latest
    }

    /// How surprising a row would be, from 0 to 1, if it came next in its stream. Nothing is learned.
    pub fn record_surprise(&mut self, record: Record) -> Result<f32> {
        let (values, familiarity) = self.encoding.encode_record(record)?;
        self.watch_row(record, &values, false)?;
        if !self.awaits_labels() {
            let scores = self.step_scores(super::unlabelled(&values, true), false)?;
            self.judge_frame(&scores, familiarity, false);
        }
        Ok(self.watcher.peek().level)
    }

    /// Writes a row of class scores for each frame, each followed by its signs, and gives each
    /// frame's nearness to its class.
    pub(super) fn predict_with_signs(&mut self, frames: &[Frame], rows: &mut [f32]) -> Vec<f32> {
        let (head, classes) = (&self.familiar.head, self.classes.len());
        if let Some(engine) = self.learner.engine_mut() {
            // Nearness is read from the latest frame's state.
            let (step, mut nearness) = (if engine.doubts() { 1 } else { frames.len() }, Vec::new());
            for (frames, rows) in frames.chunks(step).zip(rows.chunks_mut(step * (classes + SIGNS)))
            {
                engine.predict_with_signs(&learners::inputs(frames), head, rows);
                nearness.extend(std::iter::repeat_n(engine.nearness(), step));
            }
            return nearness;
        }
        let mut scores = vec![0.0; frames.len() * classes];
        self.learner.predict(frames, &mut scores);
        for (row, scores) in rows.chunks_mut(classes + SIGNS).zip(scores.chunks(classes)) {
            row[..classes].copy_from_slice(scores);
            row[classes..].copy_from_slice(&head.signs(scores, Winners::default()));
        }
        vec![1.0; frames.len()]
    }

    /// After a training, shows the expectation head a sample of what was learned. The scale of
    /// surprise comes from the validation share, or else from the sample's later half and from what a
    /// `second` model has held out.
    pub(super) fn learn_expectations(
        &mut self,
        set: &TrainingSet,
        frames: u64,
        second: Option<Familiar>,
    ) -> Result<()> {
        if self.classes.is_empty() {
            return Ok(());
        }
        // A run that is resumed in its test has been here.
        if std::mem::replace(&mut self.familiar.taught_at, self.frames_learned)
            == self.frames_learned
        {
            return Ok(());
        }
        let count = match set.occasion {
            Occasion::Part => frames.div_ceil(8).min(SAMPLE.1),
            _ => (frames / SHARE).clamp(SAMPLE.0, SAMPLE.1),
        };
        let sample = self.signs_of(set.train(), count as usize, true)?;
        let sample = &sample[sample.len() / 2..];
        let validation = set
            .validation
            .as_ref()
            .map(|it| self.signs_of(it, SAMPLE.1 as usize / 2, false))
            .transpose()?;
        let Familiar { yardstick, learned, .. } = &mut self.familiar;
        let absent = 1.0 - set.train().classes().len() as f32 / self.classes.len() as f32;
        let earlier = (absent > 0.0 && set.occasion != Occasion::Part).then(|| yardstick.clone());
        if set.occasion == Occasion::Part {
            sample.iter().for_each(|&signs| yardstick.add(signs));
        } else {
            *yardstick = Yardstick::of(sample);
            *learned = yardstick.mean();
        }
        match (validation, second) {
            (Some(signs), _) => *yardstick = Yardstick::of(&signs),
            (_, Some(second)) => yardstick.widen_by(&second.yardstick, second.learned),
            _ => {}
        }
        if let Some(earlier) = earlier {
            yardstick.take_in(&earlier, absent);
        }
        self.rest();
        Ok(())
    }

    /// The signs of up to `count` items from all over `data`, each before the head `learns` it.
    fn signs_of(&mut self, data: &Dataset, count: usize, learns: bool) -> Result<Vec<Signs>> {
        let items = crate::numbers::shuffled(data.len(), count, self.network_seed);
        let sample = data.select(&items);
        let frames = self.encoding.encode(&sample, &self.classes)?;
        let mut scores = vec![0.0; self.classes.len()];
        let signs = (0..frames.len()).map(|at| {
            self.learner.predict(&[Frame { label: None, ..frames.frame(at) }], &mut scores);
            let winners = self.learner.engine().map(|it| it.top_winners()).unwrap_or_default();
            let signs = self.familiar.head.signs(&scores, winners);
            if learns {
                self.familiar.head.learn(&scores, winners);
            }
            signs
        });
        Ok(signs.collect())
    }

    /// Shows the watcher a row of a stream's table.
    pub(super) fn watch_row(
        &mut self,
        record: Record,
        values: &Values,
        learns: bool,
    ) -> Result<()> {
        let (Row::Floats(frame), true) = (values.as_row(), self.encoding.is_online()) else {
            return Ok(());
        };
        let (encoding, is_unlabelled) = (&self.encoding, self.classes.is_empty());
        let row = surprise::Row { encoding, record, frame, value: None, is_unlabelled };
        self.watcher.watch_row(row, learns)
    }

    /// Ends the surprise of a stream's frame, on which the network has just settled.
    pub(super) fn conclude_frame(
        &mut self,
        frame: Frame,
        (scores, familiarity): (&[f32], f32),
        learns: bool,
    ) -> Result<()> {
        if self.ahead.is_some() {
            return Ok(());
        }
        if scores.is_empty() && self.encoding.kind() == Kind::Pictures {
            self.watcher.watch_picture(&self.encoding.picture(frame.values), frame.reset)?;
        }
        self.judge_frame(scores, familiarity, learns);
        self.watcher.conclude();
        Ok(())
    }

    /// Answers a frame of a stream, and learns nothing that would be saved.
    pub(crate) fn answer_frame(
        &mut self,
        record: Option<Record>,
        (values, familiarity): (&Values, f32),
        reset: bool,
    ) -> Result<Option<Prediction>> {
        let frame = super::unlabelled(values, reset);
        let mut scores = self.step_scores(frame, false)?;
        record.map(|record| self.watch_row(record, values, true)).transpose()?;
        self.conclude_frame(frame, (&scores, familiarity), false)?;
        Ok((!scores.is_empty()).then(|| self.temper(self.prediction(&mut scores), familiarity)))
    }

    fn judge_frame(&mut self, scores: &[f32], familiarity: f32, learns: bool) {
        if scores.is_empty() {
            return;
        }
        let (engine, familiar) = (self.learner.engine(), &mut self.familiar);
        let winners = engine.map(|engine| engine.top_winners()).unwrap_or_default();
        let signs = familiar.head.signs(scores, winners);
        // A stream that learns is judged by its latest frames alone.
        let nearness = engine.filter(|_| !learns).map_or(1.0, |engine| engine.nearness());
        let level =
            familiar.yardstick.judge(signs, familiarity * nearness).map_or(0.0, |it| it.surprise);
        self.watcher.add(level, ALARM, || match engine.zip(engine.and_then(|it| it.top_grid())) {
            Some((engine, _)) if self.encoding.is_online() => {
                Watcher::columns_behind(engine, &self.encoding)
            }
            Some((_, grid)) => {
                Watcher::areas_behind(&familiar.head.shortfalls(winners), grid.width)
            }
            None => Vec::new(),
        });
        if learns {
            familiar.head.learn(scores, winners);
            familiar.yardstick.add(signs);
        }
    }
}

/// How many signs follow a row of scores.
pub(super) const SIGNS: usize = size_of::<Signs>() / size_of::<f32>();
