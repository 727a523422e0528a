//! `areanet inspect`.

use std::collections::BTreeMap;
use std::io::Cursor;

use crate::bench::{Bench, rows};

const BARS: [(&str, usize); 2] = [("top", 3), ("=1+1", 18)];

fn trained(config: &str) -> Bench {
    let bench = Bench::new();
    bench.write_bars("bars.csv", &BARS, 200, 1);
    bench.write("config.json", config);
    bench.ok("run config.json --train bars.csv --out run");
    bench
}

/// Each array's shape and values.
fn weights(bench: &Bench) -> BTreeMap<String, (Vec<u64>, Vec<f32>)> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bench.read("out/weights.npz"))).unwrap();
    let arrays = (0..zip.len()).map(|index| {
        let file = zip.by_index(index).unwrap();
        let name = file.enclosed_name().unwrap().display().to_string();
        let array = npyz::NpyFile::new(file).unwrap();
        (name, (array.shape().to_vec(), array.into_vec().unwrap()))
    });
    arrays.collect()
}

#[test]
fn the_exports_of_a_pruned_network_agree_with_each_other_and_with_predict() {
    let bench = trained(
        r#"{"layers": [{"areas": 4, "area_size": 6, "field": {"kernel": 12}}],
            "train": {"passes": 5},
            "pruning": {"enabled": true, "every": 100, "established_wins": 5,
                        "established_swaps": 1, "start": 0, "ramp": 0}}"#,
    );
    let model = bench.json("inspect run --out out --winners bars.csv");
    let summary = bench.read_json("run/summary.json");
    assert_eq!(model["model_digest"], summary["model_digest"]);
    assert!(model["live_connections"].as_u64() < model["initial_connections"].as_u64());
    assert!(bench.ok("inspect run").contains("2×2 areas of 6"));

    let (weights, connections) = (weights(&bench), bench.read_csv("out/connections.csv"));
    assert_eq!(summary["live_connections"], connections.len());
    assert_eq!(weights["input-layer0.npy"].0, [4, 6, 144, 1]);
    let (hidden, label) = (784, 784 + 24);
    assert_eq!(model["layers"][2]["first_neuron"], label);
    let mut listed = vec![0.0; 2 * 24];
    for row in &connections {
        let id = |end: &str| row[end].parse::<usize>().unwrap();
        if let Some(class) = id("destination").checked_sub(label) {
            listed[class * 24 + id("source") - hidden] = row["weight"].parse().unwrap();
        }
    }
    assert!(listed.iter().any(|&weight| weight > 0.0));
    assert_eq!(weights["layer0-label.npy"].1, listed);

    let winners = bench.read_csv("out/winners.csv");
    let predictions = rows(bench.ok("predict run bars.csv").as_bytes());
    assert_eq!((winners.len(), winners[0].len()), (200, 6));
    for (winners, prediction) in winners.iter().zip(&predictions) {
        assert_eq!(
            [&winners["item"], &winners["label"]],
            [&prediction["item"], &prediction["label"]]
        );
    }
    assert!(winners.iter().any(|row| row["layer0.0"] != winners[0]["layer0.0"]));
    assert!(image::open(bench.path("out/kernels-0.png")).unwrap().width() > 500);

    bench.refuses("inspect run --out run", &["new or empty"]);
    bench.refuses("inspect bars.csv", &["bars.csv"]);
}

#[test]
fn the_baseline_has_weights_but_no_winners() {
    let bench = trained(r#"{"backprop": {}}"#);
    let model = bench.json("inspect run --out out");
    assert_eq!(model["label_rule"], "backprop");
    let weights = weights(&bench);
    assert_eq!(weights.len(), model["weights"].as_array().unwrap().len());
    assert!(weights.values().any(|(_, values)| values.len() >= 784));
    bench.refuses("inspect run --out more --winners bars.csv", &["baseline"]);
}
