//! A picture's scale comes from the model and the picture, and from nothing else.

use areanet_data::{Dataset, Encoding, Input, Row, Values};
use image::ImageFormat;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use crate::files::*;

fn pictures<'a>(values: impl Into<std::borrow::Cow<'a, [f32]>>) -> Dataset<'a> {
    let values = values.into();
    Dataset::from_array(&[values.len() / 784, 28, 28], Values::Floats(values), vec![], vec![])
        .unwrap()
}

/// The digits, with each byte turned into a number by `form`.
fn in_form(form: impl FnMut(f32) -> f32) -> Vec<f32> {
    digits().1.into_iter().map(f32::from).map(form).collect()
}

fn encoded(encoding: &Encoding, values: Vec<f32>) -> Vec<u8> {
    bytes_of(&encoding.encode(&pictures(values), &[]).unwrap())
}

/// The least cosine between a frame and its digit.
fn likeness(frames: &[u8]) -> f32 {
    let dot = |a: &[u8], b: &[u8]| -> f32 {
        a.iter().zip(b).map(|(&a, &b)| f32::from(a) * f32::from(b)).sum()
    };
    let cosine = |(a, b)| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1.0);
    frames.chunks(784).zip(digits().1.chunks(784)).map(cosine).fold(1.0, f32::min)
}

fn floats_of(row: Row) -> Vec<f32> {
    match row {
        Row::Bytes(bytes) => bytes.iter().map(|&it| f32::from(it) / 255.0).collect(),
        Row::Floats(floats) => floats.to_vec(),
    }
}

/// A digit, and a gain, an offset and a stray value for it.
fn odd_digit() -> impl Strategy<Value = (usize, f32, f32, Option<f32>)> {
    let gain =
        prop_oneof![Just(1.0), Just(1.0 / 255.0), Just(257.0), Just(0.0), -1f32..1.0, 0f32..0.02];
    let offset = prop_oneof![3 => Just(0.0), 1 => -1f32..1.0, 1 => 0f32..300.0];
    let stray = prop_oneof![Just(1.3), Just(-9999.0), Just(3e38), Just(255.0)];
    (0..40usize, gain, offset, proptest::option::of(stray))
}

#[test]
fn a_picture_gives_one_frame_alone_live_and_in_any_company() {
    let pixels = digits().1;
    let forms: [fn(f32) -> f32; 5] = [
        |it| it,
        |it| it / 255.0,
        |it| (it / 16.0).round(),
        |it| 255.0 - it,
        |it| it / 128.0 - 1.0,
    ];
    let encodings = forms.map(|form| fit(&pictures(in_form(form))));
    proptest!(seeded(64), |(items in proptest::collection::vec(odd_digit(), 2..6))| {
        let values = |&(digit, gain, offset, stray): &(usize, f32, f32, Option<f32>)| {
            let own = pixels[digit * 784..][..784].iter();
            let mut values: Vec<_> = own.map(|&it| f32::from(it) * gain + offset).collect();
            values[60] = stray.unwrap_or(values[60]);
            values
        };
        let all: Vec<_> = items.iter().flat_map(values).collect();
        for encoding in &encodings {
            let (owned, borrowed) = (pictures(all.clone()), pictures(&all[..]));
            let [owned, borrowed] = [&owned, &borrowed].map(|it| encoding.encode(it, &[]).unwrap());
            for (at, item) in all.chunks(784).enumerate() {
                let live = encoding.encode_live(Input::Numbers(item)).unwrap().0;
                prop_assert_eq!(live.as_row(), owned.frame(at).values);
                let alone = pictures(item);
                let alone = encoding.encode(&alone, &[]).unwrap();
                prop_assert_eq!(floats_of(alone.frame(0).values), floats_of(borrowed.frame(at).values));
            }
        }
    });
}

