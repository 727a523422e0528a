//! What a head keeps of each class, to make stand-ins for it while it is absent.

use std::ops::Range;

use areanet_graph::Bank;
use areanet_kernels::{Codes, Isa, MAX_ACTIVATION, vectors};

use super::centres::Centres;
use super::class_means::ClassMeans;
use super::gaussians::Gaussians;
use super::head::HeadSetup;
use super::votes::Votes;
use crate::arrays::{Arrays, Store};
use crate::error::Result;

/// The frames that one blend is the mean of, and the blends that a class keeps.
const BLENDED: u32 = 8;
const BLENDS: u32 = 32;
/// Two independent deviations at this weight are together as large as one.
const HALF: f32 = std::f32::consts::FRAC_1_SQRT_2;

/// A class's latest blends. A blend strays from the class's mean as a frame does, only less far.
#[derive(Clone, Default)]
struct Blends {
    /// The frames so far, less whole turns of the ring once it is full.
    frames: u32,
    /// The sum of those since the last blend.
    open: Vec<f32>,
    /// A ring of blends, in 255ths.
    ring: Vec<u8>,
}

pub(super) struct Rehearsal {
    pub means: ClassMeans,
    blends: Vec<Blends>,
    /// A table has these in place of blends.
    centres: Option<Centres>,
    /// And these, if the head reads its input.
    pub gaussians: Option<Gaussians>,
    /// The sources that are a picture's pixels. Blends leave them out, as they would show the user's pictures.
    input: Range<usize>,
    scratch: Vec<f32>,
    isa: Isa,
}

impl Blends {
    fn count(&self) -> usize {
        (self.frames / BLENDED).min(BLENDS) as usize
    }
}

impl Rehearsal {
    pub fn new(setup: &HeadSetup) -> Self {
        let start = |port: usize| setup.banks[..port].iter().map(Bank::slots).sum();
        let input = setup.input.map_or(0..0, |port| start(port)..start(port + 1));
        let (sources, isa) = (start(setup.banks.len()), setup.isa);
        // Late frames count more, because the layers were still learning during the early ones.
        let means = ClassMeans::new(isa, setup.classes, sources, 1.0);
        let blends = vec![Blends::default(); setup.classes];
        let centres = setup.is_table.then(|| Centres::new(isa, setup.classes, sources));
        let gaussians = (setup.is_table && !input.is_empty())
            .then(|| Gaussians::new(isa, setup.classes, setup.channels));
        Self { means, blends, centres, gaussians, input, scratch: vec![0.0; sources], isa }
    }

    pub fn grow(&mut self, classes: usize) {
        self.means.grow(classes);
        self.centres.iter_mut().for_each(|it| it.classes.resize_with(classes, Default::default));
        self.gaussians.iter_mut().for_each(|it| it.classes.resize(classes, None));
        self.blends.resize(classes, Blends::default());
    }

    pub fn swap(&mut self, one: usize, other: usize) {
        self.means.classes.swap(one, other);
        self.blends.swap(one, other);
        self.centres.iter_mut().for_each(|it| it.classes.swap(one, other));
        self.gaussians.iter_mut().for_each(|it| it.classes.swap(one, other));
    }

    /// The votes of what it now remembers of a table.
    pub fn votes(&self) -> Option<Votes> {
        let (gaussians, centres) = (self.gaussians.clone()?, self.centres.as_ref()?);
        Some(Votes::new(self.isa, (gaussians, self.input.len()), centres.parts(&self.input)))
    }

    pub fn load_votes(&self, owner: &str, arrays: &mut Arrays) -> Result<Option<Votes>> {
        let like = self.gaussians.as_ref().filter(|_| arrays.has(owner, "frames")).cloned();
        like.map(|it| Votes::load(self.isa, (it, self.input.len()), owner, arrays)).transpose()
    }

    pub fn remembers(&self, class: usize) -> bool {
        self.means.classes[class].count > 0
            && self.centres.as_ref().is_none_or(|it| !it.classes[class].is_empty())
    }

    pub fn add(&mut self, sources: &[&Codes], class: usize) {
        self.means.add(sources, class);
        self.gaussians.iter_mut().for_each(|it| it.add(&self.means.row[self.input.clone()], class));
        if let Some(centres) = &mut self.centres {
            return centres.add(&self.means.row, class);
        }
        let (row, Blends { frames, open, ring }) = (&self.means.row, &mut self.blends[class]);
        open.resize(row.len(), 0.0);
        vectors::add_scaled(self.isa, open, 1.0, row);
        open[self.input.clone()].fill(0.0);
        let start = (*frames / BLENDED % BLENDS) as usize * row.len();
        *frames += 1;
        if frames.is_multiple_of(BLENDED) {
            ring.resize(ring.len().max(start + row.len()), 0);
            vectors::drain_to_bytes(self.isa, open, 255.0 / BLENDED as f32, &mut ring[start..]);
        }
        if *frames == 2 * BLENDS * BLENDED {
            *frames /= 2;
        }
    }

