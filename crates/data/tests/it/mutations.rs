//! Damaged input must be read or refused, and never panic. `AREANET_FUZZ_ROUNDS` runs more rounds.

use areanet_data::{Dataset, Encoding, Result};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::files::*;
use crate::tables::CLEAN;

const TOKENS: [&str; 18] = [
    "\"",
    ",",
    ";",
    "\n",
    "\r",
    " ",
    "\t",
    "#",
    "-",
    ".",
    "0",
    "9999999999",
    "e38",
    "é",
    "(",
    "\0",
    "label",
    "Total",
];

fn mutants(seed: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let rounds = std::env::var("AREANET_FUZZ_ROUNDS").map_or(300, |it| it.parse().unwrap());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.len() as u64);
    (0..rounds).map(move |_| {
        let mut bytes = seed.to_vec();
        for _ in 0..random.random_range(1..5) {
            let at = random.random_range(0..=bytes.len());
            let end = bytes.len().min(at + random.random_range(0..3));
            match random.random_range(0..8) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(..at)),
                2 | 3 => bytes[at..end].fill(random.random()),
                _ => drop(bytes.splice(at..end, TOKENS.choose(&mut random).unwrap().bytes())),
            }
        }
        bytes
    })
}

fn check_frames(encoding: &Encoding, dataset: &Dataset) -> Result<()> {
    let frames = encoding.encode(dataset, &[])?;
    assert_eq!(bytes_of(&frames).len(), dataset.len() * encoding.shape().size());
    encoding.picture(frames.frame(0).values);
    Ok(())
}

#[test]
fn damaged_files_are_read_or_refused() {
    let values: Vec<u8> = (0..48).map(|at| at * 5).collect();
    let seeds = [
        CLEAN.into(),
        b"Title\nid;a;b\n1;0,5;x\n2;\"1.000,5\";y\n3;7%;x\n".into(),
        b"when,code,label\n13/01/24 8:00 PM,12345678901234567891,a\n2024-02-03T04:05+01:00,7,b\n"
            .into(),
        b"1 2 0\n3 4 1\n5 6 1\n".into(),
        idx(0x08, &[3, 4, 4], &values),
        gzip(&idx(0x0d, &[3, 4], &values)),
        npy("<u2", true, &[2, 2, 2, 3], &values),
        npz(&[("x", npy("<i2", false, &[2, 12], &values)), ("y", npy("|S1", false, &[2], b"ab"))]),
        y4m("W4 H4 C420", &[&values[..24], &values[24..]]),
        saved(grey(4, &values[..16]), image::ImageFormat::Jpeg),
        [&[1], &values.repeat(64)[..]].concat(),
    ];
    let folder = Folder::new();
    for seed in seeds {
        let trained = read_bytes(&seed).unwrap();
        let mut refused = 0;
        for mutant in mutants(&seed) {
            let path = folder.write("mutant", mutant);
            let train = |it: Dataset| check_frames(&Encoding::fit(&it, &Default::default())?, &it);
            for error in [read(&path).and_then(train).err(), frames_for(&trained, &path).err()] {
                refused += usize::from(error.is_some());
                assert!(
                    error.is_none_or(|it| it.is_bad_input() && it.to_string().contains("mutant"))
                );
            }
        }
        assert!(refused > 0);
    }
}

#[test]
fn a_damaged_encoding_that_loads_can_be_used() {
    for dataset in [read_bytes(CLEAN).unwrap(), digits().0.select(&[0])] {
        let stored = serde_json::to_vec(&fit(&dataset)).unwrap();
        for encoding in mutants(&stored).filter_map(|it| serde_json::from_slice(&it).ok()) {
            assert!(check_frames(&encoding, &dataset).err().is_none_or(|it| it.is_bad_input()));
        }
    }
}
