//! What a learning rule is.

use std::any::Any;
use std::sync::Arc;

use super::area::LearningArea;
use crate::error::Result;
use crate::registry::{Named, Settings};

/// How the weights of an area move after a frame.
pub trait LearningRule: Any + Send + Sync {
    /// Moves one neuron's `weights`: its incoming ones or, where sources teach, its outgoing ones.
    /// `pattern` has the neighbour's activation for each, scaled as the layer's match asks, and
    /// `rate` is 1 at the first win and then falls. Whatever comes out negative, tiny or not
    /// a number is set to zero afterwards.
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32);

    /// Says which of an area's neurons learn, and how fast. By default, only the winner does.
    fn learn_area(&self, area: &mut LearningArea) {
        area.update(area.winner(), |weights, pattern, rate| self.learn(weights, pattern, rate));
    }
}

/// Makes a rule from a layer's `rule_settings`.
pub type NewRule = fn(&mut Settings) -> Result<Arc<dyn LearningRule>>;

inventory::collect!(Named<NewRule>);

impl Named<NewRule> {
    /// A rule for a layer's `rule` to name.
    pub const fn rule(name: &'static str, about: &'static str, new: NewRule) -> Self {
        Self { name, about, value: new }
    }
}
