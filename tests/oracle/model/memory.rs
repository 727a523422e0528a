//! All that carries over between frames, and how an engine's differs from it.

use std::collections::VecDeque;

use areanet_network::{Array, Engine, Normalise, TaughtBy, graph};

use super::doubt::Stage;
use super::whiten::Whitening;
use super::wiring::Wiring;

#[derive(Clone, Default)]
pub struct Memory {
    pub frames: u64,
    /// The frames that had a label.
    pub lessons: u64,
    /// The latest frame's place in its clip.
    pub age: u64,
    /// By layer, from the input to the label.
    pub activities: Vec<Activity>,
    /// By layer and owner.
    pub counters: Vec<Vec<Counters>>,
    /// By projection and destination neuron, its best move.
    pub moves: Vec<Vec<usize>>,
    /// By projection, its source on each of the last `delay` frames, the earliest first.
    pub earlier: Vec<VecDeque<Vec<f64>>>,
    /// By projection and owner.
    pub banks: Vec<Vec<Bank>>,
    /// By projection, how often each source has taught it, if sources do.
    pub taught: Vec<Vec<u32>>,
    /// By projection.
    pub moments: Vec<Moments>,
    pub normalisers: Vec<Whitening>,
    pub retina: Whitening,
}

/// Of each source's `a`, then of its `a²`. The lists are empty unless the sources are standardised.
#[derive(Clone)]
pub struct Moments {
    pub means: [Vec<f64>; 2],
    /// Over the lessons since the means last moved.
    pub sums: [Vec<f64>; 2],
    /// The lessons in the means, and in the sums.
    pub counts: [u32; 2],
}

/// A layer's neurons, area by area. The input has only activations.
#[derive(Clone)]
pub struct Activity {
    pub scores: Vec<f64>,
    pub activations: Vec<f64>,
    pub winners: Vec<Option<usize>>,
}

#[derive(Clone)]
pub struct Counters {
    pub wins: Vec<u32>,
    pub win_rates: Vec<f64>,
    /// Empty without a timer.
    pub idle: Vec<u32>,
    /// Bubble passes so far, or `None` once the neuron is established.
    pub passes: Vec<Option<u16>>,
}

/// The connections into one area from one projection.
#[derive(Clone)]
pub struct Bank {
    /// By neuron and slot. A cut connection has weight zero, and is in neither list.
    pub weights: Vec<Vec<f64>>,
    /// The same for the `margin` rule's working values.
    pub working: Vec<Vec<f64>>,
    /// By neuron, its slots in bubble order.
    pub sources: Vec<Vec<usize>>,
    /// By slot, its neurons in bubble order.
    pub destinations: Vec<Vec<usize>>,
}

impl Bank {
    fn of(bank: &graph::Bank, working: &[f32]) -> Self {
        let neurons = 0..bank.neurons();
        let by_slot = |values: &[f32], neuron| {
            let mut row = vec![0.0; bank.slots()];
            if let Some(values) = values.get(bank.span(neuron)) {
                bank.kernel(neuron).for_each_slot(|place, slot| row[slot] = values[place].into());
            }
            row
        };
        Self {
            weights: neurons.clone().map(|neuron| by_slot(&bank.parts().weights, neuron)).collect(),
            working: neurons.clone().map(|neuron| by_slot(working, neuron)).collect(),
            sources: neurons.map(|neuron| bank.sources(neuron).collect()).collect(),
            destinations: (0..bank.slots()).map(|slot| bank.destinations(slot).collect()).collect(),
        }
    }

    pub fn is_live(&self, neuron: usize, slot: usize) -> bool {
        self.destinations[slot].contains(&neuron)
    }
}

/// How far apart two memories are in one respect.
#[derive(Debug)]
pub struct Difference {
    pub about: String,
    /// The last part of a frame that changes it.
    pub stage: Stage,
    /// The largest gap, as a share of the largest value or of 1. Unequal whole numbers give infinity.
    pub size: f64,
}

