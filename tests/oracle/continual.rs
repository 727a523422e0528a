//! The heads that must not forget: against `docs/continual.md` in `f64`, and against themselves.
//!
//! The references take the layers' activations from the engine, which `agreement` covers.

use std::ops::Range;

use areanet_network::graph::Grid;
use areanet_network::*;

use crate::cases::Dice;

const SIDE: usize = 6;
const NEURONS: usize = 3 * 3 * 5;

type Row = Vec<f64>;
type Sample = (Vec<f32>, u32);

fn config(rule: &str) -> NetworkConfig {
    let layer = r#"{"areas": [3, 3], "area_size": 5, "field": {"kernel": 3, "moves": 1},
        "match": "centred", "random_kernels": true, "learn_frames": 0}"#;
    let label = format!(r#"{{"rule": "{rule}", "standardise": true}}"#);
    serde_json::from_str(&format!(r#"{{"layers": [{layer}], "label": {label}}}"#)).unwrap()
}

fn engine(config: &NetworkConfig, classes: usize, threads: usize, isa: Isa) -> Engine {
    Engine::new(config, Grid { height: SIDE, width: SIDE, size: 1 }, classes, 0, threads, isa)
        .unwrap()
}

/// Noisy copies of one random picture for each kind, under the label that `name` gives the kind.
fn frames(dice: &mut Dice, kinds: Range<u32>, count: usize, name: fn(u32) -> u32) -> Vec<Sample> {
    let frame = |_| {
        let kind = dice.whole(kinds.start..=kinds.end - 1);
        let picture = &mut Dice::new(kind.into());
        let pixel = |_| picture.real(0.0..=0.6) + dice.real(0.0..=0.4);
        ((0..SIDE * SIDE).map(pixel).collect(), name(kind))
    };
    (0..count).map(frame).collect()
}

fn inputs(frames: &[Sample]) -> Vec<Input<'_>> {
    let values = frames.iter().map(|(values, label)| (Values::Floats(values), Some(*label)));
    values.map(|(values, label)| Input { values, label, reset: true }).collect()
}

fn learn(engine: &mut Engine, frames: &[Sample]) -> Vec<f32> {
    engine.grow(frames.iter().map(|frame| frame.1 as usize + 1).max().unwrap()).unwrap();
    let mut scores = vec![0.0; frames.len() * engine.classes()];
    engine.learn(&inputs(frames), &mut scores);
    scores
}

fn accuracy(engine: &mut Engine, frames: &[Sample]) -> f64 {
    let is_right = |frame: &&Sample| {
        engine.predict(&inputs(std::slice::from_ref(frame)), &mut vec![0.0; engine.classes()]);
        engine.winners(2) == [Some(frame.1)]
    };
    frames.iter().filter(is_right).count() as f64 / frames.len() as f64
}

/// Learns one frame, and gives its scores and its activations.
fn step(engine: &mut Engine, frame: &Sample) -> [Row; 2] {
    let scores = learn(engine, std::slice::from_ref(frame));
    [scores, engine.activations(1)].map(|row| row.into_iter().map(f64::from).collect())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn plus(a: &[f64], scale: f64, b: &[f64]) -> Row {
    a.iter().zip(b).map(|(a, b)| a + scale * b).collect()
}

/// The mean of `rows`, in which the `n`th counts as `n` to the power `recency`.
fn mean(rows: &[Row], recency: i32) -> Row {
    let weights: Row = (1..=rows.len()).map(|n| (n as f64).powi(recency)).collect();
    let column = |at: usize| rows.iter().zip(&weights).map(|(row, w)| w * row[at]).sum::<f64>();
    (0..rows[0].len()).map(|at| column(at) / weights.iter().sum::<f64>()).collect()
}

fn is_due(number: usize, longest: usize) -> bool {
    let powers = (0..).map(|exponent| 1 << exponent).take_while(|&power| power <= longest);
    number.is_multiple_of(powers.filter(|power| 16 * power <= number).max().unwrap_or(1))
}

#[track_caller]
fn assert_same_leads(ours: &[f64], theirs: &[f64], tolerance: f64, number: usize) {
    for (our, their) in ours.iter().zip(theirs) {
        let gap = (our - ours[0]) - (their - theirs[0]);
        assert!(gap.abs() < tolerance, "frame {number}: {ours:?} against {theirs:?}");
    }
}

/// Gauss–Jordan elimination.
fn solve(matrix: &[Row], right: &[f64]) -> Row {
    let mut rows: Vec<Row> =
        matrix.iter().zip(right).map(|it| [it.0, &[*it.1][..]].concat()).collect();
    for pivot in 0..rows.len() {
        let own = rows[pivot].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|row| row.0 != pivot) {
            *row = plus(row, -row[pivot] / own[pivot], &own);
        }
    }
    rows.iter().enumerate().map(|(at, row)| row[rows.len()] / row[at]).collect()
}

/// The covariance within classes, with its floor, from the deviations around the final means.
fn covariance(classes: &[Vec<Row>], count: f64) -> Vec<Row> {
    let size = classes.iter().flatten().next().map_or(0, Vec::len);
    let mut matrix = vec![vec![0.0; size]; size];
    for rows in classes.iter().filter(|rows| !rows.is_empty()) {
        let centre = mean(rows, 0);
        for deviation in rows.iter().map(|row| plus(row, -1.0, &centre)) {
            for (row, own) in matrix.iter_mut().zip(&deviation) {
                *row = plus(row, own / count, &deviation);
            }
        }
    }
    let variance = (0..size).map(|at| matrix[at][at]).sum::<f64>() / size as f64;
    let floor = (0.01 + 0.1 * size as f64 / count) * variance + 1e-6;
    (0..size).for_each(|at| matrix[at][at] += floor);
    matrix
}

#[test]
fn the_discriminant_is_linear_discriminant_analysis() {
    let (mut engine, mut classes) =
        (engine(&config("discriminant"), 4, 1, Isa::best()), vec![vec![]; 4]);
    let unit = |row| (0..NEURONS).map(|at| f64::from(at == row)).collect();
    let mut fitted: (Vec<Row>, usize) = ((0..NEURONS).map(unit).collect(), 0);
    let (mut summed, mut filters, mut compared) = (fitted.clone(), Vec::<(Row, f64)>::new(), 0);
    for (number, frame) in (1..).zip(frames(&mut Dice::new(0), 0..4, 700, |kind| kind)) {
        let [scores, activations] = step(&mut engine, &frame);
        let ours: Row = filters.iter().map(|(w, offset)| dot(w, &activations) - offset).collect();
        assert_same_leads(&ours, &scores, 0.01, number);
        compared += usize::from(!ours.is_empty());

        classes[frame.1 as usize].push(activations);
        let deviations = classes.iter().map(|rows| rows.len().saturating_sub(1)).sum::<usize>();
        if deviations >= summed.1 + 32 {
            summed = (covariance(&classes, deviations as f64), deviations);
        }
        if is_due(number, 32) && classes.iter().all(|rows| !rows.is_empty()) {
            if summed.1 - fitted.1 >= (summed.1 / 5).max(32) {
                fitted = summed.clone();
            }
            let means = classes.iter().map(|rows| mean(rows, 0));
            let solved = means.map(|mean| (solve(&fitted.0, &mean), mean));
            filters = solved.map(|(w, mean)| (w.clone(), dot(&w, &mean) / 2.0)).collect();
        }
    }
    assert!(compared > 650 && fitted.1 > 500);
}

#[test]
fn a_young_class_is_as_near_as_its_mahalanobis_distance_says() {
    let (mut config, dice) = (config("discriminant"), &mut Dice::new(0));
    config.layers[0].area_size = 32;
    let (mut engine, mut classes) = (engine(&config, 2, 1, Isa::best()), vec![vec![]; 2]);
    for frame in frames(dice, 0..2, 90, |kind| kind) {
        let [_, activations] = step(&mut engine, &frame);
        classes[frame.1 as usize].push(activations);
    }
    engine.catch_up();
    let (matrix, size) = (covariance(&classes, 88.0), 9.0 * 32.0);
    let limit = size * (2.5 * f64::powf(88.0 / size, 0.4)).min(2.25);
    let mut found = Vec::new();
    for kind in 0..4 {
        engine.predict(&inputs(&frames(dice, kind..kind + 1, 1, |_| 0)), &mut [0.0; 2]);
        let row: Row = engine.activations(1).into_iter().map(f64::from).collect();
        let class = engine.winners(2)[0].unwrap() as usize;
        let deviation = plus(&row, -1.0, &mean(&classes[class], 0));
        let ours = 1.0 / (1.0 + (dot(&deviation, &solve(&matrix, &deviation)) / limit).powi(12));
        assert!((f64::from(engine.nearness()) / ours - 1.0).abs() < 0.01, "kind {kind}: {ours}");
        found.push(ours);
    }
    assert!(found[0].min(found[1]) > found[2].max(found[3]), "{found:?}");
}

/// A protected `margin` head whose first classes are absent for good, and whose others are new.
struct Protected {
    absent: usize,
    weights: Vec<Row>,
    working: Vec<Row>,
    centre: Row,
    gains: Row,
    /// By class, all its frames.
    seen: Vec<Vec<Row>>,
    stand_ins: u64,
}

impl Protected {
    fn teach(&mut self, row: &[f64], label: usize) {
        let sources = plus(row, -1.0, &self.centre);
        let direction: Row = sources.iter().zip(&self.gains).map(|(a, gain)| a * gain).collect();
        let z = |class: usize| dot(&self.working[class], &sources);
        let first = if label < self.absent { self.absent } else { 0 };
        let others = (first..self.working.len()).rev().filter(|&class| class != label);
        let rival = others.max_by(|&one, &other| z(one).total_cmp(&z(other))).unwrap();
        let parts = if label.min(rival) < self.absent { 1.0 } else { 2.0 };
        let shortfall = (1.0 - (z(label) - z(rival))).max(0.0);
        let step = (shortfall / dot(&sources, &direction)).min(1.0) / parts;
        for (class, step) in [(label, step), (rival, -step)] {
            if class >= self.absent {
                self.working[class] = plus(&self.working[class], step, &direction);
            }
        }
    }

    fn stand_in(&self, class: usize, borrowed: &[f64]) -> Row {
        let (rows, hash) = (&self.seen[class], self.stand_ins.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let centre = mean(rows, 1);
        let squares = rows.iter().map(|row| plus(row, -1.0, &centre)).map(|d| vec![dot(&d, &d)]);
        let spread = mean(&squares.collect::<Vec<_>>(), 1)[0];
        let mut row = plus(&centre, 0.5_f64.sqrt(), borrowed);
        for bits in [hash >> 48, hash >> 32 & 0xffff] {
            let blend = mean(&rows[bits as usize / 2 % (rows.len() / 8) * 8..][..8], 0);
            let blend: Row = blend.iter().map(|value| (255.0 * value).round() / 255.0).collect();
            let deviation = plus(&blend, -1.0, &centre);
            let gain = (spread / dot(&deviation, &deviation)).min(8.0).sqrt();
            row = plus(&row, if bits % 2 == 0 { 0.5 * gain } else { -0.5 * gain }, &deviation);
        }
        row
    }
}

#[test]
fn a_protected_margin_learns_new_classes_against_stand_ins() {
    let (dice, absent, all) = (&mut Dice::new(1), 4, 6);
    let config = NetworkConfig { precision: Precision::Float, ..config("margin") };
    let (mut engine, mut seen) = (engine(&config, absent, 1, Isa::best()), vec![vec![]; all]);
    for frame in frames(dice, 0..4, 512, |kind| kind) {
        let [_, activations] = step(&mut engine, &frame);
        seen[frame.1 as usize].push(activations);
    }
    let rows = |name: &str| -> Vec<Row> {
        let Array::F32(values) = &engine.save()[name] else { panic!("{name} is no floats") };
        values.chunks(NEURONS).map(|row| row.iter().copied().map(f64::from).collect()).collect()
    };
    let (mut weights, moments) = (rows("layer0-label.weights"), rows("layer0-label.moments"));
    weights.resize(all, mean(&weights, 0));
    let variances: Row = moments[1].iter().zip(&moments[0]).map(|(a2, a)| a2 - a * a).collect();
    let floor = 0.1 * variances.iter().sum::<f64>() / NEURONS as f64 + 1e-6;
    let gains = variances.iter().map(|it| 1.0 / (NEURONS as f64 * (it + floor))).collect();
    let (working, centre) = (weights.clone(), moments[0].clone());
    let mut head = Protected { absent, weights, working, centre, gains, seen, stand_ins: 0 };

    engine.protect();
    engine.grow(all).unwrap();
    let mut averaged = 0;
    for (number, frame) in (1..).zip(frames(dice, 4..6, 300, |kind| kind)) {
        let ([scores, row], label) = (step(&mut engine, &frame), frame.1 as usize);
        let sources = plus(&row, -1.0, &head.centre);
        let ours: Row = head.weights.iter().map(|weights| dot(weights, &sources)).collect();
        assert_same_leads(&ours, &scores, 2e-3, number);

        let earlier = &head.seen[label];
        let borrowed =
            plus(&row, -1.0, &if earlier.is_empty() { row.clone() } else { mean(earlier, 1) });
        head.teach(&row, label);
        head.seen[label].push(row);
        for _ in 0..absent / (all - absent) {
            let class = (head.stand_ins as usize + 1) % absent;
            head.teach(&head.stand_in(class, &borrowed), class);
            head.stand_ins += 1;
        }
        if is_due(number, 16) {
            let fresh = number - std::mem::replace(&mut averaged, number);
            let rate = (3.0 * fresh as f64 / number as f64).min(1.0);
            for (weights, working) in head.weights.iter_mut().zip(&head.working) {
                *weights = plus(weights, rate, &plus(working, -1.0, weights));
            }
        }
    }
}

/// Six kinds, then each trouble in turn: the frames to learn, and those that must be right after.
fn troubles() -> Vec<(&'static str, [Vec<Sample>; 2])> {
    let dice = &mut Dice::new(2);
    let mut part = |taught, count, tested, name| {
        [frames(dice, taught, count, name), frames(dice, tested, 300, name)]
    };
    let turned: fn(u32) -> u32 = |kind| (kind + 1) % 8;
    vec![
        ("shuffled", part(0..6, 3000, 0..6, |kind| kind)),
        ("one known class", part(2..3, 2000, 0..6, |kind| kind)),
        ("one new class", part(6..7, 300, 0..7, |kind| kind)),
        ("another", part(7..8, 300, 0..8, |kind| kind)),
        ("shuffled again", part(0..8, 500, 0..8, |kind| kind)),
        ("permuted", part(0..8, 300, 0..8, turned)),
        ("merged", part(0..8, 500, 0..2, |kind| (kind.max(1) + 1) % 8)),
        ("parted again", part(0..8, 1000, 0..8, turned)),
        ("renamed", part(0..8, 300, 3..4, |kind| if kind == 3 { 8 } else { (kind + 1) % 8 })),
    ]
}

#[test]
fn absent_classes_stay_and_contradicted_ones_go() {
    for rule in ["margin", "discriminant"] {
        let mut engine = engine(&config(rule), 6, 1, Isa::best());
        for (trouble, [taught, tested]) in troubles() {
            learn(&mut engine, &taught);
            engine.protect();
            let accuracy = accuracy(&mut engine, &tested);
            assert!(accuracy > 0.96, "{rule} has {accuracy} after: {trouble}");
        }
    }
}

#[test]
fn no_bit_depends_on_threads_instruction_sets_calls_or_saving() {
    let mut parts: Vec<_> = troubles().into_iter().map(|(_, [taught, _])| taught).collect();
    // So many classes are averaged a few at a time.
    parts.extend((9..80).map(|kind| frames(&mut Dice::new(3), kind..kind + 1, 3, |kind| kind)));
    for (rule, enough) in [("margin", None), ("margin", Some(1.0)), ("discriminant", None)] {
        let mut config = config(rule);
        (config.label.enough, config.layers[0].learn_frames) = (enough, Some(3500));
        config.label.from.extend(enough.iter().flat_map(|_| ["input".into(), "layer0".into()]));
        let trace = |threads, isa, most: usize| {
            let (mut own, mut scores) = (engine(&config, 6, threads, isa), Vec::new());
            for part in &parts {
                own.grow(part.iter().map(|frame| frame.1 as usize + 1).max().unwrap()).unwrap();
                for frames in part.chunks(most) {
                    own.share_every_wave();
                    scores.extend(learn(&mut own, frames));
                    if most < usize::MAX {
                        let arrays = own.save();
                        own = engine(&config, own.classes(), threads, isa);
                        own.load(arrays).unwrap();
                    }
                }
                own.protect();
            }
            (scores, own.save())
        };
        let whole = trace(1, Isa::best(), usize::MAX);
        assert!(whole == trace(3, Isa::best(), usize::MAX), "{rule} on threads");
        for isa in Isa::available() {
            assert!(whole == trace(1, isa, 37), "{rule} on {}, saved often", isa.name());
        }
    }
}

#[test]
fn a_permutation_of_many_classes_is_undone_within_eight_frames_of_each() {
    let (dice, mut engine) = (&mut Dice::new(4), engine(&config("margin"), 60, 1, Isa::best()));
    learn(&mut engine, &frames(dice, 0..60, 6000, |kind| kind));
    engine.protect();
    let before = accuracy(&mut engine, &frames(dice, 0..60, 600, |kind| kind));
    let turned = |kind| (kind + 1) % 60;
    learn(&mut engine, &frames(dice, 0..60, 480, turned));
    let after = accuracy(&mut engine, &frames(dice, 0..60, 600, turned));
    assert!(before > 0.8 && after > before - 0.05, "{before}, then {after}");
}

/// A table's model, whose label reads a word, two numbers and a derived one, of four channels each.
fn table_engine(classes: usize, threads: usize, isa: Isa) -> Engine {
    let json = r#"{"layers": [], "label": {"from": ["input"]}, "precision": "float"}"#;
    let (config, input) =
        (serde_json::from_str(json).unwrap(), Grid { height: 1, width: 4, size: 4 });
    Engine::new(&config, input, classes, 0, threads, isa).unwrap()
}

fn bump(place: f32, strength: f32) -> [f32; 4] {
    let distances = [0.0, 1.0, 2.0, 3.0].map(|at: f32| 2.0 * (at / 3.0 - place));
    let heights = distances.map(|it| (1.0 - it * it).max(0.0).powi(2));
    let length = heights.iter().map(|it| it * it).sum::<f32>().sqrt();
    heights.map(|it| strength * it / length)
}

/// The place whose bump has the same centre of mass as `heights`, by bisection.
fn place_of(heights: &[f32]) -> f64 {
    let centre = |it: &[f32]| (it[1] + 2.0 * it[2] + 3.0 * it[3]) / it.iter().sum::<f32>();
    let closer = |place: f32, halvings: i32| {
        place + 0.5_f32.powi(halvings).copysign(centre(heights) - centre(&bump(place, 1.0)))
    };
    (2..22).fold(0.5, closer).into()
}

fn table_rows(dice: &mut Dice, kinds: Range<u32>, count: usize) -> Vec<Sample> {
    let row = |_| {
        let kind = dice.whole(kinds.start..=kinds.end - 1);
        let first = 0.2 * kind as f32 + dice.real(0.1..=0.4);
        let places = [first, 0.5 * first + dice.real(0.1..=0.4), dice.real(0.1..=0.9)];
        let word = if dice.chance(0.3) { kind } else { dice.whole(0..=3) };
        let word = (0..4).map(|at| 0.4 * f32::from(at == word));
        let numbers = places.into_iter().zip([0.5, 0.3, 1.0]).flat_map(|it| bump(it.0, it.1));
        (word.chain(numbers).collect(), kind)
    };
    (0..count).map(row).collect()
}

#[test]
fn once_a_table_gains_a_class_gaussians_and_centres_vote() {
    let (dice, mut engine) = (&mut Dice::new(5), table_engine(2, 1, Isa::best()));
    let mut taught = table_rows(dice, 0..2, 300);
    learn(&mut engine, &taught);
    engine.protect();
    assert!(!engine.save().contains_key("label.votes.frames"));
    taught.extend(table_rows(dice, 2..3, 100));
    learn(&mut engine, &taught[300..]);

    let (mut saved, mut plain) = (engine.save(), table_engine(3, 1, Isa::best()));
    let votes: Arrays = saved.extract_if(.., |name, _| name.starts_with("label.votes.")).collect();
    plain.load(saved).unwrap();
    let (Array::U32(counts), Array::U32(lengths), Array::U8(centres)) = (
        &votes["label.votes.frames"],
        &votes["label.votes.lengths"],
        &votes["label.votes.centres"],
    ) else {
        panic!("the votes have other types")
    };
    assert!(counts[2] >= 80, "the last fit had {counts:?}");
    let places =
        |values: &[f32]| -> Row { values.chunks(4).skip(1).take(2).map(place_of).collect() };
    // By class, its frames, its mean, and its covariance as xx, xy and yy.
    let fit = |(class, &count): (u32, &u32)| {
        let own = taught.iter().filter(|it| it.1 == class).take(count as usize);
        let rows: Vec<_> = own.map(|it| places(&it.0)).collect();
        let centre = mean(&rows, 0);
        let products = rows.iter().map(|row| plus(row, -1.0, &centre));
        let products = products.map(|d| vec![d[0] * d[0], d[0] * d[1], d[1] * d[1]]);
        (f64::from(count), mean(&products.collect::<Vec<_>>(), 0), centre)
    };
    let fits: Vec<_> = (0..).zip(counts).map(fit).collect();
    let all: f64 = fits.iter().map(|it| it.0).sum();
    let shared = fits.iter().fold(vec![0.0; 3], |sum, it| plus(&sum, it.0 / all, &it.1));
    let floor = 1e-3 * (shared[0] + shared[2]) / 3.0 + 1e-6;
    let rarity = |class: usize, row: &[f32]| {
        // A centre that mixes words has none.
        let lit: Vec<_> = (0..4).filter(|&at| row[at] > 0.0).collect();
        let [word] = lit[..] else { return 0.0 };
        let with_word = |class: usize| {
            let own = taught.iter().filter(|it| it.1 == class as u32).take(counts[class] as usize);
            own.filter(|it| it.0[word] > 0.0).count() as f64
        };
        let usual = (0..3).map(with_word).sum::<f64>() / all;
        -((with_word(class) + 32.0 * usual) / (fits[class].0 + 32.0) + 0.003).ln()
    };
    let surprises = |row: &[f32]| -> Row {
        let surprise = |(class, (count, own, centre)): (usize, &(f64, Row, Row))| {
            let blend = plus(&shared, count / (count + 6.0), &plus(own, -1.0, &shared));
            let [xx, xy, yy] = [blend[0] + floor, blend[1], blend[2] + floor];
            let d = plus(&places(row), -1.0, centre);
            let squares = dot(&d, &solve(&[vec![xx, xy], vec![xy, yy]], &d));
            (squares + (xx * yy - xy * xy).ln()) / 2.0 + rarity(class, row)
        };
        fits.iter().enumerate().map(surprise).collect()
    };
    let distance = |centre: &[u8], row: &[f32]| -> f64 {
        let gap = |(&own, value): (&u8, &f32)| ((255.0 * value).round() - f32::from(own)).abs();
        centre.iter().zip(row).map(gap).map(f64::from).sum()
    };
    let owners: Vec<_> = (0..3).flat_map(|it| vec![it; lengths[it] as usize / 16]).collect();
    let first = |values: &[f64]| (0..values.len()).min_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut errors = [0.005; 2];
    for (index, centre) in centres.chunks(16).enumerate() {
        let row: Vec<_> = centre.iter().map(|&it| f32::from(it) / 255.0).collect();
        let mut distances: Row = centres.chunks(16).map(|it| distance(it, &row)).collect();
        distances[index] = 1e9;
        let answers = [first(&surprises(&row)).unwrap(), owners[first(&distances).unwrap()]];
        for (error, answer) in errors.iter_mut().zip(answers) {
            *error += f64::from(answer != owners[index]) / owners.len() as f64;
        }
    }
    let trust = 1.0 / (1.0 + (4.0 * errors[0] / errors[1]).powi(4));
    assert!(trust > 0.003, "a trust of {trust} would not show in the scores");
    for (number, row) in table_rows(dice, 0..3, 50).iter().enumerate() {
        let mut centres = centres.chunks(16).map(|it| distance(it, &row.0));
        let nearest =
            |&length| centres.by_ref().take(length as usize / 16).fold(1e9, f64::min) + 1.0;
        let (surprises, distances): (Row, Row) =
            (surprises(&row.0), lengths.iter().map(nearest).collect());
        let [least, closest] =
            [&surprises, &distances].map(|it| it.iter().copied().fold(1e9, f64::min));
        let [theirs, without] = [&mut engine, &mut plain].map(|engine| {
            let mut scores = [0.0; 3];
            engine.predict(&inputs(std::slice::from_ref(row)), &mut scores);
            scores.map(f64::from)
        });
        let ours = [0, 1, 2].map(|class| {
            without[class]
                + 6.0 / (4.0 + surprises[class] - least)
                + 12.0 * trust / (2.0 + surprises[class] - least)
                + (closest / distances[class]).powi(2)
        });
        assert_same_leads(&ours, &theirs, 5e-3, number);
    }
}

#[test]
fn votes_hold_up_no_change_of_labels_and_no_bit_of_them_depends_on_saving() {
    let dice = &mut Dice::new(6);
    let turned = |rows: Vec<Sample>| rows.into_iter().map(|it| (it.0, (it.1 + 1) % 4)).collect();
    let parts: [Vec<Sample>; 5] = [
        table_rows(dice, 0..3, 600),
        table_rows(dice, 3..4, 200),
        table_rows(dice, 0..4, 200),
        turned(table_rows(dice, 0..4, 500)),
        turned(table_rows(dice, 0..4, 200)),
    ];
    let trace = |threads, isa, most: usize, votes: bool| {
        let (mut own, mut scores) = (table_engine(3, threads, isa), Vec::new());
        for part in &parts {
            for rows in part.chunks(most) {
                own.share_every_wave();
                scores.push(learn(&mut own, rows));
                let mut arrays = own.save();
                arrays.retain(|name, _| votes || !name.starts_with("label.votes."));
                own = table_engine(own.classes(), threads, isa);
                own.load(arrays).unwrap();
            }
            own.protect();
        }
        scores
    };
    let [whole, plain] = [true, false].map(|votes| trace(1, Isa::best(), usize::MAX, votes));
    for isa in Isa::available() {
        assert!(whole.concat() == trace(2, isa, 37, true).concat(), "on {}", isa.name());
    }
    let right = |scores: &[Vec<f32>], part: usize| {
        let is_right = |(scores, row): &(&[f32], &Sample)| {
            scores.iter().all(|&it| it <= scores[row.1 as usize])
        };
        scores[part].chunks(4).zip(&parts[part]).filter(is_right).count()
    };
    let [before, after] = [2, 4].map(|part| [right(&whole, part), right(&plain, part)]);
    assert!(before[0] > before[1] && after[0] + 5 >= after[1], "{before:?}, then {after:?}");
}
