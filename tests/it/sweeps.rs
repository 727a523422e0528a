//! `areanet sweep`.

use crate::bench::{Bench, Row, ended, kill, wait_for};

const SHORT: &str = "sweep sample --set train.max_frames=400 --set test.max_frames=100 --threads 1";
const GRID: &str = "--vary layers.0.area_size=4,8,12 --vary schedule.order=area,layered --seeds 2";

/// The rows of `results.csv`, less what depends on the clock.
fn results(bench: &Bench, folder: &str) -> Vec<Row> {
    let mut rows = bench.read_csv(&format!("{folder}/results.csv"));
    for row in &mut rows {
        row.retain(|name, _| !name.ends_with("_seconds") && name != "resumed_from_frame");
    }
    rows
}

fn jobs_begun(bench: &Bench, folder: &str) -> usize {
    std::fs::read_dir(bench.path(folder).join("jobs")).map_or(0, Iterator::count)
}

#[test]
fn shards_side_by_side_jobs_and_a_killed_sweep_all_give_one_sweeps_rows() {
    let bench = Bench::new();
    bench.ok(&format!("{SHORT} {GRID} --out one"));
    let one = results(&bench, "one");
    assert_eq!(one.len(), 12);
    assert!(one.iter().all(|row| row["error"].is_empty() && !row["model_digest"].is_empty()));
    let accuracy = |row: &Row| row["validation_accuracy"].parse::<f64>().unwrap();
    let sums = one.chunks(2).map(|seeds| seeds.iter().map(accuracy).sum::<f64>());
    assert!(sums.is_sorted_by(|better, worse| better + 1e-9 >= *worse));
    assert!(bench.path("one/report.html").exists());

    let shards =
        [0, 1, 2].map(|n| bench.start(&format!("{SHORT} {GRID} --out three --shard {n}/3")));
    for shard in shards {
        assert!(ended(0, shard.wait_with_output().unwrap()).1.contains("4 jobs run"));
    }
    assert_eq!(results(&bench, "three"), one);

    let mut child =
        bench.start(&format!("{SHORT} {GRID} --set record.checkpoint_seconds=0 --out killed"));
    wait_for(&mut child, || jobs_begun(&bench, "killed") >= 4);
    kill(child);
    let (_, stderr) = bench.expect(0, "sweep --resume killed --jobs 2 --threads 1");
    assert!(!stderr.contains(" 0 reused"), "{stderr}");
    assert_eq!(results(&bench, "killed"), one);

    let best = bench.json(&format!("run one/jobs/{}/config.json", one[0]["job"]));
    assert_eq!(best["model_digest"], one[0]["model_digest"]);
    let figures = best.as_object().unwrap().keys().filter(|&name| name != "per_class");
    let columns = &bench.read_csv("one/results.csv")[0];
    figures.for_each(|name| assert!(columns.contains_key(name), "{name}"));
}

#[test]
fn a_wider_sweep_reuses_jobs_but_a_changed_config_or_changed_data_does_not() {
    let bench = Bench::new();
    let write_data = |seed| bench.write_bars("bars.csv", &[("a", 3), ("b", 12)], 60, seed);
    let says = |more: &str, counts: &str| {
        let line = format!("{SHORT} --train bars.csv --vary layers.0.area_size={more}");
        let (_, stderr) = bench.expect(0, &line);
        assert!(stderr.contains(counts), "{stderr}");
    };
    write_data(1);
    says("4,8", "2 jobs run, 0 reused");
    says("2,4,8 --set description=wider", "1 jobs run, 2 reused");
    says("4,8 --set train.passes=7", "2 jobs run, 0 reused");
    write_data(2);
    says("4,8", "2 jobs run, 0 reused");
    says("4 --keep-models", "1 jobs run, 0 reused");
    let job = &results(&bench, "runs/sweep-bars-area_size")[0]["job"];
    bench.ok(&format!("predict runs/sweep-bars-area_size/jobs/{job} bars.csv"));
}

