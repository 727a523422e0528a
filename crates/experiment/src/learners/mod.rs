//! The kinds of learner, and which of them a config asks for.

mod backprop;
mod kernel_sheets;
pub(crate) mod network;

use areanet_data::Shape;

use crate::learner::Learner;
use crate::{Config, Error, Result};
pub use kernel_sheets::kernel_picture;
pub(crate) use network::inputs;

/// A new learner for frames of `shape`, or why the config does not fit them.
pub(crate) fn build(
    config: &Config,
    shape: Shape,
    classes: usize,
    seed: u64,
    threads: usize,
) -> Result<Box<dyn Learner>> {
    match &config.backprop {
        Some(_) if classes == 0 => {
            Err(Error::Input("backprop: it learns only from labels, so give --train".into()))
        }
        Some(baseline) => backprop::build(baseline, shape, classes, seed),
        None => network::build(&config.network, shape, classes, seed, threads.max(1)),
    }
}

/// The rule that teaches the label's weights.
pub(crate) fn label_rule(config: &Config) -> String {
    match config.backprop {
        Some(_) => "backprop".into(),
        None => config.network.label.rule.clone(),
    }
}

/// The instruction set that the learner uses.
pub(crate) fn simd(config: &Config) -> String {
    match config.backprop {
        Some(_) => "auto".into(),
        None => network::isa().map_or("scalar", |isa| isa.name()).into(),
    }
}

/// Whether connections may be cut.
pub(crate) fn prunes(config: &Config) -> bool {
    config.backprop.is_none() && config.network.pruning.enabled
}
