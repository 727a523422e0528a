//! The engine against the oracle, frame by frame.
//!
//! Every frame is compared. A difference is excused only if the oracle had a close decision that
//! could have caused it or is itself unstable there, and each test bounds how often that happens.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use areanet_kernels::{Matching, Tile};
use areanet_network::graph::Indices;
use areanet_network::*;

use crate::cases::{Case, Dice, SMALL, Scale, delay, pool_by_rows, pruning, vary_rules, whiten};
use crate::model::{Decision, Difference, Memory, Oracle, Stage};

/// The largest difference that counts as agreement.
const TOLERANCE: f64 = 3e-4;
/// A decision this close can go the other way in `f32`.
const CLOSE: f64 = 1e-5;
/// Once rounding has carried the two this far apart, the oracle goes on from the engine's values.
const DRIFT: f64 = 2e-6;

/// What a test's cases have been through.
#[derive(Debug, Default)]
struct Coverage {
    frames: usize,
    excused: usize,
    /// Frames that agreed in all but which of two level neurons is called the winner.
    tied: usize,
    /// Frames that agreed, after which the oracle took over the engine's values.
    realigned: usize,
    /// Frames in which the label had a winner.
    answered: usize,
    /// Frames that left fewer connections, and more.
    cutting: usize,
    regrowing: usize,
    /// Cases that ended with some hidden area walking its lists.
    walking: usize,
}

impl Coverage {
    /// The test did not pass by skipping, by copying the engine, or by comparing silence.
    fn assert_telling(&self) {
        self.assert_telling_with(0.2);
    }

    /// The same, where the oracle may take over the engine's values after this share of the frames.
    fn assert_telling_with(&self, taken_over: f64) {
        println!("{self:?}");
        assert!(self.excused * 25 < self.frames, "too many frames were excused");
        let alone = ((self.realigned + self.tied) as f64) < taken_over * self.frames as f64;
        assert!(alone, "the oracle hardly ran on its own");
        assert!(self.answered * 3 > self.frames, "the networks were mostly silent");
    }
}

fn compare(case: &Case, prepare: Option<fn(&mut Engine)>, coverage: &mut Coverage) {
    let dice = &mut Dice::new(case.seed);
    let mut engine = case.engine(dice.pick(&[1, 2, 5]), dice.pick(&Isa::available()));
    let mut oracle = Oracle::new(&case.config, engine.graph(), case.seed);
    if let Some(prepare) = prepare {
        prepare(&mut engine);
        oracle.memory = Memory::of(&engine, &oracle.memory);
    }
    let mut scores = vec![0.0; case.classes];
    let label = engine.graph().layers.len() - 1;
    for (number, frame) in case.frames.iter().enumerate() {
        let (input, before) = (frame.input(), connections(&engine));
        let (predicts, earlier) = (dice.chance(0.1), Memory::of(&engine, &oracle.memory));
        let step = if predicts { Oracle::predict } else { Oracle::learn };
        step(&mut oracle, &input);
        if predicts {
            engine.predict(&[input], &mut scores);
        } else {
            engine.learn(&[input], &mut scores);
        }
        assert_eq!(scores, engine.scores(label), "frame {number} of {case}");

        let theirs = Memory::of(&engine, &oracle.memory);
        let differences = oracle.memory.differences(&theirs);
        if let Some(difference) = differences.iter().find(|found| found.size > TOLERANCE) {
            let Decision { gap, about } = oracle.doubt.closest(difference.stage);
            let (what, size) = (&difference.about, difference.size);
            assert!(
                gap < CLOSE
                    || (difference.stage == Stage::Pruning && oracle.memory.has_crumbs(&theirs))
                    || is_unstable(&mut oracle, earlier, |oracle| step(oracle, &input), difference),
                "{what} differ by {size:e}, but the closest decision was {about}, by {gap:e}; \
                 frame {number} of {case}"
            );
            let mut large = differences.iter().filter(|found| found.size > TOLERANCE);
            let is_tie = large.all(|found| found.about.starts_with("winners"));
            *(if is_tie { &mut coverage.tied } else { &mut coverage.excused }) += 1;
            oracle.memory = theirs;
        } else if differences.iter().any(|found| found.size > DRIFT) || !oracle.rounds_like(&theirs)
        {
            coverage.realigned += 1;
            oracle.memory = theirs;
        }
        coverage.frames += 1;
        coverage.answered += usize::from(engine.winners(label)[0].is_some());
        coverage.cutting += usize::from(connections(&engine) < before);
        coverage.regrowing += usize::from(connections(&engine) > before);
    }
    engine.check().unwrap_or_else(|fault| panic!("{fault} in {case}"));
    coverage.walking += usize::from(walks_lists(case, &engine));
}

