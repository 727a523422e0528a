//! `--train`, `--test`, `--from`, `predict` and `eval` on files that a user brings.

use npyz::WriterBuilder;

use crate::bench::{Bench, number, rows};

const BARS: [(&str, usize); 3] = [("top", 3), ("=1+1", 12), ("a, \"b\"", 21)];

#[test]
fn a_share_is_held_out_and_the_config_runs_again_from_anywhere() {
    let bench = Bench::new();
    bench.write_bars("bars.csv", &BARS, 300, 1);
    let summary = bench.json("run --train bars.csv");
    // Bars in one place are near copies, and are held out together.
    assert!((40.0..=80.0).contains(&number(&summary, "test_items")));
    assert!(number(&summary, "accuracy") > 0.95);
    assert_eq!(bench.json("run runs/bars/config.json")["model_digest"], summary["model_digest"]);
    assert_eq!(
        bench.json("init --train bars.csv --full"),
        bench.read_json("runs/bars/config.json")
    );

    bench.write("elsewhere/config.json", r#"{"data": {"train": "../bars.csv"}}"#);
    assert_eq!(bench.json("run elsewhere/config.json")["test_items"], summary["test_items"]);
}

#[test]
fn predictions_come_in_input_order_and_class_names_stay_text() {
    let bench = Bench::new();
    bench.write_bars("train.csv", &BARS, 300, 1);
    bench.write_bars("test.csv", &BARS, 30, 2);
    let summary = bench.json("run --train train.csv --test test.csv --out run");
    assert_eq!(summary["test_items"], 30);
    assert_eq!(bench.json("eval run/model.safetensors test.csv")["accuracy"], summary["accuracy"]);

    let printed = bench.ok("predict run/model.safetensors test.csv");
    assert!(printed.starts_with("item,label,confidence\n"));
    let rows = rows(printed.as_bytes());
    assert_eq!(rows.len(), 30);
    for (index, row) in rows.iter().enumerate() {
        assert_eq!(row["item"], index.to_string());
        assert_eq!(row["label"], ["top", "'=1+1", "a, \"b\""][index % 3]);
        assert!((0.5..=1.0).contains(&row["confidence"].parse::<f64>().unwrap()));
    }
    assert!(bench.ok("predict run test.csv --json").contains(r#""label":"=1+1""#));
}

#[test]
fn a_saved_model_learns_a_new_class_and_is_left_as_it_was() {
    let bench = Bench::new();
    bench.write_bars("two.csv", &BARS[..2], 200, 1);
    bench.write_bars("three.csv", &BARS, 300, 2);
    bench.ok("run --train two.csv --out old");
    let before = bench.snapshot("old");
    let (score, warning) = bench.expect(0, "eval old three.csv");
    assert!(score.contains("66.67%") && warning.contains("never learned"), "{score}{warning}");

    let summary = bench.json("run --from old/model.safetensors --train three.csv --out new");
    assert!(number(&summary, "accuracy") > 0.95);
    assert_eq!(bench.read_json("new/details.json")["classes"][2], BARS[2].0);
    assert_eq!(bench.json("run new/config.json")["model_digest"], summary["model_digest"]);
    assert!(before == bench.snapshot("old"));

    bench.refuses("run --from old", &["--train"]);
    let resized = "run --from old --train three.csv --set layers.0.area_size=3";
    bench.refuses(resized, &["model.safetensors", "another network"]);
}

#[test]
fn another_seed_leaves_a_saved_model_its_random_fields() {
    let bench = Bench::new();
    let fields = "--set layers.0.field.kind=random --set layers.0.areas=4";
    let old = bench.json(&format!("run {fields} --set train.max_frames=1000 --out old"));
    bench.ok("run --from old --train sample --seed 7 --set train.max_frames=1 --out new");
    let new = bench.json("eval new sample");
    assert!(number(&old, "accuracy") > 0.5);
    assert!((number(&new, "accuracy") - number(&old, "accuracy")).abs() < 0.02);
}

#[test]
fn data_that_cannot_work_is_refused_before_training() {
    let bench = Bench::new();
    bench.write_bars("bars.csv", &BARS, 60, 1);
    bench.write_bars("one.csv", &BARS[..1], 60, 1);
    bench.write_bars("other.csv", &[("x", 3), ("y", 9)], 10, 1);
    bench.write("narrow.csv", "a,b,label\n1,2,top\n3,4,top\n");
    bench.write("page.csv", "<!DOCTYPE html><html><body>Not found</body></html>");
    bench.write("huge.idx", [0, 0, 8, 3, 255, 255, 255, 255, 0, 0, 0, 28, 0, 0, 0, 28]);
    let cases: [(&str, &[&str]); 6] = [
        ("absent.csv", &["absent.csv"]),
        ("page.csv", &["page.csv"]),
        ("huge.idx", &["huge.idx"]),
        ("one.csv", &["one.csv", "only class"]),
        ("bars.csv --test narrow.csv", &["narrow.csv"]),
        ("bars.csv --test other.csv", &["other.csv", "none of its classes"]),
    ];
    for (data, words) in cases {
        bench.refuses(&format!("run --out run --train {data}"), words);
        assert!(!bench.path("run").exists(), "{data}");
    }
}

#[test]
fn a_model_that_is_taught_without_its_old_classes_keeps_them_or_warns() {
    let bench = Bench::new();
    bench.write_bars("two.csv", &BARS[..2], 30, 1);
    bench.write_bars("last.csv", &BARS[1..], 30, 2);
    let (_, told) = bench.expect(0, "run --train two.csv --out old");
    assert!(told.contains("labels from column \"label\""), "{told}");
    let (said, told) = bench.expect(0, "run --from old --train last.csv --test two.csv --out new");
    assert!(said.contains("old classes") && !told.contains("forget"), "{said}{told}");
    assert_eq!(bench.read_json("new/summary.json")["old_classes"]["accuracy"]["after"], 1.0);

    bench.ok("run --train two.csv --out baseline --set backprop.hidden=[8]");
    let (_, told) = bench.expect(0, "run --from baseline --train last.csv");
    assert!(told.contains("[\"top\"], so the new model may forget"), "{told}");
    assert!(!bench.expect(0, "run --from old --train two.csv").1.contains("forget"));
    bench.refuses("run --train two.csv --set label_column=1", &["`data.read.label_column`"]);
}

#[test]
fn of_an_archive_with_both_splits_one_is_learned_and_the_other_tested() {
    let bench = Bench::new();
    let mut zip = zip::ZipWriter::new(std::fs::File::create(bench.path("both.npz")).unwrap());
    for (split, items) in [("train", 30), ("test", 10)] {
        for (name, shape) in [("x", &[items, 1][..]), ("y", &[items])] {
            let stored = zip::write::SimpleFileOptions::default();
            zip.start_file(format!("{name}_{split}.npy"), stored).unwrap();
            let array = npyz::WriteOptions::<u64>::new().default_dtype().shape(shape);
            let mut array = array.writer(&mut zip).begin_nd().unwrap();
            array.extend((0..items).map(|item| item % 2)).unwrap();
            array.finish().unwrap();
        }
    }
    zip.finish().unwrap();

    let both = "--train both.npz --test both.npz --set train.passes=1";
    let named = "--set data.read.array=x_train --set data.read.labels_array=y_train";
    for rest in ["--out old", "--from old", &format!("{named} --out named"), "--from named"] {
        let summary = bench.json(&format!("run {both} {rest}"));
        assert_eq!([&summary["train_frames"], &summary["test_items"]], [30, 10], "{rest}");
    }
    assert_eq!(bench.json("eval named both.npz")["test_items"], 10);
}

#[test]
fn old_classes_of_a_table_keep_each_of_their_clusters() {
    let bench = Bench::new();
    // Each class has two opposite clusters on a ring, so all have the same mean.
    let write = |name: &str, classes: std::ops::Range<usize>| {
        let row = |at: usize| {
            let class = classes.start + at % classes.len();
            let step = (class + at / 7 % 2 * 5) as f64 + (at * at * 7919 % 1009) as f64 / 2000.0;
            let (sine, cosine) = (step * std::f64::consts::TAU / 10.0).sin_cos();
            format!("{sine:.4},{cosine:.4},c{class}\n")
        };
        bench.write(name, format!("a,b,label\n{}", (0..500).map(row).collect::<String>()));
    };
    write("old.csv", 0..3);
    write("new.csv", 3..5);
    write("all.csv", 0..5);
    bench.ok("run --train old.csv --out old");
    let summary = bench.json("run --from old --train new.csv --test all.csv");
    assert!(summary["old_classes"]["accuracy"]["after"].as_f64().unwrap() > 0.97, "{summary}");
    assert!(summary["accuracy"].as_f64().unwrap() > 0.95, "{summary}");
}
