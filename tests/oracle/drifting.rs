//! What the network for a table's stream is for: drift, classes that come and go, and new inputs.

use areanet_network::graph::Grid;
use areanet_network::*;

use crate::cases::Dice;

/// A cloud of points for each class.
pub struct Blobs {
    centres: Vec<Vec<f32>>,
    spread: f32,
}

impl Blobs {
    pub fn new(dice: &mut Dice, inputs: usize, classes: usize, spread: f32) -> Self {
        let mut centre = |_| (0..inputs).map(|_| dice.real(0.4..=0.6)).collect();
        Self { centres: (0..classes).map(&mut centre).collect(), spread }
    }

    pub fn draw(&self, dice: &mut Dice, class: usize) -> Vec<f32> {
        self.centres[class].iter().map(|it| it + dice.real(-self.spread..=self.spread)).collect()
    }

    /// The share of right answers on so many frames of `classes`, which are called `name`.
    fn run(
        &self,
        (engine, dice): (&mut Engine, &mut Dice),
        (frames, classes): (usize, &[usize]),
        name: Option<fn(usize) -> usize>,
    ) -> f64 {
        let mut scores = vec![0.0; engine.classes()];
        let mut is_right = |_: &usize| {
            let class = dice.pick(classes);
            let (values, label) = (self.draw(dice, class), name.map_or(class, |name| name(class)));
            let step = if name.is_some() { Engine::learn } else { Engine::predict };
            step(engine, &[input(&values, label)], &mut scores);
            scores.iter().filter(|&&score| score >= scores[label]).count() == 1
        };
        (0..frames).filter(&mut is_right).count() as f64 / frames as f64
    }
}

pub fn input(values: &[f32], label: usize) -> Input<'_> {
    Input { values: Values::Floats(values), label: Some(label as u32), reset: true }
}

/// The first layer takes every frame, and the last learns relevances.
fn config(sizes: &[u32]) -> NetworkConfig {
    let layer = |(index, &area_size): (usize, &u32)| LayerConfig {
        areas: Extent::One(1),
        area_size,
        field: FieldConfig {
            from: Some("input".into()),
            kind: FieldKind::All,
            relevance: index + 1 == sizes.len(),
            ..Default::default()
        },
        matching: Match::Distance,
        epsilon: 1e-8,
        activation: "scaled".into(),
        min_rate: 0.05,
        recruit: if index == 0 { Recruit::EveryFrame } else { Recruit::WhenWrong },
        ..Default::default()
    };
    let from = (0..sizes.len()).map(|index| format!("layer{index}")).chain(["input".into()]);
    NetworkConfig {
        layers: sizes.iter().enumerate().map(layer).collect(),
        label: LabelConfig {
            rule: "trust".into(),
            from: from.collect(),
            solo: false,
            ..Default::default()
        },
        precision: Precision::Float,
        ..Default::default()
    }
}

fn row(width: usize) -> Grid {
    Grid { height: 1, width, size: 1 }
}

pub fn engine_of(sizes: &[u32], blobs: &Blobs, isa: Isa) -> Engine {
    let (inputs, classes) = (blobs.centres[0].len(), blobs.centres.len());
    Engine::new(&config(sizes), row(inputs), classes, 0, 1, isa).unwrap()
}

const ALL: &[usize] = &[0, 1, 2, 3, 4];

fn start(seed: u64) -> (Blobs, Engine, Dice) {
    let mut dice = Dice::new(seed);
    let blobs = Blobs::new(&mut dice, 8, ALL.len(), 0.06);
    let engine = engine_of(&[32, 32, 256], &blobs, Isa::best());
    (blobs, engine, dice)
}

#[test]
fn classes_that_come_in_turn_all_stay() {
    for seed in 0..3 {
        let (blobs, mut engine, mut dice) = start(seed);
        for &class in ALL {
            blobs.run((&mut engine, &mut dice), (600, &[class]), Some(|it| it));
        }
        let accuracy = blobs.run((&mut engine, &mut dice), (500, ALL), None);
        assert!(accuracy > 0.93, "{accuracy} with seed {seed}");
    }
}

#[test]
fn relevances_keep_no_step_with_classes_that_take_turns() {
    for period in 2..=8 {
        // The first input tells one class apart, the next two the others, and the rest are noise.
        let blobs = Blobs { centres: vec![vec![0.5; 10]; 3], spread: 0.1 };
        let (mut engine, mut dice) = (engine_of(&[32, 256], &blobs, Isa::best()), Dice::new(0));
        let (mut scores, mut right) = ([0.0; 3], 0);
        for number in 0..5000 {
            let mut values = blobs.draw(&mut dice, 0);
            let is_apart = number % period == 0;
            let label =
                if is_apart { 0 } else { 1 + usize::from((values[1] > 0.5) != (values[2] > 0.5)) };
            values[0] += if is_apart { 0.2 } else { 0.0 };
            engine.learn(&[input(&values, label)], &mut scores);
            right += usize::from(number >= 4000 && scores.iter().all(|&it| it <= scores[label]));
        }
        assert!(right > 850, "{right} of 1,000 with period {period}");
    }
}

#[test]
fn a_known_class_that_goes_on_alone_soon_teaches_nothing() {
    let (blobs, mut engine, mut dice) = start(3);
    blobs.run((&mut engine, &mut dice), (1000, ALL), Some(|it| it));
    blobs.run((&mut engine, &mut dice), (10, &[2]), Some(|it| it));
    let before = engine.graph().clone();
    blobs.run((&mut engine, &mut dice), (2000, &[2]), Some(|it| it));
    assert!(engine.is_habituated() && *engine.graph() == before);

    // Nor do a few frames of the others among them open it to the flood.
    for &stray in [0, 1, 3, 4].iter().cycle().take(30) {
        blobs.run((&mut engine, &mut dice), (1, &[stray]), Some(|it| it));
        blobs.run((&mut engine, &mut dice), (100, &[2]), Some(|it| it));
        assert!(engine.is_habituated());
    }

    // It wakes when that class turns up somewhere else.
    let accuracy = blobs.run((&mut engine, &mut dice), (300, &[0]), Some(|_| 2));
    assert!(accuracy > 0.6, "{accuracy}");
}

