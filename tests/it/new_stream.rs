//! `areanet stream --new`: a stream that starts from nothing.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::bench::{BINARY, Bench, ended, number};

const HEADER: &str = "size,colour,noise,label\n";

/// Rows of `size,colour,noise,label`. The class takes both the size and the colour to tell, and is
/// the opposite where `is_flipped`.
fn fruit(count: usize, seed: u64, is_flipped: impl Fn(usize) -> bool) -> Vec<[String; 4]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let row = |index| {
        let (size, is_red) = (rng.random_range(0.0..10.0_f64), rng.random_bool(0.5));
        let label = if ((size > 5.0) == is_red) != is_flipped(index) { "ripe" } else { "sour" };
        let (colour, noise) = (if is_red { "red" } else { "green" }, rng.random_range(0..3));
        [format!("{size:.2}"), colour.into(), noise.to_string(), label.into()]
    };
    (0..count).map(row).collect()
}

fn body(rows: &[[String; 4]]) -> String {
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

fn answers(bench: &Bench, options: &str, input: impl AsRef<[u8]>) -> Vec<Value> {
    bench.write("input", input);
    let printed = bench.ok(&format!("stream {options} input"));
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn summary(bench: &Bench, options: &str, input: impl AsRef<[u8]>) -> Value {
    let [summary] = answers(bench, &format!("{options} --summary"), input).try_into().unwrap();
    summary
}

/// What each answer says, less its place and its names.
fn verdicts(answers: &[Value]) -> Vec<String> {
    answers
        .iter()
        .map(|it| format!("{} {} {}", it["label"], it["confidence"], it["drift"]))
        .collect()
}

/// The share of the last `count` answers that have their row's label.
fn late_accuracy(answers: &[Value], labels: &[&str], count: usize) -> f64 {
    assert_eq!(answers.len(), labels.len());
    let pairs = answers.iter().zip(labels).rev().take(count);
    pairs.filter(|(answer, label)| answer["label"] == **label).count() as f64 / count as f64
}

#[test]
fn each_row_is_answered_before_the_next_is_sent_and_never_from_its_own_label() {
    let bench = Bench::new();
    let mut child =
        bench.program(BINARY).args(["stream", "--new"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut ask = |text: &str| -> Value {
        write!(child.stdin.as_ref().unwrap(), "{text}").unwrap();
        serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()
    };
    let first = ask("a;b;class\r\n1,5;x;cat\r\n");
    assert_eq!(
        first,
        json!({"index": 0, "label": null, "confidence": null, "surprise": 0.0, "alarm": false})
    );
    assert_eq!(ask("9;y;dog\r\n")["label"], "cat");
    ended(0, child.wait_with_output().unwrap());

    let rows = fruit(300, 1, |_| false);
    let whole = answers(&bench, "--new", format!("{HEADER}{}", body(&rows)));
    for label in ["ripe", "sour", "new", ""] {
        let mut rows = rows[..200].to_vec();
        rows[199][3] = label.into();
        assert_eq!(answers(&bench, "--new", format!("{HEADER}{}", body(&rows))), whole[..200]);
    }
}

#[test]
fn every_form_of_a_table_gives_the_same_answers() {
    let (bench, rows) = (Bench::new(), fruit(600, 2, |_| false));
    let plain = format!("{HEADER}{}", body(&rows));
    let expected = answers(&bench, "--new", &plain);
    let labels: Vec<_> = rows.iter().map(|row| row[3].as_str()).collect();
    assert!(late_accuracy(&expected, &labels, 300) > 0.9);

    let each =
        |line: &dyn Fn(&[String; 4]) -> String| rows.iter().map(|it| line(it) + "\n").collect();
    let columns = |[size, colour, noise, _]: &[String; 4]| {
        format!(r#""size": {size}, "colour": "{colour}", "noise": {noise}"#)
    };
    let quoted: String = each(&|row| format!("\"{}\"", row.join("\",\"")));
    let forms: [(&str, String); 9] = [
        (
            "",
            format!("\u{feff}{}", plain.replace(',', ";").replace('.', ",").replace('\n', "\r\n")),
        ),
        ("", format!("Fruit, by the crate\n\n{}", plain.replace(',', "\t").trim_end())),
        ("", format!("# a remark\n{HEADER}{quoted}")),
        ("", format!("{HEADER}{},,,\n{HEADER}{}", body(&rows[..9]), body(&rows[9..]))),
        ("--label Taste", plain.replacen("label", "taste", 1)),
        ("", each(&|row| format!(r#"{{"frame": {{{}}}, "label": "{}"}}"#, columns(row), row[3]))),
        ("", each(&|row| format!(r#"{{"frame": {{"target": "{}", {}}}}}"#, row[3], columns(row)))),
        ("--label taste", each(&|row| format!(r#"{{{}, "taste": "{}"}}"#, columns(row), row[3]))),
        ("", each(&|[a, b, c, d]| format!(r#"{{"frame": [{a}, "{b}", {c}], "label": "{d}"}}"#))),
    ];
    for (options, text) in forms {
        assert_eq!(
            answers(&bench, &format!("--new {options}"), &text),
            expected,
            "{}",
            &text[..80]
        );
    }
}

#[test]
fn a_saved_stream_goes_on_as_an_unbroken_one() {
    let bench = Bench::new();
    let rows = fruit(1500, 3, |index| index >= 1000).into_iter().enumerate();
    let rows = rows.map(|(index, row)| {
        let (day, late) =
            (1 + index / 60, if index > 700 { format!("w{}", index % 20) } else { "".into() });
        format!("{},2024-03-{day:02} {:02}:00,{late},{}\n", 7 + index, index % 24, row.join(","))
    });
    let (rows, header): (Vec<_>, _) = (rows.collect(), format!("n,seen,late,{HEADER}"));
    let whole = answers(&bench, "--new --out whole", format!("{header}{}", rows.concat()));
    assert!(whole.iter().any(|answer| answer["drift"] == true));

    let (mut pieces, mut options) = (Vec::new(), "--new --out pieces");
    for cut in [0, 1, 5, 40, 705, 1003, 1500].windows(2) {
        pieces.extend(answers(
            &bench,
            options,
            format!("{header}{}", rows[cut[0]..cut[1]].concat()),
        ));
        options = "pieces --learn";
    }
    for (index, answer) in pieces.iter_mut().enumerate() {
        answer["index"] = index.into();
    }
    assert_eq!(pieces, whole);
    assert!(bench.read("pieces") == bench.read("whole"));
}

#[test]
fn ids_and_times_pass_through_and_a_counter_is_not_learned() {
    let bench = Bench::new();
    let rows = fruit(200, 4, |_| false).into_iter().enumerate().map(|(index, row)| {
        format!("{index:04},{},P{:x},{},{}\n", 3 * index, index * 7919, index, row.join(","))
    });
    let text = format!("id,serial,parcel,index,{HEADER}{}", rows.collect::<String>());
    let lines = answers(&bench, "--new --out model", text);
    assert_eq!([&lines[0]["id"], &lines[0]["input_index"]], ["0000", "0"]);
    assert_eq!((&lines[99]["serial"], &lines[99]["parcel"]), (&json!(297), &json!("Pbf66d")));
    assert!(lines[99].get("size").is_none() && lines[99].get("colour").is_none());

    let asked =
        |names: &str| format!("id,serial,parcel,index,size,colour,noise\n{names},7,red,1\n");
    let [early, late] =
        ["1,3,P0,1", "190,9000,Q,190"].map(|it| answers(&bench, "model", asked(it)));
    assert_eq!(early[0]["label"], "ripe");
    assert_eq!(verdicts(&early)[0][..6], verdicts(&late)[0][..6]);
    let [one, other] = ["1,3,Q,1", "190,9000,R,190"].map(|it| answers(&bench, "model", asked(it)));
    assert_eq!(verdicts(&one), verdicts(&other));

    let line = json!({"id": 17, "time": "noon", "frame": {"size": 7, "colour": "red"}});
    let answer = answers(&bench, "model", line.to_string()).remove(0);
    assert_eq!((&answer["id"], &answer["time"]), (&json!(17), &json!("noon")));
}

#[test]
fn a_moment_gives_its_hour_and_its_weekday() {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(5));
    // 2024-01-01 was a Monday.
    let hours: Vec<u64> = (0..1200).map(|index| 7 * index + rng.random_range(0..7)).collect();
    let is_open = |hour: u64| (8..18).contains(&(hour % 24)) && hour / 24 % 7 < 5;
    let labels: Vec<_> =
        hours.iter().map(|&it| if is_open(it) { "open" } else { "shut" }).collect();
    let written = |hour: u64| {
        let months = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31].into_iter().zip(1..);
        let mut days = months.flat_map(|(days, month)| (1..=days).map(move |day| (month, day)));
        let (month, day) = days.nth(hour as usize / 24).unwrap();
        format!("2024-{month:02}-{day:02}T{:02}:00:00", hour % 24)
    };
    let unix = |hour: u64| (1_704_067_200 + 3600 * hour).to_string();
    for spell in [&written as &dyn Fn(u64) -> String, &unix] {
        let rows =
            hours.iter().zip(&labels).map(|(&hour, label)| format!("{},{label}\n", spell(hour)));
        let lines = answers(&bench, "--new", format!("seen,label\n{}", rows.collect::<String>()));
        assert!(late_accuracy(&lines, &labels, 400) > 0.95);
        assert!(lines[100]["seen"].to_string().contains(&spell(hours[100])));
    }
}

#[test]
fn columns_may_be_empty_come_late_and_leave_their_range() {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(6));
    let (mut text, mut labels) = (String::new(), Vec::new());
    for index in 0..1500 {
        let level = rng.random_range(0.0..1.0);
        let mut frame = json!({"other": rng.random_bool(0.5).then(|| rng.random_range(0..9))});
        if index >= 300 {
            frame["level"] = json!(if index < 900 { level } else { 5e4 + 1e3 * level });
        }
        labels.push(if level > 0.5 { "high" } else { "low" });
        text += &format!("{}\n", json!({"frame": frame, "label": labels[index]}));
    }
    let lines = answers(&bench, "--new", text);
    assert!(late_accuracy(&lines[..900], &labels[..900], 300) > 0.9);
    assert!(late_accuracy(&lines, &labels, 300) > 0.9);
}

#[test]
fn endless_new_words_leave_the_model_at_its_size_and_too_many_columns_are_refused() {
    let bench = Bench::new();
    let size = |name: &str, count: usize| {
        let rows = (0..count).map(|index| format!("w{},{}\n", index / 2, index / 2 % 2));
        summary(
            &bench,
            &format!("--new --out {name}"),
            format!("word,y\n{}", rows.collect::<String>()),
        );
        bench.read(name).len() as f64
    };
    assert!(size("long", 3000) < 1.01 * size("short", 1000));

    let row = |cell: &dyn Fn(usize) -> String| (0..2050).map(cell).collect::<Vec<_>>().join(",");
    bench.write("wide.csv", format!("{}\n{}\n", row(&|at| format!("c{at}")), row(&|_| "1".into())));
    bench.refuses("stream --new wide.csv", &["wide.csv", "2050 columns", "2048"]);
}

#[test]
fn a_drift_is_marked_soon_and_only_where_there_is_one() {
    let bench = Bench::new();
    let noisy = |flips_at: usize| {
        format!(
            "{HEADER}{}",
            body(&fruit(6000, 7, |index| (index % 11 == 0) != (index >= flips_at)))
        )
    };
    let steady = summary(&bench, "--new", noisy(usize::MAX));
    assert_eq!(steady["drifts"], json!([]));
    assert!(number(&steady, "calibration_error") < 0.03, "{steady}");

    let changing = summary(&bench, "--new --report page.html", noisy(3000));
    let at = changing["drifts"][0].as_u64().unwrap();
    assert!((3000..3100).contains(&at) && changing["drift_count"] == 1, "{changing}");
    let lines = answers(&bench, "--new", noisy(3000));
    assert_eq!(lines.iter().position(|line| line["drift"] == true), Some(at as usize));
    let rows = noisy(3000);
    let labels: Vec<_> = rows.lines().skip(1).filter_map(|row| row.rsplit(',').next()).collect();
    assert_eq!(number(&changing, "accuracy"), late_accuracy(&lines, &labels, 6000));
    assert_eq!(changing["frames"], 6000);

    let page = String::from_utf8(bench.read("page.html")).unwrap();
    assert!(page.contains("Accuracy and drifts") && page.contains(&format!("<p>{at}</p>")));
    bench.refuses("stream --new input --report input", &["no report"]);
}

#[test]
fn a_trained_model_reads_csv_and_is_calibrated_as_it_learns_on() {
    let bench = Bench::new();
    bench.write("clean.csv", format!("{HEADER}{}", body(&fruit(600, 8, |_| false))));
    bench.ok("run --train clean.csv --out run");
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(9);
    let flips: Vec<_> = (0..4000).map(|_| rng.random_bool(0.25)).collect();
    let noisy = format!("{HEADER}{}", body(&fruit(4000, 9, |index| flips[index])));

    let lines = answers(&bench, "run", &noisy);
    for (line, predicted) in lines.iter().zip(bench.ok("predict run input --json").lines()) {
        let predicted: Value = serde_json::from_str(predicted).unwrap();
        assert_eq!(verdicts(std::slice::from_ref(line)), verdicts(&[predicted]));
    }
    assert!(number(&summary(&bench, "run", &noisy), "calibration_error") > 0.15);
    assert!(number(&summary(&bench, "run --learn", &noisy), "calibration_error") < 0.05);
    bench.write("less.csv", "size,label\n1.5,ripe\n");
    bench.refuses("stream run less.csv", &["less.csv", "colour"]);
}

#[test]
fn its_model_works_in_every_command() {
    let bench = Bench::new();
    let text = |seed| {
        format!("{}{}", HEADER.replace("label", "taste"), body(&fruit(800, seed, |_| false)))
    };
    summary(&bench, "--new --label taste --out model", text(10));
    let lines = answers(&bench, "model", text(11));
    let predicted = bench.ok("predict model input --json");
    let predicted: Vec<Value> =
        predicted.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(verdicts(&lines), verdicts(&predicted));
    assert!(number(&bench.json("eval model input"), "accuracy") > 0.93);
    assert_eq!(bench.json("inspect model")["classes"].as_array().unwrap().len(), 2);

    bench.write("more.csv", text(12) + &"3.5,blue,1,plum\n4.5,blue,0,plum\n".repeat(20));
    bench.ok("run --from model --train more.csv --test input --out run");
    assert!(number(&bench.read_json("run/summary.json"), "accuracy") > 0.9);
    assert_eq!(answers(&bench, "run", "noise,colour,size\n1,Blue,4\n")[0]["label"], "plum");
    bench.write("less.csv", "size,noise\n1.5,1\n");
    bench.refuses("predict model less.csv", &["less.csv", "colour"]);
}

#[test]
fn a_stream_with_no_labels_has_no_answers_until_one_comes() {
    let bench = Bench::new();
    let figures = summary(&bench, "--new --out model", "a,b\n1,2\n3,4\n");
    assert_eq!((&figures["frames"], &figures["accuracy"]), (&json!(2), &Value::Null));
    assert_eq!(answers(&bench, "model", "a,b\n1,2\n")[0]["label"], Value::Null);
    bench.refuses("predict model input", &["no label"]);
    bench.ok("inspect model");
    assert_eq!(answers(&bench, "model --learn", "a,b,y\n1,2,k\n1,2,\n")[1]["label"], "k");
}

#[test]
fn a_bad_row_is_named_and_changes_nothing() {
    let (bench, rows) = (Bench::new(), fruit(60, 13, |_| false));
    let (start, rest) = (body(&rows[..30]), body(&rows[30..]));
    let expected = answers(&bench, "--new", format!("{HEADER}{start}{rest}"));
    let bad = "1,red\n\n1,red,2,odd,3\n1e99,blue,1,odd\n";
    let mut lines = answers(&bench, "--new", format!("{HEADER}{start}{bad}{rest}1,\"red,2,odd\n"));
    let errors: Vec<_> = lines.extract_if(.., |line| line.get("error").is_some()).collect();
    assert_eq!(verdicts(&lines), verdicts(&expected));
    let causes = [(32, "2 cells"), (34, "5 cells"), (35, "\"size\""), (66, "never closed")];
    assert_eq!(errors.len(), causes.len());
    for (error, (line, cause)) in errors.iter().zip(causes) {
        assert!(
            error["line"] == line && error["error"].as_str().unwrap().contains(cause),
            "{error}"
        );
    }

    bench.refuses("stream --new input --label taste", &["\"taste\"", "\"colour\""]);
    bench.refuses("stream --new input input", &["no model"]);
    bench.write("bare.csv", body(&rows));
    bench.refuses("stream --new bare.csv", &["bare.csv", "header"]);
    bench.refuses("stream --new input --label size --summary", &["measurements"]);
}

#[test]
fn pictures_are_told_from_tables_in_every_format() {
    let bench = Bench::new();
    bench.write_bars("bars.csv", &[("high", 4), ("low", 22)], 60, 1);
    let table = String::from_utf8(bench.read("bars.csv")).unwrap();
    let expected = answers(&bench, "--new --out model", &table);
    assert!(late_accuracy(&expected, &["high", "low"].repeat(30), 20) > 0.9);
    assert!(bench.ok("inspect model").contains("28×28"));

    let items = table.lines().skip(1).map(|row| {
        let (label, pixels) = row.split_once(',').unwrap();
        (label, pixels.split(',').map(|pixel| pixel.parse().unwrap()).collect::<Vec<u8>>())
    });
    for is_nested in [false, true] {
        let line = |(label, pixels): (&str, Vec<u8>)| {
            let frame = if is_nested {
                json!(pixels.chunks(28).collect::<Vec<_>>())
            } else {
                json!(pixels)
            };
            format!("{}\n", json!({"frame": frame, "label": label}))
        };
        assert_eq!(answers(&bench, "--new", items.clone().map(line).collect::<String>()), expected);
    }

    let frames = items.take(3).flat_map(|(_, pixels)| [b"FRAME\n".to_vec(), pixels].concat());
    let video: Vec<u8> = b"YUV4MPEG2 W28 H28 F25:1 Cmono\n".iter().copied().chain(frames).collect();
    assert_eq!(answers(&bench, "model", &video)[1]["label"], "low");
    assert_eq!(answers(&bench, "--new --out film", &video)[2]["label"], Value::Null);
    assert_eq!(summary(&bench, "film --learn", &table)["labelled_frames"], 60);
}

#[test]
fn a_column_that_only_began_like_a_counter_or_without_dates_is_learned() {
    let bench = Bench::new();
    let noise = |at: usize| at * at * 7919 % 1009;
    let age = |at: usize| if at < 70 { 18 + at } else { 18 + noise(at) % 70 };
    let hour = |at: usize| noise(at) % 24;
    let date =
        |at| if at < 40 { "pending".into() } else { format!("2024-03-05 {:02}:00", hour(at)) };
    let rows: [&dyn Fn(usize) -> String; 2] =
        [&|at| format!("{},{}", age(at), age(at) > 50), &|at| {
            format!("{},{}", date(at), hour(at) > 12)
        }];
    for row in rows {
        let body: String =
            (0..2000).map(|at| format!("{},{}\n", noise(at + 5000), row(at))).collect();
        let figures = summary(&bench, "--new", format!("n,x,label\n{body}"));
        assert!(number(&figures, "accuracy") > 0.9, "{figures}");
    }
}
