//! `--value` and `--ahead`.

use serde_json::{Value, json};

use crate::bench::{Bench, number, rows};
use crate::surprise::{assert_resumes, lines, table, wave};

/// The price is no linear function of the columns, and has noise with an RMS of 0.58.
fn houses(count: usize) -> String {
    table("size,age,town,price", count, |at, noise| {
        let (size, age, town) = (noise(), noise(), at * at % 7 % 3);
        let price = 100.0 + 10.0 * size * age + 5.0 * size + 3.0 * town as f64 + noise();
        format!("{size:.4},{age:.4},{},{price:.4}", ["Aston", "Brent", "Crewe"][town])
    })
}

fn with_houses() -> Bench {
    let bench = Bench::new();
    bench.write("train.csv", houses(800));
    bench.write("test.csv", houses(400));
    bench
}

#[test]
fn run_eval_predict_and_stream_agree_on_a_table_of_numbers() {
    let bench = with_houses();
    let summary = bench.json("run --train train.csv --test test.csv --value price --out run");
    assert!(number(&summary, "rmse") < 0.75 && number(&summary, "r2") > 0.97, "{summary}");
    assert!((0.85..=0.95).contains(&number(&summary, "coverage")), "{summary}");
    assert_eq!(bench.json("run --resume run"), summary);
    let again =
        bench.json("run --train train.csv --test test.csv --value price --out again --threads 1");
    assert_eq!(again["model_digest"], summary["model_digest"]);
    assert!(String::from_utf8(bench.read("run/report.html")).unwrap().contains("Largest errors"));

    let score = bench.json("eval run test.csv");
    assert!(["rmse", "mean_error", "r2"].iter().all(|&key| score[key] == summary[key]));
    bench.write("renamed.csv", houses(400).replace("price", "paid"));
    assert_eq!(bench.json("eval run renamed.csv --value paid"), score);
    bench.refuses("eval run renamed.csv", &["no row has a value"]);

    let predicted = lines(&bench, "predict run test.csv --json");
    let errors = predicted
        .iter()
        .zip(bench.read_csv("test.csv"))
        .map(|(line, row)| (number(line, "value") - row["price"].parse::<f64>().unwrap()).abs());
    assert!((errors.sum::<f64>() / 400.0 - number(&score, "mean_error")).abs() < 1e-9);
    let estimates = |lines: &[Value]| {
        Vec::from_iter(lines.iter().map(|it| ["low", "value", "high"].map(|key| number(it, key))))
    };
    assert!(estimates(&predicted).iter().all(|it| it.is_sorted()));
    assert_eq!(estimates(&lines(&bench, "stream run renamed.csv")), estimates(&predicted));
    assert_eq!(rows(bench.ok("predict run renamed.csv").as_bytes()).len(), 400);

    assert!(predicted.iter().filter(|it| it["unknown"] == true).count() <= 20);
    bench.write("odd.csv", "size,age,town\n9,-7,Aston\n");
    assert_eq!(lines(&bench, "predict run odd.csv --json")[0]["unknown"], true);
}

#[test]
fn a_sweep_ranks_by_the_least_error() {
    let bench = with_houses();
    bench.ok("sweep --train train.csv --value price --vary layers.0.area_size=1,32 --out sweep");
    let results = bench.read_csv("sweep/results.csv");
    assert_eq!(results[0]["layers.0.area_size"], "32");
    let [best, worst] = [0, 1].map(|at| results[at]["validation_rmse"].parse::<f64>().unwrap());
    assert!(2.0 * best < worst);
    assert!(
        String::from_utf8(bench.read("sweep/report.html"))
            .unwrap()
            .contains("Best validation RMSE")
    );
}

#[test]
fn what_cannot_work_with_numbers_is_refused() {
    let bench = with_houses();
    bench.refuses("run --train train.csv --value cost", &["no column \"cost\""]);
    bench.refuses("run --train train.csv --value town", &["town", "expected a number"]);
    bench.refuses("run mnist --train train.csv --value price", &["distance"]);
    bench.refuses("stream --new train.csv --value cost", &["no column \"cost\""]);
    bench.ok("stream --new test.csv --value price --ahead 2 --summary --out forecaster");
    bench.refuses("predict forecaster test.csv", &["rows before", "stream"]);
    bench.refuses("stream forecaster test.csv --ahead 3", &["2 rows ahead"]);
    bench.refuses("stream forecaster test.csv --label town", &["no --label"]);
    bench.refuses("inspect forecaster", &["predicts numbers"]);
    bench.ok("stream --new test.csv --label town --summary --out classifier");
    bench.refuses("eval classifier test.csv --value price", &["predicts classes"]);
}

#[test]
fn a_stream_learns_a_value_from_the_other_columns_and_never_sees_its_own() {
    let bench = with_houses();
    let answers = lines(&bench, "stream --new train.csv --value price");
    assert_eq!(answers[0]["value"], Value::Null);
    let errors =
        answers.iter().zip(bench.read_csv("train.csv")).skip(400).map(|(line, row)| {
            (number(line, "value") - row["price"].parse::<f64>().unwrap()).abs()
        });
    let error = errors.sum::<f64>() / 400.0;
    // The noise alone gives 0.5.
    assert!((0.45..0.7).contains(&error), "{error}");
    assert_resumes(&bench, &houses(300), "--value price", 150);
}

