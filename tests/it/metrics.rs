//! Honest splits, and figures that show failure.

use std::fmt::Write;

use areanet_data::{Dataset, Values};
use areanet_experiment::{Config, Control, Model, Setting};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use serde_json::{Value, json};

use crate::bench::{Bench, number, rows};

/// Rows of four columns. Those of class 1, which is one in `one_in`, are higher by `lead`.
fn items(count: usize, one_in: u32, lead: f32, seed: u64) -> Vec<([f32; 4], u32)> {
    let mut random = Random::seed_from_u64(seed);
    let item = |_| {
        let class = u32::from(random.random_ratio(1, one_in));
        let mut noise = || (0..3).map(|_| random.random_range(-1.0..1.0)).sum::<f32>();
        ([(); 4].map(|()| noise() + lead * class as f32), class)
    };
    (0..count).map(item).collect()
}

fn csv<'a>(items: impl IntoIterator<Item = &'a ([f32; 4], u32)>) -> String {
    items.into_iter().fold("a,b,c,d,label\n".to_owned(), |mut text, ([a, b, c, d], class)| {
        writeln!(text, "{a},{b},{c},{d},{class}").unwrap();
        text
    })
}

fn dataset(items: &[([f32; 4], u32)]) -> Dataset<'static> {
    let values = Values::Floats(items.iter().flat_map(|item| item.0).collect());
    let labels = items.iter().map(|item| Some(item.1)).collect();
    Dataset::from_array(&[items.len(), 4], values, labels, vec!["0".into(), "1".into()]).unwrap()
}

