//! The one trait through which a run drives a network, so every kind shares every command.

use areanet_data::Frame;
pub use areanet_network::{Array, Arrays, Connection, Cut, Drives, Engine};

use crate::Result;
use crate::record::{KernelSheet, LayerWins, Profile};

/// How large a learner is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Connections before any pruning.
    pub initial_connections: u64,
    /// Connections now.
    pub live_connections: u64,
    /// Bytes of the graph, its counters and its tiles.
    pub graph_bytes: u64,
}

/// Something that learns classes from a stream of frames.
///
/// `scores` has a row for each frame and a column for each class; the highest score is the
/// prediction, and ties go to the lowest index. No result depends on how a stream is cut into calls
/// or on the number of threads.
pub trait Learner: Send + Sync {
    /// Scores each frame without its label, then learns from it.
    fn learn(&mut self, frames: &[Frame], scores: &mut [f32]);

    /// Scores each frame and learns nothing. Only the state within a clip changes.
    fn predict(&mut self, frames: &[Frame], scores: &mut [f32]);

    /// Makes room for new classes after the known ones, `classes` in all, unless that is too many.
    fn grow(&mut self, classes: usize) -> Result<()>;

    /// The learner as arrays. Loading them gives a learner that goes on exactly as this one would.
    fn save(&self) -> Arrays;

    /// Replaces all that was learned by what `save` gave for the same config, or says which array
    /// is damaged and how.
    fn load(&mut self, arrays: Arrays) -> Result<()>;

    /// How large it is now.
    fn size(&self) -> Size;

    /// Measures each layer and projection, and starts the next interval's counts.
    fn profile(&mut self) -> Profile {
        Profile::default()
    }

    /// The engine, unless this is the baseline.
    fn engine(&self) -> Option<&Engine> {
        None
    }

    /// The same, to step or clamp.
    fn engine_mut(&mut self) -> Option<&mut Engine> {
        None
    }

    /// Pictures of some kernels.
    fn kernels(&self) -> Vec<KernelSheet> {
        Vec::new()
    }

    /// How often the neurons of each hidden layer have won.
    fn wins(&self) -> Vec<LayerWins> {
        Vec::new()
    }
}
