//! A model: a learner with all that turns data into its frames and its scores into answers.

mod ahead;
mod calibration;
pub(crate) mod container;
mod drift;
mod encoded;
mod evaluation;
mod expecting;
mod glance;
pub(crate) mod groups;
mod history;
mod ongoing;
mod online_calibration;
mod onlooker;
mod operate;
mod probing;
mod saving;
mod score;
mod showing;
mod training;
mod training_set;
mod validation_curve;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use areanet_data::stream::StreamConfig;
use areanet_data::{Dataset, Encoding, Frame, Row};

use crate::learner::{Arrays, Engine, Learner, Size};
use crate::reading::{self, NamedSets};
use crate::surprise::{Familiar, Unfamiliarity, Watcher};
use crate::{Config, Control, Result, Setting, Stage, learners};
use calibration::{Evidence, flattened};
pub use container::FORMAT_VERSION;
pub(crate) use drift::DriftDetector;
pub(crate) use encoded::{Encoded, Encoder, Purpose};
pub use evaluation::Evaluation;
pub use glance::{Glance, RunningSurprise};
pub use groups::Groups;
pub use history::{History, Interval};
pub use ongoing::Learned;
use ongoing::StreamState;
pub(crate) use ongoing::{Label, unlabelled};
pub use onlooker::Onlooker;
pub use operate::{Areas, Cutting};
pub(crate) use saving::require_savable;
pub use score::{ClassScore, Score};
pub use showing::{Drawing, Half};
use training::Pace;
pub(crate) use training::Pause;
pub(crate) use training_set::{Occasion, TrainingSet};

/// The answer for one item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// An index into [`Model::classes`].
    pub class: u32,
    /// The probability that it is right.
    pub confidence: f32,
}

/// A classifier that learns, predicts and is saved as one file. No result depends on its threads.
///
/// ```
/// use areanet_data::named::{self, Split};
/// use areanet_experiment::{Config, Control, Model};
///
/// let train = named::load("sample", Split::Train, &|_| {})?;
/// let test = named::load("sample", Split::Test, &|_| {})?;
/// let (mut model, _) = Model::fit(&Config::load("sample")?, &train, 2, Control::default())?;
/// assert!(model.evaluate(&test, Control::default())?.score.accuracy > 0.9);
/// # Ok::<(), areanet_experiment::Error>(())
/// ```
pub struct Model {
    config: Config,
    encoding: Encoding,
    classes: Vec<String>,
    temperature: f32,
    frames_learned: u64,
    /// The seed that the learner was built with. Its fields depend on it, so it outlives
    /// the config.
    network_seed: u64,
    /// The latest predictions made before learning, which the temperature may be fitted on.
    recent: Evidence,
    /// Only while the last thing that it learned is a stream.
    stream: Option<StreamState>,
    learner: Box<dyn Learner>,
    /// What it finds familiar, and what watches its stream.
    familiar: Familiar,
    watcher: Watcher,
    /// Only where its answers are of a later row.
    ahead: Option<ahead::Ahead>,
    /// The named data sets that phases of a stream ask for.
    named: Arc<NamedSets>,
    /// How many threads it was built with.
    threads: usize,
}

impl Model {
    /// A model that has learned nothing, with the classes of `data` and an encoding fitted to it.
    pub fn new(config: &Config, data: &Dataset, threads: usize) -> Result<Self> {
        config.check()?;
        if data.classes().is_empty() && unlabelled_of(config, data).is_none() {
            data.require_labels()?;
        }
        let set = TrainingSet::undivided(config, data, Occasion::Whole);
        let encoding = fit_encoding(config, set.train())?;
        Self::blank(config.clone(), encoding, data.classes().to_vec(), config.seed, threads)
    }

    /// A model that has learned `data` as `config` says: the very model that a run of it gives.
    pub fn fit(
        config: &Config,
        data: &Dataset,
        threads: usize,
        control: Control,
    ) -> Result<(Self, History)> {
        reading::pass_on_notes(data, control);
        Self::fit_as(config, data, threads, control, Occasion::Whole)
    }

