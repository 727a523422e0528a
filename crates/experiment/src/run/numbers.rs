//! A run or a sweep's job that learns numbers. It takes one pass, and needs no checkpoints.

use std::time::Instant;

use areanet_data::stream::Splitter;

use super::Summary;
use super::folder::{CONFIG, DETAILS, MODEL, SUMMARY};
use super::work::{Keep, Work};
use crate::files::Outlast;
use crate::record::{Answered, DataNote, Details};
use crate::{Control, Regressor, Result, learners};

/// How many test rows a report draws, and how many of the worst it lists.
const DRAWN: usize = 200;
const WORST: usize = 12;

impl Work<'_> {
    pub(super) fn learn_numbers(&self, control: Control) -> Result<Summary> {
        let Self { folder, config, .. } = *self;
        let data = self.library.data(config, control)?;
        let training = Instant::now();
        let split = config.data.validation.filter(|&share| share > 0.0).map(|share| {
            let splitter =
                data.splitter.get_or_init(|| Splitter::new(&data.train, config.data.split));
            splitter.split(&data.train, share, config.seed)
        });
        let train = split.as_ref().map_or(&*data.train, |(kept, _)| kept);
        let mut model = Regressor::fit(config, train, self.threads, control)?;
        control.note(&model.encoding().describe());
        let held = split.iter().map(|(_, held)| held).find(|held| !held.is_empty());
        let validation = held.map(|held| model.evaluate(held, control)).transpose()?;
        let (bytes, train_seconds) = (model.to_bytes()?, training.elapsed().as_secs_f64());

        let testing = Instant::now();
        let estimates = (!data.test.is_empty()).then(|| model.predict(&data.test, control));
        let estimates = estimates.transpose()?;
        let errors = estimates.as_ref().map(|it| Regressor::score(it, &data.test));
        let size = model.size();
        let summary = Summary {
            test: None,
            errors: errors.transpose()?,
            validation_accuracy: None,
            validation_rmse: validation.map(|score| score.rmse),
            groups: None,
            old_classes: None,
            train_frames: model.rows_learned(),
            train_seconds,
            test_seconds: testing.elapsed().as_secs_f64(),
            initial_connections: size.initial_connections,
            live_connections: size.live_connections,
            graph_bytes: size.graph_bytes,
            threads: self.threads,
            simd: learners::simd(config),
            seed: config.seed,
            label_rule: "least_squares".into(),
            model_digest: model.digest(),
            health_warning: None,
            resumed_from_frame: self.resumed.then_some(0),
        };
        folder.write_json(CONFIG, &config.to_value(), self.outlast())?;
        if self.keep == Keep::Everything {
            folder.write(MODEL, &bytes, Outlast::PowerCut)?;
            let note = DataNote { encoding: model.encoding().describe(), ..DataNote::default() };
            let mut details = Details { data: Some(note), ..Details::default() };
            super::details::add_counts(&mut details, train, held);
            if let Some(estimates) = estimates {
                let rows = estimates.into_iter().zip(data.test.targets());
                let rows = rows.enumerate().filter(|(_, (_, value))| !value.is_nan());
                let answered = rows.map(|(at, (estimate, &value))| Answered {
                    item: data.test.item_name(at),
                    value,
                    predicted: estimate.value,
                });
                let mut all: Vec<_> = answered.collect();
                details.values = all.iter().step_by(all.len().div_ceil(DRAWN)).cloned().collect();
                let error = |it: &Answered| (it.value - it.predicted).abs();
                all.sort_by(|one, other| error(other).total_cmp(&error(one)));
                all.truncate(WORST);
                details.worst_values = all;
            }
            folder.write_json(DETAILS, &details, Outlast::PowerCut)?;
        }
        folder.write_json(SUMMARY, &summary, self.outlast())?;
        Ok(summary)
    }
}
