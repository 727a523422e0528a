//! What the distance match, relevances and recycled neurons need of the rest of a config.

use areanet_kernels::{Match, Precision};

use super::resolved::LayerPlan;
use crate::config::{Extent, FieldKind, NetworkConfig, Normalise, Pooling, Recruit};
use crate::error::{Error, Result};

/// Refuses hidden layer `index` if it uses one of them and lacks what that needs.
pub(super) fn check(network: &NetworkConfig, layer: &LayerPlan, index: usize) -> Result<()> {
    let (settings, label) = (&layer.settings, &network.label);
    let is_distance = settings.matching == Match::Distance;
    if !is_distance && !settings.recruit.recycles() && settings.fields().all(|it| !it.1.relevance) {
        return Ok(());
    }
    let is_read = label.from.contains(&layer.name)
        || (label.from.is_empty() && index + 1 == network.layers.len());
    let has_classes =
        label.specimen().is_some_and(|head| head.voters(0).is_some()) && is_read && !settings.tied;
    let needs_trust = "needs an untied layer that the label reads under a rule such as `trust`";
    let is_vigilant = settings.recruit == Recruit::WhenNovel;
    if is_vigilant && !is_distance {
        return Err(Error::config("recruit", "is `when_novel`, which needs the `distance` match"));
    }
    if settings.recruit.recycles() && !is_vigilant && !has_classes {
        return Err(Error::config("recruit", needs_trust));
    }
    if settings.field.relevance && !is_distance {
        return Err(Error::config("field.relevance", "needs the `distance` match"));
    }
    if settings.field.relevance && !has_classes {
        return Err(Error::config("field.relevance", needs_trust));
    }
    if let Some((key, _)) = settings.fields().skip(1).find(|it| it.1.relevance) {
        return Err(Error::config(format!("{key}.relevance"), "needs a layer with one field"));
    }
    let field = &settings.field;
    let reads_input = field.from.as_deref().map_or(index == 0, |from| from == "input");
    let is_one = |extent| matches!(extent, Extent::One(1) | Extent::Two([1, 1]));
    let is_position =
        field.kind == FieldKind::Window && is_one(field.kernel) && is_one(field.moves);
    let needs = [
        (network.precision == Precision::Float, "precision `float`"),
        (!network.pruning.enabled, "pruning to be off"),
        (
            settings.more_fields.is_empty()
                && (field.kind == FieldKind::All || is_position && is_vigilant),
            "one field, of kind `all`",
        ),
        (reads_input && field.delay == 0, "its field to read this frame's `input`"),
        (field.normalise == Normalise::None, "a field with no `normalise`"),
        (!settings.tied && settings.pooling == Pooling::Max, "an untied layer with `max` pooling"),
    ];
    match needs.iter().find(|need| is_distance && !need.0) {
        Some((_, need)) => {
            Err(Error::config("match", format!("is `distance`, which needs {need}")))
        }
        None => Ok(()),
    }
}
