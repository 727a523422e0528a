//! Chains of nearest neighbours, and their cache.

use std::fs;

use serde_json::json;

use super::*;

/// The chain by its definition.
fn plain_chain(data: &Frames, mut unused: Vec<usize>) -> Vec<usize> {
    let images: Vec<_> = (0..data.len()).map(|item| levels(data.frame(item).values)).collect();
    let mut chain = vec![unused.remove(0)];
    loop {
        let last = &images[chain[chain.len() - 1]];
        let distance = |&index: &usize| -> u64 {
            last.iter().zip(&images[unused[index]]).map(|(a, b)| ((a - b) * (a - b)) as u64).sum()
        };
        let Some(nearest) = (0..unused.len()).min_by_key(distance) else { return chain };
        chain.push(unused.remove(nearest));
    }
}

fn one_chain() -> Json {
    json!({"animations": {"within_class": false}, "shuffle": false})
}

#[test]
fn the_chain_is_exact_on_noise_ties_copies_and_smooth_images() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let ties = (0..300 * 9).map(|_| rng.random_range(254..=255)).collect();
    let mut wave = || {
        let [phase, pitch]: [f32; 2] = [rng.random(), rng.random()];
        (0..100_u8).map(move |at| ((6.0 * phase + pitch * f32::from(at)).sin() * 99.0 + 99.0) as u8)
    };
    let smooth = (0..400).flat_map(|_| wave()).collect();
    for data in [
        random(1, [3, 3, 1]),
        random(33, [1, 1, 1]),
        random(200, [6, 6, 3]),
        random(4, [200, 200, 1]),
        stills([3, 3, 1], ties),
        stills([3, 3, 1], vec![9; 64 * 9]),
        stills([10, 10, 1], smooth),
    ] {
        let expected = plain_chain(&data, (0..data.len()).collect());
        assert_eq!(items(&watch(one_chain(), &data)), expected);
        assert_eq!(items(&watch(one_chain(), &as_floats(&data))), expected);
    }
}

#[test]
fn clips_are_shuffled_pieces_of_each_class_s_chain() {
    let data = random(90, [4, 4, 1]);
    let seen = watch(json!({"animations": {"frames": 5}}), &data);
    let mut shown: Vec<_> = clips(&seen).into_iter().map(items).collect();
    let chains = [0, 1, 2, 3].map(|class| plain_chain(&data, (class..90).step_by(4).collect()));
    let mut expected: Vec<_> = chains.iter().flat_map(|chain| chain.chunks(5)).collect();
    assert_ne!(shown, expected);
    shown.sort();
    expected.sort();
    assert_eq!(shown, expected);
}

#[test]
fn the_cache_is_used_mended_and_optional() {
    let folder = tempfile::tempdir().unwrap();
    let chained = |data: &Frames, cache: &std::path::Path| {
        let sources = Sources { cache: Some(cache.into()), ..sources(data) };
        items(&read(&try_stream(one_chain(), &sources).unwrap(), 0, 1000))
    };
    let data = random(300, [3, 3, 1]);
    let expected = items(&watch(one_chain(), &data));
    assert_eq!(chained(&data, folder.path()), expected);
    let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();

    let mut swapped = whole.clone();
    swapped[..16].rotate_left(8);
    for damaged in [&[][..], &whole[..100], &swapped] {
        fs::write(&file, damaged).unwrap();
        assert_eq!(chained(&data, folder.path()), expected);
        assert_eq!(fs::read(&file).unwrap(), whole);
    }
    assert_eq!(chained(&data, &file.join("under a file")), expected);

    // Another chain of the same length, put in this one's place, shows that the file is read.
    let (other, other_folder) = (random(300, [2, 2, 1]), tempfile::tempdir().unwrap());
    let other_chain = chained(&other, other_folder.path());
    let other_file = fs::read_dir(other_folder.path()).unwrap().next().unwrap().unwrap();
    assert_ne!(Some(&*other_file.file_name()), file.file_name());
    fs::copy(other_file.path(), &file).unwrap();
    assert_eq!(chained(&data, folder.path()), other_chain);
}
