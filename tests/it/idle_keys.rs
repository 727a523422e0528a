//! The warnings for keys that cannot act.

use crate::bench::{Bench, SMALL};

/// The lines that `line` prints on stderr and that are warnings.
#[track_caller]
fn warnings(bench: &Bench, line: &str) -> Vec<String> {
    let (_, stderr) = bench.expect(0, line);
    stderr.lines().filter(|line| line.starts_with("warning:")).map(String::from).collect()
}

#[test]
fn a_key_is_warned_of_by_name_until_it_can_act() {
    let bench = Bench::new();
    bench.write("empty.json", "{}");
    let cases = [
        ("pruning.threshold=0.2", "pruning.enabled=false", "pruning.enabled=true"),
        ("pruning.neurons=0.5", "pruning.enabled=false", "pruning.enabled=true"),
        ("layers.0.field.kernel=3", "layers.0.field.kind=all", "layers.0.field.kind=window"),
        ("label.min_rate=0.1", "label.rule=margin", "label.rule=winner"),
        ("label.standardise=true", "label.rule=discriminant", "label.rule=margin"),
        ("schedule.sweeps=1", "schedule.order=area", "schedule.order=layered"),
        ("schedule.sweeps=2", "layers.1.areas=4", "layers.0.areas=4"),
    ];
    for (setting, idle, acting) in cases {
        let with = |it| warnings(&bench, &format!("init empty.json --set {setting} --set {it}"));
        let (found, key) = (with(idle), setting.split_once('=').unwrap().0);
        assert!(found.len() == 1 && found[0].contains(&format!("`{key}`")), "{key}: {found:?}");
        assert_eq!(with(acting), [""; 0], "{key}");
    }
}

#[test]
fn a_run_and_a_sweep_each_warn_once() {
    let bench = Bench::new();
    let settings = format!("{SMALL} --set train.max_frames=400 --set label.min_rate=0.1");
    for command in ["run sample", "sweep sample --vary layers.0.threshold=0.2,0.4"] {
        let found = warnings(&bench, &format!("{command} {settings} --threads 1"));
        let count = found.iter().filter(|line| line.contains("`label.min_rate`")).count();
        assert_eq!(count, 1, "{command}: {found:?}");
    }
}

#[test]
fn a_delay_on_stills_is_warned_of() {
    let (bench, link) = (Bench::new(), r#"[{"from":"layer0","delay":1,"kernel":1,"moves":1}]"#);
    let run =
        format!("run sample {SMALL} --set train.max_frames=200 --set layers.0.more_fields={link}");
    let is_warned = |line: &str| warnings(&bench, line).iter().any(|it| it.contains(".delay`"));
    assert!(is_warned(&format!("{run} --out stills")));
    assert!(!is_warned(&format!("{run} --out clips --set train.variations.frames=4")));
}

#[test]
fn no_built_in_config_has_a_key_that_cannot_act() {
    let bench = Bench::new();
    for listed in bench.json("configs").as_array().unwrap() {
        let name = listed["name"].as_str().unwrap();
        assert_eq!(warnings(&bench, &format!("init {name}")), [""; 0], "{name}");
    }
}
