//! `areanet imagine` and `areanet preview`.

use serde_json::Value;

use crate::bench::{Bench, SMALL};

fn parsed(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn imagined_digits_are_recognised_by_a_model_from_another_seed() {
    let bench = Bench::new();
    bench.ok("run --out painter --seed 1");
    bench.ok("run --out judge --seed 2");
    let drawn = bench.ok("imagine painter --json");
    bench.write("drawn.jsonl", &drawn);
    let pairs = parsed(&drawn).into_iter().zip(parsed(&bench.ok("stream judge drawn.jsonl")));
    assert!(pairs.filter(|(drawn, seen)| drawn["label"] == seen["label"]).count() >= 9);

    assert_eq!(bench.ok("imagine painter --label 3"), "3\n");
    assert!(bench.read("imagined.png").starts_with(b"\x89PNG"));
    bench.refuses("imagine painter --label three", &["three", "\"3\""]);
    bench.refuses("imagine painter --out painter/model.safetensors", &[".png"]);
}

#[test]
fn the_missing_half_is_drawn_from_the_kept_one_alone() {
    let bench = Bench::new();
    bench.write_bars("bars.csv", &[("high", 4), ("low", 20)], 200, 1);
    bench.ok(&format!("run sample --train bars.csv --out run {SMALL}"));
    let complete = |right: u8| {
        let pixel = |at: usize| match (at / 28, at % 28) {
            (21..23, 4..14) => 255,
            (4..6, 14..) => right,
            _ => 0,
        };
        let pixels: Vec<_> = (0..784).map(|at| pixel(at).to_string()).collect();
        bench.write("half.csv", pixels.join(","));
        bench.json("imagine run --given half.csv --keep left")
    };
    let drawing = complete(0);
    assert_eq!(drawing, complete(255));
    assert_eq!(drawing["label"], "low");
    let ink = |rows: std::ops::Range<usize>, columns: std::ops::Range<usize>| -> u64 {
        let places = rows.flat_map(|y| columns.clone().map(move |x| (y, x)));
        places.map(|(y, x)| drawing["frame"][y][x][0].as_u64().unwrap()).sum()
    };
    assert_eq!(ink(0..28, 0..14), 20 * 255);
    assert!(ink(14..28, 14..28) > 255 + 4 * ink(0..14, 14..28));
}

#[test]
fn a_preview_shows_the_stream_that_the_config_describes() {
    let bench = Bench::new();
    let gif = |options: &str| {
        bench.ok(&format!("preview --frames 3 {options}"));
        bench.read("stream.gif")
    };
    let plain = gif("");
    assert!(plain.starts_with(b"GIF89a"));
    assert_eq!(plain, gif("--set test.occlusion.size=14"));
    assert_ne!(plain, gif("--set train.occlusion.size=14"));
    assert_ne!(gif("--as-tested"), gif("--as-tested --set test.occlusion.size=14"));
    bench.refuses("preview --set train.occlusion.size=99", &["train.occlusion.size"]);
}
