//! Experiments on a trained network, from Rust and through `eval`.

use std::sync::LazyLock;

use areanet::data::named::{self, Split};
use areanet::{Config, Control, Cutting, Dataset, Model, Setting};

use crate::bench::{Bench, number};

static DATA: LazyLock<[Dataset; 2]> = LazyLock::new(|| {
    [(Split::Train, 600), (Split::Test, 200)].map(|(split, count)| {
        let all = named::load("sample", split, &|_| {}).unwrap();
        all.select(&Vec::from_iter((0..all.len()).step_by(all.len() / count)))
    })
});

fn settings(line: &str) -> Vec<Setting> {
    line.split_whitespace().map(|it| it.parse().unwrap()).collect()
}

/// A layer of 7×7 areas that never stops learning, with `more` settings.
fn config(more: &str) -> Config {
    Config::default().with(&settings(&format!("layers.0.area_size=12 {more}"))).unwrap()
}

fn trained(more: &str) -> Model {
    Model::fit(&config(more), &DATA[0], 2, Control::default()).unwrap().0
}

fn answers(model: &mut Model) -> Vec<f32> {
    model.probabilities(&DATA[1], Control::default()).unwrap()
}

fn accuracy(model: &mut Model) -> f64 {
    model.evaluate(&DATA[1], Control::default()).unwrap().score.accuracy
}

fn copy(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes().unwrap(), 1).unwrap()
}

fn learn(model: &mut Model, items: std::ops::Range<usize>) {
    let frames = model.encode(&DATA[0]).unwrap();
    for item in items {
        model.step(frames.frame(item), true).unwrap();
    }
}

#[test]
fn settings_act_as_if_the_config_had_them_and_can_be_taken_back() {
    let changes = "layers.0.expectation=0.5 layers.0.hold=0.5 layers.0.threshold=0.6 \
                   layers.0.fairness.timer=0.001 schedule.order=neuron schedule.sweeps=2 \
                   pruning.enabled=true pruning.start=100 pruning.every=100 pruning.established_wins=2";
    let new = |more| Model::new(&config(more), &DATA[0], 2).unwrap();
    let (mut born, mut changed) = (new(changes), new(""));
    changed.set(&settings(changes)).unwrap();
    learn(&mut born, 0..300);
    learn(&mut changed, 0..150);
    // There and back, in the midst of learning.
    changed.set(&settings("expectation=0 order=layered pruning.enabled=false")).unwrap();
    changed.set(&settings("expectation=0.5 order=neuron pruning.enabled=true")).unwrap();
    learn(&mut changed, 150..300);
    assert!(born.size().live_connections < born.size().initial_connections);
    assert_eq!(changed.digest(), born.digest());
    assert_eq!(changed.learner_mut().profile().layers, born.learner_mut().profile().layers);

    let (before, digest) = (answers(&mut changed), changed.digest());
    changed.set(&settings("expectation=2")).unwrap();
    assert_ne!(answers(&mut changed), before);
    assert_eq!(answers(&mut copy(&changed)), answers(&mut changed));
    assert_eq!(changed.digest(), digest);

    for refused in ["layers.0.area_size=9", "label.rule=winner", "seed=3", "hold=7", "hodl=1"] {
        assert!(changed.set(&settings(&format!("expectation=0 {refused}"))).is_err(), "{refused}");
        assert_eq!(changed.config().network.layers[0].expectation, 2.0);
    }
}

#[test]
fn a_score_is_its_drive_from_below_and_from_above() {
    for rule in ["margin", "winner"] {
        let mut model = trained(&format!("label.rule={rule}"));
        assert_eq!(model.engine_mut().unwrap().drives(1).down, None);
        model.set(&settings("expectation=0.25")).unwrap();
        // With the label held, the last sweep has seen what it passes down.
        let three: Vec<_> = (0..10).map(|class| f32::from(class == 3)).collect();
        model.engine_mut().unwrap().clamp(2, &three).unwrap();
        model.step(model.encode(&DATA[1]).unwrap().frame(0), false).unwrap();
        let engine = model.engine_mut().unwrap();
        let (drives, scores) = (engine.drives(1), engine.scores(1));
        let down = drives.down.unwrap();
        assert!(down.iter().any(|&down| down > 0.01), "{rule}");
        for ((up, down), score) in drives.up.iter().zip(down).zip(scores).filter(|it| *it.0.0 > 0.0)
        {
            assert!((up + 0.25 * down - score).abs() < 1e-5, "{rule}: {up} {down} {score}");
        }
    }
}

