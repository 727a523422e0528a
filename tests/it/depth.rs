//! The retina, whitened layers, and each layer's health, on the built-in sample.

use crate::bench::{Bench, number};

const TWO_LAYERS: &str = r#"{
  "retina": {},
  "layers": [
    { "areas": 16, "area_size": 32, "field": { "kernel": 5, "moves": 9, "stride": 5 },
      "tied": true, "pooling": "mean", "match": "centred", "learn_frames": 300 },
    { "areas": 9, "area_size": 32, "field": { "kernel": 2, "moves": 1, "normalise": "whiten" },
      "match": "centred", "learn_from": 300 }
  ],
  "label": { "standardise": true },
  "record": { "interval": 980 }
}"#;

fn two_layers() -> Bench {
    let bench = Bench::new();
    bench.write("deep.json", TWO_LAYERS);
    bench
}

fn last(bench: &Bench, run: &str, column: &str) -> f64 {
    bench.read_csv(&format!("{run}/metrics.csv")).last().unwrap()[column].parse().unwrap()
}

#[test]
fn a_whitened_network_learns_and_loads_whole() {
    let bench = two_layers();
    let summary = bench.json("run deep.json --out run");
    assert!(number(&summary, "accuracy") > 0.88, "{summary}");
    assert_eq!(bench.json("eval run sample")["accuracy"], summary["accuracy"]);
    bench.ok("inspect run --out exported");
    bench.ok("imagine run --out drawn.png");
}

#[test]
fn kernels_are_measured_anew_while_only_signed_guidance_moves_them() {
    let bench = Bench::new();
    let frames = "--set layers.0.learn_frames=200 --set layers.0.signed_guidance.start=200";
    bench.ok(&format!("run {frames} --set record.interval=300 --out run"));
    let rows = bench.read_csv("run/metrics.csv");
    assert_ne!(rows[1]["layer0.likeness"], rows[2]["layer0.likeness"]);
}

/// Two tied layers with `rms` pooling, for three passes.
const GUIDED: &str = r#"{
  "train": { "passes": 3 },
  "layers": [
    { "areas": 36, "area_size": 8, "field": { "kernel": 5, "moves": 4, "stride": 4 }, "tied": true,
      "pooling": "rms", "match": "centred", "learn_frames": 100, "signed_guidance": { "start": 100 } },
    { "areas": 4, "area_size": 8, "field": { "kernel": 3, "moves": 2, "stride": 2, "normalise": "standardise" },
      "tied": true, "pooling": "rms", "match": "centred", "learn_from": 100, "learn_frames": 100,
      "signed_guidance": { "start": 200, "rate": 0.5 } }
  ],
  "label": { "standardise": true }
}"#;

#[test]
fn signed_guidance_through_rms_pooling_beats_k_means_and_ends_with_the_training() {
    let bench = Bench::new();
    bench.write("guided.json", GUIDED);
    let off = "--set layers.0.signed_guidance=null --set layers.1.signed_guidance=null";
    let [guided, plain] = ["--out guided".into(), format!("{off} --out plain")]
        .map(|more: String| number(&bench.json(&format!("run guided.json {more}")), "accuracy"));
    assert!(guided > plain + 0.03, "{guided} and {plain}");

    let kernels = |run: &str| last(&bench, run, "layer0.likeness");
    for (run, settings) in [("again", ""), ("off", off)] {
        bench.ok(&format!("run --from guided --train sample {settings} --out {run}"));
        assert_eq!(kernels(run), kernels("guided"));
    }
    bench.ok("run --from plain --train sample --set layers.0.signed_guidance={} --out on");
    assert_ne!(kernels("on"), kernels("plain"));
}

#[test]
fn signed_guidance_says_what_it_lacks() {
    let bench = Bench::new();
    bench.write("guided.json", GUIDED);
    for (setting, need) in [
        ("layers.0.pooling=mean", "`max` or `rms` pooling"),
        ("layers.0.tied=false", "a tied layer"),
        ("layers.0.field.moves=3", "a window whose stride"),
        ("pruning.enabled=true", "no pruning"),
    ] {
        bench.refuses(&format!("run guided.json --set {setting}"), &[need]);
    }
}

#[test]
fn whitening_tells_kernels_apart() {
    let bench = two_layers();
    bench.ok("run deep.json --out white");
    bench.ok("run deep.json --set layers.1.field.normalise=none --out plain");
    let [white, plain] = ["white", "plain"].map(|run| last(&bench, run, "layer1.likeness"));
    assert!(white < plain - 0.05, "{white} and {plain}");
}

