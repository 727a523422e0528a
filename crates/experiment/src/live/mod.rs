//! Live streams: a [`Feed`] reads frames as they arrive, a [`Session`] answers each, and its
//! [`Tally`] keeps the score.

mod arrival;
mod course;
mod feed;
mod json_lines;
mod line;
mod saver;
mod session;
mod tally;
mod values;

pub use arrival::{Arrival, Content, Entry};
pub use course::{Alarm, Course, Moment, Stretch};
pub use feed::{Feed, FeedOptions};
pub use line::{BadLine, MAX_LINE_BYTES};
pub use session::{Answer, Session, SessionOptions};
pub use tally::{Counts, StreamSummary, Tally};
