//! Vigilant areas, and the heads of novelty, expectation and numbers, against plain `f64` models.

use areanet_network::graph::Grid;
use areanet_network::*;

use crate::cases::Dice;

fn still(values: &[f32], label: Option<u32>) -> [Input<'_>; 1] {
    [Input { values: Values::Floats(values), label, reset: true }]
}

fn assert_close(found: f32, expected: f64, what: &str) {
    let allowed = 2e-3 * expected.abs().max(1.0);
    assert!((f64::from(found) - expected).abs() < allowed, "{what}: {found}, not {expected}");
}

/// An area under `recruit: when_novel`. Each neuron has its weights, its wins, its last frame
/// and its first.
#[derive(Default)]
struct VigilantArea(Vec<(Vec<f64>, f64, usize, usize)>);

impl VigilantArea {
    const SIZE: usize = 24;
    const VIGILANCE: f64 = 0.25;
    const MIN_RATE: f64 = 0.1;

    /// The distances in vigilances to the winner and to the nearest neuron outside the exclusion zone,
    /// from before the frame is learned.
    fn step(&mut self, frame: &[f64], number: usize) -> [f64; 2] {
        let distance = |weights: &[f64]| {
            let squares = weights.iter().zip(frame).map(|(w, a)| (w - a) * (w - a));
            squares.sum::<f64>().sqrt() / Self::VIGILANCE
        };
        let distances = self.0.iter().map(|neuron| distance(&neuron.0)).enumerate();
        let winner = distances.min_by(|one, other| one.1.total_cmp(&other.1));
        let known = self.0.iter().filter(|neuron| neuron.3 + Novelty::EXCLUSION <= number);
        let known = known.map(|neuron| distance(&neuron.0)).reduce(f64::min);
        let recruit = (frame.to_vec(), 1.0, number, number);
        match winner {
            Some((winner, distance)) if distance <= 1.0 => {
                let (weights, wins, last, _) = &mut self.0[winner];
                (*wins, *last) = (*wins + 1.0, number);
                let rate = Self::MIN_RATE.max(1.0 / *wins);
                weights.iter_mut().zip(frame).for_each(|(w, a)| *w += rate * (a - *w));
            }
            _ if self.0.len() < Self::SIZE => self.0.push(recruit),
            _ => *self.0.iter_mut().min_by_key(|neuron| neuron.2).unwrap() = recruit,
        }
        [winner.map_or(0.0, |it| it.1), known.filter(|_| number >= 50).unwrap_or(0.0)]
    }
}

#[test]
fn each_vigilant_area_learns_its_own_position_as_the_formulas_say() {
    for (isa, (areas, slots)) in Isa::available().into_iter().cycle().zip([(3, 2), (5, 3), (2, 4)])
    {
        let one = Extent::One(1);
        let layer = LayerConfig {
            areas: Extent::Two([1, areas as u32]),
            area_size: VigilantArea::SIZE as u32,
            field: FieldConfig { kernel: one, moves: one, ..Default::default() },
            matching: Match::Distance,
            epsilon: VigilantArea::VIGILANCE.powi(2) as f32,
            recruit: Recruit::WhenNovel,
            min_rate: VigilantArea::MIN_RATE as f32,
            ..Default::default()
        };
        let config = NetworkConfig {
            layers: vec![layer],
            precision: Precision::Float,
            ..Default::default()
        };
        let input = Grid { height: 1, width: areas, size: slots };
        let mut engine = Engine::new(&config, input, 0, 0, 1, isa).unwrap();
        let mut plain: Vec<_> = (0..areas).map(|_| VigilantArea::default()).collect();
        let (mut dice, mut heads) = (Dice::new(slots as u64), vec![Novelty::default(); areas]);
        for number in 0..300 {
            let frame: Vec<_> = (0..areas * slots).map(|_| dice.real(0.1..=0.9)).collect();
            engine.learn(&still(&frame, None), &mut []);
            let seen =
                frame.chunks(slots).map(|it| it.iter().map(|&it| it.into()).collect::<Vec<_>>());
            let found = engine.distances().zip(engine.outcomes()).zip(&mut heads);
            for ((((found, outcome), head), area), seen) in found.zip(&mut plain).zip(seen) {
                let [to_winner, to_known] = area.step(&seen, number);
                assert_close(found, to_winner, "a distance");
                assert_close(head.distance(outcome), to_known, "a distance to what is known");
                head.learn(found, outcome.recruit);
            }
        }
        engine.check().unwrap();
    }
}