#[test]
fn each_layer_has_its_health_in_the_metrics_and_the_report() {
    let bench = two_layers();
    bench.ok("run deep.json --out run");
    for layer in ["layer0", "layer1"] {
        let figure = |name| last(&bench, "run", &format!("{layer}.{name}"));
        assert!(figure("dead") < 0.2 && figure("evenness") > 0.3, "{layer}");
        assert!((0.05..0.95).contains(&figure("active")), "{layer}");
        assert!((0.1..0.99).contains(&figure("likeness")), "{layer}");
    }
    assert_eq!(last(&bench, "run", "layer1.accuracy"), last(&bench, "run", "accuracy"));
    let page = std::fs::read_to_string(bench.path("run/report.html")).unwrap();
    assert!(page.contains("What each layer knows") && page.contains("Dead neurons"));
}

#[test]
fn a_solo_label_scores_as_the_label_would_and_changes_no_model() {
    let bench = two_layers();
    let with = bench.json("run deep.json --out with");
    let without = bench.json("run deep.json --set label.solo=false --out without");
    assert_eq!(with["model_digest"], without["model_digest"]);
    assert_eq!(bench.read_csv("without/metrics.csv")[0]["layer0.accuracy"], "");
    bench.ok(r#"run deep.json --set label.from=["layer0"] --out lower"#);
    assert_eq!(last(&bench, "with", "layer0.accuracy"), last(&bench, "lower", "accuracy"));
}

#[test]
fn a_run_that_vanishes_or_concentrates_names_the_setting() {
    let bench = two_layers();
    let said = |settings: &str| {
        let line = format!("run deep.json --set train.max_frames=1960 {settings}");
        bench.expect(0, &line).1
    };
    let healthy = said("");
    assert!(!healthy.contains("vanished") && !healthy.contains("concentrated"), "{healthy}");
    for (settings, words) in [
        ("--set layers.1.learn_from=5000", ["layer1", "vanished", "layers.1.learn_from"]),
        ("--set layers.0.learn_frames=0", ["layer0", "vanished", "layers.0.learn_frames"]),
        ("--set layers.1.threshold=0.999", ["layer1", "vanished", "layers.1.threshold"]),
        ("--set layers.1.learn_frames=10", ["layer1", "concentrated", "layers.1.learn_frames"]),
    ] {
        let message = said(settings);
        assert!(words.iter().all(|word| message.contains(word)), "{settings}: {message}");
    }
}

#[test]
fn the_warning_reaches_the_summary_the_report_and_a_sweep() {
    let (bench, short) = (two_layers(), "--set train.max_frames=980 --set test.max_frames=10");
    let summary =
        bench.json(&format!("run deep.json --set layers.1.learn_from=5000 {short} --out run"));
    let warning = summary["health_warning"].as_str().unwrap();
    assert!(String::from_utf8(bench.read("run/report.html")).unwrap().contains(warning));
    let told =
        bench.expect(0, &format!("sweep deep.json --vary layers.1.learn_from=300,5000 {short}")).1;
    assert_eq!(told.matches(warning).count(), 1, "{told}");
}

#[test]
fn too_little_evidence_gives_no_warning() {
    let bench = Bench::new();
    for settings in [
        "--set train.max_frames=31",
        r#"--set train.phases=[{"frames":1500},{"data":"black","frames":500}]"#,
        "--set train.variations.frames=30 --set train.max_frames=3030 --set record.interval=1000",
    ] {
        let summary = bench.json(&format!("run --set test.max_frames=10 {settings}"));
        assert!(summary["health_warning"].is_null(), "{settings}: {summary}");
    }
}

#[test]
fn what_cannot_be_whitened_is_refused_by_name() {
    let bench = two_layers();
    for (setting, words) in [
        ("retina.size=4", ["retina.size", "odd"]),
        ("layers.1.match=cosine", ["layers.1.field.normalise", "centred"]),
        ("layers.0.expectation=0.1", ["layers.1.field.normalise", "expectation"]),
        ("layers.0.area_size=2000", ["layers.1.field.normalise", "standardise"]),
        (
            r#"train.variations={"shift":0.01,"whole_pixels":true}"#,
            ["train.variations.shift", "whole pixel"],
        ),
        ("layers.1.field.floor=0", ["layers.1.field.floor", "0.001"]),
    ] {
        bench.refuses(&format!("run deep.json --set {setting}"), &words);
    }
}
