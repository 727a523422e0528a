//! A network and its state as named flat arrays, and back through the invariant checker.
//! `docs/model-format.md` lists the arrays.

mod lateral;
pub(crate) mod learned;
pub(crate) mod signed;
mod sparse;
pub(crate) mod state;
