//! Users' pictures and folders, from the files to the answers.

use std::io::Cursor;

use areanet_data::Values;
use areanet_data::named::{self, Split};
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma};

use crate::bench::{Bench, Row, number, rows};

/// A config that spares these tests the automatic choice.
const RUN: &str = "run sample --set layers.0.area_size=16 --out run";

struct Digit {
    class: String,
    pixels: Vec<u8>,
}

impl Digit {
    /// As a PNG whose pixels `shade` gives.
    fn png(&self, shade: impl Fn(f32) -> f32) -> Vec<u8> {
        let pixels = self.pixels.iter().map(|&it| shade(it.into()) as u8).collect();
        png(GrayImage::from_vec(28, 28, pixels).unwrap().into())
    }
}

fn png(picture: DynamicImage) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// The first digits of the sample's test part, which `areanet run` does not learn.
fn digits(count: usize) -> Vec<Digit> {
    let sample = named::load("sample", Split::Test, &|_| {}).unwrap();
    let Some((_, Values::Bytes(pixels))) = sample.pixels() else { panic!("it is made of bytes") };
    let digit = |(pixels, label): (&[u8], &Option<u32>)| Digit {
        class: sample.classes()[label.unwrap() as usize].clone(),
        pixels: pixels.to_vec(),
    };
    pixels.chunks(784).zip(sample.labels()).take(count).map(digit).collect()
}

fn answers(bench: &Bench, path: &str) -> Vec<Row> {
    rows(bench.ok(&format!("predict run {path} --probabilities")).as_bytes())
}

#[test]
fn faint_dim_and_deep_pictures_are_read_well_and_alike_in_any_company() {
    let bench = Bench::new();
    bench.ok(RUN);
    for (at, digit) in digits(100).iter().enumerate() {
        let deep = digit.pixels.iter().map(|&it| 4 * u16::from(it)).collect();
        let deep = ImageBuffer::<Luma<u16>, Vec<_>>::from_vec(28, 28, deep).unwrap();
        for (form, file) in [
            ("plain", digit.png(|it| it)),
            ("dark", digit.png(|it| 0.05 * it)),
            ("faint", digit.png(|it| 240.0 - 0.1 * it)),
            ("dim", digit.png(|it| 100.0 - 0.3 * it)),
            ("grey", digit.png(|it| 100.0 + 0.4 * it)),
            ("deep", png(deep.into())),
        ] {
            bench.write(&format!("{form}/{}/{form}{at}.png", digit.class), &file);
            bench.write(&format!("all/{}/{form}{at}.png", digit.class), &file);
        }
    }
    let accuracy = |form: &str| number(&bench.json(&format!("eval run {form}")), "accuracy");
    let (plain, all) = (accuracy("plain"), answers(&bench, "all"));
    assert!(plain > 0.85, "{plain}");
    for form in ["dark", "faint", "dim", "grey", "deep"] {
        assert!(accuracy(form) > plain - 0.04, "{form}");
        assert!(answers(&bench, form).iter().all(|answer| all.contains(answer)), "{form}");
    }
}

#[test]
fn a_folder_as_it_is_downloaded_is_learned_and_what_is_left_out_is_named() {
    let bench = Bench::new();
    for (at, digit) in digits(700).iter().enumerate() {
        let split = if at < 600 { "Training" } else { "valid" };
        bench.write(&format!("set/{split}/{}/images/{at}.png", digit.class), digit.png(|it| it));
    }
    bench.write("set/Training/3/images/cut.png", &digits(1)[0].png(|it| it)[..80]);
    bench.write("set/Training/4/boxes.txt", "0 0 28 28");
    let (_, told) = bench.expect(0, &format!("{RUN} --train set --test set"));
    assert!(told.contains("cut.png") && told.contains("boxes.txt"), "{told}");
    let summary = bench.read_json("run/summary.json");
    assert_eq!(summary["test_items"], 100);
    assert!(number(&summary, "accuracy") > 0.75 && summary.get("last_frame_accuracy").is_none());
}

#[test]
fn every_picture_is_answered_however_deep_it_lies() {
    let bench = Bench::new();
    bench.ok(RUN);
    for (at, digit) in digits(30).iter().enumerate() {
        let folder = ["", "done/", "done/2024/may/"][at % 3];
        bench.write(&format!("inbox/{folder}{at}.png"), digit.png(|it| it));
    }
    let answers = answers(&bench, "inbox");
    assert_eq!(answers.len(), 30);
    assert!(answers.iter().all(|it| bench.path(&format!("inbox/{}", it["item"])).is_file()));
}
