//! Reads a table's number back from its bump.
//!
//! A bump's centre of mass alone would bend a Gaussian class, as the encoding cuts bumps off at a
//! scale's ends and squeezes what lies beyond them.

use std::sync::Arc;

/// The knots lie so far apart, from so many before a scale's start to as many past its end.
const STEP: f32 = 1.0 / 128.0;
const OUTSIDE: f32 = 80.0;
const KNOTS: usize = 289;

/// By knot, the centre of mass of a number that lies there.
#[derive(Clone)]
pub(super) struct Places(Arc<[f32]>);

/// In channels.
fn centre_of_mass(heights: impl Iterator<Item = f32>) -> f32 {
    let add = |(moment, sum), (at, it): (usize, f32)| (moment + at as f32 * it, sum + it);
    let (moment, sum) = heights.enumerate().fold((0.0, 0.0), add);
    moment / sum
}

/// As a table's encoding shapes a bump, where a scale's room is taken to be half a span.
fn centre_of_bump(place: f32, channels: usize) -> f32 {
    let step = 1.0 / (channels.max(2) - 1) as f32;
    let reach = (4.0 / channels as f32).clamp(0.25, 0.5).max(step);
    let inside = place.clamp(0.0, 1.0);
    let out = 2.0 * (place - inside);
    let overshoot = out / (1.0 + (out * out) * (out * out)).sqrt().sqrt();
    let place = inside + 0.85 * (reach - step) * overshoot;
    let distances = (0..channels).map(|at| (at as f32 * step - place) / reach);
    centre_of_mass(distances.map(|it| (1.0 - it * it).max(0.0)).map(|it| it * it))
}

impl Places {
    pub fn new(channels: usize) -> Self {
        Self((0..KNOTS).map(|at| centre_of_bump((at as f32 - OUTSIDE) * STEP, channels)).collect())
    }

    /// Where a `bump` that is not silent lies, on a scale from 0 to 1.
    pub fn of(&self, bump: &[f32]) -> f32 {
        let centre = centre_of_mass(bump.iter().copied());
        let knot = self.0.partition_point(|&it| it < centre).clamp(1, KNOTS - 1) - 1;
        let share = (centre - self.0[knot]) / (self.0[knot + 1] - self.0[knot]).max(1e-9);
        (knot as f32 - OUTSIDE + share.clamp(0.0, 1.0)) * STEP
    }
}
