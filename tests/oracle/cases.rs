//! Random networks and streams. A case depends on nothing but its seed and its scale.

use std::ops::RangeInclusive;

use areanet_network::graph::{Graph, Grid};
use areanet_network::*;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Dice(pub Xoshiro256PlusPlus);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    pub fn whole(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.random_range(range)
    }

    pub fn real(&mut self, range: RangeInclusive<f32>) -> f32 {
        self.0.random_range(range)
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.0.random_bool(share)
    }

    /// Zero half of the time.
    fn maybe(&mut self, range: RangeInclusive<f32>) -> f32 {
        if self.chance(0.5) { self.real(range) } else { 0.0 }
    }
}

/// How large a case is.
#[derive(Clone)]
pub struct Scale {
    pub hidden_layers: RangeInclusive<u32>,
    pub area_sizes: &'static [u32],
    /// The most areas along a side of a layer, and positions along a side of the input.
    pub areas: u32,
    pub side: u32,
    /// The fewest sources of a kernel. Tiny kernels are mostly alike, and their contests ties.
    pub slots: usize,
    /// The fewest products in one pass upwards. A float counts as four bytes, as in the engine's cost.
    pub products: usize,
    /// The most products in a frame when nothing is cached.
    pub work: usize,
    pub frames: u32,
}

impl Scale {
    fn fits(&self, config: &NetworkConfig, graph: &Graph) -> bool {
        let (mut products, mut work) = (0, 0);
        for link in &graph.projections {
            let grid = graph.layers[link.destination].grid;
            let once = grid.neurons() * link.fields.slots() * link.fields.moves().len();
            products += once * config.precision.width();
            work += once * if config.schedule.order == Order::Neuron { grid.size } else { 1 };
        }
        let sweeps = config.schedule.sweeps.map_or(graph.layers.len(), |sweeps| sweeps as usize);
        graph.projections.iter().all(|link| link.fields.slots() >= self.slots)
            && products >= self.products
            && work * sweeps <= self.work
    }
}

pub const SMALL: Scale = Scale {
    hidden_layers: 0..=3,
    area_sizes: &[2, 3, 4, 5, 6, 7, 9, 16, 17],
    areas: 3,
    side: 9,
    slots: 6,
    products: 0,
    work: 30_000,
    frames: 60,
};

#[derive(Clone)]
pub struct Frame {
    bytes: Vec<u8>,
    /// Used instead of the bytes, unless it is empty.
    floats: Vec<f32>,
    pub label: Option<u32>,
    pub reset: bool,
}

impl Frame {
    pub fn input(&self) -> Input<'_> {
        let values = match self.floats.is_empty() {
            true => Values::Bytes(&self.bytes),
            false => Values::Floats(&self.floats),
        };
        Input { values, label: self.label, reset: self.reset }
    }
}

pub fn inputs(frames: &[Frame]) -> Vec<Input<'_>> {
    frames.iter().map(Frame::input).collect()
}

pub struct Case {
    pub seed: u64,
    pub config: NetworkConfig,
    pub input: Grid,
    pub classes: usize,
    pub frames: Vec<Frame>,
}

impl std::fmt::Display for Case {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { seed, config, input, classes, .. } = self;
        write!(out, "seed {seed}, {classes} classes, input {input:?}, {config:?}")
    }
}

impl Case {
    /// Draws networks, and lets `adjust` change each, until one is valid and of the right size.
    pub fn draw(seed: u64, scale: &Scale, adjust: impl Fn(&mut NetworkConfig, &mut Dice)) -> Self {
        let dice = &mut Dice::new(seed);
        // Drawn once, or deep networks would be rare among the valid ones.
        let depth = dice.whole(scale.hidden_layers.clone());
        let order = dice.pick(&[Order::Area, Order::Area, Order::Neuron, Order::Layered]);
        for _ in 0..10_000 {
            let [height, width] = [(); 2].map(|()| dice.whole(3..=scale.side) as usize);
            let input = Grid { height, width, size: dice.pick(&[1, 1, 2, 3]) };
            let classes = dice.pick(&[1, 2, 3, 3, 4, 5, 10, 18]);
            let mut config = network(dice, scale, input, depth);
            config.schedule.order = order;
            adjust(&mut config, dice);
            let engine = Engine::new(&config, input, classes, seed, 1, Isa::best());
            if engine.is_ok_and(|engine| scale.fits(&config, engine.graph())) {
                let frames = stream(dice, input, classes, scale.frames as usize);
                return Self { seed, config, input, classes, frames };
            }
        }
        panic!("seed {seed} gives no valid network of this scale");
    }

