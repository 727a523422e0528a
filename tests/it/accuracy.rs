//! The published accuracies, mostly as the mean of three seeds. They need MNIST, so they are ignored
//! unless asked for, as `scripts/test` does where it has been fetched.

use std::process::Command;

use serde_json::Value;

use crate::bench::{BINARY, Bench, ended, number};

/// The summaries of three seeds of `areanet run` with `line`.
fn runs(line: &str) -> Runs {
    seeded_runs(line, 3)
}

fn seeded_runs(line: &str, seeds: usize) -> Runs {
    let bench = Bench::new();
    let run = |seed: usize| {
        let mut command = Command::new(BINARY);
        command
            .args(format!("run {line} --json --threads 1 --seed {seed} --out").split_whitespace());
        let output = command
            .arg(bench.path(&seed.to_string()))
            .env("AREANET_OFFLINE", "1")
            .output()
            .unwrap();
        let mut summary: Value = serde_json::from_str(&ended(0, output).0).unwrap();
        let last = bench.read_csv(&format!("{seed}/metrics.csv")).pop();
        for (name, cell) in last.unwrap().into_iter().filter(|(name, _)| name.contains('.')) {
            summary[name] = cell.parse::<f64>().ok().into();
        }
        summary
    };
    Runs((0..seeds).map(run).collect())
}

struct Runs(Vec<Value>);

impl Runs {
    fn mean(&self, figure: &str) -> f64 {
        self.0.iter().map(|summary| number(summary, figure)).sum::<f64>() / self.0.len() as f64
    }

    fn percent(&self) -> f64 {
        100.0 * self.mean("accuracy")
    }
}

#[test]
#[ignore = "needs MNIST"]
fn each_config_reaches_its_accuracy() {
    for (config, least) in [
        ("mnist-single-layer", 95.5),
        ("mnist-fixed-cnn", 97.0),
        ("mnist-classes-in-turn", 96.0),
        ("mnist-race", 98.7),
        ("mnist-live", 98.7),
        ("mnist-race-99", 99.1),
    ] {
        let runs = runs(config);
        assert!(runs.percent() >= least, "{config} scores {}", runs.percent());
    }
}

#[test]
#[ignore = "needs MNIST"]
fn the_flagship_learns_as_well_in_random_order() {
    let whole = seeded_runs("mnist", 1);
    assert!(whole.percent() >= 98.6, "{}", whole.percent());
    let layered = seeded_runs("mnist --set schedule.order=layered", 1);
    assert!((whole.percent() - layered.percent()).abs() <= 0.2);
}

#[test]
#[ignore = "needs MNIST"]
fn pruning_costs_little_accuracy() {
    let whole = seeded_runs("mnist-pruned --set pruning.enabled=false", 1);
    let pruned = seeded_runs("mnist-pruned", 1);
    assert!(pruned.percent() >= (whole.percent() - 0.2).max(98.6), "{}", pruned.percent());
    assert!(pruned.mean("live_connections") <= 0.15 * pruned.mean("initial_connections"));
    assert!(pruned.mean("graph_bytes") <= 0.4 * whole.mean("graph_bytes"));
    assert!(pruned.mean("graph_bytes") <= 16.0 * pruned.mean("live_connections"));
    for projection in ["input-layer0", "layer0-label"] {
        assert!(pruned.mean(&format!("{projection}.sorted_established")) >= 0.95);
    }
}

#[test]
#[ignore = "needs MNIST"]
fn eight_areas_beat_one() {
    let eight = runs("mnist-aspects");
    let one = runs("mnist-aspects --set layers.0.areas=1");
    assert!(eight.percent() >= one.percent() + 6.0, "{} and {}", eight.percent(), one.percent());
}