/// Whether the oracle itself ends up about that far away when it takes the frame again from the
/// engine's memory, give or take 10⁻⁵. Chained layers can magnify rounding a thousand times.
fn is_unstable(
    oracle: &mut Oracle,
    mut earlier: Memory,
    step: impl Fn(&mut Oracle),
    difference: &Difference,
) -> bool {
    let dice = &mut Dice::new(0);
    let weights = earlier.banks.iter_mut().flatten().flat_map(|bank| &mut bank.weights).flatten();
    weights.for_each(|weight| *weight *= 1.0 + 1e-5 * f64::from(dice.real(-1.0..=1.0)));
    let first = std::mem::replace(&mut oracle.memory, earlier);
    step(oracle);
    let mut moved = first.differences(&oracle.memory).into_iter();
    moved.any(|moved| moved.about == difference.about && moved.size >= difference.size / 3.0)
}

fn connections(engine: &Engine) -> u64 {
    engine.graph().connections().1
}

fn walks_lists(case: &Case, engine: &Engine) -> bool {
    let graph = engine.graph();
    graph.projections.iter().enumerate().any(|(number, link)| {
        let Some(layer) = case.config.layers.get(link.destination.index() - 1) else {
            return false;
        };
        let matching = Matching { form: layer.matching, epsilon: layer.epsilon };
        graph.banks(number).enumerate().any(|(area, bank)| {
            Tile::new(engine.isa(), bank, &link.fields, area, matching, case.config.precision)
                .walks_lists()
        })
    })
}

fn agree(
    seeds: Range<u64>,
    scale: &Scale,
    adjust: impl Fn(&mut NetworkConfig, &mut Dice),
) -> Coverage {
    let mut coverage = Coverage::default();
    seeds.for_each(|seed| compare(&Case::draw(seed, scale, &adjust), None, &mut coverage));
    coverage.assert_telling();
    coverage
}

#[test]
fn small_networks_of_every_kind() {
    agree(0..150, &SMALL, |_, _| ());
}

#[test]
fn areas_of_many_vectors() {
    let area_sizes = &[20, 32, 33, 48, 64, 65, 83, 130];
    let scale = Scale { hidden_layers: 1..=2, area_sizes, areas: 2, work: 300_000, ..SMALL };
    agree(1000..1030, &Scale { frames: 40, ..scale }, |config, dice| {
        // Otherwise the stream would end before the last vector has a kernel.
        config.layers.iter_mut().for_each(|layer| layer.random_kernels = dice.chance(0.8));
        if config.schedule.order == Order::Neuron {
            config.schedule.order = Order::Area;
        }
    });
}

#[test]
fn long_streams_sample_the_margin_average() {
    let scale = Scale { hidden_layers: 0..=1, work: 3000, frames: 700, ..SMALL };
    agree(2000..2008, &scale, |config, _| config.label.rule = "margin".into());
}

