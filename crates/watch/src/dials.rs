//! The settings that the page's sliders change.

use areanet_experiment::{Cutting, Error, Model, Result, Setting};
use serde::{Deserialize, Serialize};

/// What is left out stays as it is.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dials {
    expectation: Option<f32>,
    threshold: Option<f32>,
    /// The share of all connections that is cut.
    pruning: Option<f32>,
    sort: Option<bool>,
}

impl Dials {
    pub fn of(model: &Model) -> Self {
        let network = &model.config().network;
        Self {
            expectation: network.layers.last().map(|layer| layer.expectation),
            threshold: network.layers.last().map(|layer| layer.threshold),
            pruning: Some(share_cut(model)),
            sort: Some(network.pruning.sort || network.pruning.enabled),
        }
    }

    pub fn or(self, earlier: Self) -> Self {
        Self {
            expectation: self.expectation.or(earlier.expectation),
            threshold: self.threshold.or(earlier.threshold),
            pruning: self.pruning.or(earlier.pruning),
            sort: self.sort.or(earlier.sort),
        }
    }

    /// Whether it asks for connections that `model` has lost.
    pub fn regrows(self, model: &Model) -> bool {
        self.pruning.is_some_and(|share| share < share_cut(model))
    }

    pub fn apply(self, model: &mut Model) -> Result<()> {
        if self.pruning.is_some_and(|share| !(0.0..1.0).contains(&share)) {
            return Err(Error::Input("pruning is a share, from 0 to below 1".into()));
        }
        // Thousandths, so that a saved config has 0.3 and not 0.30000001192092896.
        let number =
            |path: &str, value: f32| Setting::new(path, (f64::from(value) * 1e3).round() / 1e3);
        let settings = [
            self.threshold.map(|value| number("threshold", value)),
            self.sort.map(|sort| Setting::new("pruning.sort", sort)),
        ];
        model.set(&settings.into_iter().flatten().collect::<Vec<_>>())?;
        if let Some(value) = self.expectation {
            // No drive flows down through a whitener, so lower layers may refuse.
            let top = model.config().network.layers.len().saturating_sub(1);
            let of_top = number(&format!("layers.{top}.expectation"), value);
            model.set(&[number("expectation", value)]).or_else(|_| model.set(&[of_top]))?;
        }
        let cut = share_cut(model);
        if let Some(wanted) = self.pruning.filter(|&wanted| wanted > cut) {
            let share = (wanted - cut) / (1.0 - cut);
            model.cut(&Cutting { projection: None, share, at_random: false })?;
        }
        Ok(())
    }
}

fn share_cut(model: &Model) -> f32 {
    let size = model.size();
    (1.0 - size.live_connections as f32 / size.initial_connections.max(1) as f32).max(0.0)
}
