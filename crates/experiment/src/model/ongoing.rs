//! Learning from a live stream, whose classes come by name and whose end is not known.

use std::time::Instant;

use areanet_data::limits::MAX_CLASSES;
use areanet_data::{ClassIndex, Dataset, Encoding, Frame, Kind, Record, Values};
use areanet_network::{LayerConfig, Recruit};
use serde::{Deserialize, Serialize};

use super::calibration::{Evidence, flattened};
use super::drift::DriftDetector;
use super::online_calibration::OnlineCalibration;
use super::training::Pace;
use super::{History, Model, Prediction, predict};
use crate::config::item_weights;
use crate::{Control, Error, Result, Setting, Stage, auto};

/// Past so many frames of one class in a row, the temperature stays as it is.
const LONG_RUN: u32 = 32;

/// What a model keeps of the stream that it is learning, besides its network and its encoding.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StreamState {
    calibration: OnlineCalibration,
    drift: DriftDetector,
    /// The latest label, and how many frames in a row have had it.
    run: (u32, u32),
    /// What decides whether the next item of a light class is learned.
    draw: u32,
    #[serde(skip)]
    classes: ClassIndex,
}

impl StreamState {
    pub fn is_sound(&self) -> bool {
        self.calibration.is_sound()
    }

    /// `prediction` and its `probabilities`, as the reliability table corrects them.
    pub fn corrected(&self, prediction: Prediction, probabilities: &mut [f32]) -> Prediction {
        let confidence = self.calibration.correct(probabilities, prediction.class as usize);
        Prediction { confidence, ..prediction }
    }
}

/// What came of one frame of a stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Learned {
    /// The answer from before it was learned; none while no class was known.
    pub prediction: Option<Prediction>,
    /// The index of its own class, if it had a label.
    pub label: Option<u32>,
    /// Whether the rate of mistakes has, with this frame, risen by more than chance explains.
    pub is_drift: bool,
}

impl Model {
    /// A model that knows nothing, for a stream that `encoding` takes: one from
    /// [`Encoding::for_table_stream`] or [`Encoding::for_stream`]. `settings` change its config.
    ///
    /// ```
    /// use areanet_data::{Cell, Encoding, Record};
    /// use areanet_experiment::Model;
    ///
    /// let mut model = Model::for_stream(Encoding::for_table_stream(), &[], 1)?;
    /// let headings = ["size".to_owned(), "colour".to_owned()];
    /// for (size, colour, label) in [(7.0, "red", "apple"), (2.0, "blue", "plum")].repeat(10) {
    ///     let cells = [Cell::Number(size), Cell::Text(colour.into())];
    ///     model.learn_record(Record { headings: &headings, cells: &cells }, Some(label))?;
    /// }
    /// let cells = [Cell::Number(2.5), Cell::Text("blue".into())];
    /// let probabilities = model.record_probabilities(Record { headings: &headings, cells: &cells })?;
    /// assert_eq!(model.classes(), ["apple", "plum"]);
    /// assert!(probabilities[1] > 0.5);
    /// # Ok::<(), areanet_experiment::Error>(())
    /// ```
    pub fn for_stream(encoding: Encoding, settings: &[Setting], threads: usize) -> Result<Self> {
        let config = match encoding.kind() {
            Kind::Table => auto::for_table_stream(),
            Kind::Pictures => auto::for_picture_stream(encoding.shape()),
        };
        let config = config.with(settings)?;
        config.check()?;
        let seed = config.seed;
        let model = Self::blank(config, encoding, Vec::new(), seed, threads)?;
        Ok(Self { stream: Some(StreamState::default()), ..model })
    }

    /// Answers a row, and then learns it as the class `label`, which may be new. A row that is
    /// refused changes nothing.
    pub fn learn_record(&mut self, record: Record, label: Option<&str>) -> Result<Learned> {
        self.require_no_trace()?;
        let label = label.map(|name| self.label_to_learn(name)).transpose()?;
        self.learn_row(record, label, true)
    }

    /// A calibrated probability for each of [`classes`](Self::classes). Nothing is learned.
    pub fn record_probabilities(&mut self, record: Record) -> Result<Vec<f32>> {
        self.require_no_trace()?;
        let (values, familiarity) = self.encoding.encode_record(record)?;
        let mut scores = self.step_scores(unlabelled(&values, true), false)?;
        if !scores.is_empty() {
            self.prediction(&mut scores);
        }
        let classes = scores.len();
        scores.iter_mut().for_each(|it| *it = flattened(*it, familiarity, classes));
        Ok(scores)
    }

    /// Adds those of `names` that are not yet among its classes in that very spelling.
    pub fn add_classes(&mut self, names: &[String]) -> Result<()> {
        let mut known: std::collections::HashSet<_> = self.classes.iter().collect();
        let new = names.iter().filter(|name| known.insert(name));
        let all: Vec<_> = self.classes.iter().chain(new).cloned().collect();
        super::require_savable(&self.encoding, &all)?;
        self.grow_to(&all)
    }