#[test]
fn a_silenced_area_passes_nothing_on_and_learns_nothing() {
    let mut model = trained("layers.0.expectation=0.2");
    let whole = answers(&mut model);
    model.silence(&"layer0:0-20,24".parse().unwrap()).unwrap();
    let silenced = answers(&mut model);
    assert_ne!(silenced, whole);
    assert_eq!(answers(&mut copy(&model)), silenced);

    let mut learner = copy(&model);
    learn(&mut learner, 0..50);
    let of_area = |model: &Model, area: usize| {
        model.weights("input-layer0").unwrap().1[area * 12 * 49..][..12 * 49].to_vec()
    };
    assert_eq!(of_area(&learner, 24), of_area(&model, 24));
    assert_ne!(of_area(&learner, 25), of_area(&model, 25));
    let engine = learner.engine().unwrap();
    assert_eq!(
        (engine.winners(1)[24], &engine.activations(1)[24 * 12..][..12]),
        (None, &[0.0; 12][..])
    );

    model.unsilence().unwrap();
    assert_eq!(answers(&mut model), whole);
    model.silence(&"layer0".parse().unwrap()).unwrap();
    assert!(accuracy(&mut model) < 0.2);
}

#[test]
fn cutting_the_weakest_costs_less_than_cutting_at_random_under_any_label() {
    for rule in ["margin", "winner", "trust", "spread", "discriminant"] {
        let small = "layers.0.areas=9 layers.0.field.kernel=12";
        let whole = trained(&format!("label.rule={rule} {small}"));
        let cut = |text: &str, at_random| {
            let mut model = copy(&whole);
            let count = model.cut(&Cutting { at_random, ..text.parse().unwrap() }).unwrap();
            assert_eq!(count, whole.size().live_connections - model.size().live_connections);
            model.engine().unwrap().check().unwrap();
            assert_eq!(answers(&mut copy(&model)), answers(&mut model), "{rule}");
            let accuracy = accuracy(&mut model);
            learn(&mut model, 0..20);
            (count, accuracy)
        };
        let (weakest, random) = (cut("input-layer0=75%", false), cut("input-layer0=0.75", true));
        assert_eq!([weakest.0, random.0], [9 * 12 * 108; 2]);
        assert!(rule != "margin" || weakest.1 > random.1, "{weakest:?} {random:?}");
        assert!(cut("0.5", false).0 > 0 && cut("1", false).1 < 0.2, "{rule}");
    }
}

#[test]
fn written_weights_are_answered_with_and_learned_on_from() {
    let mut model = trained("layers.0.learn_frames=200");
    let before = model.predict(&DATA[1], Control::default()).unwrap();
    let ([_, classes, ..], mut weights) = model.weights("layer0-label").unwrap();
    let each = weights.len() / classes;
    weights.rotate_right(each);
    model.set_weights("layer0-label", &weights).unwrap();
    assert_eq!(model.weights("layer0-label").unwrap().1, weights);
    let after = model.predict(&DATA[1], Control::default()).unwrap();
    assert!(before.iter().zip(&after).all(|(old, new)| new.class == (old.class + 1) % 10));
    let areanet::learner::Array::F32(working) = &model.learner().save()["layer0-label.working"]
    else {
        panic!("working values are floats")
    };
    assert_eq!(*working, weights);

    let (_, mut kernels) = model.weights("input-layer0").unwrap();
    kernels[..49].fill(0.5);
    kernels[7] = f32::NAN;
    model.set_weights("input-layer0", &kernels).unwrap();
    let engine = model.engine().unwrap();
    engine.check().unwrap();
    assert_eq!(Vec::from_iter(engine.sources(1, 0).iter().map(|it| it.weight)), [0.5; 48]);
    assert_eq!(engine.destinations(1, 0).len(), 10);

    let digest = model.digest();
    for wrong in [-1.0, f32::INFINITY] {
        *kernels.last_mut().unwrap() = wrong;
        assert!(model.set_weights("input-layer0", &kernels).is_err());
    }
    assert!(model.set_weights("input-layer0", &[0.0; 3]).is_err());
    assert_eq!(model.digest(), digest);
}

#[test]
fn eval_experiments_and_leaves_the_stored_model_as_it_was() {
    let bench = Bench::new();
    std::fs::create_dir(bench.path("run")).unwrap();
    trained("").save(bench.path("run/model.safetensors")).unwrap();
    let stored = bench.snapshot("run");
    let accuracy = |options: &str| {
        number(
            &bench.json(&format!("eval run sample --set test.max_frames=300 {options}")),
            "accuracy",
        )
    };
    let whole = accuracy("");
    for harm in ["--set threshold=0.99", "--silence layer0:14-34", "--cut 90% --at-random"] {
        assert!(accuracy(harm) < whole - 0.03, "{harm}");
    }
    assert_eq!(accuracy("--cut 0 --set order=layered"), whole);
    for (options, word) in [
        ("--set layers.0.area_size=4", "new training"),
        ("--set train.passes=2", "expectation"),
        ("--set order=best", "layered"),
        ("--silence layer0:49", "0 to 48"),
        ("--silence layer0:0-4000000000", "0 to 48"),
        ("--silence layer0:3-", "layer0:3,7-13"),
        ("--silence label", "hidden"),
        ("--silence layer1", "layer0"),
        ("--cut 50", "50%"),
        ("--cut input=0.5", "input-layer0"),
    ] {
        bench.refuses(&format!("eval run sample {options}"), &[word]);
    }
    assert_eq!(bench.snapshot("run"), stored);
}