#[test]
fn retinas_and_normalised_sources() {
    let scale = Scale { hidden_layers: 1..=3, ..SMALL };
    let mut coverage = Coverage::default();
    for seed in 5000..5040 {
        compare(
            &Case::draw(seed, &scale, |config, dice| whiten(config, dice, 0.7)),
            None,
            &mut coverage,
        );
    }
    // Whitening magnifies rounding, so the two drift apart sooner.
    coverage.assert_telling_with(0.33);
}

#[test]
fn tied_layers_that_pool_row_by_row() {
    let scale = Scale { hidden_layers: 1..=2, areas: 4, work: 60_000, ..SMALL };
    agree(6000..6030, &scale, |config, dice| pool_by_rows(config, dice, Pooling::Mean));
}

#[test]
fn delayed_and_lateral_links() {
    let scale = Scale { hidden_layers: 1..=3, slots: 3, ..SMALL };
    agree(7000..7060, &scale, delay);
}

#[test]
fn rms_pooling() {
    agree(8300..8330, &SMALL, |config, _| {
        config.layers.iter_mut().step_by(2).for_each(|layer| layer.pooling = Pooling::Rms);
    });
}

#[test]
fn several_winners_pushed_losers_and_ojas_rule() {
    agree(8000..8060, &Scale { hidden_layers: 1..=2, ..SMALL }, vary_rules);
}

#[test]
fn signed_guidance_beside_the_rule_and_after_it() {
    agree(8100..8140, &Scale { hidden_layers: 1..=2, ..SMALL }, |config, dice| {
        (config.label.rule, config.label.from) = ("margin".into(), Vec::new());
        let (start, frames) = (dice.whole(0..=20).into(), dice.whole(1..=60).into());
        config.layers.last_mut().unwrap().signed_guidance =
            Some(SignedGuidance { start, frames: Some(frames), rate: dice.real(0.05..=1.0) });
    });
}

#[test]
fn whole_vectors_of_neurons_are_cut_and_the_rest_gathered() {
    let scale =
        Scale { hidden_layers: 1..=1, area_sizes: &[20, 33, 48], areas: 2, work: 100_000, ..SMALL };
    agree(8200..8230, &scale, |config, dice| {
        config.pruning = Pruning { neurons: dice.real(0.2..=0.7), ..pruning(dice) };
        (config.layers[0].random_kernels, config.schedule.order) = (true, Order::Area);
    });
}

#[test]
fn small_areas_that_share_vectors() {
    let scale = Scale { hidden_layers: 1..=2, area_sizes: &[4, 8, 16], work: 60_000, ..SMALL };
    agree(8300..8360, &scale, |config, dice| {
        (config.precision, config.schedule.order) = (Precision::Byte, Order::Area);
        (config.label.rule, config.retina) = ("margin".into(), None);
        let (usual, top) = (LayerConfig::default(), config.layers.len() - 1);
        for (index, layer) in config.layers.iter_mut().enumerate() {
            let LayerConfig { area_size, threshold, min_rate, random_kernels, .. } = *layer;
            let field = FieldConfig {
                kind: layer.field.kind,
                kernel: layer.field.kernel,
                share: layer.field.share,
                moves: Extent::One(1),
                ..Default::default()
            };
            let expectation = if top == 0 { layer.expectation } else { 0.0 };
            let (areas, matching) = (
                Extent::Two([2, 2 + 2 * index as u32]),
                dice.pick(&[Match::Cosine, Match::Centred]),
            );
            *layer = LayerConfig {
                areas,
                area_size,
                field,
                matching,
                threshold,
                expectation,
                min_rate,
                random_kernels,
                ..usual.clone()
            };
        }
    });
}

/// How often an area was activated, and how often one learned, on a helper thread.
static ON_HELPERS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// A test's own thread has a name. It dawdles, or it would take every share back on a busy machine.
fn watch(stage: usize) {
    match std::thread::current().name() {
        Some(_) => std::thread::sleep(Duration::from_micros(20)),
        None => _ = ON_HELPERS[stage].fetch_add(1, Ordering::Relaxed),
    }
}

