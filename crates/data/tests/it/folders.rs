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

#[test]
fn a_flat_folder_takes_its_labels_from_a_table_of_names() {
    let folder = Folder::new();
    for name in ["a", "b"] {
        folder.write(&format!("{name}.png"), saved(grey(2, &[9; 4]), ImageFormat::Png));
    }
    assert_eq!(read(folder.path()).unwrap().labels(), [None, None]);
    let labels = folder.write("labels.csv", "file,label\nb,cat\na.png,dog\n");
    let dataset = read_with(folder.path(), json!({"labels_file": labels})).unwrap();
    assert_eq!(dataset.labels(), [Some(1), Some(0)]);
}

#[test]
fn video_is_converted_to_rgb_and_a_cut_frame_is_an_error() {
    let red = y4m("W2 H2 F25:1 C420jpeg", &[&[81, 81, 81, 81, 90, 240], &[16]]);
    let mut reader = Y4mReader::new(&red[..], "camera").unwrap();
    let picture = reader.next().unwrap().unwrap();
    assert_eq!(picture.pixels, [254, 0, 0].repeat(4));
    assert_refused(reader.next().unwrap(), &["camera", "frame 1 is cut"]);
    assert_eq!(
        fit(&digits().0).encode_row(Input::Picture(&picture)).unwrap().as_row(),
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

    let vehicles = Folder::new();
    for name in ["train/clip/1.png", "bus/clip/1.png"] {
        vehicles.write(name, &png);
    }
    assert_eq!(read(vehicles.path()).unwrap().classes(), ["bus", "train"]);
}
