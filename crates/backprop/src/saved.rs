//! A network's whole state as flat arrays.

use ndarray::s;

use crate::error::Error;
use crate::{Backprop, forward};

/// All that a network needs, beside its config, to go on exactly as it would have.
#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    /// The hidden layers, then the output.
    pub layers: Vec<SavedLayer>,
    /// How many steps it has taken.
    pub steps: u64,
    /// The frames that wait for the next step, one after another.
    pub waiting_inputs: Vec<f32>,
    /// Their labels.
    pub waiting_labels: Vec<u32>,
}

/// What one layer has learned.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedLayer {
    /// A row for each input, with a weight for each neuron.
    pub weights: Vec<f32>,
    /// A bias for each neuron.
    pub biases: Vec<f32>,
}

impl Backprop {
    /// How many layers have weights: the hidden ones and the output.
    pub fn depth(&self) -> usize {
        self.layers.len()
    }

    /// A copy of its state.
    pub fn save(&self) -> Saved {
        let layers = self.layers.iter().map(|layer| SavedLayer {
            weights: layer.weights.iter().copied().collect(),
            biases: layer.biases.to_vec(),
        });
        let waiting = self.batch[0].slice(s![..self.labels.len(), ..]);
        Saved {
            layers: layers.collect(),
            steps: self.steps,
            waiting_inputs: waiting.iter().copied().collect(),
            waiting_labels: self.labels.clone(),
        }
    }

    /// Takes the state of a network with the same config, inputs and classes. If it does not fit,
    /// nothing changes, and the error names the array.
    pub fn load(&mut self, saved: Saved) -> Result<(), Error> {
        self.check_saved(&saved)?;
        for (layer, saved) in self.layers.iter_mut().zip(saved.layers) {
            layer.weights.iter_mut().zip(saved.weights).for_each(|(to, from)| *to = from);
            layer.biases = saved.biases.into();
        }
        self.batch[0].iter_mut().zip(saved.waiting_inputs).for_each(|(to, from)| *to = from);
        (self.steps, self.labels) = (saved.steps, saved.waiting_labels);
        forward(&self.layers, self.config.unit, &mut self.batch, self.labels.len());
        Ok(())
    }

    fn check_saved(&self, saved: &Saved) -> Result<(), Error> {
        if saved.layers.len() != self.depth() {
            let (found, wanted) = (saved.layers.len(), self.depth());
            return Err(Error::Damaged(format!(
                "found {found} layers, but the config has {wanted}"
            )));
        }
        for (index, (layer, saved)) in self.layers.iter().zip(&saved.layers).enumerate() {
            check_values(&format!("layers.{index}.weights"), &saved.weights, layer.weights.len())?;
            check_values(&format!("layers.{index}.biases"), &saved.biases, layer.biases.len())?;
        }
        let (waiting, full) = (saved.waiting_labels.len(), self.config.batch_size);
        if waiting >= full {
            return Err(Error::Damaged(format!(
                "waiting_labels has {waiting} values, but must have under {full}"
            )));
        }
        let classes = self.classes();
        if let Some(label) = saved.waiting_labels.iter().find(|&&label| label as usize >= classes) {
            return Err(Error::Damaged(format!(
                "waiting_labels holds {label}, but there are {classes} classes"
            )));
        }
        check_values("waiting_inputs", &saved.waiting_inputs, waiting * self.batch[0].ncols())?;
        match saved.waiting_inputs.iter().find(|value| !(0.0..=1.0).contains(*value)) {
            Some(value) => Err(Error::Damaged(format!(
                "waiting_inputs holds {value}, but must lie from 0 to 1"
            ))),
            None => Ok(()),
        }
    }
}

fn check_values(name: &str, values: &[f32], wanted: usize) -> Result<(), Error> {
    if values.len() != wanted {
        return Err(Error::Damaged(format!(
            "{name} has {} values, but the config needs {wanted}",
            values.len()
        )));
    }
    match values.iter().find(|value| !value.is_finite()) {
        Some(value) => {
            Err(Error::Damaged(format!("{name} holds {value}, but every value must be finite")))
        }
        None => Ok(()),
    }
}