#[test]
fn no_brightness_and_no_contrast_is_a_cliff() {
    let encoding = fit(&digits().0);
    for step in -40..100 {
        let peak = 1.15f32.powi(step);
        let found = likeness(&encoded(&encoding, in_form(|it| it / 255.0 * peak)));
        assert!(found > 0.98, "a peak of {peak}: {found}");
    }
    for paper in [30.0, 70.0, 139.0, 141.0, 200.0, 255.0] {
        for ink in [12.0, 25.0, 47.0, 49.0, 130.0, 255f32] {
            let scan = in_form(|it| (paper - it / 255.0 * ink.min(paper)).round());
            let found = likeness(&encoded(&encoding, scan.clone()));
            assert!(found > 0.98, "ink of {ink} on {paper}: {found}");
            assert!(
                likeness(&bytes_of(&frames(&pictures(scan)))) > 0.98,
                "trained on {ink} on {paper}"
            );
        }
    }
}

#[test]
fn a_grey_ground_under_light_marks_becomes_black() {
    let plain = fit(&pictures(in_form(|it| it)));
    for [ground, gain] in [[20.0, 0.9], [100.0, 0.4], [200.0, 0.2], [1000.0, 8.0]] {
        let raised = in_form(|it| ground + gain * it);
        for encoding in [&plain, &fit(&pictures(raised.clone()))] {
            let found = likeness(&encoded(encoding, raised.clone()));
            assert!(found > 0.98, "a ground of {ground}: {found}");
        }
    }
}

#[test]
fn noise_and_sentinels_leave_the_scale_alone() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut noise = || (0..3).map(|_| random.random_range(-0.1..0.1)).sum::<f32>();
    let noisy = in_form(|it| it / 255.0 + noise());
    let mut holed = in_form(|it| it / 255.0);
    holed.chunks_mut(784).step_by(2).for_each(|picture| picture[..56].fill(-9999.0));
    holed[784 + 5] = 1e20;
    let standardised = in_form(|it| (it / 255.0 - 0.13) / 0.31);
    for (values, least) in [(noisy, 0.9), (holed, 0.98), (standardised, 0.99)] {
        let own = fit(&pictures(values.clone()));
        for encoding in [&own, &fit(&digits().0)] {
            let found = likeness(&encoded(encoding, values.clone()));
            assert!(found > least, "{found} by {}", encoding.describe());
        }
    }
}

#[test]
fn dim_files_of_16_bits_keep_their_shades_and_their_differences() {
    for (dark, gain) in [(0, 1), (0, 16), (30_000, 2)] {
        let folder = Folder::new();
        for (index, digit) in digits().1.chunks(784).enumerate() {
            let words = digit.iter().map(|&it| dark + u16::from(it >> (index % 2)) * gain);
            let picture =
                image::ImageBuffer::<image::Luma<u16>, _>::from_raw(28, 28, words.collect());
            folder.write(&format!("{index}.png"), saved(picture.unwrap(), ImageFormat::Png));
        }
        let dataset = read(folder.path()).unwrap();
        let found = bytes_of(&frames(&dataset));
        assert!(likeness(&found) > 0.99, "{dark} + {gain}");
        let peaks: Vec<_> = found.chunks(784).map(|it| *it.iter().max().unwrap()).collect();
        assert!(peaks.chunks(2).all(|pair| pair[0] > 240 && pair[1] < 135), "{peaks:?}");
        let alone = frames_for(&dataset, &folder.path().join("1.png")).unwrap();
        assert_eq!(bytes_of(&alone), found[784..2 * 784]);
    }
}

#[test]
fn pictures_as_dark_as_some_in_training_stay_dark() {
    let mut bytes = digits().1;
    bytes[..784].iter_mut().for_each(|byte| *byte /= 200);
    bytes[784..2 * 784].iter_mut().for_each(|byte| *byte /= 50);
    let dataset =
        Dataset::from_array(&[40, 28, 28], Values::Bytes(bytes[..].into()), vec![], vec![]);
    assert_eq!(bytes_of(&frames(&dataset.unwrap())), bytes);
}