    pub fn engine(&self, threads: usize, isa: Isa) -> Engine {
        let mut engine =
            Engine::new(&self.config, self.input, self.classes, self.seed, threads, isa).unwrap();
        engine.share_every_wave();
        engine
    }
}

fn network(dice: &mut Dice, scale: &Scale, input: Grid, depth: u32) -> NetworkConfig {
    let mut config = NetworkConfig { layers: Vec::new(), ..NetworkConfig::default() };
    let mut below = vec![("input".to_string(), [input.height as u32, input.width as u32])];
    let listens = dice.chance(0.7);
    for number in 0..depth {
        let areas = [(); 2].map(|()| dice.whole(1..=scale.areas));
        let mut layer = layer(dice, scale, &below);
        layer.areas = Extent::Two(areas);
        layer.expectation *= f32::from(listens);
        config.layers.push(layer);
        below.push((format!("layer{number}"), areas));
    }
    config.label = LabelConfig {
        rule: dice.pick(&["margin", "winner"]).into(),
        standardise: dice.chance(0.3),
        carry: dice.chance(0.3),
        enough: dice.chance(0.3).then(|| dice.real(0.05..=1.0)),
        taught_by: dice.pick(&TEACHERS),
        matching: dice.pick(&MATCHES),
        threshold: dice.real(0.0..=0.8),
        min_rate: dice.maybe(0.0..=0.3),
        ..LabelConfig::default()
    };
    if dice.chance(0.4) {
        config.label.from = below.into_iter().map(|layer| layer.0).collect();
        config.label.from.retain(|_| dice.chance(0.7));
    }
    config.schedule.sweeps = dice.chance(0.5).then(|| dice.whole(1..=4));
    config.precision = dice.pick(&[Precision::Byte, Precision::Float]);
    config.pruning.sort = dice.chance(0.2);
    if dice.chance(0.3) {
        config.pruning = pruning(dice);
    }
    whiten(&mut config, dice, 0.1);
    config
}

/// Adds a retina, and normalises each layer's first field, each with this chance.
pub fn whiten(config: &mut NetworkConfig, dice: &mut Dice, chance: f64) {
    config.retina = dice.chance(chance).then(|| RetinaConfig {
        size: dice.pick(&[1, 3, 3, 5]),
        floor: dice.real(0.05..=1.0),
        learn_frames: dice.whole(8..=50).into(),
    });
    for number in 0..config.layers.len() {
        if !dice.chance(chance) {
            continue;
        }
        let (below, [layer, ..]) = config.layers.split_at_mut(number) else { continue };
        (layer.matching, layer.field.taught_by) = (Match::Centred, TaughtBy::Destination);
        layer.field.normalise = dice.pick(&[Normalise::Standardise, Normalise::Whiten]);
        layer.field.floor = dice.real(0.05..=1.0);
        if let Some(source) = below.last_mut() {
            (source.expectation, source.guidance) = (0.0, None);
        }
    }
}

/// Gives each layer delayed links, from any layer.
pub fn delay(config: &mut NetworkConfig, dice: &mut Dice) {
    let sides =
        |layer: &LayerConfig| if let Extent::Two(sides) = layer.areas { sides } else { [1; 2] };
    let hidden =
        config.layers.iter().enumerate().map(|(number, it)| (format!("layer{number}"), sides(it)));
    let sources: Vec<_> =
        hidden.chain([("input".into(), [3; 2]), ("label".into(), [1; 2])]).collect();
    for layer in &mut config.layers {
        for _ in 0..dice.whole(1..=2) {
            let (source, delay) = (dice.pick(&sources), dice.whole(1..=3));
            let mut link = FieldConfig {
                delay,
                taught_by: TaughtBy::Destination,
                ..field(dice, &source, layer.tied)
            };
            if source.0 == "label" {
                link.kind = FieldKind::All;
            } else if layer.matching == Match::Centred && dice.chance(0.2) {
                link.normalise = Normalise::Standardise;
            }
            layer.more_fields.push(link);
        }
    }
}

