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
fn emnist_is_turned_upright() {
    let folder = Folder::new();
    let path = folder.write("emnist-images", idx(0x08, &[1, 2, 3], &[0, 1, 2, 3, 4, 255]));
    assert_eq!(bytes_of(&frames(&read(&path).unwrap())), [0, 3, 1, 4, 2, 255]);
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
