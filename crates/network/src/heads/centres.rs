//! What a head keeps of each class of a table: the centres of its clusters, by online k-means.
//!
//! A table's classes often have several clusters, which a mean and its spread would blur.

use std::ops::Range;

use areanet_kernels::{Isa, vectors};

use super::rehearsal::scatter;
use crate::arrays::{Arrays, Store};
use crate::error::Result;

pub(super) const CENTRES: usize = 64;
/// A centre is the mean of about so many frames. Bytes could not take smaller steps.
const MEMORY: u16 = 8;
/// A centre that has won none of so many of its class's frames starts anew. The layers may have
/// changed since it began.
const STALE: u16 = 6 * CENTRES as u16;
/// The share of the difference between two other centres that a stand-in gets.
const SPREAD: f32 = 0.3;

#[derive(Clone)]
struct Centre {
    /// In 255ths.
    values: Vec<u8>,
    wins: u16,
    idle: u16,
}

pub(super) struct Centres {
    pub classes: Vec<Class>,
    /// The latest frame in 255ths, and the centre that was nearest to it.
    latest: Vec<u8>,
    nearest: Vec<u8>,
    scratch: Vec<f32>,
    isa: Isa,
}

#[derive(Clone, Default)]
pub(super) struct Class(Vec<Centre>);

/// The values of a centre that is kept in 255ths.
pub(super) fn decoded(centre: &[u8]) -> Vec<f32> {
    centre.iter().map(|&it| f32::from(it) / 255.0).collect()
}

impl Centres {
    pub fn new(isa: Isa, classes: usize, sources: usize) -> Self {
        let (classes, latest) = (vec![Class::default(); classes], vec![0; sources]);
        Self { classes, nearest: latest.clone(), latest, scratch: Vec::new(), isa }
    }

    pub fn add(&mut self, row: &[f32], class: usize) {
        let Self { classes, latest, nearest, scratch, isa } = self;
        let own = &mut classes[class].0;
        row.clone_into(scratch);
        vectors::drain_to_bytes(*isa, scratch, 255.0, latest);
        own.iter_mut().for_each(|centre| centre.idle = (centre.idle + 1).min(STALE));
        match own.iter_mut().min_by_key(|it| vectors::byte_distance(*isa, &it.values, latest)) {
            Some(Centre { values, wins, idle }) => {
                nearest.copy_from_slice(values);
                (*wins, *idle) = ((*wins + 1).min(MEMORY), 0);
                vectors::blend_bytes(*isa, values, latest, 256 / *wins);
            }
            None => nearest.copy_from_slice(latest),
        }
        let fresh = || Centre { values: latest.clone(), wins: 1, idle: 0 };
        if own.len() < CENTRES {
            own.push(fresh());
        } else if let Some(stale) = own.iter_mut().find(|centre| centre.idle == STALE) {
            *stale = fresh();
        }
    }

    /// Stand-in number `turn` of a class that has had a frame: a centre, moved as far as the latest
    /// frame lay from its own, and a little along the class.
    pub fn stand_in(&self, class: usize, turn: u64, row: &mut Vec<f32>) {
        let own = &self.classes[class].0;
        let pick = |shift: u32| &own[(scatter(turn) >> shift & 0xffff) as usize % own.len()].values;
        let terms = [
            (pick(48), 1.0),
            (&self.latest, 1.0),
            (&self.nearest, -1.0),
            (pick(32), SPREAD),
            (pick(16), -SPREAD),
        ];
        row.clear();
        row.resize(self.latest.len(), 0.0);
        for (bytes, weight) in terms {
            vectors::add_bytes(self.isa, row, weight / 255.0, bytes);
        }
    }

    /// By class, this `part` of one centre after another.
    pub fn parts(&self, part: &Range<usize>) -> Vec<Vec<u8>> {
        let of = |class: &Class| {
            class.0.iter().map(|it| &it.values[part.clone()]).collect::<Vec<_>>().concat()
        };
        self.classes.iter().map(of).collect()
    }

    /// Shows `visit` at `most` so many of a class's centres.
    pub fn recollect(&self, class: usize, most: usize, mut visit: impl FnMut(&[f32])) {
        for centre in self.classes[class].0.iter().take(most) {
            visit(&decoded(&centre.values));
        }
    }

    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        let all = || self.classes.iter().flat_map(|class| &class.0);
        arrays.put(owner, "clusters", self.classes.iter().map(|it| it.0.len() as u16).collect());
        arrays.put(owner, "centres", all().map(|it| &it.values[..]).collect::<Vec<_>>().concat());
        arrays.put(owner, "ages", all().flat_map(|it| [it.wins, it.idle]).collect());
    }

    pub fn load(&mut self, owner: &str, arrays: &mut Arrays) -> Result<()> {
        let (classes, sources) = (self.classes.len(), self.latest.len());
        let counts = arrays.take(owner, "clusters", classes, |it: u16| it <= CENTRES as u16)?;
        let all = counts.iter().map(|&count| usize::from(count)).sum::<usize>();
        let values = arrays.take(owner, "centres", all * sources, |_: u8| true)?;
        let ages = arrays.take(owner, "ages", 2 * all, |it: u16| it <= STALE)?;
        let mut centres = (values.chunks_exact(sources).zip(ages.as_chunks().0))
            .map(|(values, &[wins, idle])| Centre { values: values.into(), wins, idle });
        let class = |&count: &u16| Class(centres.by_ref().take(count.into()).collect());
        self.classes = counts.iter().map(class).collect();
        Ok(())
    }
}

impl Class {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
