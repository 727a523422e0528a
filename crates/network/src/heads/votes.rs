//! What a `margin` head adds to its scores, once classes have been added to a table's model.
//!
//! The encoding and the layers were shaped by the old classes, so no weights on them can draw a new
//! class's borders well. Its Gaussian and its centres are as good as an old class's.

use areanet_kernels::{Codes, Isa, vectors};

use super::centres::{CENTRES, decoded};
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
/// The same two for the further vote of Gaussians that are trusted.
const FOR_TRUSTED: f32 = 6.0;
const TRUSTED_LEAD: f32 = 2.0;
/// They are half trusted where they make so many times fewer errors than the centres. That is far
/// more than one, as they were fitted to the same frames as the centres that they are tried on.
const FEWER_ERRORS: f32 = 4.0;
/// With more classes they are not trusted, as each centre is compared with every other.
const MOST_TRIED_CLASSES: usize = 8;
/// Bumps hardly differ past a scale's ends. This weight gives a step there its usual length.
const OVERSHOOT: u32 = 12;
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
    /// By class and centre, its overshoots.
    overshoots: Vec<Vec<Vec<u8>>>,
    /// From 0 to 1.
    trust: f32,
    isa: Isa,
}

impl Votes {
    /// For an input of so many `values`.
    pub fn new(isa: Isa, (gaussians, values): (Gaussians, usize), centres: Vec<Vec<u8>>) -> Self {
        let of_centre = |centre| gaussians.cells(&decoded(centre)).overshoots().collect();
        let of_class = |own| <[u8]>::chunks_exact(own, values).map(of_centre).collect();
        let overshoots = centres.iter().map(Vec::as_slice).map(of_class).collect();
        let densities = gaussians.densities();
        let mut new = Self { densities, gaussians, centres, overshoots, trust: 0.0, isa };
        if new.centres.len() <= MOST_TRIED_CLASSES {
            let [theirs, nearest] = new.errors(values).map(|it| it + 0.005);
            let ratio = FEWER_ERRORS * theirs / nearest;
            new.trust = 1.0 / (1.0 + (ratio * ratio) * (ratio * ratio));
        }
        new
    }

    /// The shares of the centres that the Gaussians, and the nearest other centre, give another class.
    fn errors(&self, values: usize) -> [f32; 2] {
        let classes = self.centres.iter().enumerate();
        let all: Vec<_> = classes
            .flat_map(|(at, own)| own.chunks_exact(values).map(move |it| (at, it)))
            .collect();
        let (mut errors, mut scratch) = ([0.0; 2], [Vec::new()]);
        for (index, &(class, centre)) in all.iter().enumerate() {
            let cells = self.gaussians.cells(&decoded(centre));
            let surprises = self.densities.iter().enumerate().filter_map(|(class, density)| {
                Some((class, density.as_ref()?.surprise(self.isa, &cells, &mut scratch)))
            });
            let likeliest = surprises.min_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0);
            let others = all[..index].iter().chain(&all[index + 1..]);
            let nearest = others.min_by_key(|it| vectors::byte_distance(self.isa, it.1, centre));
            errors[0] += f32::from(likeliest != Some(class));
            errors[1] += f32::from(nearest.map(|it| it.0) != Some(class));
        }
        errors.map(|it| it / all.len().max(1) as f32)
    }

    /// Whether a class has had a quarter more frames since, going by the `latest` notes.
    pub fn is_stale(&self, latest: &Gaussians) -> bool {
        let mut frames = self.gaussians.frames().zip(latest.frames());
        frames.any(|(then, now)| now.abs_diff(then) > (then / 4).min(LONGEST_INTERVAL))
    }

    /// Adds `1.5·4 / (4 + g) + 6t·2 / (2 + g) + (d₀ / d)²` for the trust `t`. A class is `g` nats
    /// behind the likeliest, its nearest centre lies `d` away, and the nearest of all `d₀`.
    pub fn add(&self, input: &Codes, scores: &mut [f32]) {
        let (isa, mut row, mut scratch) = (self.isa, Vec::new(), [Vec::new()]);
        vectors::gather(isa, &[input], &mut row);
        let (cells, mut bytes) = (self.gaussians.cells(&row), vec![0; row.len()]);
        vectors::drain_to_bytes(isa, &mut row, 255.0, &mut bytes);
        let own: Vec<_> = cells.overshoots().collect();
        let classes = self.densities.iter().zip(self.centres.iter().zip(&self.overshoots));
        let gaps = classes.map(|(density, (centres, overshoots))| {
            let distance = |(centre, overshoots): (&[u8], &Vec<u8>)| {
                vectors::byte_distance(isa, centre, &bytes)
                    + OVERSHOOT * vectors::byte_distance(isa, overshoots, &own)
            };
            let nearest = centres.chunks_exact(bytes.len()).zip(overshoots).map(distance).min()?;
            Some((density.as_ref()?.surprise(isa, &cells, &mut scratch), nearest as f32 + 1.0))
        });
        let gaps: Vec<_> = gaps.collect();
        let least = gaps
            .iter()
            .flatten()
            .fold((f32::MAX, f32::MAX), |least, gap| (least.0.min(gap.0), least.1.min(gap.1)));
        for (score, gap) in scores.iter_mut().zip(gaps) {
            if let Some((surprise, distance)) = gap {
                let likely = |lead: f32| lead / (lead + (surprise - least.0));
                let near = least.1 / distance;
                *score += FOR_GAUSSIAN * likely(CLEAR_LEAD)
                    + FOR_TRUSTED * self.trust * likely(TRUSTED_LEAD)
                    + FOR_CENTRES * near * near;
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
        let fits = |it: u32| it as usize <= CENTRES * values;
        let lengths = arrays.take(owner, "lengths", gaussians.classes.len(), fits)?;
        let all = lengths.iter().map(|&length| length as usize).sum();
        let mut bytes = arrays.take(owner, "centres", all, |_: u8| true)?.into_iter();
        let centres = lengths.iter().map(|&it| bytes.by_ref().take(it as usize).collect());
        Ok(Self::new(isa, (gaussians, values), centres.collect()))
    }
}
