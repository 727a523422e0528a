//! The report of a run.

use std::fs;

use serde_json::json;

use crate::folder::{Folder, SCRIPT, details};

#[test]
fn a_pruned_run_gets_every_chart() {
    let run = Folder::run();
    let page = run.report();
    assert_eq!(
        run.charts().join(" "),
        "confusion cut-and-regrown kernels-0 kernels-0-before-pruning learning-curve list-order \
         live-connections memory neurons-in-use speed weights-in-out wins"
    );
    for shown in ["98.71%", "10,000 items", "40% of those at the start", "4.8 kB", "--frames:2"] {
        assert!(page.contains(shown), "{shown}");
    }
    assert!(!page.contains(SCRIPT) && !page.contains("<img src=x"));
    assert!(run.texts("confusion").contains(&SCRIPT.into()));
    // 300 and 310 cuts add up to more than the 600 that an axis would otherwise end at.
    assert!(run.texts("cut-and-regrown").contains(&"800".into()));
}

#[test]
fn one_interval_of_a_learner_without_kernels_on_a_table() {
    let run = Folder::run();
    run.put(
        "metrics.csv",
        "\u{feff}frame,seconds,accuracy,frames_per_second\r\n100,0.1,1,1000\r\n",
    );
    fs::remove_file(run.path().join("histograms.csv")).unwrap();
    let mut details = details(1, 1);
    for name in ["kernels", "kernels_before_pruning", "wins", "clip"] {
        details[name] = json!([]);
    }
    details["mistakes"] =
        json!([{"item": "row 17", "label": 1, "predicted": 0, "confidence": 0.6}]);
    run.put("details.json", details);

    let page = run.report();
    assert_eq!(run.charts(), ["confusion", "learning-curve", "speed"]);
    assert!(run.texts("speed").contains(&"1k".into()));
    assert_eq!(run.dots("learning-curve").len(), 1);
    assert!(page.contains("<td>row 17</td><td>cat &amp; dog</td>"));
    assert!(!page.contains("Kernels") && !page.contains("<img"));
}

#[test]
fn of_many_classes_the_confused_ones_are_shown() {
    let run = Folder::run();
    let mut details = details(4, 1);
    details["classes"] = (0..700).map(|class| format!("c{class}")).collect();
    let right = (0..700).map(|class| json!([class, class, 9]));
    details["confusion"] = right.chain([json!([654, 321, 5])]).collect();
    run.put("details.json", details);

    assert!(run.report().contains("Of 700 classes, these 20"));
    let texts = run.texts("confusion");
    assert!(["c654", "c321", "5"].iter().all(|text| texts.contains(&text.to_string())));
}

#[test]
fn a_long_run_on_large_pictures_stays_under_two_megabytes() {
    let run = Folder::run();
    let mut details = details(48, 3);
    for sheets in ["kernels", "kernels_before_pruning"] {
        details[sheets][0]["kernels"] = json!(vec![&details["clip"][0]["picture"]; 70]);
    }
    for examples in ["clip", "mistakes"] {
        details[examples] = json!(vec![&details[examples][0]; 70]);
    }
    run.put("details.json", details);
    let rows: String = (0..50_000).map(|frame| format!("{frame},0.{frame}\n")).collect();
    run.put("metrics.csv", format!("frame,accuracy\n{rows}"));
    let bin = |i| format!("{},p{},{}\n", i / 512, i / 64 % 8, i + 1);
    let rows: String = (0..51_200).map(bin).collect();
    run.put("histograms.csv", format!("frame,projection,count\n{rows}"));

    let size = run.report().len();
    assert!(size < 2_000_000, "{size}");
}

#[test]
fn names_from_the_files_cannot_steer_a_chart_out_of_its_folder() {
    let run = Folder::run();
    run.put("histograms.csv", "frame,projection,from,to,count\n1,/../../out,0,1,5\n");
    run.report();
    assert!(run.charts().contains(&"weights--------out".into()));
}