impl Memory {
    pub(super) fn new(wiring: &Wiring) -> Self {
        let mut memory = Self::default();
        for (layer, settings) in wiring.settings.iter().enumerate() {
            let (areas, size) = (wiring.areas(layer), wiring.size(layer));
            let contests = if layer == 0 { 0 } else { areas };
            memory.activities.push(Activity {
                scores: vec![0.0; contests * size],
                activations: vec![0.0; areas * size],
                winners: vec![None; contests],
            });
            let counters = Counters {
                wins: vec![settings.random_kernels.into(); size],
                win_rates: vec![1.0 / size as f64; size],
                idle: vec![0; if settings.fairness.timer > 0.0 { size } else { 0 }],
                passes: vec![Some(0); size],
            };
            memory.counters.push(vec![counters; wiring.owners(layer)]);
        }
        for (number, link) in wiring.links.iter().enumerate() {
            let (layer, size) = (link.destination, wiring.size(link.destination));
            let blank = Bank {
                weights: vec![vec![0.0; link.slots]; size],
                working: vec![vec![0.0; link.slots]; size],
                sources: vec![(0..link.slots).collect(); size],
                destinations: vec![(0..size).collect(); link.slots],
            };
            let mut banks = vec![blank; wiring.owners(layer)];
            if wiring.settings[layer].random_kernels {
                for (bank, drawn) in banks.iter_mut().zip(wiring.graph.banks(number)) {
                    bank.weights = Bank::of(drawn, &[]).weights;
                }
            }
            memory.banks.push(banks);
            memory.moves.push(vec![0; wiring.areas(layer) * size]);
            let sources = memory.activities[link.source].activations.len();
            memory.earlier.push(vec![vec![0.0; sources]; link.delay].into());
            let teachers = if link.taught_by == TaughtBy::Destination { 0 } else { sources };
            memory.taught.push(vec![0; teachers]);
            let standardises = wiring.is_margin(layer) && wiring.config.label.standardise;
            let zeros = [(); 2].map(|()| vec![0.0; if standardises { sources } else { 0 }]);
            memory.moments.push(Moments { means: zeros.clone(), sums: zeros, counts: [0; 2] });
            let is_shared = link.source == 0 || wiring.settings[link.source].tied;
            let (count, size) =
                (if is_shared { 1 } else { wiring.areas(link.source) }, wiring.size(link.source));
            memory.normalisers.push(Whitening::new(count, size, 0..size, link.normalise));
        }
        if let Some(retina) = wiring.config.retina {
            let (cells, channels) = (retina.size.pow(2) as usize, wiring.size(0) / 2);
            let centre = cells / 2 * channels;
            memory.retina =
                Whitening::new(1, cells * channels, centre..centre + channels, Normalise::Whiten);
        }
        memory
    }

    /// What an engine holds, whose whiteners have the shapes of those in `like`.
    pub fn of(engine: &Engine, like: &Self) -> Self {
        let (graph, saved) = (engine.graph(), engine.save());
        let (Array::U64(clock), Array::U64(age)) = (&saved["clock"], &saved["state.age"]) else {
            panic!("the clock and the age are saved as 64-bit counts");
        };
        let mut memory =
            Self { frames: clock[0], lessons: clock[1], age: age[0], ..Self::default() };
        (memory.retina, memory.normalisers) = (like.retina.clone(), like.normalisers.clone());
        memory.retina.read(&saved, "retina");
        let widen = |values: &[f32]| values.iter().copied().map(f64::from).collect();
        for (number, layer) in graph.layers.iter().enumerate() {
            let winners = engine.winners(number).into_iter();
            memory.activities.push(Activity {
                scores: widen(&engine.scores(number)),
                activations: widen(&engine.activations(number)),
                winners: winners.map(|winner| winner.map(|winner| winner as usize)).collect(),
            });
            let (all, size) = (engine.counters(number), layer.grid.size);
            let counters =
                (0..layer.areas.len()).map(|area| area * size..(area + 1) * size).map(|own| {
                    Counters {
                        wins: all.wins[own.clone()].to_vec(),
                        win_rates: widen(&all.win_rates[own.clone()]),
                        idle: all.idle.get(own.clone()).unwrap_or_default().to_vec(),
                        passes: own
                            .map(|it| (!all.is_established(0, it)).then(|| all.passes[it]))
                            .collect(),
                    }
                });
            memory.counters.push(counters.collect());
        }
        for (number, projection) in graph.projections.iter().enumerate() {
            let name = format!("state.{}.moves", engine.layer_name(projection.destination));
            let Array::U16(moves) = &saved[&name] else { panic!("moves are saved in 16 bits") };
            let layer = &graph.layers[projection.destination];
            let own = moves.chunks(layer.grid.size).skip(projection.port);
            let own = own.step_by(layer.incoming.len()).flatten();
            memory.moves.push(own.map(|&shift| shift.into()).collect());
            let name = engine.projection_name(number);
            let floats = |name: String| match saved.get(&name) {
                Some(Array::F32(values)) => &values[..],
                _ => &[],
            };
            let working = floats(format!("{name}.working"));
            memory.banks.push(graph.banks(number).map(|bank| Bank::of(bank, working)).collect());
            let earlier = floats(format!("state.{name}.earlier"))
                .chunks(projection.fields.source().neurons());
            memory.earlier.push(earlier.map(widen).collect());
            memory.normalisers[number].read(&saved, &name);
            let (Array::U32(taught), Array::U32(counts)) =
                (&saved[&format!("{name}.lessons")], &saved[&format!("{name}.moment_counts")])
            else {
                panic!("counts are saved in 32 bits");
            };
            memory.taught.push(taught.clone());
            let moments = floats(format!("{name}.moments"));
            let row = |row: usize| widen(&moments[row * moments.len() / 4..][..moments.len() / 4]);
            memory.moments.push(Moments {
                means: [0, 1].map(row),
                sums: [2, 3].map(row),
                counts: [counts[0], counts[1]],
            });
        }
        memory
    }

