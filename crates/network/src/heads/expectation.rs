//! The expectation head: which winners each class has had, and how well each winner has matched.

use areanet_graph::Grid;

use crate::arrays::{Arrays, Store, any};
use crate::error::{Error, Result};

/// The counts of a class start as so many frames, spread evenly over each area.
const PRIOR: f64 = 8.0;
/// A class's counts are halved when it has had so many frames, so that they follow a stream.
const MOST_FRAMES: u16 = 4096;
/// Past so many counts, classes share them.
const MOST_COUNTS: usize = 1 << 22;
/// A neuron's usual match is a mean of about so many wins.
const MOST_WINS: u16 = 256;

/// The three signs of surprise: the class's lack of a lead, the rarity of the winners under that
/// class, and their shortfall from their usual match. Each rises with surprise.
pub type Signs = [f32; 3];

/// What a settled frame shows of the top hidden layer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Winners<'a> {
    /// By area.
    pub(crate) neurons: &'a [Option<u32>],
    /// The layer's scores, and the room that each area takes in them.
    pub(crate) scores: &'a [f32],
    pub(crate) stride: usize,
    /// Whether they are those of the `distance` match.
    pub(crate) are_distances: bool,
}

impl Winners<'_> {
    /// Each area's winner and its score. A silent area gives its first neuron and zero.
    pub(crate) fn each(self) -> impl Iterator<Item = (usize, f32)> {
        self.neurons.iter().enumerate().map(move |(area, winner)| match winner {
            Some(winner) => (*winner as usize, self.scores[area * self.stride + *winner as usize]),
            None => (0, 0.0),
        })
    }
}

/// Under the `distance` match, the distance that a score stands for, in units of `√ε`.
pub(crate) fn distance(score: f32) -> f32 {
    if score > 0.0 { (1.0 / score - 1.0).max(0.0).sqrt() } else { 0.0 }
}

/// What the top hidden layer is expected to do. It learns under the class that was predicted, and
/// so needs no label.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expectation {
    areas: usize,
    size: usize,
    /// By class, its frames, and then by class, area and neuron, its wins.
    frames: Vec<u16>,
    counts: Vec<u16>,
    /// By area and neuron, its mean score when it won, and how many wins are behind that.
    usual: Vec<f32>,
    wins: Vec<u16>,
}

impl Expectation {
    /// For a top layer of this shape. With none, as under the `distance` match, it learns nothing.
    pub fn new(layer: Option<Grid>) -> Self {
        let (areas, size) = layer.map_or((0, 0), |grid| (grid.areas(), grid.size));
        let (usual, wins) = (vec![0.0; areas * size], vec![0; areas * size]);
        Self { areas, size, usual, wins, ..Self::default() }
    }

    /// The signs of a frame that gave these class `scores`:
    ///
    /// ```text
    /// lack      = second best score − best score
    /// rarity    = mean over areas of −ln((wins under the class + 8 / K) / (its frames + 8))
    /// shortfall = mean over areas of max(0, the winner's usual score − its score)
    /// ```
    pub fn signs(&self, scores: &[f32], winners: Winners) -> Signs {
        let (class, lead) = best_and_lead(scores);
        let areas = winners.neurons.len().max(1) as f32;
        if winners.are_distances {
            return [-lead, 0.0, winners.each().map(|it| distance(it.1)).sum::<f32>() / areas];
        }
        if self.usual.is_empty() {
            return [-lead, 0.0, 0.0];
        }
        let (set, neurons) = (self.set_of(class), self.usual.len());
        let counts = self.counts.get(set * neurons..).unwrap_or_default();
        let (prior, mut product, mut logarithm, mut shortfall) =
            (PRIOR / self.size as f64, 1.0, 0.0, 0.0);
        for (area, (winner, score)) in winners.each().enumerate() {
            let neuron = area * self.size + winner;
            product *= f64::from(counts.get(neuron).copied().unwrap_or(0)) + prior;
            shortfall += (self.usual[neuron] - score).max(0.0);
            // One logarithm serves as many areas as cannot overflow.
            if area % 48 == 47 {
                logarithm += libm::log(std::mem::replace(&mut product, 1.0));
            }
        }
        let frames = f64::from(self.frames.get(set).copied().unwrap_or(0)) + PRIOR;
        let mean = (logarithm + libm::log(product)) / f64::from(areas);
        [-lead, (libm::log(frames) - mean) as f32, shortfall / areas]
    }

