use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use areanet_data::{Input, Y4mReader};
use image::imageops::FilterType;
use image::{DynamicImage, ImageEncoder, ImageFormat};
use serde_json::json;

use crate::files::*;

/// The digits in class folders, each saved by `save`, among the usual litter.
fn digit_folder(extension: &str, save: impl Fn(usize, DynamicImage) -> Vec<u8>) -> Folder {
    let folder = Folder::new();
    for (index, pixels) in digits().1.chunks(784).enumerate() {
        folder.write(&format!("{}/d{index}.{extension}", index / 4), save(index, grey(28, pixels)));
    }
    for stray in
        ["README.md", "cover.png", "0/Thumbs.db", "0/._d0.png", ".git/a.png", "notes/a.txt"]
    {
        folder.write(stray, "litter");
    }
    folder
}

#[test]
fn every_kind_of_picture_gives_the_same_frames() {
    let black_with_alpha = |_, picture: DynamicImage| {
        let pixels = picture.into_bytes().into_iter().flat_map(|it| [0, 0, 0, it]).collect();
        saved(image::RgbaImage::from_raw(28, 28, pixels).unwrap(), ImageFormat::Png)
    };
    let lying_with_exif = |_, picture: DynamicImage| {
        let mut bytes = Vec::new();
        let mut encoder = image::codecs::png::PngEncoder::new(&mut bytes);
        let turn_clockwise = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
        encoder.set_exif_metadata(turn_clockwise.into()).unwrap();
        picture.rotate270().write_with_encoder(encoder).unwrap();
        bytes
    };
    let folders = [
        digit_folder("PNG", |_, it| saved(it.to_luma16(), ImageFormat::Png)),
        digit_folder("bmp", |_, it| saved(it.to_rgb8(), ImageFormat::Bmp)),
        digit_folder("tif", |_, it| saved(it, ImageFormat::Tiff)),
        digit_folder("png", black_with_alpha),
        digit_folder("png", lying_with_exif),
    ];
    let expected = frames(&digits().0);
    for (index, folder) in folders.iter().enumerate() {
        let dataset = read(folder.path()).unwrap();
        assert!(frames(&dataset) == expected, "kind {index}");
        assert!(dataset.item_name(10).starts_with("2/d10."));
    }
}

#[test]
fn scans_of_mixed_sizes_come_close_to_the_digits() {
    let folder = digit_folder("jpg", |index, mut picture| {
        picture.invert();
        let (width, height) = (30 + 5 * index as u32, 230 - 5 * index as u32);
        let scan = picture.resize_exact(width, height, FilterType::CatmullRom).brighten(-20);
        saved(scan.to_rgb8(), ImageFormat::Jpeg)
    });
    let decoded = AtomicU64::new(0);
    let count = |step: areanet_data::Step| {
        decoded.fetch_max(step.done, Relaxed);
    };
    let scans = areanet_data::read(folder.path(), &Default::default(), &count).unwrap();
    assert_eq!(decoded.into_inner(), 40);
    let (found, pixels) = (bytes_of(&frames(&scans)), digits().1);
    let error: usize = found.iter().zip(&pixels).map(|(a, &b)| usize::from(a.abs_diff(b))).sum();
    assert!(found.len() == pixels.len() && error < 6 * pixels.len(), "{error}");

    let alone = frames_for(&scans, &folder.path().join("0/d0.jpg")).unwrap();
    assert_eq!((bytes_of(&alone), alone.labels), (found[..784].to_vec(), vec![None]));
}

#[test]
fn folders_within_a_class_and_videos_are_clips() {
    let folder = Folder::new();
    for (name, shade) in [("frame10", 200), ("frame2", 100)] {
        folder.write(&format!("a/clip/{name}.png"), saved(grey(2, &[shade; 4]), ImageFormat::Png));
    }
    folder.write("b/video.y4m", y4m("W2 H2 Cmono", &[&[1; 4], &[2; 4], &[3; 4]]));
    let dataset = read(folder.path()).unwrap();
    let frames = frames(&dataset);
    assert_eq!(bytes_of(&frames).into_iter().step_by(4).collect::<Vec<_>>(), [100, 200, 1, 2, 3]);
    assert_eq!((frames.clip_starts, frames.labels), (vec![0, 2], [0, 0, 1, 1, 1].map(Some).into()));
    assert_eq!(dataset.item_name(4), "b/video.y4m#2");
    assert_eq!(read_with(folder.path(), json!({"clips": false})).unwrap().clip_starts(), [0, 1, 2]);
}

