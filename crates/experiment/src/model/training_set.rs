//! Data to learn, less what has no weight and what is held out for validation.

use std::sync::OnceLock;

use areanet_data::Dataset;
use areanet_data::stream::{SplitRule, Splitter};

use crate::Config;
use crate::config::item_weights;

/// With more than this share of the items in groups, most of a stream's end has been met before.
const MOST_GROUPED: f64 = 0.1;

/// What a training is for, which decides what else it does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    Whole,
    /// One of many small parts, and so too short for a learning curve.
    Part,
    /// Only the model's answers matter, and not its confidence.
    Trial,
}

pub(crate) struct TrainingSet<'a> {
    all: &'a Dataset<'a>,
    /// What is learned, where that is not all.
    kept: Option<Dataset<'static>>,
    pub validation: Option<Dataset<'static>>,
    /// How the validation share was held out.
    pub notes: Vec<String>,
    pub occasion: Occasion,
    /// Whether validation is also scored on the way, for a report.
    pub has_curve: bool,
}

impl<'a> TrainingSet<'a> {
    pub fn new(config: &Config, all: &'a Dataset) -> Self {
        Self::sharing(config, all, &OnceLock::new())
    }

    /// The same, with a place that keeps the splitter of `all` for the next time.
    pub fn sharing(config: &Config, all: &'a Dataset, splitter: &OnceLock<Splitter>) -> Self {
        let mut set = Self::undivided(config, all, Occasion::Whole);
        if let Some(share) = config.data.validation.filter(|&share| share > 0.0) {
            let (own, data) = (OnceLock::new(), set.train());
            let splitter = if set.kept.is_some() { &own } else { splitter };
            let splitter = splitter.get_or_init(|| Splitter::new(data, config.data.split));
            let (kept, held) = splitter.split(data, share, config.seed);
            if !held.is_empty() {
                set.notes = splitter.notes(data);
                (set.kept, set.validation) = (Some(kept), Some(held));
            }
        }
        set
    }

    /// With no validation share.
    pub fn undivided(config: &Config, all: &'a Dataset, occasion: Occasion) -> Self {
        let weights = item_weights(config.data.class_weight.as_ref(), all);
        let present: Vec<_> = (0..weights.len()).filter(|&item| weights[item] > 0.0).collect();
        let kept = (1..weights.len()).contains(&present.len()).then(|| all.select(&present));
        Self { all, kept, validation: None, notes: Vec::new(), occasion, has_curve: false }
    }

    pub fn on(self, occasion: Occasion) -> Self {
        Self { occasion, ..self }
    }

    pub fn with_curve(self, has_curve: bool) -> Self {
        Self { has_curve, ..self }
    }

    pub fn train(&self) -> &Dataset<'_> {
        self.kept.as_ref().unwrap_or(self.all)
    }

    /// Whether even one pass shows many items after their copies, or after others of their group.
    pub fn repeats_itself(&self, config: &Config) -> bool {
        // A config for a named data set is made for speed, and those sets have next to no copies.
        let rule = if config.data.name.is_some() { SplitRule::Random } else { config.data.split };
        let data = self.train();
        !item_weights(config.data.class_weight.as_ref(), data).is_empty()
            || Splitter::new(data, rule).repeated_share() > MOST_GROUPED
    }
}
