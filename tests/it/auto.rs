//! What is chosen for data that comes with no config.

use std::fmt::Write;

use areanet_data::named::{self, Split};
use areanet_data::{Dataset, Encoding, Row, Values};
use areanet_experiment::{Config, Control, Model};
use image::GrayImage;
use image::imageops::{FilterType, resize};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::bench::{Bench, number};

/// A table of 12 signed columns on different scales, and a column of words.
fn table(rows: usize, label: impl Fn(&[f32], usize) -> bool) -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut text = "a,b,c,d,e,f,g,h,i,j,k,l,colour,label\n".to_owned();
    for _ in 0..rows {
        let values: Vec<f32> = (0..12).map(|_| rng.random_range(-1.0..1.0)).collect();
        for (value, column) in values.iter().zip(0..) {
            write!(text, "{},", value * 3f32.powi(column)).unwrap();
        }
        let word = rng.random_range(0..3);
        writeln!(text, "{},{}", ["red", "green", "blue"][word], label(&values, word)).unwrap();
    }
    text
}

#[test]
fn digits_saved_as_dark_jpegs_of_mixed_sizes_reach_95_percent() {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let digits = named::load("sample", Split::Train, &|_| {}).unwrap().hold_out(0.8, 0).1;
    let encoding = Encoding::fit(&digits, &Default::default()).unwrap();
    let frames = encoding.encode(&digits, &[]).unwrap();
    for index in 0..frames.len() {
        let frame = frames.frame(index);
        let Row::Bytes(pixels) = frame.values else { panic!("the sample is made of bytes") };
        let ink = GrayImage::from_raw(28, 28, pixels.iter().map(|it| 255 - it).collect()).unwrap();
        let [width, height] = [0; 2].map(|_| rng.random_range(24..72));
        let folder = bench.path(&format!("digits/{}", frame.label.unwrap()));
        std::fs::create_dir_all(&folder).unwrap();
        let scan = resize(&ink, width, height, FilterType::Triangle);
        scan.save(folder.join(format!("{index}.jpg"))).unwrap();
    }
    let summary = bench.json("run --train digits");
    assert!(number(&summary, "accuracy") >= 0.95, "{summary}");
}

#[test]
fn tables_with_different_kinds_of_boundary_are_learned() {
    let bench = Bench::new();
    bench.write("slope.csv", table(1500, |values, _| values.iter().sum::<f32>() > 0.0));
    bench.write("xor.csv", table(1500, |values, _| values[0] * values[5] > 0.0));
    bench.write("words.csv", table(1500, |values, word| (values[3] > 0.0) == (word == 1)));
    for name in ["slope", "xor", "words"] {
        let summary = bench.json(&format!("run --train {name}.csv"));
        assert!(number(&summary, "accuracy") > 0.92, "{name}: {summary}");
        let saved = bench.json(&format!("eval runs/{name} {name}.csv"));
        assert!(number(&saved, "accuracy") > 0.92, "{name}: {saved}");
    }
}

#[test]
fn classes_that_the_encoding_was_not_fitted_to_are_added_within_3_points() {
    // Each class lies along a slanted line of its own, which no sum of single columns can tell.
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let slopes: [[f32; 4]; 6] = [(); 6].map(|()| [(); 4].map(|()| rng.random_range(-1.0..1.0)));
    let mut write = |name: &str, classes: std::ops::Range<usize>| {
        let mut text = "a,b,c,d,label\n".to_owned();
        for class in classes.flat_map(|class| [class; 200]) {
            let along: f32 = rng.random_range(-1.0..1.0);
            for slope in slopes[class] {
                write!(text, "{},", slope * along + rng.random_range(-0.05..0.05)).unwrap();
            }
            writeln!(text, "{class}").unwrap();
        }
        bench.write(name, text);
    };
    [("old.csv", 0..4), ("new.csv", 4..6), ("all.csv", 0..6), ("test.csv", 0..6)]
        .into_iter()
        .for_each(|(name, classes)| write(name, classes));
    bench.ok("run --train old.csv --set data.test_share=0 --out old");
    let [at_once, added] = ["--train all.csv", "--from old --train new.csv"]
        .map(|how| number(&bench.json(&format!("run {how} --test test.csv")), "accuracy"));
    assert!(at_once > 0.8 && added > at_once - 0.03, "{added} against {at_once}");
}

#[test]
fn columns_that_tell_only_together_are_all_kept() {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let pair = |_| {
        let [b, c]: [u8; 2] = [(); 2].map(|()| rng.random_range(0..2));
        format!("0,{b},{c},{}\n1,{b},{c},{}\n", b ^ c, 1 ^ b ^ c)
    };
    bench.write("parity.csv", format!("a,b,c,label\n{}", (0..500).map(pair).collect::<String>()));
    let summary = bench.json("run --train parity.csv --test parity.csv");
    assert!(
        number(&summary, "accuracy") == 1.0 && summary["health_warning"].is_null(),
        "{summary}"
    );
}

#[test]
fn the_choice_is_told_repeats_on_any_threads_and_yields_to_settings() {
    let bench = Bench::new();
    bench.write("rows.csv", table(300, |values, _| values.iter().sum::<f32>() > 0.0));
    let (config, told) = bench.expect(0, "init --train rows.csv --threads 1");
    assert!(told.contains("Chose") && config.contains("in validation"), "{told}");
    assert_eq!(bench.ok("init --train rows.csv --threads 3"), config);

    bench.write("config.json", config);
    let digest = |line| bench.json(line)["model_digest"].clone();
    assert_eq!(digest("run config.json"), digest("run --train rows.csv"));

    bench.ok("run --train rows.csv --set layers.0.area_size=5 --set train.passes=2 --out set");
    let config = bench.read_json("set/config.json");
    assert_eq!([&config["layers"][0]["area_size"], &config["train"]["passes"]], [5, 2]);
}

#[test]
fn arrays_of_any_shape_are_learned() {
    let shapes: [&[usize]; 12] = [
        &[1, 1],
        &[2, 1],
        &[60, 1],
        &[60, 700],
        &[60, 1, 1],
        &[60, 3, 3],
        &[60, 2, 90],
        &[60, 8, 8],
        &[60, 9, 13, 7],
        &[4, 64, 64, 3],
        &[4, 150, 200, 3],
        &[20, 3, 10, 10, 1],
    ];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for (dims, classes) in shapes.into_iter().flat_map(|dims| [(dims, 1), (dims, 2)]) {
        // Only brightness tells the classes apart.
        let labels: Vec<u32> = (0..dims[0] as u32).map(|item| item % classes).collect();
        let size = dims[1..].iter().product();
        let values = labels.iter().flat_map(|&label| std::iter::repeat_n(label as u8, size));
        let values = values.map(|label| 40 + 120 * label + rng.random_range(0..40)).collect();
        let names = (0..classes).map(|class| class.to_string()).collect();
        let labels = labels.into_iter().map(Some).collect();
        let data = Dataset::from_array(dims, Values::Bytes(values), labels, names).unwrap();

        let control = Control::default();
        let config = Config::choose(&data, &[], 1, control).unwrap();
        let (mut model, _) = Model::fit(&config, &data, 1, control).unwrap();
        let accuracy = model.evaluate(&data, control).unwrap().score.accuracy;
        assert!(accuracy > 0.9 || dims[0] == 4, "{dims:?}: {accuracy}");
    }
}
