//! A model: a learner with all that turns data into its frames and its scores into answers.

mod calibration;
mod container;
mod evaluation;
mod history;
mod material;
mod ongoing;
mod probing;
mod saving;
mod showing;
mod training;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use areanet_data::named::Split;
use areanet_data::stream::StreamConfig;
use areanet_data::{Dataset, Encoding, Frame, Row};

use crate::learner::{Arrays, Learner, Size};
use crate::library::{self, Library};
use crate::{Config, Control, Error, Result, Setting, Stage, learners};
use calibration::Evidence;
pub use container::FORMAT_VERSION;
pub use evaluation::{Evaluation, Score};
pub use history::{History, Interval};
pub(crate) use material::{Lesson, Material, Rehearsal};
pub use showing::{Drawing, Half};
use training::Pace;
pub(crate) use training::Pause;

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
    learner: Box<dyn Learner>,
    /// The named data sets that phases of a stream ask for.
    library: Arc<Library>,
}

impl Model {
    /// A model that has learned nothing, with the classes of `data` and an encoding fitted to it.
    pub fn new(config: &Config, data: &Dataset, threads: usize) -> Result<Self> {
        config.check()?;
        if data.classes().is_empty() {
            data.require_labels()?;
        }
        let encoding = Encoding::fit(data, &config.data.encoding)?;
        Self::blank(config.clone(), encoding, data.classes().to_vec(), config.seed, threads)
    }

    /// A model that has learned `data` as `config` says: the very model that a run of it gives.
    pub fn fit(
        config: &Config,
        data: &Dataset,
        threads: usize,
        control: Control,
    ) -> Result<(Self, History)> {
        Self::fit_as(config, data, threads, control, false)
    }

    /// The same; a trial spends no extra work on calibrating its confidence.
    pub(crate) fn fit_as(
        config: &Config,
        data: &Dataset,
        threads: usize,
        control: Control,
        is_trial: bool,
    ) -> Result<(Self, History)> {
        config.check()?;
        let began = Instant::now();
        let mut lesson = Lesson::new(config, data);
        lesson.is_trial = is_trial;
        let mut model = Self::begin(config, lesson.train(), threads)?;
        let mut history = model.take(&lesson, &config.train, control)?;
        history.seconds = began.elapsed().as_secs_f64();
        Ok((model, history))
    }

    /// Learns `data` as the config's `train` section and `data.validation` say. It may hold
    /// new classes.
    pub fn learn(&mut self, data: &Dataset, control: Control) -> Result<History> {
        self.take(&Lesson::new(&self.config, data), &self.config.train.clone(), control)
    }

    /// Learns every item of `data` once, in its own order. It may hold new classes.
    pub fn learn_part(&mut self, data: &Dataset, control: Control) -> Result<History> {
        self.take(&Lesson::part(data), &StreamConfig::in_order(), control)
    }

    /// The likeliest class of each item, in order.
    pub fn predict(&mut self, data: &Dataset, control: Control) -> Result<Vec<Prediction>> {
        let (mut predictions, temperature) = (Vec::with_capacity(data.len()), self.temperature);
        self.score_each(data, control, |scores| predictions.push(predict(scores, temperature)))?;
        Ok(predictions)
    }

    /// A row for each item, with a calibrated probability for each of [`classes`](Self::classes).
    pub fn probabilities(&mut self, data: &Dataset, control: Control) -> Result<Vec<f32>> {
        let (mut rows, temperature) = (Vec::new(), self.temperature);
        self.score_each(data, control, |scores| {
            calibration::softmax(scores, temperature);
            rows.extend_from_slice(scores);
        })?;
        Ok(rows)
    }

    /// The answer that one frame's `scores` stand for. They are turned into probabilities.
    pub fn prediction(&self, scores: &mut [f32]) -> Prediction {
        predict(scores, self.temperature)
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
        let mut config = self.config.clone();
        config.data.read = config.data.read.for_testing();
        let options = config.with(settings)?.data.read;
        library::read(path, Split::Test, Some(&self.encoding), &options, control)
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

    /// Makes room for those of `classes` that follow the known ones, which it must start with.
    pub(crate) fn grow_to(&mut self, classes: &[String]) -> Result<()> {
        if classes.len() > self.classes.len() {
            // The engine refuses a label that would make it too large; the trait's `grow` cannot.
            match self.learner.engine_mut() {
                Some(engine) => engine.grow(classes.len()).map_err(Error::Input)?,
                None => self.learner.grow(classes.len()),
            }
            self.classes = classes.to_vec();
            self.recent = Evidence::default();
        }
        Ok(())
    }

    /// The model that a training under `config` starts from: its `from`, or else a [new](Self::new) one.
    pub fn begin(config: &Config, data: &Dataset, threads: usize) -> Result<Self> {
        match &config.from {
            Some(path) => Self::load_under(path, Some(config), threads),
            None => Self::new(config, data, threads),
        }
    }

    pub(crate) fn share_library(&mut self, library: &Arc<Library>) {
        self.library = Arc::clone(library);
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
        let (recent, library) = Default::default();
        let (temperature, frames_learned) = (1.0, 0);
        Ok(Self {
            config,
            encoding,
            classes,
            temperature,
            frames_learned,
            network_seed,
            recent,
            learner,
            library,
        })
    }

    fn score_each(
        &mut self,
        data: &Dataset,
        control: Control,
        mut take: impl FnMut(&mut [f32]),
    ) -> Result<()> {
        let frames = self.encoding.encode(data, &self.classes)?;
        let (mut done, mut pace) = (0, Pace::new(self.classes.len()));
        while done < frames.len() && control.check().is_ok() {
            let batch = done..frames.len().min(done + pace.frames());
            let batch: Vec<_> = batch.map(|at| Frame { label: None, ..frames.frame(at) }).collect();
            pace.score(batch.len(), |scores| self.learner.predict(&batch, scores))
                .for_each(&mut take);
            done += batch.len();
            control.progress(Stage::Predicting, done as u64, frames.len() as u64);
        }
        self.rest();
        if done < frames.len() { control.check() } else { Ok(()) }
    }

    /// Replaces what the last frame left in the learner's state by what a black still leaves, so
    /// that a saved model holds no trace of what it was asked.
    fn rest(&mut self) {
        let black = vec![0; self.encoding.shape().size()];
        let frame = Frame { values: Row::Bytes(&black), label: None, reset: true, ends_clip: true };
        self.learner.predict(&[frame], &mut vec![0.0; self.classes.len()]);
    }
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
