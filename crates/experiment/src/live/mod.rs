//! Live streams: a [`Feed`] reads frames as they arrive, and a [`Session`] answers each.

mod feed;
mod line;
mod session;

pub use feed::{Arrival, Entry, Feed};
pub use line::{BadLine, MAX_LINE_BYTES};
pub use session::{Answer, Session, SessionOptions};