    /// Adds a blend's deviation from its class's mean to `row`, enlarged to that of one frame.
    fn add_deviation(&mut self, (class, blend): (usize, usize), weight: f32, row: &mut [f32]) {
        let (mean, deviation) = (&self.means.classes[class], &mut self.scratch);
        let bytes = &self.blends[class].ring[blend * row.len()..];
        vectors::decode_around(self.isa, deviation, (1.0 / 255.0, bytes), &mean.values);
        deviation[self.input.clone()].fill(0.0);
        // Neighbouring frames of a video are alike, so their blend has shrunk less.
        let squares = vectors::dot(self.isa, deviation, deviation);
        let gain = (mean.spread / (squares + 1e-12)).min(BLENDED as f32).sqrt();
        vectors::add_scaled(self.isa, row, weight * gain, deviation);
    }

    /// Writes stand-in number `turn` of a class that it remembers: the class's mean, plus the
    /// deviations of two of its blends and that of the latest frame from its own class.
    pub fn stand_in(&mut self, class: usize, turn: u64, row: &mut Vec<f32>) {
        if let Some(centres) = &self.centres {
            return centres.stand_in(class, turn, row);
        }
        let blends = self.blends[class].count();
        row.clone_from(&self.means.classes[class].values);
        vectors::add_scaled(self.isa, row, HALF, &self.means.deviation);
        for bits in [48, 32].map(|shift| scatter(turn) >> shift & 0xffff) {
            if let Some(blend) = (bits as usize / 2).checked_rem(blends) {
                self.add_deviation((class, blend), if bits % 2 == 0 { 0.5 } else { -0.5 }, row);
            }
        }
    }

    /// Shows `visit` what it remembers of a class: its mean, moved either way by each of at
    /// `most` so many blends.
    pub fn recollect(&mut self, class: usize, most: usize, mut visit: impl FnMut(&[f32])) {
        if let Some(centres) = &self.centres {
            return centres.recollect(class, 2 * most, visit);
        }
        let mean = self.means.classes[class].values.clone();
        for blend in 0..self.blends[class].count().min(most) {
            for weight in [1.0, -1.0] {
                let mut row = mean.clone();
                self.add_deviation((class, blend), weight, &mut row);
                visit(&row);
            }
        }
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        if self.means.classes.iter().all(|mean| mean.count == 0) {
            return;
        }
        self.means.save(owner, arrays);
        self.gaussians.iter().for_each(|it| it.save(owner, arrays));
        if let Some(centres) = &self.centres {
            return centres.save(owner, arrays);
        }
        let blends = || self.blends.iter();
        arrays.put(owner, "blended", blends().map(|it| it.frames).collect());
        arrays.put(owner, "open", blends().map(|it| &it.open[..]).collect::<Vec<_>>().concat());
        arrays.put(owner, "blends", blends().map(|it| &it.ring[..]).collect::<Vec<_>>().concat());
    }

    /// A model that was saved without them remembers each class from its next frame on.
    pub fn load(&mut self, owner: &str, arrays: &mut Arrays) -> Result<()> {
        if !arrays.has(owner, "means") {
            let classes = self.blends.len();
            self.grow(0);
            self.grow(classes);
            return Ok(());
        }
        self.means.load(owner, arrays)?;
        self.gaussians.iter_mut().try_for_each(|it| it.load(self.input.len(), owner, arrays))?;
        if let Some(centres) = &mut self.centres {
            return centres.load(owner, arrays);
        }
        let (sources, is_count) = (self.means.sources(), |it| it < 2 * BLENDS * BLENDED);
        let frames = arrays.take(owner, "blended", self.blends.len(), is_count)?;
        for (class, frames) in frames.into_iter().enumerate() {
            let frames = if self.remembers(class) { frames } else { 0 };
            self.blends[class] = Blends { frames, ..Blends::default() };
        }
        let lens = |it: &Blends| [usize::from(it.frames > 0), it.count()].map(|it| it * sources);
        let [open, ring] = [0, 1].map(|part| self.blends.iter().map(|it| lens(it)[part]).sum());
        let is_sum = |it| (0.0..=BLENDED as f32 * MAX_ACTIVATION).contains(&it);
        let mut open = arrays.take(owner, "open", open, is_sum)?.into_iter();
        let mut ring = arrays.take(owner, "blends", ring, |_: u8| true)?.into_iter();
        for blends in &mut self.blends {
            let lens = lens(blends);
            blends.open.extend(open.by_ref().take(lens[0]));
            blends.ring.extend(ring.by_ref().take(lens[1]));
        }
        Ok(())
    }
}

/// Fibonacci hashing: the high bits follow no period that a stream could fall in step with.
pub(crate) fn scatter(number: u64) -> u64 {
    number.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
