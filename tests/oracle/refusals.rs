//! Damaged arrays and wild configs give an error or a working engine, and never a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use areanet_network::graph::Grid;
use areanet_network::*;

use crate::cases::{Case, Dice, Frame, SMALL, Scale, delay, inputs, stream};

/// Learns and predicts, and is left with an engine that is whole and can be saved and loaded.
fn assert_works(engine: &mut Engine, frames: &[Frame]) {
    let mut scores = vec![0.0; frames.len() * engine.classes()];
    engine.learn(&inputs(frames), &mut scores);
    assert!(scores.iter().all(|score| score.is_finite()), "{scores:?}");
    engine.predict(&inputs(frames), &mut scores);
    assert!(scores.iter().all(|score| score.is_finite()), "{scores:?}");
    engine.check().unwrap();
    engine.load(engine.save()).unwrap();
}

fn damage_list<T: Copy>(list: &mut Vec<T>, extremes: &[T], dice: &mut Dice) {
    let extreme = dice.pick(extremes);
    if list.is_empty() {
        return list.push(extreme);
    }
    let (one, other) = (dice.below(list.len()), dice.below(list.len()));
    match dice.below(8) {
        0 => list.truncate(one),
        1 => list.push(extreme),
        2 => list.fill(extreme),
        3 => list.swap(one, other),
        4 => list[one] = list[other],
        _ => list[one] = extreme,
    }
}

/// Damages one array, and returns its name.
fn damage(arrays: &mut Arrays, dice: &mut Dice) -> String {
    let names: Vec<String> = arrays.keys().cloned().collect();
    let (name, other) = (dice.pick(&names), arrays[&dice.pick(&names)].clone());
    let floats = [0.0, -0.0, -1.0, 1e-42, 1.0, 1e11, 1e17, f32::MAX, f32::INFINITY, f32::NAN];
    match (dice.below(20), arrays.get_mut(&name).unwrap()) {
        (0, _) => drop(arrays.remove(&name)),
        (1, array) => *array = other,
        (2, _) => drop(arrays.insert(format!("{name}.more"), other)),
        (_, Array::U8(list)) => damage_list(list, &[0, 1, 7, u8::MAX], dice),
        (_, Array::U16(list)) => damage_list(list, &[0, 1, 7, u16::MAX - 1, u16::MAX], dice),
        (_, Array::U32(list)) => damage_list(list, &[0, 1, 7, 1 << 31, u32::MAX], dice),
        (_, Array::U64(list)) => damage_list(list, &[0, 1, 1 << 53, u64::MAX], dice),
        (_, Array::F32(list)) => damage_list(list, &floats, dice),
    }
    name
}

#[test]
fn damaged_arrays() {
    let (mut refused, mut loaded) = (0, 0);
    for seed in 0..30 {
        let case = Case::draw(seed, &SMALL, |config, dice| {
            if seed % 3 == 0 {
                delay(config, dice);
                config.heads.push(HeadConfig::default());
            }
        });
        let dice = &mut Dice::new(seed);
        let mut engine = case.engine(1, Isa::best());
        assert_works(&mut engine, &case.frames);
        let saved = engine.save();
        for _ in 0..60 {
            let (mut arrays, mut engine) = (saved.clone(), case.engine(1, engine.isa()));
            let name = damage(&mut arrays, dice);
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                engine.load(arrays).map(|()| assert_works(&mut engine, &case.frames[..6]))
            }));
            match outcome {
                Ok(Ok(())) => loaded += 1,
                Ok(Err(_)) => refused += 1,
                Err(_) => panic!("damage to `{name}` caused a panic in {case}"),
            }
        }
    }
    assert!(refused > 500 && loaded > 150, "{refused} refused, {loaded} loaded");
}

