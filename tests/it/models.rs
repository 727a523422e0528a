//! Model files: calibration, damage, and the loader under mutation.

use std::collections::{BTreeMap, HashMap};

use areanet_data::named::{self, Split};
use areanet_experiment::{Control, Model};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::bench::{Bench, SMALL, number, rows};

/// A model file taken apart, to be sealed again as `docs/model-format.md` describes.
#[derive(Clone)]
struct Opened {
    header: Value,
    arrays: BTreeMap<String, (Dtype, Vec<u8>)>,
}

impl Opened {
    fn new(file: &[u8]) -> Self {
        let (_, index) = SafeTensors::read_metadata(file).unwrap();
        let header = serde_json::from_str(&index.metadata().as_ref().unwrap()["areanet"]).unwrap();
        let arrays = SafeTensors::deserialize(file).unwrap().tensors().into_iter();
        let arrays = arrays.filter(|(name, _)| name != "checksum");
        let arrays = arrays.map(|(name, view)| (name, (view.dtype(), view.data().to_vec())));
        Self { header, arrays: arrays.collect() }
    }

    fn seal(mut self) -> Vec<u8> {
        let header = self.header.to_string();
        let pieces = self.arrays.iter().flat_map(|(name, (_, data))| [name.as_bytes(), data]);
        let pieces = [header.as_bytes()].into_iter().chain(pieces);
        let framed = pieces.map(|piece| [&(piece.len() as u64).to_le_bytes(), piece].concat());
        let checksum = xxh3_64(&framed.collect::<Vec<_>>().concat());
        self.arrays.insert("checksum".into(), (Dtype::U64, checksum.to_le_bytes().into()));
        let views = self.arrays.iter().map(|(name, (dtype, data))| {
            (name, TensorView::new(*dtype, vec![data.len() * 8 / dtype.bitsize()], data).unwrap())
        });
        safetensors::serialize(views, Some(HashMap::from([("areanet".into(), header)]))).unwrap()
    }
}

/// Whether two model files agree in their header and in all but the passing state.
pub fn same_model(one: &[u8], other: &[u8]) -> bool {
    let [one, other] = [one, other].map(|file| {
        let mut opened = Opened::new(file);
        opened.arrays.retain(|name, _| !name.starts_with("state."));
        opened.seal()
    });
    one == other
}

/// The JSON pointer of every number, text and flag in `value`.
fn leaves(value: &Value, at: String) -> Vec<String> {
    let below = |key: String, inner| leaves(inner, format!("{at}/{key}"));
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(k, it)| below(k.clone(), it)).collect(),
        Value::Array(items) => {
            items.iter().zip(0..).flat_map(|(it, n)| below(format!("{n}"), it)).collect()
        }
        _ => vec![at],
    }
}

fn small_model(bench: &Bench, settings: &str) -> Vec<u8> {
    bench.ok(&format!("run {SMALL} --set train.max_frames=300 {settings} --out run"));
    bench.read("run/model.safetensors")
}

#[test]
fn confidence_is_close_to_accuracy() {
    let bench = Bench::new();
    let summary = bench.json("run --out run");
    let rows = rows(bench.ok("predict run sample").as_bytes());
    let sum: f64 = rows.iter().map(|row| row["confidence"].parse::<f64>().unwrap()).sum();
    let gap = sum / rows.len() as f64 - number(&summary, "accuracy");
    assert!(gap.abs() < 0.03, "{gap}");
}

#[test]
fn a_file_that_is_no_whole_model_is_refused_with_the_cause() {
    let bench = Bench::new();
    let good = small_model(&bench, "");
    assert!(Opened::new(&good).seal() == good);
    let mut newer = Opened::new(&good);
    newer.header["format_version"] = json!(99);
    let mut flipped = good.clone();
    *flipped.last_mut().unwrap() ^= 1;
    let foreign = safetensors::serialize(Vec::<(&str, TensorView)>::new(), None).unwrap();
    let cases = [
        (Vec::new(), "not a model"),
        (b"<!DOCTYPE html><html></html>".to_vec(), "<!DOCTYPE"),
        ([&[255; 8][..], b"{}"].concat(), "not a model"),
        (good[..good.len() / 2].to_vec(), "cut"),
        (flipped, "checksum"),
        (newer.seal(), "format version 99"),
        (foreign, "no areanet model"),
    ];
    for (file, cause) in cases {
        bench.write("bad.safetensors", file);
        bench.refuses("eval bad.safetensors sample", &["bad.safetensors", cause]);
    }
    bench.refuses("predict absent.safetensors sample", &["absent.safetensors"]);
}