#[test]
fn novelty_is_a_distance_over_its_fading_record() {
    let (mut dice, mut head, mut past) = (Dice::new(0), Novelty::default(), Vec::<f64>::new());
    for frame in 1..=600 {
        let distance = dice.real(0.0..=3.0) * if frame % 170 == 0 { 20.0 } else { 1.0 };
        let known = &past[..past.len().saturating_sub(Novelty::EXCLUSION - 1)];
        let before = known.len().max(1) as f64;
        let faded = known.iter().zip(1..).map(|(it, at)| it * (f64::from(at) / before).powi(3));
        let rms = (known.iter().map(|it| it * it).sum::<f64>() / before).sqrt();
        let usual = (faded.fold(0.0, f64::max) * 5.0 * rms).sqrt();
        let expected = if frame > 100 { f64::from(distance) / (usual + 1.0) } else { 0.0 };
        assert_close(head.judge(distance), expected, "novelty");
        head.learn(distance, None);
        past.push(distance.into());
    }
}

#[test]
fn the_signs_of_surprise_follow_their_formulas() {
    // Over 48 areas, so that their probabilities take more than one logarithm.
    let (areas, size, classes) = (64, 5, 3);
    let field = FieldConfig { kind: FieldKind::Random, share: 0.5, ..Default::default() };
    let layer = LayerConfig {
        areas: Extent::One(areas as u32),
        area_size: size as u32,
        field,
        learn_frames: Some(400),
        ..Default::default()
    };
    let config = NetworkConfig { layers: vec![layer], ..Default::default() };
    let input = Grid { height: 4, width: 4, size: 1 };
    let mut engine = Engine::new(&config, input, classes, 0, 2, Isa::best()).unwrap();
    let (mut dice, mut head, mut scores) =
        (Dice::new(1), engine.new_expectation(), vec![0.0; classes]);
    // Each frame that the head has learned: its predicted class, and each area's winner and score.
    let mut past = Vec::<(usize, Vec<(usize, f64)>)>::new();
    for number in 0..500 {
        let label = dice.below(classes);
        let value = |at: usize| dice.real(0.0..=0.5) + 0.5 * f32::from(at % classes == label);
        let frame: Vec<_> = (0..16).map(value).collect();
        if number < 400 {
            engine.learn(&still(&frame, Some(label as u32)), &mut scores);
            continue;
        }
        let mut row = vec![0.0; classes + 3];
        engine.predict_with_signs(&still(&frame, None), &head, &mut row);
        let mut order: Vec<_> = (0..classes).collect();
        order.sort_by(|&one, &other| row[other].total_cmp(&row[one]));
        let (class, all) = (order[0], engine.scores(1));
        let winners = engine.winners(1).into_iter().map(|it| it.unwrap() as usize).enumerate();
        let now: Vec<_> =
            winners.map(|(area, it)| (it, f64::from(all[area * size + it]))).collect();

        let (mut rarity, mut shortfall) = (0.0, 0.0);
        for (area, &(winner, score)) in now.iter().enumerate() {
            let won = || past.iter().filter(|frame| frame.1[area].0 == winner);
            let frames = past.iter().filter(|frame| frame.0 == class).count() as f64;
            let wins = won().filter(|frame| frame.0 == class).count() as f64;
            rarity -= ((wins + 8.0 / size as f64) / (frames + 8.0)).ln() / areas as f64;
            let usual =
                won().map(|frame| frame.1[area].1).sum::<f64>() / won().count().max(1) as f64;
            shortfall += (usual - score).max(0.0) / areas as f64;
        }
        assert_close(row[classes], f64::from(row[order[1]] - row[class]), "the lack of a lead");
        assert_close(row[classes + 1], rarity, "rarity");
        assert_close(100.0 * row[classes + 2], 100.0 * shortfall, "shortfall");
        head.learn(&row[..classes], engine.top_winners());
        past.push((class, now));
    }
}

#[test]
fn the_numeric_head_solves_the_faded_normal_equations_alike_on_every_instruction_set() {
    let (side, ridge, share) = (21, 0.3, 0.25);
    let mut dice = Dice::new(2);
    let rows: Vec<_> = (0..90 * side).map(|_| dice.real(-1.0..=1.0)).collect();
    let targets: Vec<_> = (0..90).map(|_| dice.real(-3.0..=3.0)).collect();
    let solve = |isa| {
        let (mut head, mut later) = (LeastSquares::new(isa, side), LeastSquares::new(isa, side));
        head.add(&rows[..40 * side], &targets[..40]);
        head.fade(share);
        later.add(&rows[40 * side..], &targets[40..]);
        head.merge(&later);
        head.solve(ridge);
        head.weights().to_vec()
    };
    let weights = solve(Isa::best());
    assert!(Isa::available().into_iter().all(|isa| solve(isa) == weights));
    // At the least of the penalised loss, its gradient is zero.
    for at in 0..side {
        let terms = rows.chunks(side).zip(&targets).enumerate().map(|(number, (row, &target))| {
            let answer: f64 = row.iter().zip(&weights).map(|(f, w)| f64::from(f * w)).sum();
            let counts = if number < 40 { f64::from(share) } else { 1.0 };
            counts * (f64::from(target) - answer) * f64::from(row[at])
        });
        assert_close(ridge * weights[at], terms.sum(), "the gradient");
    }
}