#[test]
fn zip_takes_rows_and_values_may_be_json() {
    let bench = Bench::new();
    let vary = r#"--vary backprop.hidden=[8,4],[6] --vary description="=a,b",c"#;
    bench.ok(&format!("{SHORT} {vary} --zip --out zip"));
    let mut rows = results(&bench, "zip");
    rows.sort_by_key(|row| row["backprop.hidden"].clone());
    let cells: Vec<_> =
        rows.iter().map(|row| [&row["backprop.hidden"], &row["description"]]).collect();
    assert_eq!(cells, [["[6]", "c"], ["[8,4]", "'=a,b"]]);
    assert_eq!(bench.read_json("zip/sweep.json")["paths"][0], "backprop.hidden");
}

#[test]
fn a_failed_job_is_a_row_and_is_tried_again() {
    let bench = Bench::new();
    let line = format!("{SHORT} --vary layers.0.area_size=4,8 --out sweep");
    bench.ok(&line);
    let whole = results(&bench, "sweep");
    std::fs::remove_dir_all(bench.path("sweep/jobs")).unwrap();
    let damaged = format!("sweep/jobs/{}/checkpoint.safetensors", whole[0]["job"]);
    bench.write(&damaged, "rubbish");

    bench.expect(1, &line);
    let rows = results(&bench, "sweep");
    assert_eq!(rows[0], whole[1]);
    assert!(rows[1]["error"].contains("checkpoint.safetensors") && rows[1]["accuracy"].is_empty());
    std::fs::remove_file(bench.path(&damaged)).unwrap();
    bench.ok(&line);
    assert_eq!(results(&bench, "sweep"), whole);
}

#[test]
fn every_job_is_checked_before_the_first_starts() {
    let bench = Bench::new();
    let cases: [(&str, &[&str]); 9] = [
        ("--vary layers.0.area_size=4,0", &["layers.0.area_size=0"]),
        ("--vary layers.0.areasize=4", &["nearest is `layers.0.area_size`"]),
        ("--vary test.occlusion.size=4,99", &["test.occlusion.size=99"]),
        ("--vary seed=1,2 --vary train.passes=1 --zip", &["one length"]),
        ("--vary seed=1 --vary seed=2", &["twice"]),
        ("--vary seed=1,,2", &["empty"]),
        ("--vary backprop.hidden=[1,2", &["bracket"]),
        ("--seeds 999999999999", &["100000"]),
        ("--shard 3/3", &["from 0"]),
    ];
    for (options, words) in cases {
        bench.refuses(&format!("{SHORT} {options} --out sweep"), words);
        assert!(!bench.path("sweep").exists(), "{options}");
    }
}

#[test]
fn a_path_that_changes_nothing_is_pointed_out() {
    let grid = "--vary pruning.threshold=0.1,0.5 --vary layers.0.area_size=4,8";
    let (_, stderr) = Bench::new().expect(0, &format!("{SHORT} {grid}"));
    assert!(stderr.contains("varying pruning.threshold changed no model"), "{stderr}");
    assert!(!stderr.contains("varying layers"), "{stderr}");
}

#[test]
fn seeds_are_given_in_one_way() {
    Bench::new().refuses(&format!("{SHORT} --vary seed=1,2 --seeds 2"), &["`seed`", "--seeds"]);
}

#[test]
fn a_stored_sweep_of_an_earlier_version_keeps_its_split_its_jobs_and_its_checkpoints() {
    let bench = Bench::new();
    let stored = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sweep-v1");
    for name in [
        "sweep.json",
        "jobs/9de9caba6c865972/config.json",
        "jobs/9de9caba6c865972/summary.json",
        "jobs/bde9ab02cf0c95c4/config.json",
        "jobs/bde9ab02cf0c95c4/checkpoint.safetensors",
    ] {
        bench.write(&format!("sweep/{name}"), std::fs::read(stored.join(name)).unwrap());
    }
    for counts in ["1 jobs run, 1 reused", "0 jobs run, 2 reused"] {
        let (_, stderr) = bench.expect(0, "sweep --resume sweep --threads 1");
        assert!(stderr.contains(counts), "{stderr}");
    }
    assert_eq!(jobs_begun(&bench, "sweep"), 2);
    assert_eq!(bench.read_json("sweep/sweep.json")["config"]["data"]["split"], "random");

    // What that version gave when it resumed the sweep itself.
    let rows = bench.read_csv("sweep/results.csv");
    assert_eq!(rows[0]["resumed_from_frame"], "588");
    assert_eq!(rows[0]["model_digest"], "06a3a6a82b4823e7");
    assert_eq!(rows[1]["model_digest"], "3de612a361b32190");
}
