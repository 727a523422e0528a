//! Writing the files that the tests read.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use areanet_data::named::{self, Split};
use areanet_data::{Dataset, Encoding, Frames, ReadOptions, Result, Values};
use image::{DynamicImage, ImageFormat};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

pub fn read_with(path: &Path, options: serde_json::Value) -> Result<Dataset<'static>> {
    areanet_data::read(path, &serde_json::from_value(options).unwrap(), &|_| {})
}

pub fn read(path: &Path) -> Result<Dataset<'static>> {
    read_with(path, serde_json::json!({}))
}

pub fn read_bytes(content: impl AsRef<[u8]>) -> Result<Dataset<'static>> {
    read(&Folder::new().write("data", content))
}

pub fn fit(dataset: &Dataset) -> Encoding {
    Encoding::fit(dataset, &Default::default()).unwrap()
}

/// The frames that a model trained on `dataset` learns from.
pub fn frames(dataset: &Dataset) -> Frames<'static> {
    owned(fit(dataset).encode(dataset, dataset.classes()).unwrap())
}

/// The frames that a model trained on `trained` is tested on.
pub fn frames_for(trained: &Dataset, path: &Path) -> Result<Frames<'static>> {
    let encoding = fit(trained);
    let dataset = encoding.read(path, &ReadOptions::default(), &|_| {})?;
    encoding.encode(&dataset, trained.classes()).map(owned)
}

fn owned(frames: Frames) -> Frames<'static> {
    let Frames { shape, values, labels, clip_starts } = frames;
    Frames { shape, values: values.into_owned(), labels, clip_starts }
}

pub fn bytes_of(frames: &Frames) -> Vec<u8> {
    let Values::Bytes(bytes) = &frames.values else { panic!("the frames are floats") };
    bytes.to_vec()
}

/// The name of each item's class, or nothing.
pub fn class_of_each<'a>(dataset: &'a Dataset) -> Vec<&'a str> {
    dataset.labels().iter().map(|it| it.map_or("", |it| &dataset.classes()[it as usize])).collect()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &[&str]) {
    let error = result.err().expect("it was accepted");
    assert!(error.is_bad_input(), "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?} not in: {error}");
}

/// Four of each digit, in the order of their classes: the data set, its pixels and its labels.
pub fn digits() -> (Dataset<'static>, Vec<u8>, Vec<u8>) {
    let all = named::load("sample", Split::Test, &|_| {}).unwrap();
    let labels = all.labels();
    let of_class = |class| (0..labels.len()).filter(move |&at| labels[at] == Some(class)).take(4);
    let digits = all.select(&(0..10).flat_map(of_class).collect::<Vec<_>>());
    let pixels = bytes_of(&frames(&digits));
    (digits, pixels, (0..40).map(|at| at / 4).collect())
}

pub fn idx(kind: u8, dims: &[u32], body: &[u8]) -> Vec<u8> {
    let sizes: Vec<_> = dims.iter().flat_map(|size| size.to_be_bytes()).collect();
    [&[0, 0, kind, dims.len() as u8], &sizes[..], body].concat()
}

pub fn npy(kind: &str, fortran: bool, dims: &[u64], body: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let dims: String = dims.iter().map(|size| format!("{size}, ")).collect();
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({dims}), }}\n");
    [&b"\x93NUMPY\x01\x00"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes(), body]
        .concat()
}

pub fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in arrays {
        zip.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(array).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn grey(side: u32, pixels: &[u8]) -> DynamicImage {
    image::GrayImage::from_raw(side, side, pixels.to_vec()).unwrap().into()
}

pub fn saved(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn y4m(header: &str, frames: &[&[u8]]) -> Vec<u8> {
    let frames = frames.iter().flat_map(|frame| [b"FRAME\n", *frame].concat());
    format!("YUV4MPEG2 {header}\n").bytes().chain(frames).collect()
}

/// For a property test that tries the same cases in every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