#[test]
fn a_model_that_stores_only_a_range_reads_pictures_by_it() {
    let stored = |range| {
        let shape = json!({"height": 28, "width": 28, "channels": 1});
        let pictures = json!({"source": {"shape": shape, "planar": false}, "range": range,
            "target": shape, "invert": "paper_if_met", "complement": false});
        let parts = json!({"headings": [], "label_column": null, "method": {"pictures": pictures}});
        serde_json::from_value::<Encoding>(parts).unwrap()
    };
    for white in [1.0, 255.0, 65535.0] {
        assert_eq!(encoded(&stored(json!(null)), in_form(|it| it / 255.0 * white)), digits().1);
    }
    for white in [1.0, 16.0, 255.0] {
        assert_eq!(encoded(&stored(json!([0, 16])), in_form(|it| it / 255.0 * white)), digits().1);
    }
    let dim = in_form(|it| (it / 30.0).round());
    assert!(
        encoded(&stored(json!(null)), dim.clone()).iter().zip(dim).all(|(&a, b)| f32::from(a) == b)
    );
}

#[test]
fn signed_photographs_are_refused_by_a_model_of_unsigned_ones() {
    let waves: Vec<_> = (0..2 * 784).map(|at| (at as f32 / 200.0).fract() * 2.0 - 1.0).collect();
    let unsigned = pictures(waves.iter().map(|it| it / 2.0 + 0.5).collect::<Vec<_>>());
    assert_refused(fit(&unsigned).encode(&pictures(waves), &[]), &["below 0", "0..255"]);
}

#[test]
fn uneven_light_on_paper_is_evened_out() {
    let shaded = |paper: f32, ink: f32, fall: f32, shadow: fn(f32, f32) -> f32| -> Vec<f32> {
        let place = |at: usize| (at % 28) as f32 / 13.5 - 1.0;
        let light = |at| 1.0 - fall * shadow(place(at), place(at / 28));
        let values = in_form(|it| paper - ink * it).into_iter().enumerate();
        values.map(|(at, value)| (value * light(at)).round()).collect()
    };
    let shadows: [fn(f32, f32) -> f32; 4] = [
        |x, _| (x + 1.0) / 2.0,
        |x, y| (x - y + 2.0) / 4.0,
        |x, y| (x * x + y * y) / 2.0,
        |x, y| 1.0 - 1.0 / (1.0 + 0.3 * ((x - 0.3).powi(2) + y * y)).powi(2),
    ];
    let trained = fit(&digits().0);
    for (kind, shadow) in shadows.into_iter().enumerate() {
        for (paper, ink) in [(250.0, 0.7), (250.0, 0.25), (130.0, 0.35)] {
            for fall in [0.1, 0.25, 0.4, 0.6] {
                let scans = shaded(paper, ink, fall, shadow);
                for encoding in [&trained, &fit(&pictures(&scans[..]))] {
                    let found = likeness(&encoded(encoding, scans.clone()));
                    assert!(found > 0.9, "shadow {kind} of {fall}, ink {ink} on {paper}: {found}");
                }
            }
        }
    }

    let mut stored = serde_json::to_value(&trained).unwrap();
    stored["method"]["pictures"].as_object_mut().unwrap().remove("evens_light").unwrap();
    let (earlier, scans) =
        (serde_json::from_value(stored).unwrap(), shaded(250.0, 0.7, 0.25, shadows[0]));
    assert_ne!(encoded(&earlier, scans.clone()), encoded(&trained, scans));
}

#[test]
fn an_rgba_array_and_a_tiff_of_floats_suit_a_grey_model() {
    let (digits, pixels, _) = digits();
    let rgba: Vec<_> = pixels.iter().flat_map(|&it| [it, it, it, 255]).collect();
    let rgba = Dataset::from_array(&[40, 28, 28, 4], Values::Bytes(rgba.into()), vec![], vec![]);
    assert_eq!(bytes_of(&fit(&digits).encode(&rgba.unwrap(), &[]).unwrap()), pixels);

    let mut file = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    let floats = &in_form(|it| it / 255.0)[..784];
    encoder.write_image::<tiff::encoder::colortype::Gray32Float>(28, 28, floats).unwrap();
    let found = frames_for(&digits, &Folder::new().write("a.tif", file.into_inner())).unwrap();
    assert!(likeness(&bytes_of(&found)) > 0.999);
}
