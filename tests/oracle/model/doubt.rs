//! How close a frame came to a decision that `f32` could take the other way.

use std::cell::Cell;

/// The parts of a frame, in order. A decision cannot change an earlier part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Settling,
    Learning,
    Pruning,
}

#[derive(Clone, Copy, Debug)]
pub struct Decision {
    /// How far its operands were from giving another outcome, as a share of their size.
    pub gap: f64,
    pub about: &'static str,
}

#[derive(Default)]
pub struct Doubt {
    stage: Stage,
    closest: [Cell<Option<Decision>>; 3],
}

impl Doubt {
    pub(super) fn enter(&mut self, stage: Stage) {
        self.stage = stage;
    }

    /// The closest decision up to the end of `stage`.
    pub fn closest(&self, stage: Stage) -> Decision {
        let decisions = self.closest[..=stage as usize].iter().filter_map(Cell::get);
        let closest = decisions.min_by(|one, other| one.gap.total_cmp(&other.gap));
        closest.unwrap_or(Decision { gap: f64::INFINITY, about: "none" })
    }

    pub(super) fn note(&self, about: &'static str, gap: f64) {
        let closest = &self.closest[self.stage as usize];
        if gap.abs() < closest.get().map_or(f64::INFINITY, |known| known.gap) {
            closest.set(Some(Decision { gap: gap.abs(), about }));
        }
    }

    /// `one < other`. Zero is exact in any precision, so two zeros leave no doubt.
    pub(super) fn less(&self, about: &'static str, one: f64, other: f64) -> bool {
        if one != 0.0 || other != 0.0 {
            self.note(about, (one - other) / one.abs().max(other.abs()));
        }
        one < other
    }

    /// The first index with the highest value.
    pub(super) fn best(&self, about: &'static str, values: &[f64]) -> usize {
        let (best, lead) = first_best(values);
        self.note(about, lead);
        best
    }
}

/// The first index with the highest value, and its lead as a share of that value or of 1.
pub fn first_best(values: &[f64]) -> (usize, f64) {
    let indices = 0..values.len();
    let best =
        indices.clone().fold(0, |best, at| if values[at] > values[best] { at } else { best });
    let second = indices.filter(|&at| at != best).map(|at| values[at]).fold(f64::MIN, f64::max);
    let is_blank = values[best] == 0.0 && second == 0.0;
    (best, if is_blank { f64::INFINITY } else { (values[best] - second) / values[best].max(1.0) })
}
