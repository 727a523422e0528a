//! The engine against a slow, plain model of it, and against itself.

mod agreement;
mod cases;
mod continual;
mod descent;
mod drifting;
mod expecting;
mod identity;
mod lateral;
mod model;
mod parts;
mod recruiting;
mod refusals;
mod sparse;
mod trust;