    pub(crate) fn fit_as(
        config: &Config,
        data: &Dataset,
        threads: usize,
        control: Control,
        occasion: Occasion,
    ) -> Result<(Self, History)> {
        Self::fit_set(config, threads, control, || TrainingSet::new(config, data).on(occasion))
    }

    fn fit_set<'a>(
        config: &Config,
        threads: usize,
        control: Control,
        hold_out: impl FnOnce() -> TrainingSet<'a>,
    ) -> Result<(Self, History)> {
        config.check()?;
        let began = Instant::now();
        let set = hold_out();
        let mut model = Self::begin(config, set.train(), threads)?;
        let mut history = model.learn_set(&set, &config.train, control)?;
        history.seconds = began.elapsed().as_secs_f64();
        Ok((model, history))
    }

    /// Learns `data` as the config's `train` section and `data.validation` say. It may hold
    /// new classes.
    pub fn learn(&mut self, data: &Dataset, control: Control) -> Result<History> {
        reading::pass_on_notes(data, control);
        self.learn_as(data, control, Occasion::Whole)
    }

    pub(crate) fn learn_as(
        &mut self,
        data: &Dataset,
        control: Control,
        occasion: Occasion,
    ) -> Result<History> {
        if self.frames_learned > 0 {
            // That was for the first training's data.
            self.config.train.unlabelled_frames = None;
        }
        self.observe_all(data)?;
        let set = TrainingSet::new(&self.config, data).on(occasion);
        self.learn_set(&set, &self.config.train.clone(), control)
    }

    /// Learns every item of `data` once, in its own order, or as often as its weight says. It may
    /// hold new classes.
    pub fn learn_part(&mut self, data: &Dataset, control: Control) -> Result<History> {
        if self.learns_as_stream(data) {
            return self.learn_as_stream(data, control);
        }
        self.observe_all(data)?;
        let set = TrainingSet::undivided(&self.config, data, Occasion::Part);
        self.learn_set(&set, &StreamConfig::in_order(), control)
    }

    /// The likeliest class of each item, in order.
    pub fn predict(&mut self, data: &Dataset, control: Control) -> Result<Vec<Prediction>> {
        let mut predictions = Vec::with_capacity(data.len());
        self.predict_each(data, control, |prediction, _| predictions.push(prediction))?;
        Ok(predictions)
    }

    /// A row for each item, with a calibrated probability for each of [`classes`](Self::classes).
    pub fn probabilities(&mut self, data: &Dataset, control: Control) -> Result<Vec<f32>> {
        let mut rows = Vec::new();
        self.predict_each(data, control, |_, row| rows.extend_from_slice(row))?;
        Ok(rows)
    }

    /// Gives `take` each item's prediction and all its probabilities, in order.
    pub fn predict_each(
        &mut self,
        data: &Dataset,
        control: Control,
        mut take: impl FnMut(Prediction, &[f32]),
    ) -> Result<()> {
        self.answer_each(data, control, false, |prediction, all, _| take(prediction, all))
    }

    fn answer_each(
        &mut self,
        data: &Dataset,
        control: Control,
        judges: bool,
        mut take: impl FnMut(Prediction, &[f32], Option<Unfamiliarity>),
    ) -> Result<()> {
        self.require_classes()?;
        let frames = self.encoding.encode(data, &self.classes)?;
        let familiarities = self.encoding.familiarity(data, &frames)?;
        let signs = if judges { expecting::SIGNS } else { 0 };
        let (mut done, mut pace) = (0, Pace::new(self.classes.len() + signs));
        while done < frames.len() && control.check().is_ok() {
            let batch = done..frames.len().min(done + pace.frames());
            let batch: Vec<_> = batch.map(|at| Frame { label: None, ..frames.frame(at) }).collect();
            let mut nearness = Vec::new();
            let rows = pace.score(batch.len(), |rows| match judges {
                true => nearness = self.predict_with_signs(&batch, rows),
                false => self.learner.predict(&batch, rows),
            });
            for (at, (row, &familiarity)) in rows.zip(&familiarities[done..]).enumerate() {
                let (row, signs) = row.split_at_mut(self.classes.len());
                let judged = signs
                    .first_chunk()
                    .and_then(|&it| self.familiar.yardstick.judge(it, familiarity * nearness[at]));
                let prediction = self.temper(self.prediction(row), familiarity);
                row.iter_mut().for_each(|p| *p = flattened(*p, familiarity, self.classes.len()));
                take(prediction, row, judged);
            }
            done += batch.len();
            control.progress(Stage::Predicting, done as u64, frames.len() as u64);
        }
        self.rest();
        if done < frames.len() { control.check() } else { Ok(()) }
    }

    /// The answer that one frame's `scores` stand for. They are turned into probabilities.
    pub fn prediction(&self, scores: &mut [f32]) -> Prediction {
        let prediction = predict(scores, self.temperature);
        self.stream.as_ref().map_or(prediction, |stream| stream.corrected(prediction, scores))
    }

    /// `prediction` with a confidence that falls to chance as the item's `familiarity` falls from 1
    /// to 0. [`predict`](Self::predict) and [`probabilities`](Self::probabilities) do so themselves.
    pub fn temper(&self, prediction: Prediction, familiarity: f32) -> Prediction {
        let confidence = flattened(prediction.confidence, familiarity, self.classes.len());
        Prediction { confidence, ..prediction }
    }

    /// Reads data for this model from a file or folder, or takes a named data set's test part.
    ///
    /// Files are read as the training data was, but for `settings` of the paths under `data.read`.
    pub fn read(
        &self,
        path: &Path,
        settings: &[Setting],
        control: Control,
    ) -> Result<Dataset<'static>> {
        reading::read_for_model(path, (&self.config, &self.encoding), settings, control)
    }

    /// Reads data as `--unlabelled` does, but for `settings` of the paths under `data.read`.
    pub fn read_unlabelled(
        &self,
        path: &Path,
        settings: &[Setting],
        control: Control,
    ) -> Result<Dataset<'static>> {
        let options = self.config.with(settings)?.data.read;
        reading::read_unlabelled(path, Some(&self.encoding), &options, control)
    }

    /// The config that it last learned under.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// How it turns items into frames.
    pub fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    /// The names of its classes, in the order of its scores.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Probabilities are `softmax(scores / temperature)`.
    pub fn temperature(&self) -> f32 {
        self.temperature
    }

    /// How many frames it has learned from in all.
    pub fn frames_learned(&self) -> u64 {
        self.frames_learned
    }

    /// How large it is.
    pub fn size(&self) -> Size {
        self.learner.size()
    }

    /// A hash of all that it has learned, as `model_digest` in a run's summary.
    pub fn digest(&self) -> String {
        digest(&self.learner.save())
    }

    /// The learner inside.
    pub fn learner(&self) -> &dyn Learner {
        &*self.learner
    }

    /// The learner inside, to be fed encoded frames one at a time.
    pub fn learner_mut(&mut self) -> &mut dyn Learner {
        &mut *self.learner
    }

    /// Lets it keep the classes that the frames from now on may lack.
    pub(crate) fn protect(&mut self) {
        self.learner.engine_mut().into_iter().for_each(Engine::protect);
    }

    /// Makes room for those of `classes` that follow the known ones, which it must start with.
    pub(crate) fn grow_to(&mut self, classes: &[String]) -> Result<()> {
        if classes.len() > self.classes.len() {
            self.learner.grow(classes.len())?;
            self.classes = classes.to_vec();
            self.recent = Evidence::default();
        }
        Ok(())
    }

    /// The model that a training under `config` starts from: its `from`, or else a [new](Self::new) one.
    pub fn begin(config: &Config, data: &Dataset, threads: usize) -> Result<Self> {
        match &config.from {
            Some(path) => {
                let mut model = Self::load_under(path, Some(config), threads)?;
                model.protect();
                if model.classes.is_empty() {
                    model.encoding.note_labels_of(data);
                }
                model.observe_all(data).map(|()| model)
            }
            None => Self::new(config, data, threads),
        }
    }

    pub(crate) fn share_named_sets(&mut self, named: &Arc<NamedSets>) {
        self.named = Arc::clone(named);
    }

    /// Encodes `data` for training, and makes room for its new classes.
    pub(crate) fn encode_training<'a>(
        &mut self,
        data: &'a Dataset,
        (stream, protects): (&StreamConfig, bool),
        control: Control,
    ) -> Result<Encoded<'a>> {
        let mut encoding = self.encoding.clone();
        if protects || self.config.from.is_some() {
            encoding.admit(data)?;
        }
        let encoder = Encoder { encoding: &encoding, ..self.encoder() };
        let encoded = encoder.encode(data, stream, Purpose::Training, control)?;
        // Only now, so that data which is refused changes nothing.
        self.encoding = encoding;
        if protects {
            self.protect();
        }
        if self.config.from.is_some() {
            let is_kept = |class| self.learner.engine().is_some_and(|engine| engine.keeps(class));
            encoded.warn_of_forgetting((0..self.classes.len()).filter(|&it| !is_kept(it)), control);
        }
        self.grow_to(&encoded.classes)?;
        if data.unlabelled().is_none() {
            self.require_classes()?;
        }
        self.stream = None;
        Ok(encoded)
    }

    /// Encodes `data` for a test.
    pub(crate) fn encode_test<'a>(
        &self,
        data: &'a Dataset,
        stream: &StreamConfig,
        control: Control,
    ) -> Result<Encoded<'a>> {
        self.require_classes()?;
        data.require_labels()?;
        let encoded = self.encoder().encode(data, stream, Purpose::Test, control)?;
        encoded.require_known_classes(self.classes.len(), control).map(|()| encoded)
    }

    fn encoder(&self) -> Encoder<'_> {
        let Self { encoding, classes, config, named, .. } = self;
        Encoder { encoding, known: classes, config, named }
    }

    fn blank(
        config: Config,
        encoding: Encoding,
        classes: Vec<String>,
        network_seed: u64,
        threads: usize,
    ) -> Result<Self> {
        let learner =
            learners::build(&config, encoding.shape(), classes.len(), network_seed, threads)?;
        let (recent, named) = Default::default();
        let (temperature, frames_learned) = (1.0, 0);
        Ok(Self {
            config,
            encoding,
            classes,
            temperature,
            frames_learned,
            network_seed,
            recent,
            stream: None,
            familiar: Familiar::new(learner.engine()),
            watcher: Watcher::default(),
            ahead: None,
            learner,
            named,
            threads,
        })
    }

    /// Replaces what the last frame left in the learner's state by what a black still leaves, so
    /// that a saved model holds no trace of what it was asked.
    fn rest(&mut self) {
        let black = vec![0; self.encoding.shape().size()];
        let frame = Frame { values: Row::Bytes(&black), label: None, reset: true, ends_clip: true };
        self.learner.predict(&[frame], &mut vec![0.0; self.classes.len()]);
    }
}

/// The unlabelled items that a training of `data` under `config` learns, if any.
fn unlabelled_of<'a>(config: &Config, data: &'a Dataset) -> Option<&'a Dataset<'static>> {
    data.unlabelled().filter(|_| config.train.unlabelled_frames != Some(0))
}

/// The encoding of a new model that is to learn `data`.
pub(crate) fn fit_encoding(config: &Config, data: &Dataset) -> Result<Encoding> {
    Ok(match unlabelled_of(config, data) {
        Some(_) => Encoding::fit_with_unlabelled(data, &config.data.encoding),
        None => Encoding::fit(data, &config.data.encoding),
    }?)
}

fn predict(scores: &mut [f32], temperature: f32) -> Prediction {
    let class = calibration::winner(scores);
    calibration::softmax(scores, temperature);
    Prediction { class, confidence: scores[class as usize] }
}

/// The digest of a learner that was saved as `arrays`.
pub(crate) fn digest(arrays: &Arrays) -> String {
    let learned = arrays.iter().filter(|(name, _)| !name.starts_with("state."));
    format!("{:016x}", container::hash("", learned))
}
