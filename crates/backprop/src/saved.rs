//! A network's whole state as flat arrays.

use areanet_network::{Arrays, Error, Store};
use ndarray::s;

use crate::{Backprop, forward};

impl Backprop {
    /// All that it needs, beside its config, to go on exactly as it would have.
    pub fn save(&self) -> Arrays {
        let mut arrays = Arrays::new();
        for (index, layer) in self.layers.iter().enumerate() {
            let name = &format!("layers.{index}");
            arrays.put(name, "weights", layer.weights.iter().copied().collect());
            arrays.put(name, "biases", layer.biases.to_vec());
        }
        let waiting = self.batch[0].slice(s![..self.labels.len(), ..]);
        arrays.put("", "steps", vec![self.steps]);
        arrays.put("", "waiting_inputs", waiting.iter().copied().collect());
        arrays.put("", "waiting_labels", self.labels.clone());
        arrays
    }

    /// Takes the state of a network with the same config, inputs and classes. After an error, which
    /// names the damaged array, the network is of no use.
    pub fn load(&mut self, mut arrays: Arrays) -> Result<(), Error> {
        let (classes, width) = (self.classes(), self.batch[0].ncols());
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let name = &format!("layers.{index}");
            let weights = arrays.take(name, "weights", layer.weights.len(), f32::is_finite)?;
            layer.weights.iter_mut().zip(weights).for_each(|(to, from)| *to = from);
            layer.biases = arrays.take(name, "biases", layer.biases.len(), f32::is_finite)?.into();
        }
        self.steps = arrays.take("", "steps", 1, |_| true)?[0];
        let waiting = match arrays.get("waiting_labels") {
            Some(areanet_network::Array::U32(it)) => it.len().min(self.config.batch_size - 1),
            _ => 0,
        };
        self.labels = arrays.take("", "waiting_labels", waiting, |it| it < classes as u32)?;
        let inputs =
            arrays.take("", "waiting_inputs", waiting * width, |it| (0.0..=1.0).contains(&it))?;
        self.batch[0].iter_mut().zip(inputs).for_each(|(to, from)| *to = from);
        forward(&self.layers, self.config.unit, &mut self.batch, waiting);
        arrays.finish()
    }
}
