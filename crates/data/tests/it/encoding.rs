use areanet_data::{Dataset, Encoding, EncodingOptions, Input, Kind, Row, Values};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::files::*;
use crate::tables::{CLEAN, scattered, table};

fn unlabelled<'a>(dims: &[usize], values: Values<'a>) -> Dataset<'a> {
    Dataset::from_array(dims, values, vec![], vec![]).unwrap()
}

#[test]
fn arrays_of_pictures_reach_the_frames_with_no_copy() {
    let bytes = digits().1;
    let floats: Vec<_> = bytes.iter().map(|&it| f32::from(it) / 255.0).collect();
    for dims in [&[40, 784][..], &[40, 28, 28], &[40, 28, 28, 1]] {
        for values in [Values::Bytes(bytes[..].into()), Values::Floats(floats[..].into())] {
            let dataset = unlabelled(dims, values.clone());
            let frames = fit(&dataset).encode(&dataset, &[]).unwrap();
            assert_eq!(address_of(&frames.values), address_of(&values));
        }
    }
}

fn address_of(values: &Values) -> usize {
    match values.as_row() {
        Row::Bytes(bytes) => bytes.as_ptr().addr(),
        Row::Floats(floats) => floats.as_ptr().addr(),
    }
}

#[test]
fn a_square_count_of_unrelated_columns_is_a_table() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let noise: Vec<f32> = (0..100 * 64).map(|_| random.random()).collect();
    assert_eq!(fit(&unlabelled(&[100, 64], Values::Floats(noise.into()))).kind(), Kind::Table);
}

#[test]
fn options_invert_and_complement_pictures() {
    let dataset = unlabelled(&[1, 1, 2], Values::Bytes(vec![55, 255].into()));
    let options =
        EncodingOptions { invert: Some(true), complement: Some(true), ..Default::default() };
    let encoding = Encoding::fit(&dataset, &options).unwrap();
    let frames = encoding.encode(&dataset, &[]).unwrap();
    assert_eq!(bytes_of(&frames), [200, 55, 0, 255]);
    assert_eq!(encoding.picture(frames.frame(0).values).pixels, [200, 0]);
}

#[test]
fn signed_pictures_are_brought_into_range() {
    let dataset = unlabelled(&[1, 1, 3], Values::Floats(vec![-1.0, 0.0, 1.0].into()));
    assert_eq!(bytes_of(&frames(&dataset)), [0, 128, 255]);
}

#[test]
fn a_number_is_a_bump_of_one_length_that_moves_with_it_on_any_scale() {
    let codes = |scale: f32| {
        let values: Vec<_> = (-50..50).map(|it| it as f32 * scale).chain([f32::NAN]).collect();
        bytes_of(&frames(&unlabelled(&[101, 1], Values::Floats(values.into()))))
    };
    let all = codes(1.0);
    assert_eq!(all, codes(1024.0));
    let codes: Vec<_> = all.chunks(all.len() / 101).collect();
    let dot = |a: usize, b: usize| -> f32 {
        codes[a].iter().zip(codes[b]).map(|(&a, &b)| f32::from(a) * f32::from(b) / 65025.0).sum()
    };
    assert!((0..100).all(|at| (dot(at, at) - 1.0).abs() < 0.02));
    assert!(dot(30, 33) > dot(30, 45) && dot(30, 45) > dot(30, 90));
    assert_eq!(dot(100, 100), 0.0);
}

#[test]
fn a_live_frame_is_encoded_as_in_a_file() {
    let table = read_bytes(CLEAN).unwrap();
    let cells = ["-3.5", "KÖLN", ""].map(String::from);
    let row = fit(&table).encode_live(Input::Cells(&cells)).unwrap().0;
    assert_eq!(row.as_row(), frames(&table).frame(2).values);

    let (digits, pixels, _) = digits();
    for white in [1.0, 255.0] {
        let numbers: Vec<_> =
            pixels[..784].iter().map(|&it| f32::from(it) / 255.0 * white).collect();
        let row = fit(&digits).encode_live(Input::Numbers(&numbers)).unwrap().0;
        assert_eq!(row.as_row(), Row::Bytes(&pixels[..784]));
    }
    assert_refused(fit(&digits).encode_live(Input::Numbers(&[0.0; 5])), &["5 values", "784"]);
}

#[test]
fn a_stored_encoding_is_the_same_and_a_damaged_one_is_refused() {
    let table = fit(&read_bytes(CLEAN).unwrap());
    for (encoding, field) in
        [(table, "/method/table/channels"), (fit(&digits().0), "/method/pictures/target/width")]
    {
        let mut stored = serde_json::to_value(&encoding).unwrap();
        assert_eq!(serde_json::from_value::<Encoding>(stored.clone()).unwrap(), encoding);
        for size in [0, u64::MAX] {
            *stored.pointer_mut(field).unwrap() = size.into();
            assert!(serde_json::from_value::<Encoding>(stored.clone()).is_err());
        }
    }
}

#[test]
fn classes_that_a_model_lacks_come_after_its_own() {
    let dataset = read_bytes(CLEAN).unwrap();
    let known = ["dog", "bird", "Cat"].map(String::from);
    assert_eq!(dataset.classes_after(&known), ["dog", "bird", "Cat", "=1+1"]);
    assert_eq!(fit(&dataset).encode(&dataset, &known).unwrap().labels, [2, 0, 2, 3, 2].map(Some));
}

