//! Runs that are killed, stopped, starved of disk or started twice.

use std::os::unix::process::ExitStatusExt;

use serde_json::Value;

use crate::bench::{BINARY, Bench, SMALL, ended, kill, number, wait_for};
use crate::models::same_model;
use crate::safety::send;

/// A checkpoint after every batch, so that kills land in and between their writes.
const OFTEN: &str = "--set record.checkpoint_seconds=0 --set record.interval=100";

/// Clips with state that carries over, pruning and validation: all that a checkpoint must hold.
const DEMANDING: &str = "--set train.variations.frames=3 --set train.max_frames=6000 \
                         --set pruning.enabled=true --set data.validation=0.05";

fn intervals_done(bench: &Bench) -> usize {
    let metrics = std::fs::read_to_string(bench.path("run/metrics.csv")).unwrap_or_default();
    metrics.lines().count().saturating_sub(1)
}

/// Finishes `run`, and checks that it equals a run of its config that nothing disturbed.
fn resumes_to_the_unbroken_result(bench: &Bench) -> Value {
    let resumed = bench.json("run --resume run");
    let unbroken = bench.json("run run/config.json --out unbroken");
    for name in ["model_digest", "accuracy", "validation_accuracy", "train_frames"] {
        assert_eq!(resumed[name], unbroken[name], "{name}");
    }
    assert!(same_model(
        &bench.read("run/model.safetensors"),
        &bench.read("unbroken/model.safetensors")
    ));
    let curve = |run: &str| -> Vec<_> {
        let rows = bench.read_csv(&format!("{run}/metrics.csv")).into_iter();
        rows.map(|row| ["frame", "accuracy", "live_connections"].map(|it| row[it].clone()))
            .collect()
    };
    assert_eq!(curve("run"), curve("unbroken"));
    assert_eq!(bench.snapshot("run").len(), bench.snapshot("unbroken").len());
    assert!(unbroken.get("resumed_from_frame").is_none());
    resumed
}

fn survives_kills(settings: &str) {
    let bench = Bench::new();
    let mut child = bench.start(&format!("run {SMALL} {OFTEN} {DEMANDING} {settings} --out run"));
    wait_for(&mut child, || bench.path("run/run.json").exists());
    kill(child);
    for (threads, intervals) in [(1, 2), (2, 9), (5, 17), (1, 30)] {
        let mut child = bench.start(&format!("run --resume run --threads {threads}"));
        wait_for(&mut child, || intervals_done(&bench) >= intervals);
        kill(child);
    }
    assert!(number(&resumes_to_the_unbroken_result(&bench), "resumed_from_frame") >= 3000.0);
}

#[test]
fn a_network_that_is_killed_again_and_again_comes_to_the_same_model() {
    survives_kills("");
}

#[test]
fn so_does_the_baseline() {
    survives_kills("--set backprop.hidden=[16]");
}

#[test]
fn a_signal_leaves_a_checkpoint_and_says_how_to_go_on() {
    for name in ["INT", "TERM", "HUP"] {
        let bench = Bench::new();
        let mut child = bench.start(&format!("run {SMALL} --set train.passes=100000 --out run"));
        wait_for(&mut child, || bench.path("run/config.json").exists());
        bench.refuses("run --resume run", &["in use"]);
        bench.refuses("run --out run", &["in use"]);
        send(name, &child);
        let output = child.wait_with_output().unwrap();
        // A shell leaves its loop only if Ctrl-C is what ended the command.
        let wanted = if name == "INT" { (None, Some(2)) } else { (Some(1), None) };
        assert_eq!((output.status.code(), output.status.signal()), wanted);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(stderr.contains("areanet run --resume run"), "{stderr}");
        bench.ok("eval run/checkpoint.safetensors sample");
        bench.refuses("run --out run", &["unfinished", "--resume"]);
    }
}

#[test]
fn a_full_disk_leaves_the_last_checkpoint_whole() {
    let bench = Bench::new();
    let mut child = bench.start(&format!("run {SMALL} {OFTEN} {DEMANDING} --out run"));
    wait_for(&mut child, || intervals_done(&bench) >= 3);
    kill(child);
    let checkpoint = bench.read("run/checkpoint.safetensors");

    // A limit on the size of files makes writes fail part-way, as a full disk does.
    let limited = r#"trap '' XFSZ; ulimit -f 40; exec "$0" run --resume run"#;
    let (_, stderr) = ended(1, bench.program("sh").args(["-c", limited, BINARY]).output().unwrap());
    assert!(stderr.contains("cannot write run/checkpoint.safetensors"), "{stderr}");
    assert!(checkpoint == bench.read("run/checkpoint.safetensors"));
    resumes_to_the_unbroken_result(&bench);
}

#[test]
fn changed_data_and_a_damaged_checkpoint_are_noticed() {
    let bench = Bench::new();
    let write_data = |seed| bench.write_bars("bars.csv", &[("a", 3), ("b", 12)], 100, seed);
    write_data(1);
    let line =
        format!("run sample --train bars.csv {SMALL} {OFTEN} --set train.passes=60 --out run");
    let mut child = bench.start(&line);
    wait_for(&mut child, || intervals_done(&bench) >= 1);
    kill(child);

    write_data(2);
    bench.refuses("run --resume run", &["has changed"]);
    write_data(1);
    bench.write("run/checkpoint.safetensors", &bench.read("run/checkpoint.safetensors")[..5000]);
    bench.refuses("run --resume run", &["checkpoint.safetensors", "delete it"]);
    std::fs::remove_file(bench.path("run/checkpoint.safetensors")).unwrap();
    assert_eq!(resumes_to_the_unbroken_result(&bench)["resumed_from_frame"], 0);
    bench.refuses("run --resume nowhere", &["nowhere", "no run"]);
}

#[test]
fn a_run_of_the_first_release_on_a_table_of_decimals_is_resumed_unless_that_has_changed() {
    let (bench, table) = (Bench::new(), include_str!("../fixtures/table-v1/table.csv"));
    bench.write("run/run.json", include_str!("../fixtures/table-v1/run.json"));
    bench.write("table.csv", table.replace("49.3", "49.4"));
    bench.refuses("run --resume run", &["has changed"]);
    bench.write("table.csv", table);
    bench.expect(0, "run --resume run");
}
