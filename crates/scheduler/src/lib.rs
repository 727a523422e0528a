//! Decides what runs when, and on which thread. It knows no formula, config or label.
//!
//! Within a frame, a [`Schedule`] gives the random order of updates as [`Wave`]s, which [`Workers`]
//! share. Across frames, [`States`] runs whole clips side by side.

mod clips;
mod mailbox;
mod order;
mod trial;
mod workers;

pub use clips::{Clipped, States};
pub use order::{Schedule, Sweep, Unit, Wave};
pub use trial::Trial;
pub use workers::{Strided, ThreadPool, Workers};