/// A folder with a digit in each file, and another digit in the next.
fn folder_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> Folder {
    let (folder, pixels) = (Folder::new(), digits().1);
    for (name, digit) in names.into_iter().zip(pixels.chunks(784).cycle()) {
        folder.write(name.as_ref(), saved(grey(28, digit), ImageFormat::Png));
    }
    folder
}

fn for_model(path: &std::path::Path) -> areanet_data::Dataset<'static> {
    fit(&digits().0).read(path, &Default::default(), &|_| {}).unwrap()
}

#[test]
fn a_subfolder_is_a_clip_only_if_its_frames_look_like_one() {
    let folder = folder_of((0..40).map(|at| format!("{}/writer{}/{at}.png", at / 20, at / 4)));
    let stills = read(folder.path()).unwrap();
    assert_eq!((stills.clip_starts(), stills.classes().len()), (&[][..], 2));
    assert_eq!(stills.groups(), (0..40).map(|at| at / 4).collect::<Vec<_>>());
    assert!(
        stills.notes()[0].contains("10 of 10 subfolders") && stills.notes()[0].contains("stills")
    );

    let folder = Folder::new();
    for (index, digit) in digits().1.chunks(784).enumerate() {
        for frame in 0..3 {
            let mut moved = image::GrayImage::new(28, 28);
            let (across, down) =
                ((frame - 1) * (index as i64 % 4), (frame - 1) * (index as i64 % 3));
            image::imageops::overlay(&mut moved, &grey(28, digit).into_luma8(), across, down);
            folder.write(
                &format!("{}/{index}/{frame}.png", index / 4),
                saved(moved, ImageFormat::Png),
            );
        }
    }
    let clips = read(folder.path()).unwrap();
    assert_eq!(clips.clip_starts(), (0..120).step_by(3).collect::<Vec<_>>());
    assert!(
        clips.notes()[0].contains("40 of 40 subfolders") && clips.notes()[0].contains("a clip")
    );
}

#[test]
fn an_animation_is_a_clip() {
    let (folder, pixels) = (Folder::new(), digits().1);
    for (name, count) in [("a/moving.gif", 3), ("b/still.gif", 1)] {
        let frame = |digit| image::Frame::new(grey(28, digit).into_rgba8());
        let mut bytes = Vec::new();
        let frames = pixels.chunks(784).take(count).map(frame);
        image::codecs::gif::GifEncoder::new(&mut bytes).encode_frames(frames).unwrap();
        folder.write(name, bytes);
    }
    let dataset = read(folder.path()).unwrap();
    assert_eq!((dataset.clip_starts(), &*dataset.item_name(3)), (&[0, 3][..], "b/still.gif"));
    assert_eq!(bytes_of(&frames(&dataset))[..3 * 784], pixels[..3 * 784]);
}

#[test]
fn the_usual_layouts_give_the_classes_and_the_wanted_split() {
    for (train, test) in [
        ("training_set/CLASS", "test_set/CLASS"),
        ("Train/CLASS/images", "Valid/CLASS/images"),
        ("seg_train/seg_train/CLASS", "seg_test/seg_test/CLASS"),
        ("archive/pets_train2017/CLASS", "archive/pets_val2017/CLASS"),
        ("CLASS/trainset", "CLASS/TestData"),
        ("images/train/CLASS", "images/test/CLASS"),
    ] {
        let names = [
            (train, "cat", 1),
            (train, "dog", 2),
            (train, "dog", 3),
            (test, "dog", 4),
            (test, "cat", 5),
        ];
        let folder = folder_of(
            names.map(|(at, class, n)| format!("{}/{n}.png", at.replace("CLASS", class))),
        );
        assert_eq!(class_of_each(&read(folder.path()).unwrap()), ["cat", "dog", "dog"], "{train}");
        assert_eq!(class_of_each(&for_model(folder.path())), ["cat", "dog"], "{test}");
    }
    let folder = folder_of(["all/bullet_train/1.png", "all/test_tube/2.png"]);
    for dataset in [read(folder.path()).unwrap(), for_model(folder.path())] {
        assert_eq!(class_of_each(&dataset), ["bullet_train", "test_tube"]);
    }
    let flat = folder_of(["train/1.png", "train/2.png", "test/3.png"]);
    assert_eq!(class_of_each(&read(flat.path()).unwrap()), ["", ""]);
}

#[test]
fn a_model_meets_every_picture_and_training_names_what_it_leaves_out() {
    let folder = folder_of(["loose.png", "cat/1.png", "dog/2.png", "dog/more/3.png", "dog/4.dat"]);
    folder.write("cat/about.txt", "words");
    assert_eq!(class_of_each(&for_model(folder.path())), ["cat", "dog", "dog", "dog", ""]);
    let dataset = read(folder.path()).unwrap();
    let notes = dataset.notes().concat();
    assert!(dataset.len() == 4 && notes.contains("loose.png") && notes.contains("cat/about.txt"));
}

