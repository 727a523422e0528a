//! Checks many configs against their data without training, doing what they share once.

use areanet_data::Shape;
use serde_json::json;

use crate::cache::Cache;
use crate::library::Library;
use crate::model::{Encoder, Purpose, fit_encoding, require_savable};
use crate::{Config, Control, Model, Result, learners};

#[derive(Default)]
pub(crate) struct DryRun {
    /// The shape of the frames and the number of classes.
    streams: Cache<(Shape, usize)>,
    learners: Cache<()>,
    warnings: Cache<()>,
}

impl DryRun {
    pub fn check(&self, config: &Config, library: &Library, control: Control) -> Result<()> {
        for warning in config.warnings() {
            self.warnings.get(warning.clone(), || {
                control.note(&warning);
                Ok(())
            })?;
        }
        if config.data.read.value_column.is_some() {
            return crate::numbers::check(config);
        }
        let key = json!([config.from, config.data, config.train, config.test]).to_string();
        let (shape, classes) = self.streams.get(key, || streams_fit(config, library, control))?;
        let key = json!([config.from, config.network, config.backprop, shape, classes]).to_string();
        self.learners.get(key, || match &config.from {
            Some(_) => Model::begin(config, &library.data(config, control)?.train, 1).map(drop),
            None => learners::build(config, shape, classes, config.seed, 1).map(drop),
        })
    }
}

fn streams_fit(config: &Config, library: &Library, control: Control) -> Result<(Shape, usize)> {
    let data = library.data(config, control)?;
    let (encoding, known) = match &config.from {
        Some(path) => Model::load(path, 1)
            .map(|model| (model.encoding().clone(), model.classes().to_vec()))?,
        None => (fit_encoding(config, &data.train)?, Vec::new()),
    };
    let encoder = Encoder { encoding: &encoding, known: &known, config, named: &library.named };
    let train = encoder.encode(&data.train, &config.train, Purpose::Training, control)?;
    train.require_two_classes()?;
    require_savable(&encoding, &train.classes)?;
    train.stream(config.seed)?;
    if !data.test.is_empty() {
        let encoder = Encoder { known: &train.classes, ..encoder };
        let test = encoder.encode(&data.test, &config.test, Purpose::Test, control)?;
        test.require_known_classes(train.classes.len(), control.silent())?;
        test.stream(config.seed)?;
    }
    Ok((encoding.shape(), train.classes.len()))
}
