use serde_json::json;

use crate::files::*;

#[test]
fn the_same_pictures_give_the_same_frames_in_every_form() {
    let (digits, pixels, labels) = digits();
    let each =
        |form: &dyn Fn(u8) -> Vec<u8>| pixels.iter().flat_map(|&it| form(it)).collect::<Vec<_>>();
    let unit = |value: u8| f64::from(value) / 255.0;
    let by_columns: Vec<_> = (0..pixels.len()).map(|at| pixels[at % 40 * 784 + at / 40]).collect();
    let planes: Vec<_> = pixels.chunks(784).flat_map(|picture| picture.repeat(3)).collect();
    let square = [40, 28, 28];
    let forms = [
        gzip(&idx(0x08, &square, &pixels)),
        idx(0x08, &[40, 784], &pixels),
        idx(0x08, &square, &each(&|it| vec![255 - it])),
        idx(0x0b, &square, &each(&|it| vec![0, it])),
        idx(0x0c, &square, &each(&|it| vec![0, 0, 0, it])),
        idx(0x0d, &square, &each(&|it| f32::from(it).to_be_bytes().into())),
        idx(0x0e, &square, &each(&|it| unit(it).to_be_bytes().into())),
        npy("<f4", false, &[40, 784], &each(&|it| (unit(it) as f32).to_le_bytes().into())),
        npy("<f2", false, &[40, 784], &each(&|it| half::f16::from(it).to_le_bytes().into())),
        npy(">i8", false, &[40, 28, 28, 1], &each(&|it| i64::from(it).to_be_bytes().into())),
        npy("<u2", false, &[40, 28, 28], &each(&|it| vec![it; 2])),
        npy("|u1", false, &[40, 28, 28, 3], &each(&|it| vec![it; 3])),
        npy("|u1", false, &[40, 3, 28, 28], &planes),
        npy("|u1", true, &[40, 784], &by_columns),
    ];
    let folder = Folder::new();
    let original = folder.write("a-images-idx3-ubyte", idx(0x08, &square, &pixels));
    folder.write("a-labels-idx1-ubyte.gz", gzip(&idx(0x08, &[40], &labels)));
    folder.write("y_train.npy", npy("|u1", false, &[40], &labels));
    let expected = frames(&digits);
    for (index, form) in forms.iter().enumerate() {
        let path = folder.write("X_train.npy", form);
        let dataset = read(&path).unwrap();
        assert!(frames(&dataset) == expected, "trained on form {index}");
        assert!(frames_for(&digits, &path).unwrap() == expected, "tested on form {index}");
        assert!(frames_for(&dataset, &original).unwrap() == expected, "form {index} met another");
    }
}

#[test]
fn idx_files_pair_up_under_any_name_or_stand_alone() {
    let folder = Folder::new();
    let items = folder.write("pictures", idx(0x08, &[2, 2, 2], &[255; 8]));
    assert_refused(read(&items).unwrap().require_labels(), &["pictures", "no labels"]);
    folder.write("answers", idx(0x09, &[2], &[7, 0xff]));
    assert_eq!(read(&items).unwrap().classes(), ["-1", "7"]);
    let text = folder.write("names.txt", "label\ncat\ndog\n");
    assert_eq!(read_with(&items, json!({"labels_file": text})).unwrap().classes(), ["cat", "dog"]);
    let short = folder.write("short.txt", "cat\n");
    assert_refused(read_with(&items, json!({"labels_file": short})), &["1 labels", "2 items"]);
}

#[test]
fn only_the_option_transposes_pictures() {
    let folder = Folder::new();
    let path = folder.write("emnist-images", idx(0x08, &[1, 2, 3], &[0, 1, 2, 3, 4, 255]));
    let stored = read(&path).unwrap();
    assert_eq!(bytes_of(&frames(&stored)), [0, 1, 2, 3, 4, 255]);
    assert!(stored.notes()[0].contains("data.read.transposed=true"));
    let turned = read_with(&path, json!({"transposed": true})).unwrap();
    assert_eq!(bytes_of(&frames(&turned)), [0, 3, 1, 4, 2, 255]);
}