    /// Whether a weight that cancels to zero in one is left a crumb in the other, and so sorts higher.
    pub fn has_crumbs(&self, other: &Self) -> bool {
        let weights = |memory: &Self| -> Vec<f64> {
            memory.banks.iter().flatten().flat_map(|bank| bank.weights.concat()).collect()
        };
        let mut pairs = weights(self).into_iter().zip(weights(other));
        pairs.any(|(own, other)| own != other && own.min(other) == 0.0 && own.max(other) < 1e-6)
    }

    /// Each respect in which `other` differs, the earliest in a frame first. Best moves show through
    /// `down` and through what is learned, as the engine keeps none that nothing reads.
    pub fn differences(&self, other: &Self) -> Vec<Difference> {
        use Stage::*;
        let mut found = Vec::new();
        let mut add = |stage, what: &str, place: &[usize], size: f64| {
            if size != 0.0 {
                found.push(Difference { about: format!("{what} at {place:?}"), stage, size });
            }
        };
        let clock = |memory: &Self| [memory.frames, memory.lessons, memory.age];
        add(Settling, "the clock", &[], unequal(&clock(self), &clock(other)));
        for (layer, (own, other)) in self.activities.iter().zip(&other.activities).enumerate() {
            add(Settling, "scores", &[layer], apart(&own.scores, &other.scores));
            add(Settling, "activations", &[layer], apart(&own.activations, &other.activations));
            add(Settling, "winners", &[layer], unequal(&own.winners, &other.winners));
        }
        for (link, (own, other)) in self.earlier.iter().zip(&other.earlier).enumerate() {
            let [own, other] =
                [own, other].map(|it| it.iter().flatten().copied().collect::<Vec<_>>());
            add(Settling, "earlier frames", &[link], apart(&own, &other));
        }
        for (layer, (own, other)) in self.counters.iter().zip(&other.counters).enumerate() {
            for (area, (own, other)) in own.iter().zip(other).enumerate() {
                let (place, size) = (&[layer, area], own.wins.len() as f64);
                add(Learning, "wins", place, unequal(&own.wins, &other.wins));
                add(Learning, "win rates", place, size * apart(&own.win_rates, &other.win_rates));
                add(Learning, "timers", place, unequal(&own.idle, &other.idle));
                add(Pruning, "passes", place, unequal(&own.passes, &other.passes));
            }
        }
        add(Learning, "lessons of sources", &[], unequal(&self.taught, &other.taught));
        for (link, (own, other)) in self.moments.iter().zip(&other.moments).enumerate() {
            add(Learning, "means", &[link], apart(&own.means.concat(), &other.means.concat()));
            add(Learning, "sums", &[link], apart(&own.sums.concat(), &other.sums.concat()));
            add(Learning, "counts of moments", &[link], unequal(&own.counts, &other.counts));
        }
        let whitenings = self.normalisers.iter().zip(&other.normalisers);
        for (link, (own, other)) in whitenings.chain([(&self.retina, &other.retina)]).enumerate() {
            add(Learning, "frames whitened", &[link], unequal(&[own.frames], &[other.frames]));
            for (area, (own, other)) in own.whiteners.iter().zip(&other.whiteners).enumerate() {
                let place = &[link, area];
                add(Learning, "a whitener's means", place, apart(&own.means, &other.means));
                add(
                    Learning,
                    "covariance",
                    place,
                    apart(&own.covariance.concat(), &other.covariance.concat()),
                );
                add(Learning, "filter", place, apart(&own.filter.concat(), &other.filter.concat()));
                add(Learning, "offsets", place, apart(&own.offsets, &other.offsets));
            }
        }
        for (link, (own, other)) in self.banks.iter().zip(&other.banks).enumerate() {
            for (area, (own, other)) in own.iter().zip(other).enumerate() {
                let place = &[link, area];
                let stage = if own.sources == other.sources { Learning } else { Pruning };
                add(stage, "weights", place, apart(&own.weights.concat(), &other.weights.concat()));
                add(stage, "working", place, apart(&own.working.concat(), &other.working.concat()));
                add(Pruning, "sources", place, unequal(&own.sources, &other.sources));
                add(
                    Pruning,
                    "destinations",
                    place,
                    unequal(&own.destinations, &other.destinations),
                );
            }
        }
        found.sort_by_key(|difference| difference.stage);
        found
    }
}

fn unequal<T: PartialEq>(one: &[T], other: &[T]) -> f64 {
    if one == other { 0.0 } else { f64::INFINITY }
}

fn apart(one: &[f64], other: &[f64]) -> f64 {
    assert_eq!(one.len(), other.len());
    let (mut gap, mut size) = (0.0_f64, 1.0_f64);
    for (one, other) in one.iter().zip(other) {
        assert!(one.is_finite() && other.is_finite(), "{one} and {other} should be numbers");
        (gap, size) = (gap.max((one - other).abs()), size.max(one.abs()));
    }
    gap / size
}