    /// By area, its winner's shortfall from its usual score.
    pub fn shortfalls(&self, winners: Winners) -> Vec<f32> {
        let areas = winners.each().zip(self.usual.chunks(self.size.max(1)));
        areas.map(|((winner, score), usual)| (usual[winner] - score).max(0.0)).collect()
    }

    /// Counts a frame's winners under the class with the best score.
    pub fn learn(&mut self, scores: &[f32], winners: Winners) {
        let neurons = self.usual.len();
        if neurons == 0 {
            return;
        }
        let set = self.set_of(best_and_lead(scores).0);
        if self.frames.len() <= set {
            self.frames.resize(set + 1, 0);
            self.counts.resize((set + 1) * neurons, 0);
        }
        let counts = &mut self.counts[set * neurons..][..neurons];
        if self.frames[set] >= MOST_FRAMES {
            self.frames[set] /= 2;
            counts.iter_mut().for_each(|count| *count /= 2);
        }
        self.frames[set] += 1;
        for (area, (winner, score)) in winners.each().enumerate() {
            let neuron = area * self.size + winner;
            counts[neuron] = counts[neuron].saturating_add(1);
            self.wins[neuron] = self.wins[neuron].min(MOST_WINS - 1) + 1;
            self.usual[neuron] += (score - self.usual[neuron]) / f32::from(self.wins[neuron]);
        }
    }

    /// Classes share the sets of counts in turn, where there is no room for one each.
    fn set_of(&self, class: usize) -> usize {
        class % (MOST_COUNTS / self.usual.len()).max(1)
    }

    /// Adds its arrays, whose names start with `owner`.
    pub fn save(&self, owner: &str, arrays: &mut Arrays) {
        arrays.put(owner, "sets", vec![self.frames.len() as u32]);
        arrays.put(owner, "frames", self.frames.clone());
        arrays.put(owner, "counts", self.counts.clone());
        arrays.put(owner, "usual", self.usual.clone());
        arrays.put(owner, "wins", self.wins.clone());
    }

    /// Takes back what [`save`](Self::save) added for the same layer.
    pub fn load(&mut self, owner: &str, arrays: &mut Arrays) -> Result<()> {
        let (sets, neurons) = (arrays.take::<u32>(owner, "sets", 1, any)?[0], self.usual.len());
        let counts = neurons.checked_mul(sets as usize);
        let counts = counts.ok_or_else(|| Error::damaged(owner, "has too many counts"))?;
        self.frames = arrays.take(owner, "frames", sets as usize, |it| it <= MOST_FRAMES)?;
        self.counts = arrays.take(owner, "counts", counts, any)?;
        self.usual = arrays.take(owner, "usual", neurons, |it: f32| it.abs() < 1e18)?;
        self.wins = arrays.take(owner, "wins", neurons, any)?;
        Ok(())
    }
}

/// The first class with the best score, and its lead over the next. A lone class has none.
fn best_and_lead(scores: &[f32]) -> (usize, f32) {
    let (mut class, mut best, mut second) = (0, f32::MIN, f32::MIN);
    for (index, &score) in scores.iter().enumerate() {
        second = second.max(score.min(best));
        if score > best {
            (class, best) = (index, score);
        }
    }
    (class, if scores.len() > 1 { (best - second).min(1e17) } else { 0.0 })
}
