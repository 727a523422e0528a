//! The areanet engine as a [`Learner`].

use areanet_data::{Frame, Row, Shape, room};
use areanet_network::graph::Grid;
use areanet_network::{Engine, Input, Isa, NetworkConfig, Values};

use crate::learner::{Arrays, Learner, Size};
use crate::record::{KernelSheet, LayerWins, Profile};
use crate::{Error, Result};

/// The most points in a curve of wins.
const WIN_POINTS: usize = 256;

/// A network for frames of `shape`, or why the config does not fit them.
pub fn build(
    config: &NetworkConfig,
    shape: Shape,
    classes: usize,
    seed: u64,
    threads: usize,
) -> Result<Box<dyn Learner>> {
    let input = Grid { height: shape.height, width: shape.width, size: shape.channels };
    let working = if threads > 2 { threads.min(crate::available_threads()) } else { threads };
    room::require(Engine::memory_needed(config, input, classes, working)?, "the network")?;
    Ok(Box::new(Engine::new(config, input, classes, seed, threads, isa()?)?))
}

pub(crate) fn isa() -> Result<Isa> {
    let Some(cap) = std::env::var("AREANET_SIMD").ok().filter(|cap| !cap.is_empty()) else {
        return Ok(Isa::best());
    };
    let unknown = || format!("AREANET_SIMD: `{cap}` is none of {}", Isa::NAMES.join(", "));
    Isa::at_most(&cap).ok_or_else(|| Error::Input(unknown()))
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

    fn grow(&mut self, classes: usize) -> Result<()> {
        Ok(self.grow(classes)?)
    }

    fn save(&self) -> Arrays {
        self.save()
    }

    fn load(&mut self, arrays: Arrays) -> Result<()> {
        Ok(self.load(arrays)?)
    }

    fn size(&self) -> Size {
        let (initial_connections, live_connections) = self.graph().connections();
        Size { initial_connections, live_connections, graph_bytes: self.graph_bytes() }
    }

    fn profile(&mut self) -> Profile {
        let (projections, layers) = (self.measure_projections(), self.measure_layers());
        Profile { projections, layers, heads: self.measure_heads() }
    }

    fn engine(&self) -> Option<&Engine> {
        Some(self)
    }

    fn engine_mut(&mut self) -> Option<&mut Engine> {
        Some(self)
    }

    fn kernels(&self) -> Vec<KernelSheet> {
        (0..self.graph().projections.len())
            .filter_map(|link| super::kernel_sheets::sheet(self, link))
            .collect()
    }

    fn wins(&self) -> Vec<LayerWins> {
        let layers = self.wins().zip(1_usize..).map(|(wins, layer)| {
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