#[test]
fn damaged_pictures_are_skipped_and_named_unless_they_are_many() {
    let folder = folder_of((0..40).map(|at| format!("{}/{at}.png", at % 2)));
    let damaged = |at| folder.write(&format!("1/cut{at}.png"), b"\x89PNG\r\n\x1a\n\0\0");
    (0..5).for_each(|at| drop(damaged(at)));
    let dataset = read(folder.path()).unwrap();
    assert_eq!((dataset.len(), dataset.notes().len()), (40, 5));
    assert!((0..5).all(|at| dataset.notes()[at].contains(&format!("1/cut{at}.png"))));
    damaged(5);
    assert_refused(read(folder.path()), &["6 of its 46", "1/cut0.png"]);
}

#[test]
fn a_file_of_labels_is_matched_by_its_headings_and_names() {
    let folder = folder_of(["0.png", "02.png", "1.png"]);
    let with = |text: &str, column: Option<&str>| {
        let labels = folder.write("labels.csv", text);
        read_with(folder.path(), json!({"labels_file": labels, "label_column": column}))
    };
    assert_eq!(read(folder.path()).unwrap().labels(), [None; 3]);
    for text in [
        "file,label\n1,cat\n0.png,dog\n2,ox\n",
        "02.png,ox\n1.png,cat\n0.png,dog\n",
        "02.png ox\n1.png cat\n0.png dog\n",
        "label,image,split\nox,02.png,val\ncat,1.png,train\ndog,0.png,train\n",
        ",id,animal\n0,2,ox\n1,1,cat\n2,0,dog\n",
        "Pets\n\nClass;Path;Size\nemu;C:\\p\\9.png;1\nox;C:\\p\\02.PNG;2\ncat;./1.png;3\ndog;p/0.png;3\n",
        "Pets\nlabel\ndog\nox\ncat\n",
        "file,x,y,species\n0.png,1,2,dog\n1.png,3,2,cat\n02.png,1,4,ox\n",
        "file,x,y,animal\n0.png,1,2,dog\n1.png,3,2,cat\n02.png,1,4,ox\n",
        "file,animal,label_source\n0.png,dog,Ann\n1.png,cat,Bo\n02.png,ox,Bo\n",
        "file, cat, dog, ox\n0.png, 0, 1, 0\n1.png, 1, 0, 0\n02.png, 0, 0, 1\n",
        "file,label\n1.jpg,cat\n0.png,dog\nhttps://a.b/02.JPEG?s=1,ox\n",
        "id,label\n1.0,cat\n0.0,dog\n2.0,ox\n",
    ] {
        assert_eq!(class_of_each(&with(text, None).unwrap()), ["dog", "ox", "cat"], "{text}");
    }
    let unclear = "file,kind,colour\n0.png,dog,red\n1.png,cat,tan\n";
    assert_refused(with(unclear, None), &["label_column", "colour"]);
    let partial = with(unclear, Some("Kind")).unwrap();
    assert_eq!(class_of_each(&partial), ["dog", "", "cat"]);
    assert!(partial.notes().concat().contains("no row for \"02.png\""));
    assert_refused(with("0.png,dog\n1.png,cat\n0.png,ox\n", None), &["0.png", "two labels"]);
    assert_refused(with("a.png,dog\nb.png,cat\n", None), &["name the items", "0.png"]);
}

#[test]
fn video_is_converted_to_rgb_and_a_cut_frame_is_an_error() {
    let red = y4m("W2 H2 F25:1 C420jpeg", &[&[81, 81, 81, 81, 90, 240], &[16]]);
    let mut reader = Y4mReader::new(&red[..], "camera").unwrap();
    let picture = reader.next().unwrap().unwrap();
    assert_eq!(picture.pixels, [254, 0, 0].repeat(4));
    assert_refused(reader.next().unwrap(), &["camera", "frame 1 is cut"]);
    assert_eq!(
        fit(&digits().0).encode_live(Input::Picture(&picture)).unwrap().0.as_row(),
        areanet_data::Row::Bytes(&[76; 784])
    );
    assert_refused(read_bytes(y4m("W9999999999 H9999999999", &[])), &["limit"]);
}

