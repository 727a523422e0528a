//! Heads, delayed links and rules by name: what each is for.

use areanet_network::graph::Grid;
use areanet_network::*;

use crate::cases::{Case, Dice, SMALL, Scale, inputs, stream};

#[test]
fn another_head_with_the_labels_settings_gives_the_labels_answers() {
    for seed in 0..20 {
        let case = Case::draw(seed, &SMALL, |config, _| {
            let LabelConfig { from, standardise, enough, .. } = config.label.clone();
            let twin = HeadConfig { from, standardise, enough, ..HeadConfig::default() };
            let on_the_input = HeadConfig { from: vec!["input".into()], ..HeadConfig::default() };
            (config.heads, config.label.rule) = (vec![on_the_input, twin], "margin".into());
            (config.pruning, config.schedule.sweeps) = (Pruning::default(), None);
            config.layers.iter_mut().for_each(|layer| layer.expectation = 0.0);
        });
        let (mut engine, mut scores) = (case.engine(2, Isa::best()), vec![0.0; case.classes]);
        for frame in &case.frames {
            engine.learn(&[frame.input()], &mut scores);
            assert_eq!(engine.answer("head1").unwrap(), scores, "{case}");
        }
        assert!(engine.measure_heads().iter().all(|head| head.accuracy.is_some()));
        assert!(matches!(engine.answer("head2"), Err(Error::Unknown { .. })));
    }
}

#[test]
fn a_network_with_no_head_learns_the_same_kernels_and_can_gain_one() {
    let scale = Scale { hidden_layers: 1..=2, ..SMALL };
    for seed in 0..20 {
        let mut case = Case::draw(seed, &scale, |config, _| {
            (config.label.rule, config.schedule.sweeps) = ("margin".into(), None);
            config.pruning = Pruning::default();
            config.layers.iter_mut().for_each(|layer| layer.expectation = 0.0);
        });
        case.frames.iter_mut().for_each(|frame| frame.label = None);
        let mut headless = Engine::new(&case.config, case.input, 0, seed, 2, Isa::best()).unwrap();
        let mut whole = case.engine(1, Isa::best());
        headless.learn(&inputs(&case.frames), &mut []);
        whole.learn(&inputs(&case.frames), &mut vec![0.0; case.frames.len() * case.classes]);
        assert!(headless.layer_index("label").is_err());
        headless.load(headless.save()).unwrap();

        headless.grow(case.classes).unwrap();
        let labelled = stream(&mut Dice::new(seed), case.input, case.classes, 40);
        let [one, other] = [headless, whole].map(|mut engine| {
            let mut scores = vec![0.0; labelled.len() * case.classes];
            engine.learn(&inputs(&labelled), &mut scores);
            (scores, engine.graph().clone())
        });
        assert!(one == other, "{case}");
    }
}

/// The accuracy of naming the first of a clip's three symbols at its last one.
fn recall(more_fields: Vec<FieldConfig>) -> f64 {
    let field = FieldConfig { kind: FieldKind::All, ..FieldConfig::default() };
    let (areas, activation) = (Extent::One(1), "scaled".into());
    let layer =
        LayerConfig { areas, field, more_fields, activation, threshold: 0.9, ..Default::default() };
    let config = NetworkConfig { layers: vec![layer], ..NetworkConfig::default() };
    let mut engine =
        Engine::new(&config, Grid { height: 1, width: 1, size: 6 }, 4, 0, 1, Isa::best()).unwrap();
    let (dice, mut right) = (&mut Dice::new(0), 0);
    for clip in 0..400 {
        let first = dice.below(4);
        for (place, symbol) in [first, 4, 5].into_iter().enumerate() {
            let values: Vec<f32> = (0..6).map(|it| f32::from(it == symbol)).collect();
            let label = (place == 2).then_some(first as u32);
            engine.learn(
                &[Input { values: Values::Floats(&values), label, reset: place == 0 }],
                &mut [0.0; 4],
            );
        }
        right += usize::from(clip >= 300 && engine.winners(2) == [Some(first as u32)]);
    }
    right as f64 / 100.0
}

#[test]
fn delayed_and_lateral_links_remember_what_the_frame_no_longer_shows() {
    let link = |from: &str, delay| {
        vec![FieldConfig {
            from: Some(from.into()),
            delay,
            kind: FieldKind::All,
            ..Default::default()
        }]
    };
    assert!(recall(Vec::new()) < 0.4 && recall(link("input", 1)) < 0.4);
    assert_eq!([link("input", 2), link("layer0", 1)].map(recall), [1.0; 2]);
}

#[test]
fn names_and_settings_that_mean_nothing_are_refused_by_key() {
    let refusal = |text: &str| {
        let config: NetworkConfig = serde_json::from_str(text).unwrap();
        let input = Grid { height: 28, width: 28, size: 1 };
        Engine::new(&config, input, 3, 0, 1, Isa::best()).err().unwrap().to_string()
    };
    for (config, start) in [
        (
            r#"{"layers": [{"rule": "hebb"}]}"#,
            "layers.0.rule is `hebb`, but must be one of: centroid,",
        ),
        (r#"{"layers": [{"activation": "relu"}]}"#, "layers.0.activation is `relu`, but must"),
        (r#"{"label": {"rule": "svm"}}"#, "label.rule is `svm`, but must be one of: discriminant,"),
        (r#"{"heads": [{"rule": "winner"}]}"#, "heads.0.rule is `winner`"),
        (r#"{"heads": [{"from": ["label"]}]}"#, "heads.0.from is `label`"),
        (
            r#"{"layers": [{"rule_settings": {"push": 1}}]}"#,
            "layers.0.rule_settings.push is no setting",
        ),
        (
            r#"{"layers": [{"rule": "neural_gas", "rule_settings": {"winners": 2.5}}]}"#,
            "layers.0.rule_settings.winners is 2.5",
        ),
        (
            r#"{"layers": [{"more_fields": [{"from": "layer0"}]}]}"#,
            "layers.0.more_fields.0.from is",
        ),
        (
            r#"{"layers": [{"more_fields": [{"from": "layer0", "delay": 1, "taught_by": "both"}]}]}"#,
            "layers.0.more_fields.0.taught_by must",
        ),
    ] {
        assert!(refusal(config).starts_with(start), "{}", refusal(config));
    }
}
