//! What is proposed for data that came with no config.

use areanet_data::stream::Variations;
use areanet_data::{EncodingOptions, Shape};
use areanet_network::{LabelConfig, LayerConfig, RetinaConfig};

use crate::Config;

/// What is known of the data before anything is tried.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub shape: Shape,
    pub items: usize,
    pub classes: usize,
}

/// A way to learn the data.
#[derive(Clone, Default)]
pub(super) struct Candidate {
    /// What it is, in words that follow "Chose".
    pub name: &'static str,
    pub encoding: EncodingOptions,
    pub retina: Option<RetinaConfig>,
    pub layers: Vec<LayerConfig>,
    /// Whether the label reads the input, as well as every hidden layer.
    pub reads_input: bool,
    /// How many of the lowest layers it leaves unread all the same.
    pub unread: usize,
    /// The label's rule, unless it is the default.
    pub rule: Option<&'static str>,
    /// Whether the label standardises its sources.
    pub standardises: bool,
    pub variations: Option<Variations>,
    pub passes: usize,
}

/// What to compare, and with how much work.
pub(super) struct Contest {
    /// The first wins a tie.
    pub candidates: Vec<Candidate>,
    /// The most items that the comparison looks at.
    pub items: usize,
    /// The most frames that one trial learns.
    pub frames: usize,
}

impl Candidate {
    pub fn config(&self, base: &Config) -> Config {
        let mut config = base.clone();
        let encoding = &mut config.data.encoding;
        encoding.complement = encoding.complement.or(self.encoding.complement);
        encoding.channels = encoding.channels.or(self.encoding.channels);
        encoding.weighted = encoding.weighted.or(self.encoding.weighted);
        encoding.derived = encoding.derived.or(self.encoding.derived);
        config.network.retina = base.network.retina.or(self.retina);
        config.network.layers = self.layers.clone();
        let hidden = (self.unread..self.layers.len()).map(|index| format!("layer{index}"));
        let from = self.reads_input.then(|| "input".into()).into_iter().chain(hidden).collect();
        config.network.label = LabelConfig { from, ..base.network.label.clone() };
        self.rule.inspect(|&rule| config.network.label.rule = rule.into());
        config.network.label.standardise |= self.standardises;
        config.train.passes = self.passes;
        config.train.variations = self.variations;
        config
    }
}
