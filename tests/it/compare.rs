//! `areanet compare`.

use serde_json::json;

use crate::bench::{Bench, SMALL};

fn two_runs() -> Bench {
    let bench = Bench::new();
    let short = format!("run {SMALL} --set train.max_frames=600");
    bench.ok(&format!("{short} --out a"));
    bench.ok(&format!("{short} --set layers.0.hold=0.5 --set retina={{}} --out <b>"));
    bench
}

#[test]
fn it_gives_what_differs_the_figures_and_the_curves() {
    let bench = two_runs();
    let compared = bench.json("compare a <b>");
    assert_eq!(compared["settings"].as_object().unwrap().keys().len(), 2, "{compared}");
    assert_eq!(compared["settings"]["layers.0.hold"], json!([0.0, 0.5]));
    let accuracies =
        ["a", "<b>"].map(|run| bench.read_json(&format!("{run}/summary.json"))["accuracy"].clone());
    assert_eq!(compared["figures"]["accuracy"], json!(accuracies));

    let (text, said) = bench.expect(0, "compare a <b>");
    let row = |name| text.lines().find(|line| line.starts_with(name)).unwrap().split_whitespace();
    assert!(row("retina").eq(["retina", "–", "on"]), "{text}");
    let chart: String = text.lines().filter_map(|line| Some(line.split_once('|')?.1)).collect();
    assert!(
        chart.contains('A') && chart.contains('B') && !said.contains("warning"),
        "{text}{said}"
    );
    let page = String::from_utf8(bench.read("compare.html")).unwrap();
    assert!(page.contains("Learning curves") && page.contains("B &lt;b&gt;"));

    // The first release's configs lack keys, and were split at random.
    let mut config = bench.read_json("a/config.json");
    config.as_object_mut().unwrap().remove("heads");
    config["data"].as_object_mut().unwrap().remove("split");
    bench.write("a/config.json", config.to_string());
    let (text, said) = bench.expect(0, "compare a <b>");
    assert!(!text.contains("heads") && said.contains("same test, as data.split differs"), "{said}");
}

#[test]
fn it_refuses_what_is_no_run_and_replaces_no_page_of_the_users() {
    let bench = two_runs();
    bench.refuses("compare a", &["2"]);
    bench.refuses("compare a nowhere", &["nowhere", "folder of a run"]);
    bench.refuses("compare a a a a a a a a a", &["2 to 8"]);
    bench.write("compare.html", "<!DOCTYPE html><html lang=\"en\"><p>mine");
    assert!(bench.expect(2, "compare a a").1.contains("--report"));
    assert!(bench.read("compare.html").ends_with(b"mine"));
}
