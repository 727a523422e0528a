//! What is done to the pixels: variations, occlusion, noise and the GIF.

use serde_json::json;

use super::*;

const SIDE: usize = 41;

/// Variations in which only `key` is not zero.
fn only(key: &str, value: Json, frames: usize) -> Json {
    let mut limits = json!({"frames": frames, "rotate": 0, "zoom": 0, "stretch": 0, "shift": 0});
    limits[key] = value;
    json!({"variations": limits, "passes": 100})
}

/// Where a spot 10 pixels right of the centre lies in each frame, from the centre.
fn spots(config: Json) -> Vec<[f32; 2]> {
    let mut image = vec![0; SIDE * SIDE];
    (19..=21).for_each(|row| image[row * SIDE + 29..][..3].fill(255));
    let centre = |frame: &Seen| {
        [|at| at % SIDE, |at| at / SIDE].map(|axis: fn(usize) -> usize| {
            let moments =
                frame.values.iter().enumerate().map(|(at, value)| axis(at) as f32 * value);
            moments.sum::<f32>() / frame.values.iter().sum::<f32>() - 20.0
        })
    };
    watch(config, &stills([SIDE, SIDE, 1], image)).iter().map(centre).collect()
}

#[track_caller]
fn assert_spans(values: impl Iterator<Item = f32> + Clone, low: f32, high: f32, margin: f32) {
    let found = (values.clone().fold(f32::MAX, f32::min), values.fold(f32::MIN, f32::max));
    assert!((found.0 - low).abs() <= margin && (found.1 - high).abs() <= margin, "{found:?}");
}

#[test]
fn each_motion_fills_its_range_and_no_more() {
    let turned = spots(only("rotate", json!(40), 2));
    assert_spans(turned.iter().map(|[x, y]| y.atan2(*x).to_degrees()), -40.0, 40.0, 2.0);
    assert_spans(turned.iter().map(|[x, y]| x.hypot(*y)), 10.0, 10.0, 0.1);
    let zoomed = spots(only("zoom", json!(0.3), 2));
    assert_spans(zoomed.iter().map(|spot| spot[0]), 7.0, 13.0, 0.3);
    let stretched = spots(only("stretch", json!(0.5), 2));
    assert_spans(stretched.iter().map(|spot| (spot[0] / 10.0).powi(2)), 0.5, 1.5, 0.05);
    let shifted = spots(only("shift", json!(0.1), 2));
    assert_spans(shifted.iter().map(|spot| spot[0]), 5.9, 14.1, 0.3);
    assert_spans(shifted.iter().map(|spot| spot[1]), -4.1, 4.1, 0.3);
}

#[test]
fn a_clip_moves_in_even_steps_and_stills_are_fresh() {
    for clip in spots(only("shift", json!(0.1), 5)).chunks(5) {
        let step = (clip[4][0] - clip[0][0]) / 4.0;
        assert_spans(clip.windows(2).map(|pair| pair[1][0] - pair[0][0]), step, step, 0.02);
    }
    let fresh = spots(only("shift", json!(0.1), 1));
    assert!(fresh.len() == 100 && fresh.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn shifts_can_be_by_whole_pixels() {
    let mut config = only("shift", json!(0.1), 1);
    config["variations"]["whole_pixels"] = json!(true);
    let places = spots(config);
    assert!(places.iter().flatten().all(|place| (place - place.round()).abs() < 1e-4));
    assert_spans(places.iter().map(|spot| spot[1]), -4.0, 4.0, 1e-3);
}

#[test]
fn a_flip_mirrors_whole_clips_exactly() {
    for channels in 1..=4 {
        let data = random(1, [3, 6, channels]);
        let image = levels(data.frame(0).values);
        let rows = image.chunks(6 * channels);
        let mirrored: Vec<_> =
            rows.flat_map(|row| row.chunks(channels).rev()).flatten().copied().collect();
        let seen = watch(only("flip", json!(true), 2), &data);
        assert!(seen.iter().all(|frame| frame.values == image || frame.values == mirrored));
        assert!(seen.chunks(2).all(|clip| clip[0].values == clip[1].values));
        assert!((70..130).contains(&seen.iter().filter(|frame| frame.values == image).count()));
    }
}

#[test]
fn black_or_the_edge_moves_into_view() {
    let data = stills([5, 7, 3], vec![200; 105]);
    for (extend_edges, darkest) in [(false, 0.0), (true, 200.0)] {
        let limits = json!({
            "rotate": 180, "zoom": 0.9, "stretch": 0.9, "shift": 1, "extend_edges": extend_edges
        });
        let seen = watch(json!({"variations": limits, "passes": 50}), &data);
        assert_spans(seen.iter().flat_map(|frame| frame.values.clone()), darkest, 200.0, 0.0);
    }
}

#[test]
fn bytes_and_floats_give_the_same_pictures() {
    let (data, config) = (random(3, [8, 9, 3]), json!({"variations": {}, "noise": 0.2}));
    for (bytes, floats) in watch(config.clone(), &data).iter().zip(watch(config, &as_floats(&data)))
    {
        assert_spans(bytes.values.iter().zip(&floats.values).map(|(a, b)| a - b), 0.0, 0.0, 1.01);
    }
}

#[test]
fn a_whole_square_is_hidden_at_every_possible_place() {
    let seen = watch(json!({"occlusion": {"size": 3}, "passes": 200}), &random(1, [4, 5, 2]));
    let mut corners = std::collections::BTreeSet::new();
    for frame in seen {
        let black: Vec<_> = (0..40).filter(|&at| frame.values[at] == 0.0).collect();
        let square = (0..18).map(|at| black[0] + at / 6 * 10 + at % 6);
        assert_eq!(black, Vec::from_iter(square));
        corners.insert(black[0] / 2);
    }
    assert_eq!(Vec::from_iter(corners), [0, 1, 2, 5, 6, 7]);
}

#[test]
fn noise_stays_within_its_size_and_the_range() {
    let seen = watch(json!({"noise": 0.2, "passes": 500}), &stills([1, 3, 1], vec![0, 100, 255]));
    for (at, (low, high)) in [(0.0, 51.0), (49.0, 151.0), (204.0, 255.0)].into_iter().enumerate() {
        assert_spans(seen.iter().map(|frame| frame.values[at]), low, high, 2.0);
    }
}

#[test]
fn the_gif_shows_the_first_frames_enlarged() {
    // The red of each GIF pixel in a frame's first row, by the index of the value that it shows.
    for (channels, shown) in [(1, &[0, 1][..]), (2, &[0, 2, 1, 3]), (3, &[0, 3])] {
        let data = random(5, [2, 2, channels]);
        let stream = try_stream(json!({}), &sources(&data)).unwrap();
        let mut file = Vec::new();
        stream.write_gif(&mut file, 3).unwrap();
        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let pictures = options.read_info(&file[..]).unwrap().into_iter();
        let pictures: Vec<_> = pictures.map(Result::unwrap).collect();
        assert_eq!(pictures.len(), 3);
        for (picture, frame) in pictures.iter().zip(read(&stream, 0, 5)) {
            assert_eq!(picture.width, 280);
            for (x, pixel) in picture.buffer.chunks(4).take(280).enumerate() {
                assert_eq!(f32::from(pixel[0]), frame.values[shown[x * shown.len() / 280]]);
            }
        }
        assert!(stream.write_gif(Vec::new(), 0).is_err());
    }
}
