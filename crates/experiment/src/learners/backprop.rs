//! The backpropagation baseline as a learner.

use areanet_backprop::{Backprop, BackpropConfig, Saved, SavedLayer};
use areanet_data::{Frame, Shape};

use crate::learner::{Array, Arrays, Learner, Size};
use crate::{Error, Result};

const STEPS: &str = "steps";
const WAITING_INPUTS: &str = "waiting_inputs";
const WAITING_LABELS: &str = "waiting_labels";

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
        let saved = Backprop::save(self);
        let mut arrays = Arrays::from([
            (STEPS.into(), Array::U64(vec![saved.steps])),
            (WAITING_INPUTS.into(), Array::F32(saved.waiting_inputs)),
            (WAITING_LABELS.into(), Array::U32(saved.waiting_labels)),
        ]);
        for (index, layer) in saved.layers.into_iter().enumerate() {
            let values = [layer.weights, layer.biases].map(Array::F32);
            arrays.extend(layer_names(index).into_iter().zip(values));
        }
        arrays
    }

    fn load(&mut self, mut arrays: Arrays) -> Result<()> {
        let mut layers = Vec::new();
        for index in 0..self.depth() {
            let [weights, biases] = layer_names(index).map(|name| floats(&mut arrays, &name));
            layers.push(SavedLayer { weights: weights?, biases: biases? });
        }
        let steps = match arrays.remove(STEPS) {
            Some(Array::U64(steps)) if steps.len() == 1 => steps[0],
            _ => return Err(Error::Input(format!("{STEPS} is missing or is not one u64"))),
        };
        let Some(Array::U32(waiting_labels)) = arrays.remove(WAITING_LABELS) else {
            return Err(Error::Input(format!(
                "{WAITING_LABELS} is missing or is not an array of u32"
            )));
        };
        let waiting_inputs = floats(&mut arrays, WAITING_INPUTS)?;
        if let Some(name) = arrays.keys().next() {
            return Err(Error::Input(format!("{name} is no part of the config's network")));
        }
        let saved = Saved { layers, steps, waiting_inputs, waiting_labels };
        Backprop::load(self, saved).map_err(|problem| Error::Input(problem.to_string()))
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

fn layer_names(index: usize) -> [String; 2] {
    ["weights", "biases"].map(|part| format!("layers.{index}.{part}"))
}

fn floats(arrays: &mut Arrays, name: &str) -> Result<Vec<f32>> {
    match arrays.remove(name) {
        Some(Array::F32(values)) => Ok(values),
        _ => Err(Error::Input(format!("{name} is missing or is not an array of f32"))),
    }
}
