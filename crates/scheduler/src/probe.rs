//! Reading and clamping the state of the latest frame. Layers count from the input, which is 0.

use crate::engine::{Engine, Input};
use crate::state::{Activity, Phase, State};

impl State {
    fn activities(&self, layer: usize) -> impl Iterator<Item = &Activity> {
        self.shared.layers[layer].areas.iter().map(|area| &area.free)
    }
}

impl Engine {
    /// The index of the layer with this name, or a message that lists the names.
    pub fn layer_index(&self, name: &str) -> Result<usize, String> {
        let names: Vec<String> =
            (0..self.graph().layers.len()).map(|layer| self.layer_name(layer)).collect();
        let index = names.iter().position(|known| known == name);
        index.ok_or_else(|| {
            format!("there is no layer `{name}`; the layers are {}", names.join(", "))
        })
    }

    /// A layer's free scores, area by area. The input has none.
    pub fn scores(&self, layer: usize) -> Vec<f32> {
        let size = self.graph().layers[layer].grid.size;
        self.states
            .latest()
            .activities(layer)
            .flat_map(|area| &area.scores[..size])
            .copied()
            .collect()
    }

    /// A layer's free activations, area by area.
    pub fn activations(&self, layer: usize) -> Vec<f32> {
        let state = self.states.latest();
        match layer {
            0 => state.shared.input.iter().collect(),
            _ => state.activities(layer).flat_map(|area| area.activations.iter()).collect(),
        }
    }

    /// Each area's free winner; a silent area has none.
    pub fn winners(&self, layer: usize) -> Vec<Option<u32>> {
        self.states.latest().activities(layer).map(|area| area.winner).collect()
    }

    /// Holds a hidden layer or the label at `activations`, area by area, until it is released.
    /// A clamped hidden layer does not learn. Clamps are not saved.
    pub fn clamp(&mut self, layer: usize, activations: &[f32]) -> Result<(), String> {
        let (grid, name) = (self.graph().layers[layer].grid, self.layer_name(layer));
        if layer == 0 {
            return Err("the input is set by each frame, and cannot be clamped".into());
        }
        if activations.len() != grid.neurons()
            || !activations.iter().all(|value| (0.0..=1.0).contains(value))
        {
            return Err(format!("{name} takes {} activations, each from 0 to 1", grid.neurons()));
        }
        let shared = &mut self.states.latest_mut().shared;
        shared.layers[layer].is_clamped = true;
        shared.layers[layer].version += 1;
        for (area, values) in
            shared.layers[layer].areas.iter_mut().zip(activations.chunks(grid.size))
        {
            let Activity { scores, activations, winner } = &mut area.free;
            scores[..grid.size].copy_from_slice(values);
            activations.set_floats(self.network.isa, values);
            *winner = areanet_rules::Fairness::choose(self.network.isa, scores, None, grid.size);
        }
        if self.network.plan.is_margin(layer) {
            self.network.pass_down(shared, Phase::Free);
        }
        Ok(())
    }

    /// Lets a clamped layer settle again.
    pub fn release(&mut self, layer: usize) {
        self.states.latest_mut().shared.layers[layer].is_clamped = false;
    }

    /// Settles each frame without learning, and writes a row of the activations of `layers`.
    pub fn transform(&mut self, inputs: &[Input], layers: &[usize], activations: &mut [f32]) {
        let width: usize =
            layers.iter().map(|&layer| self.graph().layers[layer].grid.neurons()).sum();
        let mut rows: Vec<&mut [f32]> = activations.chunks_exact_mut(width).collect();
        self.observe(inputs, &mut rows, |state, row| {
            let mut rest = &mut **row;
            for &layer in layers {
                let input = (layer == 0).then_some(&state.shared.input);
                for codes in
                    input.into_iter().chain(state.activities(layer).map(|area| &area.activations))
                {
                    let values =
                        rest.split_off_mut(..codes.len()).expect("the row has room for each layer");
                    values.iter_mut().zip(codes.iter()).for_each(|(value, code)| *value = code);
                }
            }
        });
    }

    /// Settles each frame without learning, and gives its winners: each hidden layer's areas in
    /// turn, then the label.
    pub fn winners_of(&mut self, inputs: &[Input]) -> Vec<Vec<Option<u32>>> {
        let mut rows = vec![Vec::new(); inputs.len()];
        self.observe(inputs, &mut rows, |state, row| {
            let layers = 1..state.shared.layers.len();
            row.extend(layers.flat_map(|layer| state.activities(layer)).map(|area| area.winner));
        });
        rows
    }
}