/// Sets one setting to an extreme.
fn make_wild(config: &mut NetworkConfig, dice: &mut Dice) {
    let real =
        dice.pick(&[0.0, -1.0, 1e-40, 1e-6, 1e-4, 0.999, 1.0, 100.0, 1e4, 1e6, f32::MAX, f32::NAN]);
    let wholes = [0, 1, 2, 64, 65, 4096, 1 << 21, u32::MAX];
    let (whole, long) = (dice.pick(&wholes), dice.pick(&[0, 1, u32::MAX.into(), u64::MAX]));
    let extent = dice.pick(&[Extent::One(whole), Extent::Two([whole, 1]), Extent::Two([2, whole])]);
    let name = dice.pick(&["input", "layer0", "layer2", "label", ""]).to_string();
    let place = dice.below(config.layers.len());
    let (layer, pruning) = (&mut config.layers[place], &mut config.pruning);
    match dice.below(42) {
        0 => layer.areas = extent,
        1 => layer.area_size = whole,
        2 => layer.epsilon = real,
        3 => layer.threshold = real,
        4 => layer.temperature = real,
        5 => layer.expectation = real,
        6 => layer.guidance = Some(real),
        7 => layer.hold = real,
        8 => layer.fairness.counter = real,
        9 => layer.fairness.timer = real,
        10 => layer.min_rate = real,
        11 => layer.learn_from = long,
        12 => layer.learn_frames = Some(long),
        13 => layer.field.from = Some(name),
        14 => layer.field.kernel = extent,
        15 => layer.field.moves = extent,
        16 => layer.field.step = whole,
        17 => layer.field.stride = Some(extent),
        18 => layer.field.share = real,
        19 => layer.field.spread = real,
        34 => layer.field.floor = real,
        35 => layer.field.normalise = Normalise::Whiten,
        36 => config.retina.get_or_insert_default().size = whole,
        37 => config.retina.get_or_insert_default().floor = real,
        38 => config.label.enough = Some(real),
        39 => layer.field.delay = whole,
        40 => (layer.field.from, layer.field.delay) = (Some(name), 1),
        41 => config.heads.push(HeadConfig {
            from: vec![name],
            enough: Some(real),
            ..Default::default()
        }),
        20 => layer.field.taught_by = TaughtBy::Both,
        21 => layer.tied = true,
        22 => config.label.from.push(name),
        23 => config.label.threshold = real,
        24 => config.label.min_rate = real,
        25 => config.schedule.sweeps = Some(whole),
        26 => pruning.threshold = real,
        27 => pruning.label_factor = real,
        28 => pruning.budget = Some(long),
        29 => (pruning.start, pruning.ramp) = (long, dice.pick(&[0, u64::MAX])),
        30 => pruning.every = long,
        31 => pruning.established_wins = whole as u16,
        32 => pruning.established_swaps = real,
        _ => pruning.regrow_below = real,
    }
}

#[test]
fn wild_configs() {
    let scale = Scale { hidden_layers: 1..=3, slots: 1, work: 10_000, frames: 12, ..SMALL };
    let (mut refused, mut ran) = (0, 0);
    for seed in 0..600 {
        let (mut case, dice) = (Case::draw(seed, &scale, |_, _| ()), &mut Dice::new(!seed));
        case.config.pruning.enabled = dice.chance(0.5);
        (0..dice.whole(1..=2)).for_each(|_| make_wild(&mut case.config, dice));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let isa = Isa::best();
            let mut engine = Engine::new(&case.config, case.input, case.classes, seed, 1, isa)?;
            let is_quick = engine.graph().layers.iter().all(|layer| layer.grid.neurons() < 1000);
            assert_works(&mut engine, &case.frames[..if is_quick { 12 } else { 0 }]);
            Ok::<_, Error>(())
        }));
        match outcome {
            Ok(Ok(())) => ran += 1,
            Ok(Err(_)) => refused += 1,
            Err(_) => panic!("a panic in {case}"),
        }
    }
    assert!(refused > 100 && ran > 100, "{refused} refused, {ran} ran");
}