#[test]
fn bad_folders_are_refused_with_the_cause() {
    let jpeg = saved(grey(28, &digits().1[..784]), ImageFormat::Jpeg);
    let cases: [(&str, &[u8], &[&str]); 4] = [
        ("a/cut.jpg", &jpeg[..jpeg.len() - 30], &["cut.jpg", "cut or damaged"]),
        ("a/page.png", b"<html>", &["page.png", "web page"]),
        ("test/a/fine.jpg", &jpeg, &["splits", "none is for training"]),
        (".hidden/fine.jpg", &jpeg, &["no pictures"]),
    ];
    for (name, content, words) in cases {
        let folder = Folder::new();
        folder.write(name, content);
        assert_refused(read(folder.path()), words);
    }
}

#[test]
fn a_folder_of_splits_gives_the_one_that_is_wanted() {
    let (folder, png) = (Folder::new(), saved(grey(28, &digits().1[..784]), ImageFormat::Png));
    for name in ["train/cat/1.png", "train/dog/2.png", "val/dog/3.png", "unsorted/4.png"] {
        folder.write(name, &png);
    }
    let train = read(folder.path()).unwrap();
    assert_eq!(train.classes(), ["cat", "dog"]);
    assert_eq!(train.item_name(1), "dog/2.png");
    assert_eq!(frames_for(&train, folder.path()).unwrap().labels, [Some(1)]);

    let parts =
        folder_of(["part_ok/a/1.png", "part_ok/b/2.png", "part_bad/a/3.png", "part_bad/b/4.png"]);
    assert_eq!(read(parts.path()).unwrap().classes(), ["part_bad", "part_ok"]);
    let vehicles = Folder::new();
    for name in ["train/clip/1.png", "bus/clip/1.png"] {
        vehicles.write(name, &png);
    }
    assert_eq!(read(vehicles.path()).unwrap().classes(), ["bus", "train"]);
}

/// Sixty pictures of two classes in the folders that `layout` spells, and `others`.
fn laid_out(layout: &str, others: &[&str]) -> Folder {
    let name = |at: usize| {
        let folders = layout.replace("CLASS", ["cat", "dog"][at % 2]);
        let folders = folders.replace("FEW", &(at % 3).to_string());
        format!("{}/{at}.png", folders.replace("MANY", &(at / 2 % 10).to_string()))
    };
    folder_of((0..60).map(name).chain(others.iter().map(|it| it.to_string())))
}

#[test]
fn folders_around_and_beside_the_classes_are_no_classes() {
    for (layout, others) in [
        ("pets/CLASS", &["docs/example.png"][..]),
        ("pets/v1/CLASS", &["art/logo.png"]),
        ("CLASS", &["docs/example.png", "unlabeled/1.png"]),
        ("train/CLASS", &["new/1.png", "new/2.png", "new/3.png", "new/4.png"]),
        ("train/CLASS", &["seg_pred/seg_pred/1.png", "extra/cat/1.png", "extra/dog/2.png"]),
        ("foldFEW/CLASS", &[]),
        ("all/batch_FEW/images/CLASS", &[]),
        ("202FEW/CLASS", &[]),
        ("archive/pets/v1/CLASS", &[]),
        ("CLASS/batchFEW", &[]),
    ] {
        let folder = laid_out(layout, others);
        let (trained, met) = (read(folder.path()).unwrap(), for_model(folder.path()));
        assert_eq!(trained.classes(), ["cat", "dog"], "{layout}");
        assert_eq!(met.classes(), ["cat", "dog"], "{layout}");
        assert_eq!((trained.len(), met.len()), (60, 60 + others.len()), "{layout}");
        let notes = trained.notes().concat();
        assert!(others.iter().all(|it| notes.contains(it.split('/').next().unwrap())), "{notes}");
    }
    let vehicles =
        laid_out("CLASS/takeFEW", &["train/take0/1.png", "train/take1/2.png", "ox/3.png"]);
    std::fs::create_dir(vehicles.path().join("rare")).unwrap();
    let dataset = read(vehicles.path()).unwrap();
    assert_eq!(dataset.classes(), ["cat", "dog", "ox", "train"]);
    assert!(dataset.notes().concat().contains("empty: \"rare\""));
}

#[test]
fn a_patient_with_two_classes_is_one_group() {
    for layout in ["CLASS/patientMANY", "patientMANY/CLASS", "CLASS/patientMANY/visitFEW"] {
        let dataset = read(laid_out(layout, &[]).path()).unwrap();
        assert_eq!(dataset.classes(), ["cat", "dog"]);
        let patient =
            |at| dataset.item_name(at).split("patient").nth(1).unwrap()[..1].parse().unwrap();
        assert_eq!(dataset.groups(), (0..60).map(patient).collect::<Vec<u32>>(), "{layout}");
    }
}