fn fit(config: &Config, data: &Dataset) -> Model {
    Model::fit(config, data, 1, Control::default()).unwrap().0
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn repeated_rows_with_random_labels_flatter_no_figure() {
    let (bench, noise) = (Bench::new(), items(300, 2, 0.0, 1));
    bench.write("rows.csv", csv(noise.iter().cycle().take(1200)));
    bench.write("new.csv", csv(&items(200, 2, 0.0, 2)));
    let (summary, told) = bench.expect(0, "run --train rows.csv --out run --json");
    assert!(number(&serde_json::from_str(&summary).unwrap(), "accuracy") < 0.65, "{summary}");
    assert!(told.contains("1200 items are copies") && told.contains("no better"), "{told}");
    assert!(String::from_utf8(bench.read("run/report.html")).unwrap().contains("no better"));
    let chosen = bench.read_json("run/config.json")["description"].to_string();
    let in_choice = chosen.rsplit(": ").next().unwrap().split('%').next().unwrap();
    assert!(in_choice.parse::<f64>().unwrap() < 65.0, "{chosen}");

    let once = "run run/config.json --set train.passes=2";
    let validation = bench.json(&format!("{once} --set data.validation=0.25"));
    assert!(number(&validation, "validation_accuracy") < 0.65);
    let answers = json_lines(&bench.ok("predict run new.csv --json"));
    assert!(answers.iter().map(|it| number(it, "confidence")).sum::<f64>() < 0.65 * 200.0);
}

#[test]
fn a_test_that_overlaps_the_training_data_is_warned_of() {
    let (bench, all) = (Bench::new(), items(300, 2, 2.0, 1));
    bench.write("train.csv", csv(&all[..200]));
    bench.write("overlapping.csv", csv(&all[175..]));
    bench.write("apart.csv", csv(&all[200..]));
    let told = |test| bench.expect(0, &format!("init --train train.csv --test {test}.csv")).1;
    assert!(told("overlapping").contains("25 of the 125 test items"));
    assert!(!told("apart").contains("copies"));
}

#[test]
fn with_no_test_share_everything_is_learned() {
    let bench = Bench::new();
    bench.write("rows.csv", csv(&items(100, 2, 2.0, 1)));
    let line = "--train rows.csv --set data.test_share=0 --set train.passes=1";
    let summary = bench.json(&format!("run {line} --out run"));
    assert!(summary["train_frames"] == 100 && summary.get("accuracy").is_none(), "{summary}");
    assert!(bench.ok("run --resume run").contains("not tested"));
    assert!(number(&bench.json("eval run rows.csv"), "accuracy") > 0.9);
    assert!(bench.json(&format!("sweep {line}"))[0]["validation_accuracy"].is_number());
}

#[test]
fn the_figures_of_each_class_are_those_of_the_predictions() {
    let (bench, test) = (Bench::new(), items(400, 8, 0.8, 2));
    bench.write("train.csv", csv(&items(600, 8, 0.8, 1)));
    bench.write("test.csv", csv(&test));
    let summary = bench.json("run --train train.csv --test test.csv --out run");
    let answers = rows(bench.ok("predict run test.csv --probabilities").as_bytes());
    let mut counts = [[0.0; 2]; 2];
    for ((_, class), row) in test.iter().zip(&answers) {
        counts[*class as usize][usize::from(row["label"] == "1")] += 1.0;
        let [p, q] = ["p(0)", "p(1)"].map(|name| row[name].parse::<f64>().unwrap());
        assert!(
            (p + q - 1.0).abs() < 2e-4 && p.max(q) == row["confidence"].parse::<f64>().unwrap()
        );
    }
    let [[rejected, false_alarms], [missed, found]]: [[f64; 2]; 2] = counts;
    let recalls = [rejected / (rejected + false_alarms), found / (found + missed)];
    for score in [summary, bench.json("eval run test.csv")] {
        let near = |figures, name, wanted: f64| (number(figures, name) - wanted).abs() < 1e-12;
        assert!(near(&score, "balanced_accuracy", recalls[0].midpoint(recalls[1])));
        assert!(near(&score, "baseline_accuracy", (rejected + false_alarms) / 400.0));
        assert!(near(&score["per_class"][1], "recall", recalls[1]));
        assert!(near(&score["per_class"][1], "precision", found / (found + false_alarms)));
    }
    let recall = format!("{:.2}%", 100.0 * recalls[1]);
    assert!(bench.ok("eval run test.csv").contains(&recall));
    assert!(String::from_utf8(bench.read("run/report.html")).unwrap().contains(&recall));
    let line = &json_lines(&bench.ok("predict run test.csv --probabilities --json"))[0];
    assert_eq!(line["probabilities"][line["label"].as_str().unwrap()], line["confidence"]);
}

#[test]
fn weights_move_the_decision_of_every_learner() {
    let (rare, test) = (items(2000, 20, 0.7, 1), dataset(&items(2000, 20, 0.7, 2)));
    let train = dataset(&rare);
    let recall = |config: &Config, data: &Dataset| {
        let score = fit(config, data).evaluate(&test, Control::default()).unwrap().score;
        score.per_class[1].recall.unwrap()
    };
    let choose = |settings: &[Setting]| Config::choose(&train, settings, 1, Control::default());
    let learners = [
        choose(&[]),
        choose(&[Setting::new("label.rule", "winner")]),
        choose(&[Setting::new("backprop", json!({"hidden": [16]}))]),
    ];
    let heavy = rare.iter().map(|item| if item.1 == 1 { 60.0 } else { 1.0 }).collect();
    let heavy = train.clone().with_weights(heavy).unwrap();
    for config in learners.map(Result::unwrap) {
        let weighted = |path, value: Value| config.with(&[Setting::new(path, value)]).unwrap();
        let plain = recall(&config, &train);
        let balanced = recall(&weighted("data.class_weight", "balanced".into()), &train);
        let by_class = recall(&weighted("data.class_weight.1", 60.into()), &train);
        assert!(balanced > plain + 0.15 && by_class > balanced, "{plain} {balanced} {by_class}");
        assert_eq!(recall(&config, &heavy), by_class);
    }
}

#[test]
fn equal_weights_change_nothing_and_weight_zero_is_absence() {
    let all = items(300, 2, 1.0, 1);
    let trained = |data: Dataset| {
        let config = Config::choose(&data, &[], 1, Control::default()).unwrap();
        let model = fit(&config, &data);
        (model.digest(), model.temperature())
    };
    let plain = trained(dataset(&all[..200]));
    assert_eq!(plain, trained(dataset(&all[..200]).with_weights(vec![0.3; 200]).unwrap()));
    let weights = (0..300).map(|item| f32::from(item < 200)).collect();
    assert_eq!(plain, trained(dataset(&all).with_weights(weights).unwrap()));
    for wrong in [vec![1.0; 299], vec![0.0; 300], vec![-1.0; 300], vec![f32::NAN; 300]] {
        assert!(dataset(&all).with_weights(wrong).is_err());
    }
}

#[test]
fn class_weights_that_cannot_work_are_refused() {
    let bench = Bench::new();
    bench.write("rows.csv", csv(&items(100, 2, 2.0, 1)));
    let cases = [(".cat=2", "no class"), (".1=-1", "0 or more"), ("=even", "balanced")];
    for (setting, word) in cases.into_iter().chain([(r#"={"0":0,"1":0}"#, "weight 0")]) {
        bench.refuses(&format!("run --train rows.csv --set data.class_weight{setting}"), &[word]);
    }
}

#[test]
fn rows_of_nothing_and_far_rows_get_no_confidence() {
    let bench = Bench::new();
    bench.write("rows.csv", csv(&items(300, 2, 3.0, 1)));
    bench.write("odd.csv", "a,b,c,d\n3,3,3,3\nNA,NA,NA,NA\n900,900,900,900\n");
    bench.ok("run --train rows.csv --out run");
    let answers = json_lines(&bench.ok("predict run odd.csv --json --probabilities"));
    let sure: Vec<_> = answers.iter().map(|it| number(it, "confidence")).collect();
    assert!(sure[0] > 0.9 && sure[1] < 0.6 && sure[2] < 0.6, "{sure:?}");
    assert!(number(&answers[2]["probabilities"], "0") > 0.4);
}

#[test]
fn a_description_follows_the_settings() {
    let bench = Bench::new();
    bench.write("rows.csv", csv(&items(100, 2, 1.0, 1)));
    let (config, told) =
        bench.expect(0, "init --train rows.csv --set train.passes=2 --set layers.0.area_size=5");
    assert!(config.contains("with 2 passes, layers.0.area_size=5: "), "{config}");
    assert!(told.contains("not tried, since `layers.0` is set"), "{told}");

    let description = |line| bench.json(line)["description"].as_str().unwrap().to_owned();
    let own = description("init mnist");
    assert_eq!(description("init mnist --seed 3 --set train.passes=1"), own);
    assert_eq!(
        description("init mnist --set train.passes=7"),
        own + " Then changed: train.passes=7."
    );
}

#[test]
fn a_sweep_ranks_by_the_mean_and_shows_the_standard_deviation() {
    let bench = Bench::new();
    let line = "sweep --set train.max_frames=300 --set test.max_frames=100 --seeds 3 --out sweep";
    let printed = bench.ok(&format!("{line} --vary layers.0.area_size=6,7,8"));
    let page = String::from_utf8(bench.read("sweep/report.html")).unwrap();
    let mut last = (1.0, 0);
    for (seeds, line) in bench.read_csv("sweep/results.csv").chunks(3).zip(printed.lines().skip(1))
    {
        let size = &seeds[0]["layers.0.area_size"];
        assert!(seeds.iter().all(|row| row["layers.0.area_size"] == *size));
        let found = seeds.iter().map(|row| row["validation_accuracy"].parse::<f64>().unwrap());
        let mean = found.clone().sum::<f64>() / 3.0;
        let deviation = (found.map(|it| (it - mean).powi(2)).sum::<f64>() / 2.0).sqrt();
        assert!(line.trim().starts_with(size), "{printed}");
        assert!(line.contains(&format!("{mean:.4} ± {deviation:.4}")), "{printed}");
        let cell = format!("{:.2}%<small> ± {:.2}", 100.0 * mean, 100.0 * deviation);
        let place = page.find(&cell).unwrap();
        assert!(mean <= last.0 && place >= last.1);
        last = (mean, place);
    }
}

#[test]
fn classes_with_no_test_item_are_named() {
    let bench = Bench::new();
    let rows = |label: fn(usize) -> &'static str| -> String {
        (0..60).map(|at| format!("{}.5,{}\n", at * at % 17, label(at))).collect()
    };
    bench.write("one.csv", format!("a,label\n{}1,rare\n", rows(|_| "usual")));
    let (_, stderr) = bench.expect(0, "run --train one.csv --out one");
    assert!(stderr.contains("warning: every test item is of class \"usual\""), "{stderr}");
    assert!(String::from_utf8(bench.read("one/report.html")).unwrap().contains("every test item"));

    bench.write("two.csv", format!("a,label\n{}1,rare\n", rows(|at| ["x", "y"][at % 2])));
    let (_, stderr) = bench.expect(0, "run --train two.csv --out two");
    assert!(stderr.contains("no test item: \"rare\""), "{stderr}");
    assert_eq!(bench.read_json("two/summary.json")["untested_classes"][0], "rare");
}