#[test]
fn damaged_files_are_named_and_the_earlier_page_is_kept() {
    let changed = |pointer: &str, value| {
        let mut details = details(4, 1);
        *details.pointer_mut(pointer).unwrap() = value;
        details.to_string()
    };
    let cases = [
        ("summary.json", "{\"accuracy\": ".into(), "line 1 column 13"),
        ("summary.json", "[1]".into(), "expected a map"),
        (
            "metrics.csv",
            "frame,accuracy\n1,0.5\n2,high\n".into(),
            "line 3 has `high` for `accuracy`",
        ),
        ("metrics.csv", "frame,accuracy\n1,0.5\n2".into(), "line: 3"),
        ("metrics.csv", String::new(), "no column `frame`"),
        ("histograms.csv", "frame,projection\n1,a\n".into(), "no column `count`"),
        (
            "details.json",
            changed("/confusion/0/1", json!(3)),
            "class 3, but `classes` names only 3",
        ),
        ("details.json", changed("/clip/0/picture/pixels", json!([1])), "does not fill"),
        ("details.json", changed("/kernels/0/kernels/1/shape/width", json!(u64::MAX)), "`layer0`"),
    ];
    for (file, contents, expected) in cases {
        let run = Folder::run();
        let page = run.report();
        run.put(file, contents);
        let error = run.error();
        assert!(
            error.contains(&format!("{file} is damaged")) && error.contains(expected),
            "{error}"
        );
        assert_eq!(run.get("report.html"), page);
    }
}

#[test]
fn missing_files_are_named() {
    assert!(Folder::empty().error().contains("no summary.json and no results.csv"));
    for file in ["config.json", "metrics.csv", "details.json"] {
        let run = Folder::run();
        fs::remove_file(run.path().join(file)).unwrap();
        assert!(run.error().contains(file));
    }
}

#[test]
fn charts_that_repeat_another_are_dropped() {
    let charts = |rows: &str| {
        let run = Folder::run();
        let columns = "frame,accuracy,l.accuracy,l.dead,l.in_use,in-out.live,in-out.bytes";
        run.put("metrics.csv", format!("{columns}\n{rows}"));
        run.report();
        ["layer-accuracy", "neurons-in-use", "live-connections", "memory", "dead-neurons"]
            .map(|name| run.charts().contains(&name.into()))
    };
    assert_eq!(
        charts("1,.5,.5,.3,.7,9,80\n2,.6,.6,.1,.9,9,80"),
        [false, false, false, false, true]
    );
    assert_eq!(charts("1,.5,.5,.3,.7,9,80\n2,.6,.4,.1,.5,8,70"), [true; 5]);
}

#[test]
fn a_first_speed_that_counts_the_preparation_is_left_out() {
    let dots = |first_speed: u32| {
        let run = Folder::run();
        let rows = format!("frame,seconds,frames_per_second\n100,5,{first_speed}\n200,5.1,1000");
        run.put("metrics.csv", rows);
        run.report();
        run.dots("speed").len()
    };
    // Only a lone point is drawn as a dot.
    assert_eq!([dots(20), dots(990)], [1, 0]);
}

#[test]
fn the_diagram_has_an_element_for_each_area_and_for_each_neuron_of_a_lone_one() {
    let layer = |name, areas: [u32; 2], area_size| {
        json!({
            "name": name, "areas": areas, "area_size": area_size, "rule": SCRIPT, "tied": false,
            "lateral": false, "expectation": 0.5, "silenced": [],
        })
    };
    let link = |from, to, delay| json!({"name": SCRIPT, "from": from, "to": to, "field": "", "delay": delay, "initial": 9, "live": 4});
    let network = json!({
        "layers": [layer("input", [900, 900], 1), layer(SCRIPT, [2, 3], 8), layer("label", [1, 1], 4)],
        "links": [link(0, 1, 0), link(1, 1, 1), link(1, 2, 0), link(7, 2, 0)],
        "heads": [{"name": "head0", "rule": "trust", "from": [1, 9]}],
    });
    let svg = areanet_report::diagram_svg(&serde_json::from_value(network).unwrap());
    let diagram = roxmltree::Document::parse(&svg).unwrap();
    let count = |name| diagram.descendants().filter(|node| node.has_attribute(name)).count();
    let names = ["data-layer", "data-area", "data-neuron", "data-link", "data-head"];
    assert_eq!(names.map(count), [3, 6 + 1, 4, 3, 1]);
    assert!(!svg.contains(SCRIPT) && !svg.contains("NaN"));
}
