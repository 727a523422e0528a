//! The engine against a slow, plain model of it, and against itself.

mod agreement;
mod cases;
mod drifting;
mod continual;
mod identity;
mod model;
mod parts;
mod recruiting;
mod refusals;
mod trust;
