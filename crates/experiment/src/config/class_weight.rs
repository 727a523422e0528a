//! `data.class_weight`, and the weight of each item that comes of it.

use std::collections::BTreeMap;

use areanet_data::{Dataset, class_named};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How much each class counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected \"balanced\", or weights by class such as {\"cat\": 3}")]
pub enum ClassWeight {
    /// Weights that are worked out from the data.
    Rule(WeightRule),
    /// Weights by class name. A class that is left out has 1.
    Named(BTreeMap<String, f32>),
}

/// A way to work class weights out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WeightRule {
    /// Every class counts as much as the largest.
    Balanced,
}

impl ClassWeight {
    pub(super) fn named(&self) -> impl Iterator<Item = (&String, &f32)> {
        let named = match self {
            Self::Named(named) => Some(named),
            Self::Rule(_) => None,
        };
        named.into_iter().flatten()
    }

    /// Refuses a weight for a class that is not among `classes`.
    pub(crate) fn require_among(&self, classes: &[String]) -> Result<()> {
        match self.named().find(|(name, _)| class_named(classes, name).is_none()) {
            None => Ok(()),
            Some((name, _)) => Err(Error::Input(format!(
                "data.class_weight: there is no class {name:?}; the classes include {:?}",
                &classes[..classes.len().min(20)]
            ))),
        }
    }

    /// The weight of each class of `data` as a share of the greatest, if they are given by name.
    pub(crate) fn shares(&self, data: &Dataset) -> Option<Vec<f64>> {
        let greatest = self.named().map(|it| f64::from(*it.1)).reduce(f64::max)?.max(1.0);
        Some(self.of_classes(data).iter().map(|weight| weight / greatest).collect())
    }

    fn of_classes(&self, data: &Dataset) -> Vec<f64> {
        let mut weights = vec![1.0; data.classes().len()];
        for (name, &weight) in self.named() {
            if let Some(class) = class_named(data.classes(), name) {
                weights[class as usize] = weight.into();
            }
        }
        if *self == Self::Rule(WeightRule::Balanced) {
            let mut totals = vec![0.0; weights.len()];
            for (item, label) in data.labels().iter().enumerate() {
                label.iter().for_each(|&class| totals[class as usize] += own_weight(data, item));
            }
            let largest = totals.iter().copied().fold(0.0, f64::max);
            weights = totals.iter().map(|&it| if it > 0.0 { largest / it } else { 0.0 }).collect();
        }
        weights
    }
}

fn own_weight(data: &Dataset, item: usize) -> f64 {
    data.weights().get(item).map_or(1.0, |&weight| weight.into())
}

/// Each item's own weight times its class's. Empty where all count alike.
pub(crate) fn item_weights(class_weight: Option<&ClassWeight>, data: &Dataset) -> Vec<f64> {
    if class_weight.is_none() && data.weights().is_empty() {
        return Vec::new();
    }
    let of_classes = class_weight.map(|class_weight| class_weight.of_classes(data));
    let weights = data.labels().iter().enumerate().map(|(item, label)| {
        let of_class = of_classes.as_ref().zip(*label).map(|(all, class)| all[class as usize]);
        own_weight(data, item) * of_class.unwrap_or(1.0)
    });
    let weights: Vec<_> = weights.collect();
    let are_alike = weights.iter().all(|&weight| weight > 0.0 && weight == weights[0]);
    if are_alike { Vec::new() } else { weights }
}
