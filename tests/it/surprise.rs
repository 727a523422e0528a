//! Surprise, `unknown` and alarms.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::bench::{Bench, number};

pub fn lines(bench: &Bench, line: &str) -> Vec<Value> {
    bench.ok(line).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A CSV whose rows `row` makes from their numbers and some noise within ±1.
pub fn table(
    header: &str,
    count: usize,
    mut row: impl FnMut(usize, &mut dyn FnMut() -> f64) -> String,
) -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    let rows = (0..count).map(|at| row(at, &mut || rng.random_range(-1.0..1.0)) + "\n");
    format!("{header}\n{}", rows.collect::<String>())
}

pub fn wave(at: usize, period: f64) -> f64 {
    (at as f64 * std::f64::consts::TAU / period).sin()
}

/// The header and the rows before `cut`, and the header and those from it on.
pub fn cut(table: &str, cut: usize) -> [String; 2] {
    let lines: Vec<_> = table.lines().collect();
    [&lines[1..=cut], &lines[cut + 1..]].map(|rows| format!("{}\n{}\n", lines[0], rows.join("\n")))
}

/// A stream that is saved at row `at` goes on as if it had not been, and so sees no later row.
pub fn assert_resumes(bench: &Bench, table: &str, options: &str, at: usize) {
    let [first, second] = cut(table, at);
    [("whole", table), ("first", &first), ("second", &second)]
        .iter()
        .for_each(|it| bench.write(it.0, it.1));
    let unplaced = |mut lines: Vec<Value>| {
        lines.iter_mut().for_each(|line| line["index"] = Value::Null);
        lines
    };
    let whole = unplaced(lines(bench, &format!("stream --new whole {options}")));
    let mut parts = unplaced(lines(bench, &format!("stream --new first {options} --out saved")));
    parts.extend(unplaced(lines(bench, "stream saved second --learn")));
    assert_eq!(whole.len(), parts.len());
    whole
        .iter()
        .zip(&parts)
        .enumerate()
        .for_each(|(at, (one, other))| assert_eq!(one, other, "at {at}"));
}

/// Each alarm from frame 300 on, with the first source that it names.
fn alarms(bench: &Bench, options: &str, input: impl AsRef<[u8]>) -> Vec<(usize, String)> {
    bench.write("input", input);
    let lines = lines(bench, &format!("stream --new input {options}"));
    assert!(lines.iter().all(|line| (0.0..=1.0).contains(&number(line, "surprise"))));
    let alarms = lines.iter().enumerate().skip(300).filter(|(_, line)| line["alarm"] == true);
    alarms.map(|(at, line)| (at, line["surprised"][0].as_str().unwrap().into())).collect()
}

#[test]
fn a_spike_and_a_change_of_rhythm_raise_alarms_in_any_unit() {
    let series = |gain: f64, offset: f64| {
        table("load", 2400, |at, noise| {
            // The quick wave stays within the range of the slow one.
            let value = match at {
                2000 => 3.0,
                1000..1040 => wave(at, 5.0),
                _ => wave(at, 50.0),
            };
            (offset + gain * (value + 0.05 * noise())).to_string()
        })
    };
    let found = alarms(&Bench::new(), "", series(1.0, 0.0));
    assert!((1000..1005).contains(&found[0].0), "{found:?}");
    assert!(found.contains(&(2000, "load".into())), "{found:?}");
    assert!(found.iter().all(|it| it.0 % 1000 < 100), "{found:?}");
    assert_eq!(alarms(&Bench::new(), "", series(1e6, 1e9)), found);
}

#[test]
fn a_change_in_small_steps_raises_an_alarm() {
    // The wave slows down within its old range, so that each row is close to the last.
    let value = |at: usize| wave(at.min(1200), 40.0) - 0.004 * at.saturating_sub(1200) as f64;
    let rows: String = (0..1350).map(|at| format!("{}\n", value(at))).collect();
    let found = alarms(&Bench::new(), "", format!("load\n{rows}"));
    let late: Vec<_> = found.iter().map(|it| it.0).filter(|&at| at > 400).collect();
    assert!(late.first().is_some_and(|at| (1200..1240).contains(at)), "{late:?}");
}

#[test]
fn a_wild_value_does_not_hide_later_anomalies() {
    let rows = table("load", 3000, |at, noise| match at {
        10 | 500 => "-1e30".into(),
        2500 => "9".into(),
        _ => noise().to_string(),
    });
    let found: Vec<_> = alarms(&Bench::new(), "", rows).into_iter().map(|it| it.0).collect();
    assert!(found.contains(&500) && found.contains(&2500) && found.len() < 6, "{found:?}");
}

