//! `areanet run` on the built-in sample, and the commands that need no model.

use areanet_data::named::{self, Split};
use areanet_experiment::{Config, Control, Model, Setting};

use crate::bench::{Bench, SMALL, ended, number};
use crate::models::same_model;

#[test]
fn the_first_command_learns_the_sample_and_writes_a_whole_folder() {
    let bench = Bench::new();
    let summary = bench.json("run");
    assert!(number(&summary, "accuracy") >= 0.95, "{summary}");
    assert_eq!(summary, bench.read_json("runs/sample/summary.json"));
    let figures = "test_items train_frames train_seconds test_seconds initial_connections \
                   live_connections graph_bytes threads";
    figures.split(' ').for_each(|name| assert!(number(&summary, name) > 0.0, "{name}"));
    assert!(["simd", "label_rule", "model_digest"].iter().all(|name| summary[name].is_string()));
    assert!(summary.get("last_frame_accuracy").is_none());

    let metrics = bench.read_csv("runs/sample/metrics.csv");
    assert!((20..=50).contains(&metrics.len()));
    assert_eq!(metrics.last().unwrap()["frame"], summary["train_frames"].to_string());
    let details = bench.read_json("runs/sample/details.json");
    let cells = details["confusion"].as_array().unwrap().iter();
    let right: f64 = cells.filter(|it| it[0] == it[1]).map(|it| it[2].as_f64().unwrap()).sum();
    assert_eq!(right / number(&summary, "test_items"), number(&summary, "accuracy"));
    assert!(!bench.read("runs/sample/report.html").is_empty());
    assert!(!bench.path("runs/sample/checkpoint.safetensors").exists());
    assert_eq!(bench.json("eval runs/sample sample")["accuracy"], summary["accuracy"]);
}

#[test]
fn the_model_depends_on_the_config_and_the_seed_alone() {
    let bench = Bench::new();
    let digest = |line: &str| bench.json(line)["model_digest"].clone();
    let first = digest(&format!("run {SMALL} --seed 5 --threads 1 --out first"));
    assert_eq!(first, digest("run first/config.json --threads 2"));
    assert_eq!(first, digest("run first/config.json --threads 5 --set record.interval=77"));
    assert_ne!(first, digest("run first/config.json --seed 6"));
}

#[test]
fn the_library_gives_the_very_model_that_a_run_does_whatever_it_was_asked_since() {
    let bench = Bench::new();
    bench.ok(&format!("run {SMALL} --set data.validation=0.1 --out run"));
    let config = Config::load(bench.path("run/config.json")).unwrap();
    let [train, test] =
        [Split::Train, Split::Test].map(|part| named::load("sample", part, &|_| {}).unwrap());
    let control = Control::default();
    let (mut model, history) = Model::fit(&config, &train, 2, control).unwrap();
    let summary = bench.read_json("run/summary.json");
    assert_eq!(history.validation_accuracy, summary["validation_accuracy"].as_f64());
    assert_eq!(model.digest(), summary["model_digest"]);
    assert!(same_model(&model.to_bytes().unwrap(), &bench.read("run/model.safetensors")));

    let live = model.probabilities(&test, control).unwrap();
    assert!(same_model(&model.to_bytes().unwrap(), &bench.read("run/model.safetensors")));
    let mut saved = Model::load(bench.path("run"), 1).unwrap();
    assert!(live == saved.probabilities(&test, control).unwrap());
}

#[test]
fn learning_in_parts_equals_learning_at_once() {
    let config = Config::load("sample").unwrap();
    let config = config.with(&[Setting::new("layers.0.area_size", 8)]).unwrap();
    let all = named::load("sample", Split::Train, &|_| {}).unwrap();
    let digest = |parts: &[std::ops::Range<usize>]| {
        let mut model = Model::new(&config, &all, 1).unwrap();
        for part in parts {
            let part = all.select(&part.clone().collect::<Vec<_>>());
            model.learn_part(&part, Control::default()).unwrap();
        }
        model.digest()
    };
    assert_eq!(digest(&[0..599, 599..600]), digest(&[0..1, 1..250, 250..600]));
}

