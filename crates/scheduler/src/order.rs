//! The random order of a sweep, and its waves.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

/// What is updated at a time: an area, or a neuron.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    /// Its layer.
    pub layer: u32,
    /// Its index among that layer's units.
    pub index: u32,
}

/// Units of one layer, which therefore do not touch each other.
#[derive(Clone, Debug, Default)]
pub struct Wave {
    /// Their layer.
    pub layer: usize,
    /// Their indices there.
    pub units: Vec<u32>,
}

/// Room for the waves of one sweep.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    units: Vec<Unit>,
    waves: Vec<Wave>,
    /// By layer, the wave that its next unit may join.
    open: Vec<Option<usize>>,
}

/// What the order of every sweep follows from.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// By layer, how many units it has.
    pub units: Vec<u32>,
    /// By layer, the layers that it reads or is read by within a frame.
    pub neighbours: Vec<Vec<usize>>,
    /// Seeds the shuffle. With none, the layers go in order.
    pub seed: Option<u64>,
}

impl Schedule {
    /// Fills `units` with the order of sweep `number` at `tick`. It depends on nothing else, so
    /// frames can settle in any order and a resumed run needs no generator state.
    pub fn order(&self, tick: u64, number: usize, units: &mut Vec<Unit>) {
        units.clear();
        for (layer, &count) in (0..).zip(&self.units) {
            units.extend((0..count).map(|index| Unit { layer, index }));
        }
        if let Some(seed) = self.seed {
            let stream = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (tick << 10 | number as u64);
            units.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(stream));
        }
    }

    /// That order, split so that running each wave at once equals walking the units one by one.
    /// A unit joins its layer's latest wave, unless a neighbouring layer was updated since.
    pub fn waves<'a>(&self, tick: u64, number: usize, sweep: &'a mut Sweep) -> &'a [Wave] {
        let Sweep { units, waves, open } = sweep;
        self.order(tick, number, units);
        open.clear();
        open.resize(self.units.len(), None);
        let mut count = 0;
        for run in units.chunk_by(|one, next| one.layer == next.layer) {
            let layer = run[0].layer as usize;
            let wave = open[layer].unwrap_or_else(|| {
                self.neighbours[layer].iter().for_each(|&other| open[other] = None);
                waves.resize_with(waves.len().max(count + 1), Wave::default);
                waves[count].layer = layer;
                waves[count].units.clear();
                open[layer] = Some(count);
                count += 1;
                count - 1
            });
            waves[wave].units.extend(run.iter().map(|unit| unit.index));
        }
        &waves[..count]
    }
}