#[test]
fn holding_out_is_seeded_stratified_and_keeps_clips_whole() {
    let labels = (0..30).map(|clip| Some(u32::from(clip >= 20))).collect();
    let values = Values::Bytes((0..90).collect());
    let clips =
        Dataset::from_array(&[30, 3, 1, 1, 1], values, labels, vec!["a".into(), "b".into()])
            .unwrap();
    let (kept, held) = clips.hold_out(0.2, 1);
    assert_eq!((kept.len(), held.clip_starts()), (72, &[0, 3, 6, 9, 12, 15][..]));
    assert_eq!(held.labels().iter().filter(|&&label| label == Some(1)).count(), 6);
    assert_eq!(held.fingerprint(), clips.hold_out(0.2, 1).1.fingerprint());
    assert_ne!(held.fingerprint(), clips.hold_out(0.2, 2).1.fingerprint());
    assert!(clips.hold_out(0.0, 1).1.is_empty());
}

#[test]
fn large_numbers_keep_their_differences_on_every_way_in() {
    let offsets = || (0..60).map(|at| scattered(at, 20) as i64);
    let small = bytes_of(&frames(
        &read_bytes(table("a,label", 60, |at| format!("{},x", scattered(at, 20)))).unwrap(),
    ));
    let long: Vec<_> = offsets().map(|it| 1_700_000_000_000 + it).collect();
    let doubles: Vec<_> = long.iter().map(|&it| it as f64).collect();
    for dataset in [
        read_bytes(table("a,label", 60, |at| format!("{},x", long[at]))).unwrap(),
        Dataset::from_integers(&[60, 1], &long, vec![], vec![]).unwrap(),
        Dataset::from_doubles(&[60, 1], &doubles[..], vec![], vec![]).unwrap(),
    ] {
        assert_eq!(bytes_of(&frames(&dataset)), small);
        for input in [Input::Doubles(&doubles[..1]), Input::Cells(&[long[0].to_string()])] {
            assert_eq!(
                fit(&dataset).encode_live(input).unwrap().0.as_row(),
                Row::Bytes(&small[..8])
            );
        }
    }
    let codes: Vec<_> = offsets().map(|it| i64::MAX - it % 2).collect();
    let frames = frames(&Dataset::from_integers(&[60, 1], &codes, vec![], vec![]).unwrap());
    assert!(
        (0..60).all(
            |at| (frames.frame(at).values == frames.frame(0).values) == (codes[at] == codes[0])
        )
    );
}

#[test]
fn a_sentinel_leaves_the_other_values_their_scale() {
    for every in [2, 10, 400] {
        let value = |at: usize| {
            if at.is_multiple_of(every) { -9999.0 } else { scattered(at, 1000) as f32 / 100.0 }
        };
        let encoding = fit(&unlabelled(&[1000, 1], Values::Floats((0..1000).map(value).collect())));
        let peak = |number: f32| {
            let Values::Bytes(bump) = encoding.encode_live(Input::Numbers(&[number])).unwrap().0
            else {
                panic!()
            };
            (0..8).max_by_key(|&at| bump[at]).unwrap()
        };
        assert!(peak(-9999.0) == 0 && peak(0.1) <= 2 && peak(9.9) == 7, "{every}");
    }
}

#[test]
fn only_empty_unknown_and_distant_items_are_unfamiliar() {
    let rows = table("a,town,label", 200, |at| {
        format!("0.{},t{},{}", scattered(at, 1000), at % 9, at % 2)
    });
    let dataset = read_bytes(rows).unwrap();
    let encoding = fit(&dataset);
    assert_eq!(encoding.familiarity(&dataset, &frames(&dataset)).unwrap(), [1.0; 200]);
    let of =
        |cells: [&str; 2]| encoding.encode_live(Input::Cells(&cells.map(String::from))).unwrap().1;
    assert_eq!([of(["1.1", "t1"]), of(["", ""]), of(["", "elsewhere"])], [1.0, 0.0, 0.0]);
    assert!(of(["2", "t1"]) > of(["4", "t1"]) && of(["-50", "t1"]) < 0.01);

    let digits = digits().0;
    assert_eq!(fit(&digits).familiarity(&digits, &frames(&digits)).unwrap(), [1.0; 40]);
    assert_eq!(fit(&digits).encode_live(Input::Numbers(&[0.0; 784])).unwrap().1, 0.0);
    let patches =
        unlabelled(&[2, 2, 2], Values::Bytes(vec![9, 9, 9, 9, 200, 200, 200, 200].into()));
    assert_eq!(fit(&patches).familiarity(&patches, &frames(&patches)).unwrap(), [1.0; 2]);
}

#[test]
fn any_count_of_channels_may_come_first() {
    for channels in [2, 4, 13] {
        let value = |channel: usize, pixel: usize| (19 * channel + 7 * pixel) as u8;
        let first = (0..channels * 64).map(|at| value(at / 64, at % 64)).collect();
        let last = (0..channels * 64).map(|at| value(at % channels, at / channels)).collect();
        let first = unlabelled(&[1, channels, 8, 8], Values::Bytes(first));
        assert_eq!(first.pixels(), unlabelled(&[1, 8, 8, channels], Values::Bytes(last)).pixels());
    }
}

#[test]
fn an_encoding_of_the_first_release_still_rounds_its_codes() {
    let columns =
        serde_json::json!([{"words": ["4006381300"]}, {"number": [[0.0, 0.0], [2.0, 1.0]]}]);
    let table = serde_json::json!({"channels": 2, "reach": 1.0, "columns": columns});
    let stored =
        serde_json::json!({"headings": [], "label_column": null, "method": {"table": table}});
    let encoding: Encoding = serde_json::from_value(stored).unwrap();
    let (frame, familiarity) =
        encoding.encode_live(Input::Cells(&["4006381331".into(), "99".into()])).unwrap();
    assert_eq!((frame.as_row(), familiarity), (Row::Bytes(&[255, 0, 0, 255]), 1.0));
}
