//! What a run tells: its last lines, its validation curve, its probes and its report.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::bench::{Bench, SMALL, kill, number, wait_for};

/// A table in which one row in twenty-five is `fraud`, and hard to tell from the others.
fn rare_class() -> Bench {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let rows = (0..1000).map(|row| {
        let (shift, class) = if row % 25 == 7 { (0.15, "fraud") } else { (0.0, "fine") };
        let [a, b, c] = [(); 3].map(|()| rng.random::<f32>() + rng.random::<f32>() + shift);
        format!("{a:.3},{b:.3},{c:.3},{class}\n")
    });
    bench.write("rare.csv", "a,b,c,label\n".to_owned() + &rows.collect::<String>());
    let layer = r#"{"areas": 4, "area_size": 16, "field": {"kind": "all"}, "learn_frames": 500}"#;
    let rest = r#""data": {"train": "rare.csv"}, "train": {"passes": 3}"#;
    let label = r#""label": {"from": ["input", "layer0"]}"#;
    bench.write("rare.json", format!(r#"{{"layers": [{layer}], {label}, {rest}}}"#));
    bench
}

fn column(bench: &Bench, run: &str, name: &str) -> Vec<f64> {
    let rows = bench.read_csv(&format!("{run}/metrics.csv"));
    rows.iter().filter_map(|row| row.get(name)?.parse().ok()).collect()
}

fn page(bench: &Bench, run: &str) -> String {
    String::from_utf8(bench.read(&format!("{run}/report.html"))).unwrap()
}

#[test]
fn a_probe_knows_what_a_label_on_that_layer_alone_does_where_a_class_is_rare() {
    let bench = rare_class();
    bench.ok("run rare.json --out both");
    bench.ok(r#"run rare.json --set label.from=["layer0"] --out alone"#);
    let probe = column(&bench, "both", "layer0.accuracy");
    assert_eq!(probe, column(&bench, "alone", "accuracy"));
    assert!(probe[20..].iter().sum::<f64>() > 9.3, "{probe:?}");
}

#[test]
fn a_model_whose_probe_learned_in_another_way_opens() {
    let bench = rare_class();
    bench.ok("run rare.json --out run");
    let mut model = areanet::Model::load(bench.path("run"), 1).unwrap();
    let (digest, mut arrays) = (model.digest(), model.learner().save());
    let moments = arrays.get_mut("state.layer0.solo.moments").unwrap();
    *moments = areanet::learner::Array::F32(vec![0.1; 4 * 64]);
    model.learner_mut().load(arrays).unwrap();
    assert_eq!(model.digest(), digest);
}

#[test]
fn data_needs_no_flag_and_the_last_lines_say_how_it_went() {
    let bench = rare_class();
    let (_, said) = bench.expect(0, "run rare.csv --set layers=[]");
    for words in [
        r#"to tell "fine" and "fraud" apart from rare.csv"#,
        r#"which is no real gain: always answering "fine" gets 96.00%"#,
        "areanet predict runs/rare ",
    ] {
        assert!(said.contains(words), "{said}");
    }
    let advised = said.lines().find(|line| line.contains("class_weight=balanced")).unwrap();
    bench.ok(advised.trim().strip_prefix("areanet").unwrap());

    // The automatic choice took longer than all the training, and is no part of its speed.
    let first = |name| column(&bench, "runs/rare", name)[0];
    assert!(first("frames_per_second") > 1.5 * first("frame") / first("seconds"));
    assert_eq!(column(&bench, "runs/rare", "twin_accuracy").len(), 10);
    let page = page(&bench, "runs/rare");
    for words in ["800 items from rare.csv", "fine and fraud", "validation of a twin", "data-layer"]
    {
        assert!(page.contains(words), "{words}");
    }

    // A config is known by its content, and a built-in name wins over a folder.
    bench.write("config.txt", "\u{feff} {\"seed\": 5}");
    bench.write("mnist/notes", "");
    assert_eq!(bench.json("init config.txt")["seed"], 5);
    assert_eq!(bench.json("init mnist")["data"]["name"], "mnist");
    bench.refuses("run missing.csv", &["missing.csv"]);
    bench.refuses("run runs/rare", &["config.json", "--resume"]);
}

#[test]
fn the_validation_curve_changes_no_model_even_within_clips() {
    let bench = Bench::new();
    let line = format!(
        "{SMALL} --set data.validation=0.05 --set layers.0.hold=0.8 --set train.variations.frames=7 \
         --set train.max_frames=1000 --set label.carry=true --set train.labels=0.5"
    );
    let summary = bench.json(&format!("run {line} --out run"));
    // A sweep's job draws no curve.
    bench.ok(&format!("sweep sample {line} --vary seed=0 --out sweep"));
    assert_eq!(summary["model_digest"], *bench.read_csv("sweep/results.csv")[0]["model_digest"]);
    let curve = column(&bench, "run", "validation_accuracy");
    assert!(curve.len() == 10 && curve[0] < curve[9], "{curve:?}");
    assert_eq!(curve[9], number(&summary, "validation_accuracy"));
}

#[test]
fn an_upper_layers_neurons_are_shown_by_what_they_win() {
    let bench = Bench::new();
    bench.write_bars("bars.csv", &[("high", 8), ("low", 16)], 200, 1);
    let layers = r#"[
        {"areas": 16, "area_size": 8, "field": {"kernel": 7, "moves": 1, "stride": 7}},
        {"areas": 9, "area_size": 2, "field": {"kernel": 2, "moves": 1, "stride": 1}}]"#;
    bench.write("two.json", format!(r#"{{"layers": {layers}, "train": {{"passes": 4}}}}"#));
    bench.ok("run two.json --train bars.csv --out run");
    let won = &bench.read_json("run/details.json")["favourites"][0];
    assert_eq!((won["layer"].as_str(), won["area"].as_u64()), (Some("layer1"), Some(4)));
    for neuron in won["neurons"].as_array().unwrap() {
        // The middle area sees rows 7 to 20, and each neuron has taken the bars of one half.
        let is_high = |picture: &serde_json::Value| {
            let pixels = picture["pixels"].as_array().unwrap();
            assert_eq!(pixels.len(), 14 * 14);
            pixels[..7 * 14].iter().any(|pixel| pixel != 0)
        };
        let halves: Vec<_> = neuron[1].as_array().unwrap().iter().map(is_high).collect();
        assert_eq!(halves, [halves[0]; 8]);
    }
    assert!(page(&bench, "run").contains("What layer1’s neurons win"));
}

#[test]
fn an_unfinished_run_has_a_report_which_its_end_replaces() {
    let bench = Bench::new();
    let line = "--set train.passes=3 --set record.checkpoint_seconds=0 --threads 1";
    let mut child = bench.start(&format!("run {SMALL} {line} --out run"));
    let rows =
        || std::fs::read_to_string(bench.path("run/metrics.csv")).map(|it| it.lines().count());
    wait_for(&mut child, || rows().is_ok_and(|rows| rows > 2));
    kill(child);
    bench.ok("report run");
    for words in ["not finished", "Learning curve", "The network", "kernels"] {
        assert!(page(&bench, "run").contains(words), "{words}");
    }
    bench.write("begun/run.json", bench.read("run/run.json"));
    bench.ok("report begun");
    assert!(page(&bench, "begun").contains("no checkpoint yet"));

    bench.ok("run --resume run");
    assert!(!page(&bench, "run").contains("not finished"));
    assert!(bench.expect(0, "compare run begun").1.contains("begun is not finished"));
}
