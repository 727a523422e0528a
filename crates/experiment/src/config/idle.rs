//! Finds settings that are allowed, but cannot do what they say.

use areanet_data::Kind;
use areanet_network::*;
use serde::Serialize;

use super::{Config, DataConfig};
use crate::table::figures;

#[derive(Default)]
struct Warnings(Vec<String>);

impl Warnings {
    /// Warns of each of `keys` in `section` that is not at its default.
    fn idle<T: Serialize + Default>(&mut self, (path, section): (&str, &T), keys: &str, why: &str) {
        let (given, usual) = (figures(section), figures(&T::default()));
        for key in keys.split(' ').filter(|&key| given[key] != usual[key]) {
            self.0.push(format!("warning: `{path}{key}` does nothing {why}"));
        }
    }

    fn network(&mut self, network: &NetworkConfig) {
        for (index, layer) in network.layers.iter().enumerate() {
            self.layer(&format!("layers.{index}."), layer);
            if !is_read_within_a_frame(network, index) {
                let own = (&*format!("layers.{index}."), layer);
                self.idle(own, "expectation guidance", "since no later layer reads this one");
            }
        }
        self.label(network);
        self.pruning(&network.pruning);
        let (schedule, needed) = (&network.schedule, network.layers.len() as u32 + 1);
        match schedule.sweeps.filter(|&it| it < needed && schedule.order != Order::Layered) {
            Some(sweeps) => self.0.push(format!(
                "warning: `schedule.sweeps` is {sweeps}, but in random order it takes {needed} for \
                 a still to be sure of reaching the label"
            )),
            None if network.layers.iter().all(|layer| layer.expectation == 0.0) => {
                let unsure = Schedule { order: Order::Area, ..*schedule };
                let section =
                    if schedule.sweeps.is_some_and(|it| it < needed) { &unsure } else { schedule };
                self.idle(("schedule.", section), "order", "unless a layer has `expectation`");
            }
            None => {}
        }
    }

    fn layer(&mut self, path: &str, layer: &LayerConfig) {
        let own = (path, layer);
        if layer.pooling != Pooling::Max {
            self.idle(own, "activation temperature", "under `mean` or `rms` pooling");
        } else if ["graded", "scaled"].contains(&&*layer.activation) {
            self.idle(own, "temperature", &format!("under the `{}` activation", layer.activation));
        }
        if layer.matching == Match::Sum {
            self.idle(own, "epsilon", "under the `sum` match");
        }
        let picks_nobody = layer.recruit.recycles() || layer.learn_frames == Some(0);
        if picks_nobody && layer.fairness.acts_on == FairnessTarget::Learning {
            self.idle(own, "fairness", "where it picks no learner");
        }
        if layer.learn_frames == Some(0) {
            self.idle(own, "recruit min_rate learn_from", "in a layer that never learns");
        }
        if layer.learn_frames == Some(0)
            && layer.fields().all(|it| it.1.taught_by == TaughtBy::Destination)
        {
            self.idle(own, "rule rule_settings", "in a layer that never learns");
        }
        for (key, field) in layer.fields() {
            let own = (&*format!("{path}{key}."), field);
            let (keys, kind) = match field.kind {
                FieldKind::Window => ("share spread sources", "window"),
                FieldKind::All => ("kernel moves step stride share spread sources", "all"),
                FieldKind::Random => ("kernel moves step stride spread sources", "random"),
                FieldKind::Gaussian => ("kernel moves step stride sources", "gaussian"),
                FieldKind::Sparse => ("kernel moves step stride share spread", "sparse"),
            };
            self.idle(own, keys, &format!("in a field of kind `{kind}`"));
            if field.kind == FieldKind::Window
                && matches!(field.moves, Extent::One(1) | Extent::Two([1, 1]))
            {
                self.idle(own, "step", "with only one move");
            }
            if field.normalise == Normalise::None {
                self.idle(own, "floor", "without `normalise`");
            }
            if !field.normalise.is_whole() {
                self.idle(own, "normalise_frames", "unless `normalise` is `joint` or `slow`");
            }
        }
    }

