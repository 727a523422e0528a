//! What a `margin` head adds to its scores, once classes have been added to a table's model.
//!
//! The encoding and the layers were shaped by the old classes, so no weights on them can draw a new
//! class's borders well. Its Gaussian and its centres are as good as an old class's.

use areanet_kernels::{Codes, Isa, vectors};

use super::gaussians::{Density, Gaussians};
use crate::arrays::{Arrays, Store};
use crate::error::Result;

/// With more classes there are no votes, as each fit takes in all of them.
pub(super) const MOST_CLASSES: usize = 256;
/// The most that a class gets for its Gaussian and for its centres, in margins.
const FOR_GAUSSIAN: f32 = 1.5;
const FOR_CENTRES: f32 = 1.0;
/// A class that is so many nats behind the likeliest gets half of the Gaussians' vote.
const CLEAR_LEAD: f32 = 4.0;
/// The most frames of one class between two fits.
const LONGEST_INTERVAL: u32 = 256;

/// They are out of date once they have cost so many right answers, beyond an allowance for each frame.
const MOST_HARM: f32 = 12.0;
const ALLOWANCE: f32 = 0.1;

/// The right answers that the votes have lately cost, as a cumulative sum. Notes follow a drift
/// far more slowly than weights do.
#[derive(Default)]
pub(super) struct Harm(pub f32);

impl Harm {
    /// Counts a frame, by whether it was answered rightly without the votes and with them.
    pub fn add(&mut self, [without, with]: [bool; 2]) {
        self.0 = (self.0 + f32::from(without) - f32::from(with) - ALLOWANCE).max(0.0);
    }

    /// Whether the votes must end. It then counts anew.
    pub fn ends_votes(&mut self) -> bool {
        let is_too_much = self.0 > MOST_HARM;
        self.0 = if is_too_much { 0.0 } else { self.0 };
        is_too_much
    }
}

/// A copy of a head's notes as of the last fit, because answers change only when a head is due.
pub(super) struct Votes {
    gaussians: Gaussians,
    densities: Vec<Option<Density>>,
    /// By class, the input of one centre after another, in 255ths.
    centres: Vec<Vec<u8>>,
    isa: Isa,
}

impl Votes {
    pub fn new(isa: Isa, gaussians: Gaussians, centres: Vec<Vec<u8>>) -> Self {
        Self { densities: gaussians.densities(), gaussians, centres, isa }
    }

    /// Whether a class has had a quarter more frames since, going by the `latest` notes.
    pub fn is_stale(&self, latest: &Gaussians) -> bool {
        let mut frames = self.gaussians.frames().zip(latest.frames());
        frames.any(|(then, now)| now.abs_diff(then) > (then / 4).min(LONGEST_INTERVAL))
    }

    /// Adds `1.5·4 / (4 + g) + (d₀ / d)²`. A class is `g` nats behind the likeliest, its nearest
    /// centre lies `d` away, and the nearest of all `d₀`.
    pub fn add(&self, input: &Codes, scores: &mut [f32]) {
        let (isa, mut row, mut scratch) = (self.isa, Vec::new(), [Vec::new()]);
        vectors::gather(isa, &[input], &mut row);
        let (cells, mut bytes) = (self.gaussians.cells(&row), vec![0; row.len()]);
        vectors::drain_to_bytes(isa, &mut row, 255.0, &mut bytes);
        let gaps = self.densities.iter().zip(&self.centres).map(|(density, centres)| {
            let distance = |centre| vectors::byte_distance(isa, centre, &bytes);
            let nearest = centres.chunks_exact(bytes.len()).map(distance).min()?;
            Some((density.as_ref()?.surprise(isa, &cells, &mut scratch), nearest as f32 + 1.0))
        });
        let gaps: Vec<_> = gaps.collect();
        let least = gaps
            .iter()
            .flatten()
            .fold((f32::MAX, f32::MAX), |least, gap| (least.0.min(gap.0), least.1.min(gap.1)));
        for (score, gap) in scores.iter_mut().zip(gaps) {
            if let Some((surprise, distance)) = gap {
                let (likely, near) =
                    (CLEAR_LEAD / (CLEAR_LEAD + surprise - least.0), least.1 / distance);
                *score += FOR_GAUSSIAN * likely + FOR_CENTRES * near * near;
            }
        }
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        self.gaussians.save(owner, arrays);
        arrays.put(owner, "lengths", self.centres.iter().map(|it| it.len() as u32).collect());
        arrays.put(owner, "centres", self.centres.concat());
    }

    /// For the classes of `gaussians`, and an input of so many `values`.
    pub fn load(
        isa: Isa,
        (mut gaussians, values): (Gaussians, usize),
        owner: &str,
        arrays: &mut Arrays,
    ) -> Result<Self> {
        gaussians.load(values, owner, arrays)?;
        let lengths = arrays.take(owner, "lengths", gaussians.classes.len(), |_: u32| true)?;
        let all = lengths.iter().map(|&length| length as usize).sum();
        let mut bytes = arrays.take(owner, "centres", all, |_: u8| true)?.into_iter();
        let centres = lengths.iter().map(|&it| bytes.by_ref().take(it as usize).collect());
        Ok(Self::new(isa, gaussians, centres.collect()))
    }
}