#[test]
fn gaps_and_bad_values_do_not_stop_a_stream() {
    let bench = Bench::new();
    bench.write("input", "a;y\n1;1,5\n2;\n3;NA\n4;many\n5;1e99\n6;2,5\n");
    let answers = lines(&bench, "stream --new input --value y");
    assert_eq!(answers[2]["value"], 1.5);
    assert!(answers[3]["error"].as_str().unwrap().contains("\"many\" is no number"));
    assert!(answers[4]["error"].is_string() && answers[5]["value"] == 1.5);
    bench.write("input", "{\"y\": 4}\n{\"y\": null}\n{\"frame\": {}, \"y\": 6}\n");
    let summary = bench.json("stream --new input --value y --summary");
    assert_eq!([&summary["frames"], &summary["mean_error"]], [&json!(3), &json!(2.0)]);
}

#[test]
fn a_forecast_finds_periods_that_nobody_told_it() {
    let bench = Bench::new();
    let value = |at: usize| 0.01 * at as f64 + 3.0 * wave(at, 13.0) + 5.0 * f64::from(at % 71 < 20);
    let series = table("load", 1500, |at, noise| match at {
        300 => "-9999".into(),
        _ => (value(at) + 0.1 * noise()).to_string(),
    });
    assert_resumes(&bench, &series, "--value load --ahead 4", 777);
    let (printed, said) =
        bench.expect(0, "stream --new whole --value load --ahead 4 --report page.html");
    let late = printed.lines().enumerate().skip(1200);
    let errors = late.map(|(at, line)| {
        (number(&serde_json::from_str(line).unwrap(), "value") - value(at + 4)).abs()
    });
    let error = errors.sum::<f64>() / 300.0;
    assert!(error < 0.2, "{error}; {said}");
    assert!(String::from_utf8(bench.read("page.html")).unwrap().contains("Latest forecasts"));
}

#[test]
fn a_time_does_not_drown_a_words_first_symbol() {
    let (bench, mut word) = (Bench::new(), "");
    let text = table("time,symbol", 2500, |at, noise| {
        if at % 10 == 0 {
            word = if noise() > 0.0 { "abcdefghij" } else { "xbcdefghiy" };
        }
        format!("{},{}", 1_700_000_000 + 3600 * at, &word[at % 10..][..1])
    });
    bench.write("t.csv", &text);
    let answers = lines(&bench, "stream --new t.csv --label symbol --ahead 1");
    let rows: Vec<_> = text.lines().skip(1).collect();
    let is_right = |&at: &usize| rows[at].ends_with(answers[at - 1]["label"].as_str().unwrap());
    assert_eq!((1009..2500).step_by(10).filter(is_right).count(), 150);
}

#[test]
fn a_value_that_is_no_number_keeps_its_place_in_a_series() {
    let bench = Bench::new();
    let error = |gap: &str| {
        let row = |at: usize| {
            if at > 500 && at.is_multiple_of(37) { gap.into() } else { (at % 24).to_string() }
        };
        bench.write("t.csv", table("load", 1500, |at, _| row(at)));
        number(&bench.json("stream --new t.csv --value load --ahead 5 --summary"), "mean_error")
    };
    assert_eq!(error("ERR"), error("NA"));
}

#[test]
fn evenly_spaced_years_predict_a_number() {
    let bench = Bench::new();
    let row = |at: usize, noise: &mut dyn FnMut() -> f64| {
        format!("{at},{},{},{}", 1900 + at, noise(), 2.0 * at as f64 + noise())
    };
    bench.write("t.csv", table("id,year,rain,price", 120, row));
    let summary = bench.json("run --train t.csv --value price");
    assert!(number(&summary, "r2") > 0.99, "{summary}");
}

#[test]
fn the_last_symbol_of_a_word_is_predicted_across_eight_shared_ones() {
    let bench = Bench::new();
    let mut word = "";
    let text = table("symbol", 2500, |at, noise| {
        if at % 10 == 0 {
            word = if noise() > 0.0 { "abcdefghij" } else { "xbcdefghiy" };
        }
        word[at % 10..][..1].into()
    });
    assert_resumes(&bench, &text, "--label symbol --ahead 1", 1234);
    let symbols: Vec<_> = text.lines().skip(1).collect();
    for ahead in [1, 3] {
        let answers = lines(&bench, &format!("stream --new whole --label symbol --ahead {ahead}"));
        let ends = (1009..2500).step_by(10);
        assert_eq!(ends.filter(|&at| answers[at - ahead]["label"] != symbols[at]).count(), 0);
    }
    // Only a word's first symbol is left to chance.
    let summary = bench.json("stream --new whole --label symbol --ahead 1 --summary");
    assert!((0.9..0.97).contains(&number(&summary, "accuracy")), "{summary}");
    let frozen = bench.json("stream saved whole --summary");
    assert!(number(&frozen, "accuracy") > 0.9, "{frozen}");
}
