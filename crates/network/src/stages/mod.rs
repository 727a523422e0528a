//! The stages of a step, in order, and then their parts.

mod sense;

mod settle;

mod answer;

mod observe;

mod learn;

mod packed;
mod prune;

mod descent;
mod drive;
mod lateral;
mod outgoing;
mod recycle;
mod regrow;
mod relevance;
mod signed;
mod sparse;
mod thin;
mod winners;

pub(crate) use answer::{accumulate, answer};
pub(crate) use descent::{add_gradients, add_sums, descend};
pub(crate) use drive::{from_above, pass_down};
pub(crate) use learn::learn;
pub(crate) use observe::observe;
pub(crate) use prune::prune;
pub(crate) use sense::sense;
pub(crate) use settle::{settle, settle_upwards};