#[test]
fn a_usual_value_at_an_unusual_hour_raises_an_alarm() {
    let rows = table("time,load", 24 * 40, |at, noise| {
        let is_busy = (9..17).contains(&(at % 24)) && at / 24 != 35;
        format!("{},{}", 1_700_006_400 + 3600 * at, 10.0 * f64::from(is_busy) + 0.1 * noise())
    });
    let found = alarms(&Bench::new(), "", rows);
    assert!(
        !found.is_empty() && found.iter().all(|it| (35..37).contains(&(it.0 / 24))),
        "{found:?}"
    );
}

#[test]
fn an_alarm_names_its_column_with_or_without_labels() {
    let rows = |label: &str| {
        table(&format!("heat,flow,noise,{label}"), 1500, |at, noise| {
            let heat = noise();
            let flow = if at == 1200 { 8.0 } else { noise() };
            format!("{heat},{flow},{},{}", noise(), if heat > 0.0 { "hot" } else { "cold" })
        })
    };
    for label in ["label", "state"] {
        let found = alarms(&Bench::new(), "", rows(label));
        assert!(found.contains(&(1200, "flow".into())) && found.len() < 4, "{label}: {found:?}");
    }
}

#[test]
fn columns_that_stop_agreeing_raise_an_alarm() {
    let rows = table("in,out", 1500, |at, noise| {
        let flow = if at == 1200 { 0.8 } else { noise() };
        format!("{flow},{}", if at == 1200 { -flow } else { flow + 0.02 * noise() })
    });
    let found = alarms(&Bench::new(), "", rows);
    assert!(found.iter().any(|it| it.0 == 1200) && found.len() < 4, "{found:?}");
}

#[test]
fn a_thing_that_enters_a_video_raises_an_alarm_in_its_area() {
    let mut video = b"YUV4MPEG2 W32 H32 F25:1 Cmono\n".to_vec();
    for at in 0..500 {
        let pixel = |(y, x): (usize, usize)| {
            let is_lit = (y < 8 && (x + 32 - at % 32) % 32 < 6)
                || (at >= 400 && y >= 24 && (8..16).contains(&x));
            if is_lit { 220 } else { 30 }
        };
        video.extend(b"FRAME\n");
        video.extend((0..32 * 32).map(|at| pixel((at / 32, at % 32))));
    }
    assert_eq!(alarms(&Bench::new(), "", video), [(400, "area 3,1".into())]);
}

#[test]
fn a_watcher_is_saved_and_its_report_shows_the_alarms() {
    let bench = Bench::new();
    let rows = table("<b>,other", 700, |at, noise| {
        format!("{},{}", noise() + 9.0 * f64::from(at == 600), noise())
    });
    assert_resumes(&bench, &rows, "", 333);
    let summary = bench.json("stream --new whole --summary --report page.html");
    assert!(summary["alarms"].as_array().unwrap().contains(&json!(600)), "{summary}");
    let page = String::from_utf8(bench.read("page.html")).unwrap();
    assert!(page.contains("Series and alarms") && page.contains("<td>&lt;b&gt;"));
}

#[test]
fn pictures_of_another_kind_are_unknown_and_known_ones_seldom_are() {
    let bench = Bench::new();
    let known = [("high", 3), ("low", 20)];
    bench.write_bars("train.csv", &known, 400, 0);
    bench.write_bars("known.csv", &known, 200, 1);
    let pixels = Vec::from_iter((0..784).map(|pixel| format!("pixel{pixel}")));
    let specks = table(&pixels.join(","), 50, |_, noise| {
        Vec::from_iter(pixels.iter().map(|_| if noise() > 0.8 { "255" } else { "0" })).join(",")
    });
    bench.write("new.csv", specks);
    bench.write(
        "small.json",
        r#"{"layers": [{"areas": 16, "area_size": 16}], "train": {"passes": 2}}"#,
    );
    bench.ok("run small.json --train train.csv --out run");
    let unknown = |file: &str| {
        let lines = lines(&bench, &format!("predict run {file} --json"));
        assert!(lines.iter().all(|it| it["unknown"] == (number(it, "surprise") > 0.5)));
        lines.iter().filter(|it| it["unknown"] == true).count() as f64 / lines.len() as f64
    };
    let shares = ["known.csv", "new.csv"].map(unknown);
    assert!(shares[0] <= 0.05 && shares[1] > 0.9, "{shares:?}");

    let [predicted, streamed] = ["predict run new.csv --json", "stream run new.csv"].map(|line| {
        lines(&bench, line).iter().map(|it| number(it, "surprise")).collect::<Vec<_>>()
    });
    assert_eq!(predicted, streamed);
}

#[test]
fn a_model_of_the_first_release_has_no_surprise() {
    let run = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/run-v1");
    let bench = Bench::new();
    bench.write("model", std::fs::read(format!("{run}/model.safetensors")).unwrap());
    let line = &lines(&bench, "predict model sample --json")[0];
    assert!(line["label"].is_string() && line["surprise"].is_null() && line["unknown"].is_null());
}