#[test]
fn shapes_too_large_to_hold_are_refused() {
    let refuses = |layers: &[LayerConfig], [height, width, size]: [usize; 3], classes| {
        let config = NetworkConfig { layers: layers.to_vec(), ..NetworkConfig::default() };
        let input = Grid { height, width, size };
        Engine::new(&config, input, classes, 0, 1, Isa::best()).is_err()
    };
    let layer = |areas, area_size| LayerConfig {
        areas: Extent::One(areas),
        area_size,
        field: FieldConfig { kind: FieldKind::All, ..FieldConfig::default() },
        ..LayerConfig::default()
    };
    assert!(!refuses(&[layer(4, 4)], [28, 28, 1], 10));
    for input in [[0, 28, 1], [28, 28, 0], [1 << 20, 1 << 20, 3], [usize::MAX, 2, 2]] {
        assert!(refuses(&[], input, 10), "{input:?}");
    }
    for classes in [1 << 30, usize::MAX] {
        assert!(refuses(&[], [28, 28, 1], classes), "{classes}");
    }
    for (areas, area_size) in [(1 << 20, 1 << 20), (1 << 20, 16), (16, 1 << 20)] {
        assert!(refuses(&[layer(areas, area_size)], [28, 28, 1], 10), "{areas} of {area_size}");
    }
    assert!(refuses(&vec![layer(1, 2); 1000], [28, 28, 1], 10));

    let with_field = |field, layer| LayerConfig { field, ..layer };
    let window = |moves, step| FieldConfig {
        kind: FieldKind::Window,
        kernel: Extent::One(1),
        moves: Extent::One(moves),
        step,
        ..FieldConfig::default()
    };
    let averaging = LayerConfig { pooling: Pooling::Mean, ..layer(1, 1 << 17) };
    assert!(refuses(&[with_field(window(64, 1), averaging)], [64, 64, 1], 10));
    assert!(refuses(&[with_field(window(7, 4000), layer(1, 2))], [8192, 8192, 1], 10));
    let focus = FieldConfig { kind: FieldKind::Gaussian, share: 1e-6, ..FieldConfig::default() };
    assert!(refuses(&[with_field(focus, layer(1 << 16, 2))], [1024, 1024, 1], 10));
    // Two moves that land on either side of the source see nothing, and three do.
    assert!(refuses(&[with_field(window(2, 6), layer(1, 2))], [3, 3, 1], 10));
    assert!(!refuses(&[with_field(window(3, 3), layer(1, 2))], [3, 3, 1], 10));
}

#[test]
fn layers_that_drive_each_other_stay_finite() {
    let layer = LayerConfig {
        areas: Extent::One(1),
        area_size: 8,
        field: FieldConfig { kind: FieldKind::All, ..FieldConfig::default() },
        matching: Match::Sum,
        expectation: 100.0,
        ..LayerConfig::default()
    };
    let mut config = NetworkConfig { layers: vec![layer; 2], ..NetworkConfig::default() };
    (config.precision, config.label.standardise) = (Precision::Float, true);
    config.schedule.sweeps = Some(50);
    let input = Grid { height: 4, width: 4, size: 1 };
    let mut engine = Engine::new(&config, input, 3, 0, 1, Isa::best()).unwrap();
    assert_works(&mut engine, &stream(&mut Dice::new(0), input, 3, 60));
}

#[test]
fn a_refused_number_of_classes_leaves_the_engine_as_it_was() {
    let case = Case::draw(1, &SMALL, |_, _| ());
    let mut engine = case.engine(1, Isa::best());
    assert_works(&mut engine, &case.frames);
    let saved = engine.save();
    for classes in [1 << 27, usize::MAX] {
        assert!(engine.grow(classes).is_err());
        assert!(engine.save() == saved);
    }
    assert_works(&mut engine, &stream(&mut Dice::new(0), case.input, case.classes, 5));
}