/// `docs/model-format.md` says how this folder was made.
#[test]
fn a_stored_run_of_format_version_1_still_works() {
    let bench = Bench::new();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/run-v1");
    for file in std::fs::read_dir(stored).unwrap().map(Result::unwrap) {
        let name = format!("run/{}", file.file_name().display());
        bench.write(&name, std::fs::read(file.path()).unwrap());
    }
    let summary = bench.read_json("run/summary.json");
    assert_eq!(bench.json("eval run sample")["accuracy"], summary["accuracy"]);
    assert_eq!(bench.json("run --resume run"), summary);
    assert!(bench.path("run/report.html").exists());
}

/// Mutants are sealed with a right checksum, so they reach every check behind it.
fn fuzz(settings: &str) {
    let file = small_model(&Bench::new(), settings);
    let good = Opened::new(&file);
    let (names, leaves): (Vec<_>, _) =
        (good.arrays.keys().collect(), leaves(&good.header, "".into()));
    let odd =
        [json!(0), json!(1), json!(-1), json!(0.5), json!(u32::MAX), json!(u64::MAX), json!(1e38)];
    let odd = [&odd[..], &[json!(null), json!("x"), json!([]), json!(true)]].concat();
    let data = named::load("sample", Split::Test, &|_| {}).unwrap().select(&[0, 1, 2, 3]);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut loaded, mut refused) = (0, 0);
    for _ in 0..400 {
        let mut torn = file.clone();
        torn[rng.random_range(0..file.len().min(8000))] ^= rng.random_range(1..=255_u8);
        if let Ok(model) = Model::from_bytes(&torn, 1) {
            assert!(
                same_model(&model.to_bytes().unwrap(), &file),
                "only the padding may change unnoticed"
            );
        }

        let mut mutant = good.clone();
        let name = names[rng.random_range(0..names.len())];
        let (dtype, bytes) = mutant.arrays.get_mut(name).unwrap();
        let width = dtype.bitsize() / 8;
        let at = rng.random_range(0..(bytes.len() / width).max(1)) * width;
        match rng.random_range(0..8) {
            0 => bytes.truncate(at),
            1 => drop(mutant.arrays.remove(name)),
            2 => bytes.iter_mut().skip(at).take(width).for_each(|byte| *byte = 255),
            3 | 4 => bytes.iter_mut().skip(at).take(width).for_each(|byte| *byte = rng.random()),
            _ => {
                let leaf = mutant.header.pointer_mut(&leaves[rng.random_range(0..leaves.len())]);
                *leaf.unwrap() = odd[rng.random_range(0..odd.len())].clone();
            }
        }
        match Model::from_bytes(&mutant.seal(), 1) {
            Ok(mut model) => {
                // What loads may refuse the data, but must not panic on it.
                model.predict(&data, Control::default()).ok();
                model.learn_part(&data, Control::default()).ok();
                loaded += 1;
            }
            Err(error) => {
                assert!(error.is_bad_input(), "{error}");
                refused += 1;
            }
        }
    }
    assert!(loaded > 10 && refused > 100, "{loaded} loaded, {refused} refused");
}

#[test]
fn a_mutated_network_is_refused_or_works() {
    fuzz("");
}

#[test]
fn a_mutated_pruned_network_of_two_layers_is_refused_or_works() {
    fuzz(
        "--set layers.1.areas=2 --set layers.1.area_size=8 --set layers.1.field.kind=random \
         --set label.rule=winner --set pruning.enabled=true --set pruning.every=50 \
         --set pruning.established_wins=3 --set pruning.established_swaps=1",
    );
}

#[test]
fn a_mutated_baseline_is_refused_or_works() {
    fuzz("--set backprop.hidden=[4]");
}
