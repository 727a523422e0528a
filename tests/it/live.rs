//! `areanet stream`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::bench::{BINARY, Bench, SMALL, ended, kill, wait_for};

const MODEL: &str = "run/model.safetensors";
const HIGH: usize = 4;
const MIDDLE: usize = 13;
const LOW: usize = 22;

/// A bench whose `run` tells a `high` bar from a `low` one.
fn trained(settings: &str) -> Bench {
    let bench = Bench::new();
    bench.write_bars("bars.csv", &[("high", HIGH), ("low", LOW)], 200, 1);
    bench.ok(&format!("run sample --train bars.csv --out run {SMALL} {settings}"));
    bench
}

fn bar(row: usize) -> Vec<u8> {
    let is_lit = |at: usize| (row..row + 2).contains(&(at / 28)) && (7..19).contains(&(at % 28));
    (0..784).map(|at| if is_lit(at) { 255 } else { 0 }).collect()
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

fn video(frames: &[Vec<u8>]) -> Vec<u8> {
    let frames = frames.iter().flat_map(|frame| [b"FRAME\n", &frame[..]].concat());
    b"YUV4MPEG2 W28 H28 F25:1 Cmono\n".iter().copied().chain(frames).collect()
}

fn answers(bench: &Bench, options: &str, input: impl AsRef<[u8]>) -> Vec<Value> {
    bench.write("input", input);
    let printed = bench.ok(&format!("stream {options} input"));
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A stream that is fed a line at a time, and whose input stays open.
struct Talk {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Talk {
    fn start(bench: &Bench, line: &str) -> Self {
        let mut command = bench.program(BINARY);
        let mut child = command.args(line.split(' ')).stdin(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn ask(&mut self, line: Value) -> Value {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        serde_json::from_str(&self.answers.by_ref().lines().next().unwrap().unwrap()).unwrap()
    }
}

#[test]
fn each_line_is_answered_before_the_next_is_sent_and_as_predict_would() {
    let bench = trained("--set layers.0.hold=0.9 --set layers.0.expectation=0.2");
    let predicted = bench.ok("predict run bars.csv --json");
    let table = String::from_utf8(bench.read("bars.csv")).unwrap();
    let mut talk = Talk::start(&bench, "stream run");
    for (index, (row, predicted)) in table.lines().skip(1).zip(predicted.lines()).enumerate() {
        let frame: Vec<u8> = row.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
        let predicted: Value = serde_json::from_str(predicted).unwrap();
        let (label, confidence) = (&predicted["label"], &predicted["confidence"]);
        let answer = talk.ask(json!({"frame": frame, "label": "low"}));
        let surprise = &predicted["surprise"];
        assert_eq!(
            answer,
            json!({"index": index, "label": label, "confidence": confidence, "surprise": surprise, "alarm": false})
        );
    }
    ended(0, talk.child.wait_with_output().unwrap());
}

#[test]
fn a_frame_may_be_flat_or_nested_and_on_either_scale() {
    let bench = trained("");
    let (flat, shares) = (bar(LOW), bar(LOW).iter().map(|&it| it / 255).collect::<Vec<_>>());
    let rows: Vec<_> = flat.chunks(28).collect();
    let input = lines(&[json!({"frame": flat}), json!({"frame": shares}), json!({"frame": rows})]);
    let input = format!("\u{feff}{}", input.replace('\n', "\r\n\r\n").trim_end());
    let answers = answers(&bench, "run", input);
    assert_eq!(answers.len(), 3);
    for answer in &answers {
        assert_eq!(answer["label"], "low");
        assert_eq!(answer["confidence"], answers[0]["confidence"]);
    }
}

#[test]
fn a_table_takes_words_and_empty_cells() {
    let bench = Bench::new();
    let rows = (0..60).map(|n| format!("{n},{}\n", ["red,stop", "green,go"][n % 2]));
    bench.write("lights.csv", format!("size,colour,label\n{}", rows.collect::<String>()));
    bench.ok(
        "run --train lights.csv --out run --set layers.0.field.kind=all --set layers.0.areas=4",
    );
    let input = lines(&[json!({"frame": [31, "Red"]}), json!({"frame": [null, "green"]})]);
    let answers = answers(&bench, "run", input);
    assert_eq!([&answers[0]["label"], &answers[1]["label"]], ["stop", "go"]);
}

#[test]
fn long_numbers_keep_their_digits_and_odd_rows_get_the_confidence_of_predict() {
    let bench = Bench::new();
    let code = |n: usize| format!("940011189922319742849{}", n % 2);
    let seen = |n: usize| 1_700_000_000_000 + n * n * n * 7919 % 1009;
    let row = |n: usize| format!("{},{}", code(n), seen(n));
    let label = |n: usize| 20_240_100 + n % 2 * 2 + usize::from(seen(n) % 10_000 >= 500);
    let rows: String = (0..400).map(|n| format!("{},{}\n", row(n), label(n))).collect();
    bench.write("parcels.csv", format!("code,seen,label\n{rows}"));
    bench.ok(r#"run --train parcels.csv --out run --set data.read.text_columns=["code"]"#);

    let mut asked: Vec<_> = (400..440).map(row).collect();
    asked.extend([format!("{},5", code(0)), format!("{},null", code(1))]);
    bench.write("asked.csv", format!("code,seen\n{}\n", asked.join("\n")));
    let input: String = asked.iter().map(|row| format!("{{\"frame\": [{row}]}}\n")).collect();
    let answers = answers(&bench, "run", input);
    let predicted = bench.ok("predict run asked.csv --json");
    assert_eq!(predicted.lines().count(), asked.len());
    for (answer, predicted) in answers.iter().zip(predicted.lines()) {
        let predicted: Value = serde_json::from_str(predicted).unwrap();
        for key in ["label", "confidence"] {
            assert_eq!(answer[key], predicted[key], "{answer}");
        }
    }
    let right = (0..40).filter(|&at| answers[at]["label"] == *label(400 + at).to_string());
    assert!(right.count() >= 36);
}

#[test]
fn every_spelling_of_a_label_names_one_class_and_other_keys_are_named_once() {
    let bench = trained("");
    let long = "123456789012345678901234";
    let labels = ["7", "7.0", "0.7e1", r#""7""#, r#"" 7.00""#, r#""NaN""#, r#""""#, "null", long];
    let frame = json!(bar(MIDDLE));
    let line =
        |label| format!("{{\"at\": {{\"s\": [1]}}, \"frame\": {frame}, \"label\": {label}}}\n");
    bench.write("input", labels.map(line).concat());
    let (stdout, stderr) = bench.expect(0, "stream run input --learn");
    assert_eq!(stdout.matches("confidence").count(), labels.len(), "{stdout}");
    assert_eq!(stderr.matches(r#"the key "at" is ignored"#).count(), 1, "{stderr}");
    assert_eq!(bench.json("inspect run")["classes"], json!(["high", "low", "7", long]));
}

#[test]
fn a_bad_line_gets_its_number_and_the_stream_goes_on() {
    let bench = trained("");
    let cases = [
        ("{\"frame\": [1, 2".to_owned(), "column 15"),
        ("{\"frame\": [1, 2]}".into(), "784"),
        ("{\"frame\": []}".into(), "its frame"),
        ("{\"frame\": [[1, 2], [3]]}".into(), "a row of 1"),
        ("{\"frame\": [[1, 2], 3]}".into(), "mixes"),
        ("{\"fram\": [1]}".into(), "`frame`"),
        ("[1, 2]".into(), "wrap it"),
        ("# a comment".into(), "starts with '#'"),
        ("{\"frame\": [1]}\r{\"frame\": [2]}".into(), "line feed"),
        ("{\"frame\": [1, NaN]}".into(), "write null"),
        (json!({"frame": bar(LOW), "label": [1]}).to_string(), "its label"),
        (json!({"frame": vec![1e300; 784]}).to_string(), "finite"),
        (json!({"frame": vec![Value::Null; 784]}).to_string(), "its frame"),
        (format!("{{\"frame\": {}", "[".repeat(100_000)), "deeper"),
        ("1".repeat(17 << 20), "16 MiB"),
    ];
    let bad: String = cases.iter().map(|(line, _)| format!("{line}\n")).collect();
    let answers = answers(&bench, "run", format!("\n{bad}{}", json!({"frame": bar(LOW)})));
    for (index, ((_, cause), answer)) in cases.iter().zip(&answers).enumerate() {
        assert_eq!([&answer["index"], &answer["line"]], [index, index + 2]);
        assert!(answer["error"].as_str().unwrap().contains(cause), "{answer}");
    }
    assert_eq!(answers[cases.len()]["label"], "low");
}

#[test]
fn state_carries_over_in_a_video_and_in_marked_clips_but_not_between_stills() {
    let bench = trained("--set layers.0.hold=0.9");
    let black = vec![0; 784];
    // Only a state that was kept can tell what came before a black frame.
    let remembers = |options: &str, input: &dyn Fn(usize) -> Vec<u8>| {
        let [high, low] = [HIGH, LOW].map(|row| answers(&bench, options, input(row)).remove(1));
        high["label"] == "high" && low["label"] == "low"
    };
    let resets = |first: Option<bool>, second: Option<bool>| {
        let black = &black;
        move |row| {
            let first = json!({"frame": bar(row), "reset": first});
            lines(&[first, json!({"frame": black, "reset": second})]).into_bytes()
        }
    };
    assert!(!remembers("run", &resets(None, None)));
    assert!(remembers("run", &resets(None, Some(false))));
    assert!(remembers("run", &resets(Some(true), None)));
    assert!(remembers("run --reset false", &resets(None, None)));
    assert!(!remembers("run --reset false", &resets(None, Some(true))));
    assert!(remembers("run", &|row| video(&[bar(row), black.clone()])));
    assert!(!remembers("run --reset true", &|row| video(&[bar(row), black.clone()])));
}

#[test]
fn a_cut_video_or_another_format_is_refused_and_what_was_learned_is_kept() {
    let bench = trained("");
    let whole = video(&[bar(HIGH), bar(LOW)]);
    bench.write("cut.y4m", &whole[..whole.len() - 1]);
    let (stdout, stderr) = bench.expect(2, "stream run cut.y4m --learn --out more.safetensors");
    assert!(stdout.contains("high") && stderr.contains("cut.y4m: frame 1 is cut"), "{stderr}");
    assert_eq!(answers(&bench, "more.safetensors", whole)[1]["label"], "low");
    bench.write("film.mp4", b"\0\0\0\x20ftypisom");
    bench.refuses("stream run film.mp4", &["film.mp4", "ffmpeg"]);
    bench.refuses("stream run missing.y4m", &["missing.y4m"]);
}

#[test]
fn learning_takes_a_new_class_and_keeps_the_original_model() {
    let bench = trained("");
    let original = bench.read(MODEL);
    let samples = |shift: usize| {
        let bars = [(MIDDLE, json!(7)), (HIGH, json!("High")), (LOW, json!("low"))];
        lines(&bars.map(|(row, label)| json!({"frame": bar(row + shift), "label": label})))
    };
    let input: String = (0..30).map(|round| samples(round % 3)).collect();

    answers(&bench, "run", &input);
    let learning = answers(&bench, "run --learn --out more.safetensors", &input);
    assert_ne!(learning[0]["label"], "7", "a prediction saw its own label");
    assert_eq!(bench.read(MODEL), original);
    bench.refuses("stream run input --learn --out more.safetensors", &["exists already"]);

    answers(&bench, "run --learn", &input);
    assert_eq!(bench.read(MODEL), bench.read("more.safetensors"));
    let labels = answers(&bench, "run --learn", samples(1));
    assert_eq!(labels.iter().map(|it| &it["label"]).collect::<Vec<_>>(), ["7", "high", "low"]);
    assert_eq!(bench.read("run/model.safetensors.orig"), original);
}

#[cfg(unix)]
#[test]
fn a_signal_saves_a_stream_that_is_waiting_for_input() {
    let bench = trained("");
    let sample = json!({"frame": bar(MIDDLE), "label": "middle"});
    answers(&bench, "run --learn --out ended", sample.to_string());
    for signal in ["INT", "TERM", "HUP"] {
        let mut talk = Talk::start(&bench, &format!("stream run --learn --out {signal}"));
        talk.ask(sample.clone());
        let _open_input = talk.child.stdin.take();
        crate::safety::send(signal, &talk.child);
        // Ctrl-C is passed on, so that it leaves no status.
        assert_eq!(talk.child.wait().unwrap().code(), (signal != "INT").then_some(0));
        assert_eq!(bench.read(signal), bench.read("ended"));
    }
}

#[test]
fn a_waiting_stream_saves_on_its_own_and_keeps_a_second_learner_out() {
    let bench = trained("");
    let original = bench.read(MODEL);
    let mut talk = Talk::start(&bench, "stream run --learn --save-every 1");
    talk.ask(json!({"frame": bar(MIDDLE), "label": "middle"}));
    bench.refuses("stream run bars.csv --learn", &["in use"]);
    wait_for(&mut talk.child, || bench.read(MODEL) != original);
    kill(talk.child);
    assert!(bench.ok("imagine run").contains("middle"));
}

#[test]
fn a_closed_pipe_is_no_error_and_loses_nothing() {
    let bench = trained("");
    let Talk { child, answers } = Talk::start(&bench, "stream run --learn --out more");
    drop(answers);
    let sample = json!({"frame": bar(MIDDLE), "label": "middle"});
    writeln!(child.stdin.as_ref().unwrap(), "{sample}").unwrap();
    ended(0, child.wait_with_output().unwrap());
    assert!(bench.ok("imagine more").contains("middle"));
}
