//! What a run and a sweep's job both do: train with checkpoints, test, and write the files.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::folder::{
    CHECKPOINT, CONFIG, DETAILS, Folder, GROUPS, HISTOGRAMS, METRICS, MODEL, SUMMARY,
};
use super::{OldClasses, Summary, details, favourites, links};
use crate::files::Outlast;
use crate::library::Library;
use crate::model::{Pause, TrainingSet, digest};
use crate::{Config, Control, Error, History, Model, Result, learners, migration};

/// The pause between checkpoints, unless the config names one.
const CHECKPOINT_PAUSE: Duration = Duration::from_secs(3);
/// That pause grows to this many times the cost of a checkpoint, which keeps them under 4%
/// of a run.
const PAUSE_PER_COST: u32 = 25;

/// Which files are left at the end.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    Everything,
    /// The config, the summary and the metrics.
    Figures,
}

pub(crate) struct Work<'a> {
    pub folder: &'a Folder,
    pub config: &'a Config,
    pub library: &'a Arc<Library>,
    pub keep: Keep,
    /// Whether the summary says where training went on, even if that is frame 0.
    pub resumed: bool,
    pub threads: usize,
    /// How long it took to choose the config.
    pub choice_seconds: f64,
}

impl Work<'_> {
    /// Goes on from the folder's checkpoint if it has one.
    pub fn perform(&self, control: Control) -> Result<Summary> {
        let Self { folder, config, .. } = *self;
        if config.data.read.value_column.is_some() {
            return self.learn_numbers(control);
        }
        let data = self.library.data(config, control)?;
        let checkpoint = self.checkpoint()?;
        let resumed_from_frame = checkpoint.as_ref().map(|(_, history)| history.frames);

        let preparing = Instant::now();
        let draws = self.keep == Keep::Everything;
        let set = TrainingSet::sharing(config, &data.train, &data.splitter).with_curve(draws);
        let (mut model, mut history) = match checkpoint {
            Some(checkpoint) => checkpoint,
            None => (Model::begin(config, set.train(), self.threads)?, History::default()),
        };
        model.share_named_sets(&self.library.named);
        let train = model.encode_training(set.train(), (&config.train, false), control)?;
        train.require_two_classes()?;
        model.require_savable()?;
        history.seconds += self.choice_seconds + preparing.elapsed().as_secs_f64();

        // The test is laid out first, so that one that cannot work is refused before any training.
        let preparing = Instant::now();
        let encode = || model.encode_test(&data.test, &config.test, control);
        let test = (!data.test.is_empty()).then(encode).transpose()?;
        let test_stream = test.as_ref().map(|test| test.stream(config.seed)).transpose()?;
        let test_preparation = preparing.elapsed();

        folder.write_json(CONFIG, &config.to_value(), self.outlast())?;
        model.train(&set, &train, &mut history, control, &mut self.checkpointer())?;
        let (arrays, size) = (model.learner().save(), model.size());

        let testing = Instant::now();
        let test = test.as_ref().zip(test_stream.as_ref());
        let evaluation = test.map(|(test, stream)| model.score_stream(test, stream, control));
        let evaluation = evaluation.transpose();
        let test_seconds = (test_preparation + testing.elapsed()).as_secs_f64();
        let outcome = evaluation.and_then(|evaluation| {
            let test = evaluation.as_ref().map(|evaluation| (&*data.test, evaluation));
            let compare = |from| {
                let mut before = Model::load(from, self.threads)?;
                before.share_named_sets(&self.library.named);
                let has_classes = !before.classes().is_empty();
                let compare = || OldClasses::compare([&mut before, &mut model], test, control);
                has_classes.then(compare).transpose()
            };
            let old_classes = config.from.as_ref().map(compare).transpose()?;
            let links = draws.then(|| links::of(&mut model, set.train(), control)).transpose()?;
            let won =
                draws.then(|| favourites::of(&mut model, set.train(), control)).transpose()?;
            Ok((
                old_classes.flatten(),
                evaluation,
                links.unwrap_or_default(),
                won.unwrap_or_default(),
            ))
        });
        if matches!(outcome, Err(Error::Stopped)) {
            self.save_checkpoint(&model, &history)?;
        }
        let (old_classes, evaluation, links, favourites) = outcome?;

        let summary = Summary {
            test: evaluation.as_ref().map(|evaluation| evaluation.score.clone()),
            errors: None,
            validation_accuracy: history.validation_accuracy,
            validation_rmse: None,
            old_classes,
            groups: links.groups.as_ref().map(|(count, _)| *count),
            train_frames: history.frames,
            train_seconds: history.seconds,
            test_seconds,
            initial_connections: size.initial_connections,
            live_connections: size.live_connections,
            graph_bytes: size.graph_bytes,
            threads: self.threads,
            simd: learners::simd(config),
            seed: config.seed,
            label_rule: learners::label_rule(config),
            model_digest: digest(&arrays),
            health_warning: history.health_warning.clone(),
            resumed_from_frame: resumed_from_frame.or(self.resumed.then_some(0)),
        };
        folder.write(METRICS, &history.metrics_csv(), self.outlast())?;
        if self.keep == Keep::Everything {
            folder.write(MODEL, &model.pack(arrays, None)?, Outlast::PowerCut)?;
            folder.write(HISTOGRAMS, &history.histograms_csv(), Outlast::PowerCut)?;
            if let Some((_, csv)) = &links.groups {
                folder.write(GROUPS, csv, Outlast::PowerCut)?;
            }
            let mut details = details::of_model(&model, history);
            (details.links, details.favourites) = (links.drawn, favourites);
            details::add_counts(&mut details, set.train(), set.validation.as_ref());
            if let Some((evaluation, stream)) = evaluation.zip(test_stream) {
                details::add_test(&mut details, &model, evaluation, &data.test, &stream);
            }
            let details = serde_json::to_vec(&details).expect("details are plain data");
            folder.write(DETAILS, &details, Outlast::PowerCut)?;
        }
        folder.write_json(SUMMARY, &summary, self.outlast())?;
        folder.remove(CHECKPOINT);
        Ok(summary)
    }

    /// A sweep runs a job again if it cannot read its figures, so those need not wait for the disk.
    pub(super) fn outlast(&self) -> Outlast {
        if self.keep == Keep::Figures { Outlast::Kill } else { Outlast::PowerCut }
    }

    fn checkpoint(&self) -> Result<Option<(Model, History)>> {
        let Some(path) = self.folder.find(CHECKPOINT) else { return Ok(None) };
        let advise = |error| match error {
            Error::Input(problem) => Error::Input(format!("{problem}, or delete it to start over")),
            other => other,
        };
        let (model, history) = Model::load_checkpoint(&path, self.threads).map_err(advise)?;
        let saved = migration::checkpoint_config(model.config(), self.config);
        if saved.essence() != self.config.essence() {
            return Err(advise(Error::in_file(
                &path,
                "it is another config's; restore the right one",
            )));
        }
        Ok(Some((model, history)))
    }

    /// Saves a checkpoint whenever one is due, and before a stop.
    fn checkpointer(&self) -> impl FnMut(&Model, &History, Pause) -> Result<()> {
        let fixed = self.config.record.checkpoint_seconds.map(Duration::from_secs_f64);
        let mut due = Instant::now() + fixed.unwrap_or(CHECKPOINT_PAUSE);
        move |model, history, pause| {
            let began = Instant::now();
            if pause == Pause::Stopping || began >= due {
                self.save_checkpoint(model, history)?;
                let fitting = CHECKPOINT_PAUSE.max(PAUSE_PER_COST * began.elapsed());
                due = Instant::now() + fixed.unwrap_or(fitting);
            }
            Ok(())
        }
    }

    fn save_checkpoint(&self, model: &Model, history: &History) -> Result<()> {
        let bytes = model.pack(model.learner().save(), Some(history))?;
        self.folder.write(CHECKPOINT, &bytes, Outlast::PowerCut)?;
        self.folder.write(METRICS, &history.metrics_csv(), Outlast::Kill)
    }
}