#[test]
fn a_model_of_the_first_release_still_transposes_files_called_emnist() {
    let (folder, file) = (Folder::new(), idx(8, &[1, 2, 2], &[0, 200, 0, 0]));
    let new = fit(&read_bytes(&file).unwrap());
    let mut stored = serde_json::to_value(&new).unwrap();
    stored.as_object_mut().unwrap().remove("ignores_file_names").unwrap();
    let old: areanet_data::Encoding = serde_json::from_value(stored).unwrap();
    let cases = [
        (&old, "emnist-a", [0, 0, 200, 0]),
        (&old, "a", [0, 200, 0, 0]),
        (&new, "emnist-a", [0, 200, 0, 0]),
    ];
    for (model, name, pixels) in cases {
        let dataset = model.read(&folder.write(name, &file), &Default::default(), &|_| {}).unwrap();
        assert_eq!(bytes_of(&model.encode(&dataset, &[]).unwrap()), pixels, "{name}");
    }
}

#[test]
fn a_list_of_classes_names_labels_however_they_are_counted() {
    let names = ("classes", npy("|S3", false, &[3], b"oakashelm"));
    let items = |name| (name, npy("|u1", false, &[3, 2], &[9; 6]));
    let labels =
        |name, numbers: [i8; 3]| (name, npy("|i1", false, &[3], &numbers.map(|it| it as u8)));
    for (numbers, expected) in [
        ([2, 0, 1], ["elm", "oak", "ash"]),
        ([3, 1, 2], ["elm", "oak", "ash"]),
        ([30, 10, 20], ["elm", "oak", "ash"]),
        ([2, 2, -1], ["elm", "elm", ""]),
        ([7, 7, 8], ["7", "7", "8"]),
    ] {
        let dataset = read_bytes(npz(&[items("x"), labels("y", numbers), names.clone()])).unwrap();
        assert_eq!(class_of_each(&dataset), expected);
    }
    let splits =
        [items("x_train"), labels("y_train", [1, 2, 2]), labels("y_test", [3, 3, 3]), names];
    assert_eq!(class_of_each(&read_bytes(npz(&splits)).unwrap()), ["oak", "ash", "ash"]);
}

#[test]
fn labels_of_every_type_keep_their_names() {
    let long = [i64::MAX, i64::MAX - 1];
    let cases = [
        ("<i8", long.map(i64::to_le_bytes).concat(), long.map(|it| it.to_string())),
        ("<u8", [u64::MAX, 7].map(u64::to_le_bytes).concat(), [u64::MAX.to_string(), "7".into()]),
        (
            "<f8",
            [20240101.0, f64::NAN].map(f64::to_le_bytes).concat(),
            ["20240101".into(), "".into()],
        ),
        ("<f4", [0.1, 7f32].map(f32::to_le_bytes).concat(), ["0.1".into(), "7".into()]),
        ("|S3", b"7.0NaN".into(), ["7".into(), "".into()]),
    ];
    for (kind, bytes, expected) in cases {
        let arrays =
            [("x", npy("|u1", false, &[2, 1], &[1, 2])), ("y", npy(kind, false, &[2], &bytes))];
        assert_eq!(class_of_each(&read_bytes(npz(&arrays)).unwrap()), expected);
    }
}

#[test]
fn unrelated_members_of_an_archive_are_named_and_left_out() {
    let arrays = [
        ("values", npy("|u1", false, &[2, 2], &[1, 2, 3, 4])),
        ("labels", npy("|u1", false, &[2], &[8, 7])),
        ("latest", npy("|O", false, &[2], b"pickle")),
        ("label_smoothing", npy("<f4", false, &[], &[0; 4])),
        ("mean_image", npy("|u1", false, &[2, 2], &[0; 4])),
        ("files", npy("|S1", false, &[2, 2], b"abcd")),
        ("records", npy("x', 'descr': [('a', '<i4')], 'b': 'c", false, &[2], &[0; 8])),
    ];
    let dataset = read_bytes(npz(&arrays)).unwrap();
    assert_eq!(class_of_each(&dataset), ["8", "7"]);
    let left_out = dataset.notes()[0].split_once("left out").unwrap().1;
    assert!(arrays[2..].iter().all(|(name, _)| left_out.contains(name)), "{left_out}");
}

