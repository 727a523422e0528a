//! What the network does, on the built-in sample.

use areanet::data::Encoding;
use areanet::data::named::{self, Split};
use areanet::{Frame, Row};

use crate::bench::{Bench, number};

const SAMPLE: &str = "--set data.name=sample";

#[test]
fn each_order_gives_one_model_on_any_threads_and_instruction_set() {
    let bench = Bench::new();
    let mut digests = Vec::new();
    for order in ["area", "neuron", "layered"] {
        let line = format!(
            "run mnist {SAMPLE} --set schedule.order={order} --set layers.0.learn_frames=200 \
             --set train.max_frames=500 --set test.max_frames=50"
        );
        let digest =
            |threads| bench.json(&format!("{line} --threads {threads}"))["model_digest"].clone();
        let first = digest(1);
        assert_eq!([&first; 2], [&digest(2), &digest(5)], "{order}");
        let mut scalar = bench.program(crate::bench::BINARY);
        let output = scalar
            .args(line.split_whitespace())
            .arg("--json")
            .env("AREANET_SIMD", "scalar")
            .output();
        let summary: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        assert_eq!((&summary["model_digest"], summary["simd"].as_str()), (&first, Some("scalar")));
        assert!(!digests.contains(&first), "{order} order changed nothing");
        digests.push(first);
    }
}

#[test]
fn pruning_is_profiled_and_the_pruned_model_loads_whole() {
    let bench = Bench::new();
    let summary = bench.json("run --set pruning.enabled=true --set pruning.start=2000 --out run");
    let (initial, live) =
        (number(&summary, "initial_connections"), number(&summary, "live_connections"));
    assert!(live < 0.9 * initial && number(&summary, "accuracy") > 0.94, "{summary}");
    let metrics = bench.read_csv("run/metrics.csv");
    let total =
        |column: &str| metrics.iter().map(|row| row[column].parse::<f64>().unwrap()).sum::<f64>();
    assert_eq!(total("input-layer0.cut") + total("layer0-label.cut"), initial - live);
    assert!(total("frames_per_second") > 0.0 && total("layer0.in_use") > 0.0);
    assert_eq!(bench.json("eval run sample")["accuracy"], summary["accuracy"]);
}

#[test]
fn a_budget_is_met() {
    let summary = Bench::new().json("run --set pruning.enabled=true --set pruning.budget=130000");
    assert!((129_000.0..=130_000.0).contains(&number(&summary, "live_connections")), "{summary}");
}

#[test]
fn classes_in_turn_are_kept_where_the_margin_rule_forgets() {
    let bench = Bench::new();
    let accuracy = |line: &str| number(&bench.json(&format!("run {line} {SAMPLE}")), "accuracy");
    let kept = accuracy("mnist-classes-in-turn");
    let forgetful = accuracy("mnist-race --set train.classes_at_a_time=2");
    assert!(kept > 0.9 && forgetful < kept - 0.1, "{kept} and {forgetful}");
}

#[test]
fn a_model_that_is_taught_new_classes_alone_keeps_most_of_the_old() {
    let bench = Bench::new();
    for (name, digits) in [("old", [0, 1, 2, 3, 4]), ("new", [5, 6, 7, 8, 9])] {
        let rows = sample_rows().into_iter().filter(|(digit, _)| digits.contains(digit));
        let rows: Vec<String> = rows.map(|(_, row)| row).collect();
        bench.write(&format!("{name}.csv"), rows.concat());
    }
    bench.ok("run --train old.csv --out old");
    bench.ok("run --from old --train new.csv --out both");
    let accuracy = number(&bench.json("eval both sample"), "accuracy");
    assert!(accuracy > 0.75, "{accuracy}");
}

/// Each training digit of the sample, with its CSV row.
fn sample_rows() -> Vec<(u32, String)> {
    let data = named::load("sample", Split::Train, &|_| {}).unwrap();
    let frames = Encoding::fit(&data, &Default::default()).unwrap().encode(&data, &[]).unwrap();
    let row = |index| {
        let Frame { values: Row::Bytes(pixels), label: Some(digit), .. } = frames.frame(index)
        else {
            panic!("the sample is labelled bytes")
        };
        (
            digit,
            format!("{digit},{}\n", pixels.iter().map(u8::to_string).collect::<Vec<_>>().join(",")),
        )
    };
    (0..frames.len()).map(row).collect()
}
