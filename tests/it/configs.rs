//! Config files, `--set`, `init` and `schema`.

use serde_json::json;

use crate::bench::Bench;

#[test]
fn every_built_in_config_survives_being_printed_and_read() {
    let bench = Bench::new();
    for listed in bench.json("configs").as_array().unwrap() {
        let name = listed["name"].as_str().unwrap();
        assert_ne!(listed["description"], "", "{name}");
        let printed = bench.ok(&format!("init {name}"));
        bench.write("copy.json", &printed);
        let whole = bench.ok(&format!("init {name} --full"));
        assert_eq!(bench.ok("init copy.json --full"), whole);
        assert!(2 * printed.lines().count() < whole.lines().count(), "{printed}");
    }
}

#[test]
fn the_schema_has_every_top_level_key() {
    let bench = Bench::new();
    let schema = bench.json("schema");
    for key in bench.json("init --full").as_object().unwrap().keys() {
        assert!(schema["properties"][key].is_object(), "{key}");
    }
}

#[test]
fn set_reaches_defaults_list_entries_and_sections_that_were_off() {
    let bench = Bench::new();
    bench.write("empty.json", "\u{feff}{}\r\n");
    let config = bench.json(
        "init empty.json --set layers.0.area_size=12 --set schedule.order=neuron --seed 9 \
         --set backprop.hidden.1=5 --set train.phases.0.classes=[1,\"a\"] --set test.noise=0.1",
    );
    assert_eq!(config["layers"][0]["area_size"], 12);
    assert_eq!(config["schedule"]["order"], "neuron");
    assert_eq!(config["seed"], 9);
    assert_eq!(config["backprop"]["hidden"], json!([256, 5]));
    assert_eq!(config["train"]["phases"][0]["classes"], json!([1, "a"]));
    assert_eq!(config["test"]["noise"], 0.1);
}

#[test]
fn a_bad_setting_is_refused_by_name_and_leaves_no_folder() {
    let bench = Bench::new();
    let cases: [(&str, &[&str]); 14] = [
        ("layers.0.area_sise=4", &["`layers.0.area_sise`", "nearest is `layers.0.area_size`"]),
        ("prunning.enabled=true", &["`prunning`", "nearest is `pruning`"]),
        ("train.variations.zom=1", &["nearest is `train.variations.zoom`"]),
        ("layers.0.area_size=many", &["layers.0.area_size", "many"]),
        ("layers.0.area_size=0", &["layers.0.area_size"]),
        ("layers.7.areas=2", &["`layers` is a list"]),
        ("schedule.order=sideways", &["schedule.order", "layered"]),
        ("seed=-1", &["seed", "-1"]),
        ("seed.low=1", &["has no `low`"]),
        ("train.passes=0", &["train.passes"]),
        ("data.validation=1", &["data.validation", "below 1"]),
        ("test.occlusion.size=99", &["test.occlusion.size", "99"]),
        ("data.name=mnist", &["named/mnist", "train-images"]),
        ("seed", &["PATH=VALUE"]),
    ];
    for (setting, words) in cases {
        bench.refuses(&format!("run --out run --set {setting}"), words);
        assert!(!bench.path("run").exists(), "{setting}");
    }
}

#[test]
fn a_bad_config_file_is_refused_with_the_place() {
    let bench = Bench::new();
    let cases = [
        ("{\n\"seed\": 1,\n}".to_owned(), "line 3"),
        ("<!DOCTYPE html>".to_owned(), "line 1"),
        ("[]".to_owned(), "JSON object"),
        ("{\"trian\": {}}".to_owned(), "nearest is `train`"),
        ("[".repeat(100_000), "recursion limit"),
        (" ".repeat(2 << 20), "1 MiB"),
    ];
    for (text, cause) in cases {
        bench.write("bad.json", text);
        bench.refuses("run bad.json", &["bad.json", cause]);
    }
    bench.refuses("run mnits", &["mnits", "mnist", "--train"]);
}