#[test]
fn cifar_for_python_is_refused_with_the_right_download() {
    for name in ["cifar-10-batches-py/data_batch_1", "train"] {
        let folder = Folder::new();
        folder.write(name, b"\x80\x02}q\x01(U\x04data");
        assert_refused(read(folder.path()), &["pickle", "cifar-10-binary.tar.gz"]);
    }
}

#[test]
fn cifar_planes_become_pixels_and_the_fine_label_counts() {
    let planes = [[10; 1024], [120; 1024], [250; 1024]].concat();
    for (labels, class) in [(&[3][..], "3"), (&[19, 99], "99")] {
        let record = [labels, &planes].concat();
        let dataset = read_bytes(record.repeat(2)).unwrap();
        assert_eq!((dataset.len(), dataset.classes()), (2, &[class.to_owned()][..]));
        assert_eq!(bytes_of(&frames(&dataset))[..4], [10, 120, 250, 10]);
        assert_refused(read_bytes(&record[..3000]), &["cut in record 0"]);
    }
}

#[test]
fn an_archive_gives_the_split_that_is_asked_for_with_its_labels() {
    let names: Vec<_> = "dogcat".chars().flat_map(|it| u32::from(it).to_le_bytes()).collect();
    let path = Folder::new();
    let path = path.write(
        "all.npz",
        npz(&[
            ("x_test", npy("|u1", false, &[1, 2], &[5, 6])),
            ("y_test", npy("|S3", false, &[1], b"dog")),
            ("x_train", npy("|u1", false, &[2, 2], &[1, 2, 3, 4])),
            ("y_train", npy("<U3", false, &[2], &names)),
        ]),
    );
    let train = read(&path).unwrap();
    assert_eq!(train.labels(), [Some(1), Some(0)]);
    assert_eq!(frames_for(&train, &path).unwrap().labels, [Some(1)]);
    assert_refused(read_with(&path, json!({"array": "z"})), &["no array \"z\"", "x_train"]);

    let square = npy("|u1", false, &[2, 2], &[0, 1, 1, 0]);
    let one_hot = read_bytes(npz(&[("x", square.clone()), ("y", square.clone())])).unwrap();
    assert_eq!(one_hot.labels(), [Some(1), Some(0)]);
    assert_refused(read_bytes(npz(&[("a", square.clone()), ("b", square)])), &["set `array`"]);
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let whole = idx(0x08, &[100, 28, 28], &[7; 78_400]);
    let packed = gzip(&whole);
    let cases: [(&[u8], &str); 11] = [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (&b"[".repeat(100_000), "JSON"),
        (&whole[..6], "cut at byte 6"),
        (&whole[..5000], "cut"),
        (&packed[..packed.len() - 9], "cut"),
        (&[&whole[..], &[0]].concat(), "more follow"),
        (&gzip(&idx(0x08, &[4_000_000_000, 28, 28], &[])), "[4000000000, 28, 28]"),
        (&npy("<f8", false, &[1 << 40, 1 << 40], &[]), "claims"),
        (&npy("|O", false, &[1], &[]), "astype"),
        (&npy("<f4", false, &[1, 1], &f32::INFINITY.to_le_bytes()), "item 0, value 0"),
    ];
    for (content, cause) in cases {
        assert_refused(read_bytes(content), &["data: ", cause]);
    }
    let other_size = Folder::new();
    let other_size = other_size.write("other", idx(0x08, &[1, 27, 27], &[0; 729]));
    assert_refused(frames_for(&digits().0, &other_size), &["other", "27×27", "28×28"]);
    let resized = read_with(&other_size, json!({"picture_size": {"height": 28, "width": 28}}));
    assert_eq!(fit(&resized.unwrap()).shape().size(), 784);
}