#[test]
fn clips_add_the_last_frame_and_the_smoothing_control() {
    let bench = Bench::new();
    let clips = "--set train.max_frames=2000 --set test.variations={} --set test.occlusion={}";
    let summary = bench.json(&format!("run {SMALL} {clips} --out run"));
    assert!(number(&summary, "smoothed_last_frame_accuracy") > number(&summary, "accuracy"));
    assert_eq!(bench.read_json("run/details.json")["clip"].as_array().unwrap().len(), 64);
    let again = bench.json("eval run sample --as-tested --set record.smoothing=0");
    assert_eq!(again["last_frame_accuracy"], summary["last_frame_accuracy"]);

    let unsmoothed = bench.json("run run/config.json --set record.smoothing=0");
    assert_eq!(unsmoothed["smoothed_accuracy"], summary["accuracy"]);
}

#[test]
fn an_earlier_run_is_never_overwritten() {
    let bench = Bench::new();
    let line = format!("run {SMALL} --set train.max_frames=100");
    bench.ok(&line);
    let before = bench.snapshot("runs/sample");
    bench.ok(&line);
    assert!(bench.path("runs/sample-2/summary.json").exists());
    bench.refuses(&format!("{line} --out runs/sample"), &["runs/sample", "not empty"]);
    bench.refuses("sweep sample --out runs/sample", &["runs/sample", "no sweep"]);
    bench.ok("run --resume runs/sample");
    assert!(before == bench.snapshot("runs/sample"));

    bench.write("notes/mine.txt", "mine");
    bench.refuses(&format!("{line} --out notes"), &["not empty"]);
    bench.refuses(&format!("{line} --out notes/mine.txt"), &["it is a file"]);
    assert_eq!(bench.snapshot("notes").len(), 1);
}

#[test]
fn the_small_commands_answer() {
    let bench = Bench::new();
    assert!(bench.ok("data list").contains("fashion-mnist"));
    assert_eq!(bench.json("data fetch sample")["present"], true);
    bench.refuses("data fetch mnits", &["mnits", "mnist"]);
    assert!(bench.ok("completions bash").contains("--resume"));
    assert!(bench.ok("configs").contains("mnist"));
    bench.refuses("report .", &["summary.json"]);
    bench.refuses("run --threads 0", &["--threads"]);
    bench.refuses("run mnist --resume run", &["cannot be used with"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Bench::new().program(crate::bench::BINARY).arg("schema").stdout(writer).output();
    assert_eq!(ended(0, output.unwrap()).1, "");
}

#[test]
fn a_shortened_test_leaves_the_validation_share_whole() {
    let bench = Bench::new();
    let validation = |test: &str| {
        let line = "run --set layers.0.area_size=8 --set train.max_frames=400";
        let summary = bench.json(&format!("{line} --set data.validation=0.1 {test}"));
        summary["validation_accuracy"].as_f64().unwrap()
    };
    let whole = validation("--set test.passes=1");
    assert_eq!(validation("--set test.max_frames=1 --set test.passes=1000000"), whole);
    assert_eq!(validation("--set test.phases.0.frames=1"), whole);
}

#[test]
fn a_setting_that_a_saved_model_would_ignore_is_refused() {
    let bench = Bench::new();
    bench.ok(&format!("run {SMALL} --set train.max_frames=100 --out run"));
    bench.refuses("eval run sample --set pruning.enabled=true", &["pruning.enabled", "--cut"]);
    assert!(bench.expect(0, "eval run sample --set hold=0.5").1.contains("nothing on stills"));
    bench.refuses("predict run sample --set test.noise=0.5", &["test.noise", "data.read"]);
    assert_eq!(bench.json("eval run sample --set test.max_frames=7")["test_items"], 7);
}
