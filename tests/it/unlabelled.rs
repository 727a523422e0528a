//! Learning with few labels or none.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use image::GrayImage;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::bench::{Bench, number, rows};

/// Rows along two interlocking arcs, which no straight line parts. Row `n` is on arc `n % 2`.
fn arcs(count: usize, seed: u64, has_labels: bool) -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut text = format!("id,width,height{}\n", if has_labels { ",arc" } else { "" });
    for row in 0..count {
        let (angle, side) = (rng.random_range(0.0..std::f32::consts::PI), (row % 2) as f32);
        let [x, y] = [angle.cos(), angle.sin()].map(|it| it + rng.random_range(-0.08..0.08));
        write!(text, "r{row},{},{}", x + side, (1.0 - 2.0 * side) * y + 0.4 * side).unwrap();
        text += if has_labels { [",upper\n", ",lower\n"][row % 2] } else { "\n" };
    }
    text
}

/// Each label lies at the tip that the other arc curls around.
const TIPS: &str = "id,width,height,arc\na,0.97,0.11,upper\nb,0.04,0.32,lower\n";

fn with_arcs() -> Bench {
    let bench = Bench::new();
    bench.write("many.csv", arcs(1200, 1, false));
    bench.write("test.csv", arcs(300, 2, true));
    bench.write("tips.csv", TIPS);
    bench
}

#[test]
fn one_label_each_spreads_along_what_unlabelled_rows_link() {
    let bench = with_arcs();
    let accuracy = |more: &str| {
        number(&bench.json(&format!("run --train tips.csv --test test.csv {more}")), "accuracy")
    };
    assert!(accuracy("--unlabelled many.csv --out linked") > 0.98);
    assert!(accuracy("--unlabelled many.csv --set label.rule_settings.width=0.02") > 0.98);
    assert!(accuracy("--label arc") < 0.7);
    assert!(accuracy("--unlabelled many.csv --set layers.0.lateral.runner_up=0") < 0.7);

    let links = bench.json("inspect linked")["layers"][1]["lateral_links"].as_u64().unwrap();
    let metrics = bench.read_csv("linked/metrics.csv");
    assert_eq!(metrics.last().unwrap()["layer0-lateral.live"], links.to_string());
    assert!((100..500).contains(&links), "{links}");
    assert!(number(&bench.json("eval linked test.csv"), "accuracy") > 0.98);
}

#[test]
fn a_run_with_no_labels_groups_its_items_and_takes_labels_later() {
    let bench = with_arcs();
    let summary = bench.json("run --unlabelled many.csv --out watched");
    let groups = bench.read_csv("watched/groups.csv");
    let mut arcs_of = BTreeMap::<_, BTreeSet<_>>::new();
    for (row, group) in groups.iter().enumerate() {
        assert_eq!(group["item"], format!("r{row}"));
        arcs_of.entry(&group["group"]).or_default().insert(row % 2);
    }
    assert_eq!(summary["groups"], arcs_of.len());
    assert!(arcs_of.len() < 20 && arcs_of.values().all(|arcs| arcs.len() == 1), "{arcs_of:?}");
    assert!(String::from_utf8(bench.read("watched/report.html")).unwrap().contains("Group 0"));
    bench.refuses("predict watched test.csv", &["no label yet"]);
    bench.refuses("imagine watched", &["no label yet"]);
    bench.write("ten.csv", arcs(10, 3, true));
    assert_eq!(bench.json("run --from watched --train ten.csv")["train_frames"], 10);

    let asked = rows(bench.ok("groups watched many.csv --ask 4").as_bytes());
    assert_eq!(asked.iter().map(|row| &row["group"]).collect::<BTreeSet<_>>().len(), 4);
    assert!(asked.iter().all(|row| groups.contains(row)));

    assert!(bench.json("run --from watched --train tips.csv")["accuracy"].is_null());
    let named = bench.json("run --from watched --train tips.csv --test test.csv --out named");
    assert!(number(&named, "accuracy") > 0.98 && named["train_frames"] == 2, "{named}");
    assert!(number(&bench.json("eval named test.csv"), "accuracy") > 0.98);

    bench.ok("stream watched tips.csv --learn --label arc --out streamed.safetensors");
    let answers = rows(bench.ok("predict streamed.safetensors test.csv").as_bytes());
    let is_right = |row: &usize| answers[*row]["label"] == ["upper", "lower"][row % 2];
    assert!((0..300).filter(is_right).count() > 294);
}

#[test]
fn the_labels_of_unlabelled_data_are_never_read() {
    let bench = with_arcs();
    let labelled = arcs(1200, 1, true);
    bench.write("right.csv", &labelled);
    bench.write("wrong.csv", labelled.replace("upper", "lower"));
    let digests = ["many", "right", "wrong"].map(|name| {
        let line = format!("run --train tips.csv --test test.csv --unlabelled {name}.csv");
        bench.json(&line)["model_digest"].clone()
    });
    assert!(digests[0] == digests[1] && digests[1] == digests[2], "{digests:?}");
}

