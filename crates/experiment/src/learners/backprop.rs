//! The backpropagation baseline as a learner.

use areanet_backprop::{Backprop, BackpropConfig};
use areanet_data::{Frame, Shape};

use crate::learner::{Arrays, Learner, Size};
use crate::{Error, Result};

/// A new baseline for frames of `shape`, or why it is too large.
pub(super) fn build(
    config: &BackpropConfig,
    shape: Shape,
    classes: usize,
    seed: u64,
) -> Result<Box<dyn Learner>> {
    let network = Backprop::new(config, shape.size(), classes, seed);
    Ok(Box::new(network.map_err(|problem| Error::Input(format!("backprop.{problem}")))?))
}

impl Learner for Backprop {
    fn learn(&mut self, frames: &[Frame], scores: &mut [f32]) {
        Backprop::learn(self, frames, scores);
    }

    fn predict(&mut self, frames: &[Frame], scores: &mut [f32]) {
        Backprop::predict(self, frames, scores);
    }

    fn grow(&mut self, classes: usize) -> Result<()> {
        Backprop::grow(self, classes);
        Ok(())
    }

    fn save(&self) -> Arrays {
        Backprop::save(self)
    }

    fn load(&mut self, arrays: Arrays) -> Result<()> {
        Ok(Backprop::load(self, arrays)?)
    }

    fn size(&self) -> Size {
        let connections = self.connections() as u64;
        Size {
            initial_connections: connections,
            live_connections: connections,
            graph_bytes: self.bytes() as u64,
        }
    }
}