register!(Named::activation("watched", "`graded`, as a plain function.", |scores, levels| {
    watch(0);
    scores.iter_mut().for_each(|score| *score -= levels.theta);
}));

struct Watched;

impl LearningRule for Watched {
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        watch(1);
        Centroid.learn(weights, pattern, rate);
    }
}

#[test]
fn helper_threads_settle_and_learn_their_share() {
    let (scale, mut coverage) = (Scale { hidden_layers: 1..=2, ..SMALL }, Coverage::default());
    let have_helped = || ON_HELPERS.iter().all(|it| it.load(Ordering::Relaxed) > 100);
    // On a busy machine the leader takes most shares back, so the cases are repeated if need be.
    for seed in (0..10).take_while(|_| !have_helped()).flat_map(|_| 9000..9012) {
        let case = Case::draw(seed, &scale, |config, _| {
            config.schedule.order = Order::Area;
            config.layers.iter_mut().for_each(|layer| layer.activation = "watched".into());
        });
        let prepare = |engine: &mut Engine| {
            engine.set_threads(3);
            engine.set_rule(Arc::new(Watched));
        };
        compare(&case, Some(prepare), &mut coverage);
    }
    coverage.assert_telling();
    assert!(have_helped(), "{ON_HELPERS:?}");
}

#[test]
fn sorting_cutting_and_regrowth() {
    let scale = Scale { frames: 80, work: 20_000, ..SMALL };
    let coverage = agree(3000..3060, &scale, |config, dice| config.pruning = pruning(dice));
    assert!(coverage.cutting > 200 && coverage.regrowing > 100, "{coverage:?}");
}

/// Sorts every source list and establishes every neuron, which would take thousands of frames.
fn mature(engine: &mut Engine) {
    let (graph, mut arrays) = (engine.graph(), engine.save());
    for link in 0..graph.projections.len() {
        let mut order = Vec::new();
        for bank in graph.banks(link) {
            for weights in (0..bank.neurons()).map(|neuron| bank.kernel(neuron).weights) {
                let mut places: Vec<usize> = (0..weights.len()).collect();
                places.sort_by(|&one, &other| weights[other].total_cmp(&weights[one]));
                order.extend(places);
            }
        }
        let mut list = Indices::with_capacity(graph.projections[link].fields.slots(), order.len());
        list.extend(order);
        arrays.insert(format!("{}.source_order", engine.projection_name(link)), list.into());
    }
    for (name, array) in &mut arrays {
        if let (true, Array::U16(passes)) = (name.ends_with(".passes"), array) {
            passes.fill(Counters::ESTABLISHED);
        }
    }
    engine.load(arrays).unwrap();
}

#[test]
fn banks_so_sparse_that_lists_are_walked() {
    // A tile of floats has fewer places to a row, so it takes larger areas to leave it this empty.
    // Kernels keep a few weights, because two with the same single source would always tie.
    for (precision, area_sizes, slots, threshold) in
        [(Precision::Byte, &[3, 5, 18][..], 30, 0.97), (Precision::Float, &[33], 100, 0.98)]
    {
        let wide = Scale { areas: 2, side: 16, work: 300_000, frames: 25, ..SMALL };
        let scale = Scale { hidden_layers: 1..=1, area_sizes, slots, ..wide };
        let mut coverage = Coverage::default();
        for seed in 4000..4016 {
            let case = Case::draw(seed, &scale, |config, dice| {
                (config.precision, config.schedule.order) = (precision, Order::Area);
                config.layers[0].random_kernels = true;
                let at_once = Pruning { start: 1, ramp: 0, budget: None, ..pruning(dice) };
                config.pruning = Pruning { threshold, regrow_below: 0.0, ..at_once };
            });
            compare(&case, Some(mature), &mut coverage);
        }
        coverage.assert_telling();
        assert!(coverage.walking >= 3, "{coverage:?}");
    }
}
