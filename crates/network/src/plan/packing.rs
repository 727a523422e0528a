//! Which layers keep several areas in a vector.

use areanet_graph::{Field, LayerId};
use areanet_kernels::{Activation, Match, Packs, Precision};

use super::resolved::Plan;
use crate::config::{FairnessTarget, Normalise, Order, Pooling, TaughtBy};

impl Plan {
    /// Whether a hidden layer has small areas and only the plain features, so that [`Packs`] can run
    /// it. The formulas are the same either way. It must not depend on the classes, which may grow.
    pub(super) fn can_pack(&self, id: LayerId) -> bool {
        let (layer, config) = (&self.layers[id], &self.config);
        let ([link], settings) = (&self.links[layer.incoming.clone()], &layer.settings) else {
            return false;
        };
        let is_plain_link = link.field.moves() == 1
            && !matches!(link.field, Field::Sparse(_))
            && (link.normalise, link.taught_by) == (Normalise::None, TaughtBy::Destination)
            && Some(link.source) != self.label
            && Packs::fit(layer.grid, link.field.slots(self.layers[link.source].grid));
        let is_plain_area = matches!(settings.matching, Match::Cosine | Match::Centred)
            && matches!(layer.competition.activation, Activation::Graded)
            && (settings.pooling, settings.fairness.acts_on)
                == (Pooling::Max, FairnessTarget::Learning)
            && (!settings.tied && settings.lateral.is_none() && config.pruning.neurons == 1.0);
        // Enough sweeps for a label too, whether or not there is one yet.
        let has_sweeps =
            config.schedule.order == Order::Layered || self.sweeps() > config.layers.len();
        // All its areas then get their `up` at once, and their `down` from a linear label or not at all.
        let has_one_up = (layer.has_fixed_sources || (self.is_feed_forward() && has_sweeps))
            && !layer.passes_down;
        let to_label =
            layer.outgoing.iter().all(|&it| Some(self.links[it].destination) == self.label);
        let has_plain_down = !layer.listens() || (to_label && config.label.rule == "margin");
        let is_usual =
            config.precision == Precision::Byte && config.schedule.order != Order::Neuron;
        is_plain_link && is_plain_area && has_one_up && has_plain_down && is_usual
    }
}
