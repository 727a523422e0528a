//! No command loses work, destroys an input, opens a private file to others, or aborts.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::bench::{BINARY, Bench, SMALL, ended};

const MODEL: &str = "run/model.safetensors";

/// A bench with a trained `run`, and `line.jsonl`, which teaches it the class `new`.
fn trained() -> Bench {
    let bench = Bench::new();
    bench.ok(&format!("run {SMALL} --set train.max_frames=300 --out run"));
    bench.write("line.jsonl", format!("{}\n", json!({"frame": vec![200; 784], "label": "new"})));
    bench
}

/// Starts `script` in a shell in which `$0` is the command.
fn shell(bench: &Bench, script: &str) -> Child {
    bench.program("sh").args(["-c", script, BINARY]).stdin(Stdio::piped()).spawn().unwrap()
}

pub fn send(signal: &str, child: &Child) {
    let line = format!("kill -{signal} {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

fn mode(bench: &Bench, name: &str) -> u32 {
    fs::metadata(bench.path(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_stream_under_nohup_outlives_its_terminal() {
    let bench = trained();
    let mut child = shell(&bench, r#"trap '' HUP; exec "$0" stream run --learn"#);
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for _ in 0..3 {
        child.stdin.as_ref().unwrap().write_all(&bench.read("line.jsonl")).unwrap();
        assert!(answers.next().unwrap().unwrap().contains("confidence"));
        send("HUP", &child);
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    ended(0, child.wait_with_output().unwrap());
    assert_eq!(bench.json("inspect run")["frames_learned"], 303);
}

#[test]
fn a_save_keeps_the_mode_and_copies_get_it_too() {
    for private in [0o600, 0o660] {
        let bench = trained();
        fs::set_permissions(bench.path(MODEL), Permissions::from_mode(private)).unwrap();
        bench.ok("stream run line.jsonl --learn --out more");
        bench.ok("stream run line.jsonl --learn");
        for name in [MODEL, "run/model.safetensors.orig", "more"] {
            assert_eq!(mode(&bench, name), private, "{name}");
        }
        fs::set_permissions(bench.path("run/report.html"), Permissions::from_mode(private))
            .unwrap();
        bench.ok("report run");
        assert_eq!(mode(&bench, "run/report.html"), private);
    }
}

#[test]
fn a_save_goes_through_a_link_and_leaves_it_a_link() {
    let bench = trained();
    bench.write("disk/old.png", "old");
    symlink("disk/old.png", bench.path("picture.png")).unwrap();
    symlink("disk/new.safetensors", bench.path("model")).unwrap();
    bench.ok("imagine run --out picture.png");
    bench.ok("stream run line.jsonl --learn --out model");
    assert!(bench.path("picture.png").is_symlink() && bench.path("model").is_symlink());
    assert!(bench.read("disk/old.png").starts_with(b"\x89PNG"));
    assert!(bench.ok("inspect disk/new.safetensors").contains("new"));
}

#[test]
fn no_command_writes_over_its_own_input() {
    let bench = trained();
    bench.ok("imagine run --label 1 --out one.png");
    for name in ["pictures/a/1.png", "pictures/a/2.png", "pictures/b/1.png", "pictures/b/2.png"] {
        bench.write(name, bench.read("one.png"));
    }
    bench.write("model.png", bench.read(MODEL));
    bench.write("config.gif", "{}");
    symlink("pictures/a/1.png", bench.path("link.png")).unwrap();
    symlink("../../one.png", bench.path("pictures/b/3.png")).unwrap();
    let sweep = "sweep sample --set train.max_frames=50 --set test.max_frames=50 --out sweep";
    bench.ok(sweep);
    let files = || [".", "pictures/a", "sweep"].map(|folder| bench.snapshot(folder));
    let before = files();
    for line in [
        "imagine run --given one.png --out ./one.png",
        "imagine run --given pictures --out pictures/a/1.png",
        "imagine run --given pictures --out link.png",
        "imagine run --given pictures --out one.png",
        "imagine model.png --out model.png",
        "preview config.gif --out config.gif",
        &format!("{sweep} --train sweep/results.csv"),
    ] {
        bench.refuses(line, &["would destroy the input"]);
    }
    bench.refuses("run --train pictures --out pictures", &["not empty"]);
    bench.refuses("inspect run --out run", &["holds files"]);
    bench.refuses("stream run line.jsonl --learn --out line.jsonl", &["exists already"]);
    assert!(before == files());
    bench.ok("imagine run --given pictures/a --out one.png");
}

#[test]
fn names_from_files_never_act_on_the_terminal() {
    let bench = Bench::new();
    let name = "a\u{1b}]0;title\u{7}\u{9b}2J";
    bench.write_bars("bars.csv", &[(name, 3), ("b", 12)], 40, 1);
    bench.write("config.json", json!({"description": name}).to_string());
    bench.write("line.jsonl", json!({"frame": vec![0; 784], name: 1}).to_string());
    for (status, line) in [
        (0, "run config.json --train bars.csv --out run".to_owned()),
        (0, "inspect run".into()),
        (0, "inspect run --json".into()),
        (0, "eval run bars.csv".into()),
        (0, "imagine run".into()),
        (0, "stream run line.jsonl".into()),
        (2, format!("eval run {name}")),
        (2, format!("eval run bars.csv {name}")),
    ] {
        let (stdout, stderr) = bench.expect(status, &line);
        let said = stdout + &stderr;
        assert!(!said.contains(|it: char| it.is_control() && it != '\n'), "{line:?}: {said:?}");
    }
    assert_eq!(bench.json("inspect run")["classes"][0], name);
}

#[test]
fn a_model_too_large_for_its_file_is_refused_before_training() {
    let bench = Bench::new();
    // A backslash takes four bytes there.
    let names = ["a", "b"].map(|letter| letter.to_owned() + &"\\".repeat(1_600_000));
    let rows = (0..2).map(|row| format!("{row},{}\n", names[row]));
    bench.write("long.csv", format!("size,label\n{}", rows.collect::<String>()));
    bench.write("endless.json", json!({"layers": [], "train": {"passes": 1_000_000}}).to_string());
    for command in ["run", "sweep"] {
        let line = format!("{command} endless.json --train long.csv --test long.csv --out out");
        bench.refuses(&line, &["a model file has room for 12"]);
        assert!(!bench.path("out").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn too_little_memory_is_a_refusal() {
    let bench = Bench::new();
    for kib in [200_000, 400_000, 800_000] {
        let large = "--set layers.0.field.kind=all --set layers.0.areas=1024 \
                     --set layers.0.area_size=512";
        let run =
            format!(r#"ulimit -v {kib}; exec "$0" run mnist-original --train sample {large}"#);
        let (_, stderr) = ended(2, shell(&bench, &run).wait_with_output().unwrap());
        assert!(stderr.contains("memory") && stderr.contains("ulimit -v"), "{stderr}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_system_with_no_locks_works() {
    let bench = trained();
    // What Lustre and NFS answer when they are mounted without locks.
    for error in ["ENOSYS", "ENOLCK"] {
        let source = format!("#include <errno.h>\nint flock() {{ errno = {error}; return -1; }}\n");
        bench.write("no-locks.c", source);
        let short = "sample --set train.max_frames=50 --set test.max_frames=50";
        let script = format!(
            r#"set -e; cc -shared -fPIC -o no-locks.so no-locks.c; export LD_PRELOAD=./no-locks.so
            "$0" run {short} --out run-{error}
            "$0" sweep {short} --shard 0/2 --out sweep-{error}
            "$0" stream run line.jsonl --learn --out {error}"#
        );
        ended(0, shell(&bench, &script).wait_with_output().unwrap());
        assert_eq!(bench.read_csv(&format!("sweep-{error}/results.csv")).len(), 1);
        assert!(bench.ok(&format!("inspect {error}")).contains("new"));
    }
}

#[test]
fn a_requeued_slurm_task_follows_its_own_plan() {
    let bench = Bench::new();
    let config = |size: u32| {
        let short = json!({"max_frames": 50});
        json!({"layers": [{"areas": 4, "area_size": size}], "train": short, "test": short})
    };
    let task = |job: &str, restarts: &str, seeds: &str| {
        let mut task = bench.program(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/slurm-sweep"));
        task.args(["sweep", "net.json", "--vary", seeds]).env("AREANET", BINARY);
        task.envs([("SLURM_ARRAY_TASK_ID", "0"), ("SLURM_ARRAY_TASK_COUNT", "1")]);
        task.envs([("SLURM_ARRAY_JOB_ID", job), ("SLURM_RESTART_COUNT", restarts)]);
        ended(0, task.output().unwrap());
        let rows = bench.read_csv("sweep/results.csv");
        rows.iter().map(|row| row["job"].clone()).collect::<Vec<_>>()
    };
    bench.write("net.json", config(4).to_string());
    let first = task("7", "0", "seed=1,2");
    bench.write("net.json", config(6).to_string());
    // This one was pre-empted before it had written any plan.
    assert_eq!(task("8", "1", "seed=3,4,5").len(), 3);
    assert_eq!(task("7", "1", "seed=1,2"), first);
}