#[test]
fn strays_at_random_do_not_open_a_flood_and_its_end_is_noticed() {
    let mut dice = Dice::new(7);
    let blobs = Blobs::new(&mut dice, 2, 2, 0.15);
    let mut engine = engine_of(&[32, 32, 256], &blobs, Isa::best());
    blobs.run((&mut engine, &mut dice), (2000, &[0, 1]), Some(|it| it));
    let others = |engine: &mut Engine| blobs.run((engine, &mut Dice::new(8)), (2000, &[1]), None);
    let (before, flood) = (others(&mut engine), [&[0; 59][..], &[1]].concat());
    blobs.run((&mut engine, &mut dice), (5000, &flood), Some(|it| it));
    let after = others(&mut engine);
    assert!((0.5..0.95).contains(&before) && after > before - 0.03, "{before}, then {after}");

    let is_habituated = |_: &u32| {
        blobs.run((&mut engine, &mut dice), (1, &[0, 1]), Some(|it| it));
        engine.is_habituated()
    };
    let unlearned = (0..200).filter(is_habituated).count();
    assert!(unlearned < 50, "{unlearned} of 200 mixed frames");
}

#[test]
fn labels_that_are_exchanged_or_renamed_are_followed() {
    let names: [fn(usize) -> usize; 2] = [|it| (it + 1) % 5, |it| if it == 0 { 5 } else { it }];
    for name in names {
        let (blobs, mut engine, mut dice) = start(4);
        blobs.run((&mut engine, &mut dice), (2000, ALL), Some(|it| it));
        engine.grow(6).unwrap();
        blobs.run((&mut engine, &mut dice), (400, ALL), Some(name));
        let accuracy = blobs.run((&mut engine, &mut dice), (300, ALL), Some(name));
        assert!(accuracy > 0.95, "{accuracy}");
    }
}

#[test]
fn inputs_that_come_late_or_are_recoded_change_no_answer() {
    let (blobs, mut engine, mut dice) = start(5);
    blobs.run((&mut engine, &mut dice), (500, ALL), Some(|it| it));
    let (mut values, mut before, mut after) = (blobs.draw(&mut dice, 1), [0.0; 5], [0.0; 5]);
    engine.predict(&[input(&values, 0)], &mut before);
    let distances = engine.scores(3);
    engine.widen(11).unwrap();
    values.resize(11, 0.5);
    engine.predict(&[input(&values, 0)], &mut after);
    assert_eq!(before, after);

    engine.recode(3, |code| 1.0 - code);
    values[3] = 1.0 - values[3];
    engine.predict(&[input(&values, 0)], &mut after);
    assert!(
        engine.scores(3).iter().zip(distances).all(|(new, old)| (new - old).abs() <= 1e-3 * old)
    );
    engine.check().unwrap();
    let mut loaded = Engine::new(&config(&[32, 32, 256]), row(11), 5, 0, 1, Isa::best()).unwrap();
    loaded.load(engine.save()).unwrap();
}

#[test]
fn saving_seeds_threads_and_instruction_sets_change_no_bit() {
    let (blobs, mut whole, mut dice) = start(6);
    let classes = |number: usize| if (200..400).contains(&number) { 1 + number / 300 } else { 5 };
    let labels: Vec<_> = (0..600).map(|number| dice.below(classes(number))).collect();
    let values: Vec<_> = labels.iter().map(|&label| blobs.draw(&mut dice, label)).collect();
    let mut inputs: Vec<_> = values.iter().zip(labels).map(|it| input(it.0, it.1)).collect();
    inputs.iter_mut().step_by(7).for_each(|input| input.label = None);
    let (mut ours, mut theirs) = (vec![0.0; 3000], vec![0.0; 3000]);
    let mut saved = whole.save();
    whole.learn(&inputs, &mut theirs);
    for (inputs, scores) in inputs.chunks(13).zip(ours.chunks_mut(13 * 5)) {
        let mut engine = engine_of(&[32, 32, 256], &blobs, dice.pick(&Isa::available()));
        engine.load(saved).unwrap();
        engine.set_threads(2);
        engine.share_every_wave();
        engine.learn(inputs, scores);
        saved = engine.save();
    }
    assert!(ours == theirs && saved == whole.save());
    let mut reseeded = Engine::new(&config(&[32, 32, 256]), row(8), 5, 1, 1, Isa::best()).unwrap();
    reseeded.learn(&inputs, &mut ours);
    assert!(ours == theirs);
}

#[test]
fn what_a_distance_or_a_recycled_neuron_lacks_is_named() {
    type Change = fn(&mut NetworkConfig);
    let changes: [(Change, &str); 5] = [
        (|it| it.precision = Precision::Byte, "needs precision `float`"),
        (|it| it.pruning.enabled = true, "needs pruning to be off"),
        (|it| it.layers[1].field.from = None, "read this frame's `input`"),
        (|it| it.label.rule = "margin".into(), "layers.0.recruit"),
        (|it| it.layers[1].matching = Match::Cosine, "needs the `distance` match"),
    ];
    for (change, words) in changes {
        let mut config = config(&[4, 4]);
        change(&mut config);
        let refusal = Engine::new(&config, row(3), 2, 0, 1, Isa::best()).err().unwrap().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
}
