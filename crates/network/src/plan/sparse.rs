//! What a sparse field needs of the rest of a config.

use areanet_graph::Field;
use areanet_kernels::{MAX_BYTE_SLOTS, Match, Precision};

use super::resolved::{LayerPlan, Plan};
use crate::config::{FieldConfig, Pooling, TaughtBy};
use crate::error::{Error, Result, within};

/// The sparse field from `below` to `layer`, or the first thing that it lacks.
pub(super) fn field(
    plan: &Plan,
    config: &FieldConfig,
    below: &LayerPlan,
    layer: &LayerPlan,
) -> Result<Field> {
    let (settings, name) = (&layer.settings, &below.name);
    let is_fixed = config.delay > 0 || below.name == plan.layers[0].name;
    let needs = [
        (plan.config.precision == Precision::Byte, "precision `byte`"),
        (matches!(settings.matching, Match::Cosine | Match::Sum), "the `cosine` or `sum` match"),
        (!settings.tied, "an untied layer, as each neuron has its own sources"),
        (settings.pooling == Pooling::Max, "`max` pooling, as it has no moves"),
        (config.taught_by == TaughtBy::Destination, "taught_by to be `destination`"),
        (!plan.config.pruning.sorts(), "pruning.enabled and pruning.sort to be false"),
        (
            config.delay > 0 || !below.listens(),
            &format!(
                "{name} to have expectation and guidance 0, as no drive flows down through it"
            ),
        ),
        // Otherwise the lists would be walked anew for each of a sweep's many waves.
        (
            is_fixed || plan.is_feed_forward(),
            &format!(
                "{name} to settle first; set expectation to 0 in every layer and leave \
                 schedule.sweeps unset, or give the field a delay"
            ),
        ),
    ];
    if let Some((_, need)) = needs.iter().find(|need| !need.0) {
        return Err(Error::config("kind", format!("is `sparse`, which needs {need}")));
    }
    let (count, neurons) = (config.sources as usize, below.grid.neurons());
    if count > neurons {
        return Err(Error::config(
            "sources",
            format!("is {count}, but {name} has {neurons} neurons"),
        ));
    }
    within("sources", count, 1..=MAX_BYTE_SLOTS).map(|()| Field::Sparse(count))
}