/// Gives each layer a rule other than the usual one.
pub fn vary_rules(config: &mut NetworkConfig, dice: &mut Dice) {
    for layer in &mut config.layers {
        let (count, share) = (dice.whole(1..=4) as f32, dice.real(0.05..=0.6));
        let (rule, settings): (_, &[_]) = match dice.below(3) {
            0 => ("oja", &[]),
            1 => ("neural_gas", &[("winners", count + 1.0), ("falloff", share)]),
            _ => ("rival_penalised", &[("rivals", count), ("push", share / 4.0)]),
        };
        layer.rule = rule.into();
        layer.rule_settings = settings.iter().map(|&(key, value)| (key.into(), value)).collect();
    }
}

const MATCHES: [Match; 3] = [Match::Cosine, Match::Centred, Match::Sum];
const TEACHERS: [TaughtBy; 3] = [TaughtBy::Destination, TaughtBy::Source, TaughtBy::Both];

/// The names of the layers so far, with their rows and columns.
type Below = [(String, [u32; 2])];

fn layer(dice: &mut Dice, scale: &Scale, below: &Below) -> LayerConfig {
    let tied = dice.chance(0.25);
    let more_fields = dice.pick(&[0, 0, 0, 1, 2]);
    let any_field = |dice: &mut Dice| {
        let source = dice.pick(below);
        field(dice, &source, tied)
    };
    LayerConfig {
        area_size: dice.pick(scale.area_sizes),
        field: FieldConfig { from: None, ..field(dice, &below[below.len() - 1], tied) },
        more_fields: (0..more_fields).map(|_| any_field(dice)).collect(),
        tied,
        matching: dice.pick(&MATCHES),
        pooling: if dice.chance(0.2) { Pooling::Mean } else { Pooling::Max },
        epsilon: dice.real(0.02..=0.5),
        activation: dice.pick(&["graded", "scaled", "softmax"]).into(),
        threshold: dice.real(0.0..=0.7),
        temperature: dice.real(0.1..=1.0),
        expectation: dice.pick(&[0.0, 1.0, 1.0]) * dice.real(0.05..=1.0),
        guidance: dice.chance(0.4).then(|| dice.maybe(0.1..=2.0)),
        hold: dice.maybe(0.3..=1.0),
        fairness: Fairness {
            counter: dice.maybe(0.01..=1.0),
            tally: dice.maybe(0.001..=0.05),
            timer: dice.maybe(0.001..=0.05),
            acts_on: dice.pick(&[FairnessTarget::Learning, FairnessTarget::Activation]),
        },
        min_rate: dice.maybe(0.0..=0.4),
        recruit: dice.pick(&[
            Recruit::AtOnce,
            Recruit::AtOnce,
            Recruit::ByClass,
            Recruit::OnMistakes,
        ]),
        learn_from: if dice.chance(0.2) { dice.whole(1..=scale.frames / 4).into() } else { 0 },
        learn_frames: dice.chance(0.3).then(|| dice.whole(0..=scale.frames / 2).into()),
        random_kernels: dice.chance(0.25),
        ..LayerConfig::default()
    }
}

fn field(dice: &mut Dice, (name, sides): &(String, [u32; 2]), tied: bool) -> FieldConfig {
    use FieldKind::*;
    let kinds = [Window, Window, Window, All, Random, Gaussian];
    let moves = [dice.whole(1..=3), dice.pick(&[1, 2, 2, 3, 4, 5, 6, 7, 9, 13])];
    FieldConfig {
        from: Some(name.clone()),
        kind: dice.pick(&kinds[..if tied { 4 } else { 6 }]),
        kernel: Extent::Two(sides.map(|side| dice.whole(side.min(2)..=side.min(5)))),
        moves: Extent::Two([0, 1].map(|axis| moves[axis].min(2 * sides[axis]))),
        step: dice.pick(&[1, 1, 1, 2, 3]),
        stride: dice.chance(0.4).then(|| Extent::Two([(); 2].map(|()| dice.whole(1..=3)))),
        share: dice.real(0.3..=0.9),
        spread: dice.real(0.1..=0.5),
        taught_by: if name == "input" { TaughtBy::Destination } else { dice.pick(&TEACHERS) },
        ..FieldConfig::default()
    }
}

