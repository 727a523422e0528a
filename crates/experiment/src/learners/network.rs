//! The areanet engine as a [`Learner`].

use areanet_data::{Frame, Row, Shape};
use areanet_scheduler::graph::Grid;
use areanet_scheduler::{Engine, Input, Isa, NetworkConfig, Values};

use crate::learner::{Arrays, Learner, Size};
use crate::record::{KernelSheet, LayerWins, Profile};

#[path = "network_kernels.rs"]
mod kernels;

/// The most points in a curve of wins.
const WIN_POINTS: usize = 256;

/// A network for frames of `shape`, or why the config does not fit them.
pub fn build(
    config: &NetworkConfig,
    shape: Shape,
    classes: usize,
    seed: u64,
    threads: usize,
) -> Result<Box<dyn Learner>, String> {
    let input = Grid { height: shape.height, width: shape.width, size: shape.channels };
    Ok(Box::new(Engine::new(config, input, classes, seed, threads, isa()?)?))
}

/// The name of the instruction set in use.
pub fn simd() -> String {
    isa().map_or("scalar", Isa::name).into()
}

fn isa() -> Result<Isa, String> {
    let cap = std::env::var("AREANET_SIMD").ok().filter(|cap| !cap.is_empty());
    Isa::best(cap.as_deref()).map_err(|problem| format!("AREANET_SIMD: {problem}"))
}

/// Frames as the engine takes them.
pub fn inputs<'a>(frames: &[Frame<'a>]) -> Vec<Input<'a>> {
    let input = |frame: &Frame<'a>| Input {
        values: match frame.values {
            Row::Bytes(bytes) => Values::Bytes(bytes),
            Row::Floats(floats) => Values::Floats(floats),
        },
        label: frame.label,
        reset: frame.reset,
    };
    frames.iter().map(input).collect()
}

impl Learner for Engine {
    fn learn(&mut self, frames: &[Frame], scores: &mut [f32]) {
        self.learn(&inputs(frames), scores);
    }

    fn predict(&mut self, frames: &[Frame], scores: &mut [f32]) {
        self.predict(&inputs(frames), scores);
    }

    fn grow(&mut self, classes: usize) {
        self.grow(classes).expect("a label that fits in memory is within the limits");
    }

    fn save(&self) -> Arrays {
        self.save()
    }

    fn load(&mut self, arrays: Arrays) -> Result<(), String> {
        self.load(arrays)
    }

    fn size(&self) -> Size {
        let (initial_connections, live_connections) = self.connections();
        Size { initial_connections, live_connections, graph_bytes: self.graph_bytes() }
    }

    fn profile(&mut self) -> Profile {
        Profile { projections: self.measure_projections(), layers: self.measure_layers() }
    }

    fn engine(&self) -> Option<&Engine> {
        Some(self)
    }

    fn engine_mut(&mut self) -> Option<&mut Engine> {
        Some(self)
    }

    fn kernels(&self) -> Vec<KernelSheet> {
        (0..self.graph().projections.len()).filter_map(|link| kernels::sheet(self, link)).collect()
    }

    fn wins(&self) -> Vec<LayerWins> {
        let layers = self.wins().zip(1..).map(|(wins, layer)| {
            let areas = wins.chunks(self.graph().layers[layer].grid.size).flat_map(|area| {
                let mean = area.iter().sum::<u64>().max(1) as f32 / area.len() as f32;
                area.iter().map(move |&wins| wins as f32 / mean)
            });
            let mut shares: Vec<f32> = areas.collect();
            shares.sort_unstable_by(|one, other| other.total_cmp(one));
            let step = shares.len().div_ceil(WIN_POINTS);
            LayerWins {
                name: self.layer_name(layer),
                shares: shares.into_iter().step_by(step).collect(),
            }
        });
        layers.collect()
    }
}