    /// The index of the class `name`, under any spelling that a file's labels may have.
    pub fn class_named(&self, name: &str) -> Option<u32> {
        areanet_data::class_named(&self.classes, name)
    }

    /// Whether the last thing that it learned was a stream.
    pub(crate) fn is_streaming(&self) -> bool {
        self.stream.is_some()
    }

    /// Remembers which column held a stream's labels.
    pub(crate) fn remember_label_column(&mut self, heading: &str) {
        self.encoding.remember_label_column(heading);
    }

    /// The class `name`, unless it is new and there is no room for it.
    pub(crate) fn label_to_learn<'a>(&mut self, name: &'a str) -> Result<Label<'a>> {
        let known = match &mut self.stream {
            Some(stream) => stream.classes.find(&self.classes, name),
            None => self.class_named(name),
        };
        match known {
            Some(class) => Ok(Label::Known(class)),
            None if self.classes.len() < MAX_CLASSES => Ok(Label::New(name)),
            None => Err(Error::Input(format!(
                "its label is new, but the model has {MAX_CLASSES} classes, the limit"
            ))),
        }
    }

    pub(crate) fn learn_row(
        &mut self,
        record: Record,
        label: Option<Label>,
        reset: bool,
    ) -> Result<Learned> {
        // One class that goes on alone would pull the scales away from all the others.
        let is_habituated = self.learner.engine().is_some_and(|engine| engine.is_habituated());
        let record = self.encoding.by_place(record);
        self.observe(record, !is_habituated)?;
        let (values, familiarity) = self.encoding.encode_record(record)?;
        self.watch_row(record, &values, true)?;
        if familiarity < 1.0 && label.is_some() && self.encoding.kind() == Kind::Table {
            self.encoding.admit_record(record)?;
        }
        self.learn_frame(unlabelled(&values, reset), label, familiarity)
    }

    /// Answers one encoded frame, and then learns it.
    pub(crate) fn learn_frame(
        &mut self,
        frame: Frame,
        label: Option<Label>,
        familiarity: f32,
    ) -> Result<Learned> {
        self.protect();
        let (known, mut answered) = (self.classes.len(), None);
        let label = match label {
            Some(Label::New(name)) => {
                // Making room for a class changes the scores, and so would give the label away.
                let scores = answered.insert(self.step_scores(frame, false)?);
                self.conclude_frame(frame, (scores, familiarity), true)?;
                self.learner.grow(known + 1)?;
                self.classes.push(name.into());
                Some(known as u32)
            }
            Some(Label::Known(class)) => Some(class),
            None => None,
        };
        let scores = if self.awaits_labels() {
            self.frames_learned = self.frames_learned.saturating_add(1);
            Vec::new()
        } else {
            self.step_scores(Frame { label, ..frame }, true)?
        };
        if answered.is_none() {
            self.conclude_frame(frame, (&scores, familiarity), true)?;
        }
        Ok(self.follow(&answered.unwrap_or(scores), label, familiarity))
    }

    /// Whether its network can neither answer nor learn until a label has come.
    pub(super) fn awaits_labels(&self) -> bool {
        let needs_labels =
            |it: &LayerConfig| matches!(it.recruit, Recruit::WhenWrong | Recruit::EveryFrame);
        self.classes.is_empty() && self.config.network.layers.iter().all(needs_labels)
    }

    /// Whether a part of its training is just more of a stream: one with no weights but those of
    /// named classes.
    pub(super) fn learns_as_stream(&self, data: &Dataset) -> bool {
        let by_rule = self.config.data.class_weight.as_ref().filter(|it| it.shares(data).is_none());
        (self.is_streaming() || self.encoding.is_online()) && item_weights(by_rule, data).is_empty()
    }

    /// The items that a stream with class weights learns. It cannot repeat the heavy ones, as a
    /// part may be a single row, so it passes over light ones.
    fn thinned(&mut self, data: &Dataset) -> Option<Dataset<'static>> {
        let shares = self.config.data.class_weight.as_ref()?.shares(data)?;
        // The first row brings the columns.
        let first = (self.frames_learned == 0).then_some(0);
        let draw = &mut self.stream.get_or_insert_default().draw;
        let is_kept = |&item: &usize| {
            // Steps of the golden ratio spread evenly, and keep step with no cycle of classes.
            *draw = draw.wrapping_add(0x9e37_79b9);
            first == Some(item)
                || data.labels()[item]
                    .is_none_or(|it| f64::from(*draw) < shares[it as usize] * 2_f64.powi(32))
        };
        Some(data.select(&(0..data.len()).filter(is_kept).collect::<Vec<_>>()))
    }

    /// Learns the items of `data` in their order, as a stream would have them.
    pub(super) fn learn_as_stream(&mut self, data: &Dataset, control: Control) -> Result<History> {
        let (began, classes) = (Instant::now(), data.classes_after(&self.classes));
        let thinned = self.thinned(data);
        let data = thinned.as_ref().unwrap_or(data);
        self.encoding.admit(data)?;
        let encode = || self.encoding.encode(data, &classes);
        let frames = (!self.encoding.is_online()).then(encode).transpose()?;
        if classes.len() > self.classes.len() {
            self.add_classes(&classes)?;
        }
        let total = data.len() as u64;
        if let Some(frames) = frames {
            self.require_classes()?;
            let (mut done, mut pace) = (0, Pace::new(self.classes.len()));
            while done < frames.len() {
                control.check()?;
                let batch = done..frames.len().min(done + pace.frames());
                let batch: Vec<_> = batch.map(|at| frames.frame(at)).collect();
                let rows = pace.score(batch.len(), |scores| self.learner.learn(&batch, scores));
                rows.zip(&batch).for_each(|(row, frame)| _ = self.follow(row, frame.label, 1.0));
                done += batch.len();
                self.frames_learned = self.frames_learned.saturating_add(batch.len() as u64);
                control.progress(Stage::Training, done as u64, total);
            }
        } else {
            for (row, label) in data.labels().iter().enumerate() {
                control.check()?;
                let (headings, cells) = cells(data, row)?;
                let label = label.map(|class| data.classes()[class as usize].as_str());
                let learned = self.learn_record(Record { headings, cells: &cells }, label);
                learned.map_err(|error| error.within(format_args!("row {row} (from 0)")))?;
            }
        }
        Ok(History { frames: total, seconds: began.elapsed().as_secs_f64(), ..History::default() })
    }

    /// Lets an encoding that learns as it goes meet all of `data`, before that is learned in
    /// another order than its own.
    pub(super) fn observe_all(&mut self, data: &Dataset) -> Result<()> {
        if !self.encoding.is_online() {
            return Ok(());
        }
        for row in 0..data.len() {
            let (headings, cells) = cells(data, row)?;
            self.observe(Record { headings, cells: &cells }, true)
                .map_err(|error| error.within(data.origin()))?;
        }
        Ok(())
    }

    /// Fails for a model whose stream had no label.
    pub fn require_classes(&self) -> Result<()> {
        self.require_no_trace()?;
        match self.classes.is_empty() {
            true => {
                Err(Error::Input("the model has met no label yet, so it has no answers".into()))
            }
            false => Ok(()),
        }
    }

    /// Lets the encoding learn from a row, and keeps the network in step with it.
    pub(super) fn observe(&mut self, record: Record, with_scales: bool) -> Result<()> {
        if !self.encoding.is_online() {
            return Ok(());
        }
        let before = self.encoding.shape().width;
        let recodings = self.encoding.observe(record, with_scales)?;
        let width = self.encoding.shape().width;
        self.watcher.recode(&recodings);
        let engine = self.engine_mut()?;
        if width > before {
            engine.widen(width)?;
        }
        recodings.iter().for_each(|it| engine.recode(it.input, |old| it.apply(old)));
        Ok(())
    }

    /// The answer for `scores` that were given before `label` was learned. Only then does the
    /// label move the calibration and the drift detector.
    fn follow(&mut self, scores: &[f32], label: Option<u32>, familiarity: f32) -> Learned {
        if !self.recent.labels.is_empty() {
            self.recent = Evidence::default();
        }
        let stream = self.stream.get_or_insert_default();
        if let Some(label) = label {
            let (last, length) = stream.run;
            stream.run = (label, if label == last { length.saturating_add(1) } else { 1 });
        }
        if scores.is_empty() {
            return Learned { prediction: None, label, is_drift: false };
        }
        let mut probabilities = scores.to_vec();
        let class = predict(&mut probabilities, self.temperature).class;
        // A long run of one class says nothing of how sure the answers for the others may be.
        if let Some(label) = label.filter(|&it| (it as usize) < scores.len())
            && stream.run.1 <= LONG_RUN
            && scores.iter().all(|score| score.is_finite())
        {
            let (before, label) = (self.temperature, label as usize);
            self.temperature =
                stream.calibration.next_temperature(before, scores, &probabilities, label);
        }
        probabilities.iter_mut().for_each(|it| *it = flattened(*it, familiarity, scores.len()));
        let uncorrected = probabilities[class as usize];
        let confidence = stream.calibration.correct(&mut probabilities, class as usize);
        let is_drift = label.is_some_and(|label| {
            stream.calibration.add(uncorrected, label == class);
            stream.drift.add(label != class)
        });
        Learned { prediction: Some(Prediction { class, confidence }), label, is_drift }
    }
}

/// The class that a frame is to be learned as.
#[derive(Clone, Copy)]
pub(crate) enum Label<'a> {
    Known(u32),
    New(&'a str),
}

/// A frame of a live stream.
pub(crate) fn unlabelled<'a>(values: &'a Values, reset: bool) -> Frame<'a> {
    Frame { values: values.as_row(), label: None, reset, ends_clip: false }
}

fn cells<'a>(data: &'a Dataset, row: usize) -> Result<(&'a [String], Vec<areanet_data::Cell<'a>>)> {
    let problem = "it holds pictures, but the model has learned a table";
    data.cells(row).ok_or_else(|| Error::Input(format!("{}: {problem}", data.origin())))
}
