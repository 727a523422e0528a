//! The inputs of a network that are handed to a stream's columns as they come.

use serde::{Deserialize, Serialize};

use crate::encoding::running_scale::{Rescale, RunningScale};

pub(super) const NEUTRAL: f32 = RunningScale::NEUTRAL;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Inputs {
    /// How many have been handed out.
    pub used: usize,
    /// How many of those stand for a category.
    pub categories: usize,
}

impl Inputs {
    /// The first of `count` more inputs.
    pub fn take(&mut self, count: usize) -> usize {
        self.used += count;
        self.used - count
    }
}

/// An input whose values mean something else from now on. What was learned of it must follow.
#[derive(Debug)]
pub struct Recoding {
    /// Its place in a frame.
    pub input: usize,
    /// With none, the old values no longer mean anything.
    rescale: Option<Rescale>,
}

impl Recoding {
    pub(super) fn rescaled(input: usize, rescale: Rescale) -> Self {
        Self { input, rescale: Some(rescale) }
    }

    pub(super) fn cleared(input: usize) -> Self {
        Self { input, rescale: None }
    }

    /// The value that stands for what `old` stood for.
    #[inline]
    pub fn apply(&self, old: f32) -> f32 {
        self.rescale.as_ref().map_or(NEUTRAL, |rescale| rescale.apply(old))
    }
}
