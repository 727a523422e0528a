//! How answers are read off layers. A new head is a file here, and a line in this list.

mod discriminant;
mod margin;
mod spread;
mod trust;

mod expectation;
mod least_squares;
mod novelty;

mod centres;
mod class_means;
mod gaussians;
mod guard;
mod head;
mod logistic;
mod places;
mod presence;
mod recency;
mod rehearsal;
mod votes;

pub(crate) use expectation::distance;
pub use expectation::{Expectation, Signs, Winners};
pub use head::{ArrayNames, Head, HeadSetup, NewHead, Sample, Voters};
pub use least_squares::LeastSquares;
pub use novelty::{Novelty, Outcome};
pub(crate) use presence::best;
pub(crate) use rehearsal::scatter;