    fn label(&mut self, network: &NetworkConfig) {
        let (label, why) = (&network.label, format!("under the `{}` rule", network.label.rule));
        let has_probes = label.solo && (network.layers.len() > 1 || !label.from.is_empty());
        // The probes use `enough` too.
        let for_margin = if has_probes { "standardise" } else { "standardise enough" };
        let is_other = |rule: &str| [WINNER, "trust", "discriminant", "spread"].contains(&rule);
        if is_other(&label.rule) {
            self.idle(("label.", label), for_margin, &why);
        }
        for (index, head) in network.heads.iter().enumerate().filter(|it| is_other(&it.1.rule)) {
            let why = format!("under the `{}` rule", head.rule);
            self.idle((&format!("heads.{index}."), head), "standardise enough", &why);
        }
        if label.rule != WINNER {
            self.idle(("label.", label), "taught_by match threshold min_rate", &why);
        }
    }

    fn pruning(&mut self, pruning: &Pruning) {
        let (own, why) = (("pruning.", pruning), "unless `pruning.enabled` is true");
        if !pruning.enabled {
            self.idle(
                own,
                "threshold label_factor budget neurons start ramp every regrow_below",
                why,
            );
        } else if pruning.budget.is_some() {
            self.idle(own, "threshold", "where there is a `pruning.budget`");
        }
        if !pruning.enabled && !pruning.sort {
            self.idle(own, "established_wins established_swaps", why);
        }
    }
}

/// Whether the label or a later layer reads hidden layer `index` with no delay.
fn is_read_within_a_frame(network: &NetworkConfig, index: usize) -> bool {
    let (name, label) = (format!("layer{index}"), &network.label.from);
    let reads = |(reader, layer): (usize, &LayerConfig)| {
        let mut fields = layer.fields().map(|it| it.1).filter(|field| field.delay == 0);
        fields.any(|field| field.from.as_ref().map_or(reader == index + 1, |from| *from == name))
    };
    label.contains(&name)
        || (label.is_empty() && index + 1 == network.layers.len())
        || network.layers.iter().enumerate().any(reads)
}

impl Config {
    /// What is allowed but probably not meant, such as a key that cannot act: a sentence each.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Warnings::default();
        if !self.data.has_no_test_data() {
            warnings.idle::<DataConfig>(
                ("data.", &self.data),
                "test_share",
                "where there is test data",
            );
        }
        if self.data.train.is_none() && self.data.unlabelled.is_none() && self.data.test.is_none() {
            warnings.idle(("data.", &self.data), "test_seed read", "for a named data set");
        }
        warnings.idle(("test.", &self.test), "unlabelled_frames", "in a test");
        match self.backprop {
            None => warnings.network(&self.network),
            Some(_) => {
                let keys = "retina layers label heads schedule pruning precision";
                warnings.idle(("", &self.network), keys, "where `backprop` learns instead");
            }
        }
        warnings.0
    }

    /// The same for the keys that depend on what the data turned out to be.
    pub(crate) fn warnings_for(&self, kind: Kind, has_clips: bool) -> Vec<String> {
        let (keys, why) = match kind {
            Kind::Pictures => ("channels weighted derived", "for pictures"),
            Kind::Table => ("invert size complement", "for a table"),
        };
        let mut warnings = Warnings::default();
        warnings.idle(("data.encoding.", &self.data.encoding), keys, why);
        for (index, layer) in self.network.layers.iter().enumerate().filter(|_| !has_clips) {
            warnings.idle((&format!("layers.{index}."), layer), "hold", "on stills");
            for (key, field) in layer.fields() {
                let why = "on stills but silence its field, as they have no earlier frames";
                warnings.idle((&format!("layers.{index}.{key}."), field), "delay", why);
            }
        }
        warnings.0
    }
}
