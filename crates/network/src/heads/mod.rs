//! How answers are read off layers. A new head is a file here, and a line in this list.

mod discriminant;
mod margin;
mod spread;
mod trust;

mod centres;
mod class_means;
mod gaussians;
mod guard;
mod head;
mod logistic;
mod presence;
mod recency;
mod rehearsal;
mod votes;

pub use head::{ArrayNames, Head, HeadSetup, NewHead, Sample, Voters};
