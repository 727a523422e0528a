//! How answers are read off layers. A new head is a file here, and a line in this list.

mod margin;
mod trust;

mod attendance;
mod head;
mod logistic;

pub use head::{ArrayNames, Head, HeadSetup, NewHead, Sample, Voters};