#[test]
fn unlabelled_data_is_left_out_where_the_labels_alone_do_better() {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    for (name, count) in [("train.csv", 30), ("many.csv", 600), ("one.csv", 1), ("test.csv", 200)] {
        let mut text = "a,b,c,d,e,f,g,h,label\n".to_owned();
        for _ in 0..count {
            let values = [(); 8].map(|()| rng.random_range(-1.0..1.0_f32));
            writeln!(text, "{},{}", values.map(|it| it.to_string()).join(","), values[0] > 0.0)
                .unwrap();
        }
        bench.write(name, text);
    }
    let alone = bench.json("run --train train.csv --test test.csv");
    let offered = bench.json("run --train train.csv --test test.csv --unlabelled many.csv --out b");
    assert_eq!(alone["model_digest"], offered["model_digest"]);
    assert!(bench.read_json("b/config.json")["description"].to_string().contains("left out"));
    let hardly = bench.json("run --train train.csv --test test.csv --unlabelled one.csv");
    assert_eq!(alone["model_digest"], hardly["model_digest"]);
}

/// A bright spot that goes round one of three circles, which lie one inside another.
fn spot(circle: usize, turn: f32) -> GrayImage {
    let (sin, cos) = (turn * std::f32::consts::TAU).sin_cos();
    let radius = [4.0, 9.0, 14.0][circle];
    GrayImage::from_fn(32, 32, |across, down| {
        let distance =
            (across as f32 - 15.5 - radius * cos).hypot(down as f32 - 15.5 - radius * sin);
        [(255.0 * (-distance * distance / 6.0).exp()) as u8].into()
    })
}

#[test]
fn folders_of_frames_are_clips_whose_views_become_one_thing() {
    let bench = Bench::new();
    let save = |path: String, picture: GrayImage| {
        bench.write(&path, []);
        picture.save(bench.path(&path)).unwrap();
    };
    for circle in 0..3 {
        save(format!("one/ring{circle}/0.png"), spot(circle, 0.3 * circle as f32));
        for frame in 0..48 {
            save(format!("videos/{circle}/{frame}.png"), spot(circle, frame as f32 / 48.0));
            save(
                format!("test/ring{circle}/{frame}.png"),
                spot(circle, (frame as f32 + 0.5) / 48.0),
            );
        }
    }
    let line = "run --train one --test test --unlabelled videos --set layers.0.area_size=16";
    let summary = bench.json(&format!("{line} --out clips"));
    assert_eq!(bench.read_json("clips/config.json")["layers"][1]["field"]["normalise"], "slow");
    assert!(number(&summary, "accuracy") > 0.97, "{summary}");
    let unlinked = "--set layers.1.lateral.successor=0 --set layers.1.lateral.runner_up=0";
    let control = bench.json(&format!("{line} {unlinked}"));
    assert!(number(&control, "accuracy") < 0.9, "{control}");
}

#[test]
fn pictures_that_are_unlike_the_labelled_ones_are_left_out() {
    let bench = Bench::new();
    bench.write_bars("few.csv", &[("high", 2), ("low", 8)], 2, 1);
    bench.write_bars("alike.csv", &[("high", 2), ("low", 8)], 300, 2);
    bench.write_bars("unlike.csv", &[("lowest", 22)], 300, 3);
    let rule = |name: &str| {
        bench.json(&format!("init --train few.csv --unlabelled {name}.csv"))["label"]["rule"]
            .clone()
    };
    assert_eq!([rule("alike"), rule("unlike")], ["spread", "margin"]);
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let bench = with_arcs();
    bench.write("other.csv", "weight,age\n1,2\n3,5\n2,7\n");
    bench.refuses("run --train tips.csv --test test.csv --unlabelled other.csv", &["other.csv"]);
    bench.refuses("run --unlabelled many.csv --set layers.0.areas=2", &["lateral", "one area"]);
    bench.refuses("run --unlabelled many.csv --set data.labels_per_class=1", &["labels_per_class"]);
    bench.refuses("run --unlabelled many.csv --set backprop={}", &["backprop", "--train"]);
    bench.ok("run --train test.csv --out plain");
    bench.refuses("run --from plain --unlabelled many.csv", &["plain", "no lateral links"]);
    bench.refuses("run --unlabelled many.csv --test test.csv", &["data.test", "--train"]);
    bench.ok("run --unlabelled test.csv --out leaky");
    bench.refuses("run --from leaky --train test.csv --label arc", &["\"arc\"", "as a feature"]);
    bench.refuses("groups plain test.csv", &["no lateral links", "--unlabelled"]);
}