/// Pruning that gets going within a few dozen frames.
pub fn pruning(dice: &mut Dice) -> Pruning {
    Pruning {
        enabled: true,
        threshold: dice.real(0.1..=0.9),
        label_factor: dice.real(0.0..=1.5),
        budget: dice.chance(0.3).then(|| dice.whole(20..=600).into()),
        start: dice.whole(0..=20).into(),
        ramp: dice.pick(&[0, 0, 16, 37]),
        every: dice.whole(1..=12).into(),
        established_wins: dice.whole(1..=4) as u16,
        established_swaps: dice.real(0.2..=1.0),
        regrow_below: dice.maybe(0.3..=1.0),
        ..Pruning::default()
    }
}

/// Noisy copies of a picture for each class, as stills and clips. Some are black, some unlabelled.
pub fn stream(dice: &mut Dice, input: Grid, classes: usize, length: usize) -> Vec<Frame> {
    let (ink, as_floats) = (dice.pick(&[0.3, 0.6, 1.0]), dice.chance(0.4));
    let resets = dice.pick(&[1.0, 0.5, 0.2]);
    let value = |dice: &mut Dice| if dice.chance(ink) { dice.real(0.0..=1.0) } else { 0.0 };
    let pictures: Vec<Vec<f32>> =
        (0..classes).map(|_| (0..input.neurons()).map(|_| value(dice)).collect()).collect();
    let mut class = 0;
    let frame = |_| {
        let (reset, is_black) = (dice.chance(resets), dice.chance(0.06));
        if reset {
            class = dice.below(classes);
        }
        let noisy = |&clean: &f32| match dice.chance(0.3) {
            _ if is_black => 0.0,
            true => value(dice),
            false => clean * dice.real(0.7..=1.0),
        };
        let floats: Vec<f32> = pictures[class].iter().map(noisy).collect();
        Frame {
            bytes: floats.iter().map(|value| (value * 255.0) as u8).collect(),
            floats: if as_floats { floats } else { Vec::new() },
            label: dice.chance(0.85).then_some(class as u32),
            reset,
        }
    };
    (0..length).map(frame).collect()
}

/// Ties every layer, with windows that share a lattice, so that it pools row by row.
pub fn pool_by_rows(config: &mut NetworkConfig, dice: &mut Dice, pooling: Pooling) {
    config.schedule.sweeps = None;
    for layer in &mut config.layers {
        (layer.tied, layer.pooling, layer.expectation) = (true, pooling, 0.0);
        let (moves, step) = ([(); 2].map(|()| dice.whole(1..=4)), layer.field.step);
        (layer.field.kind, layer.field.moves) = (FieldKind::Window, Extent::Two(moves));
        layer.field.stride = Some(Extent::Two(moves.map(|moves| step * dice.whole(1..=moves))));
    }
}

/// Gives every layer signed guidance under `rms` pooling.
pub fn descend(config: &mut NetworkConfig, dice: &mut Dice) {
    pool_by_rows(config, dice, Pooling::Rms);
    config.schedule.order = dice.pick(&[Order::Area, Order::Layered]);
    (config.label.rule, config.pruning) = ("margin".into(), Default::default());
    for layer in &mut config.layers {
        let (start, frames) = (dice.whole(0..=20).into(), Some(dice.whole(50..=300).into()));
        layer.signed_guidance = Some(SignedGuidance { start, frames, rate: 0.3 });
        (layer.matching, layer.guidance, layer.more_fields) = (Match::Centred, None, Vec::new());
        layer.field.taught_by = TaughtBy::Destination;
        layer.field.normalise = dice.pick(&[Normalise::None, Normalise::Standardise]);
    }
}
