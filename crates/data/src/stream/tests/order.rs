//! Which items a stream shows, and when.

use serde_json::json;

use super::*;

const SHAPE: [usize; 3] = [4, 5, 1];

fn with_clips() -> Frames<'static> {
    Frames { clip_starts: vec![0, 3, 4, 11, 13, 19], ..random(24, SHAPE) }
}

#[test]
fn each_pass_shows_every_item_once_in_a_fresh_order() {
    let data = random(5000, SHAPE);
    let shown = items(&watch(json!({"passes": 3, "max_frames": 10_007}), &data));
    assert_eq!(shown.len(), 10_007);
    assert_ne!(shown[..5000], shown[5000..10_000]);
    for pass in shown.as_chunks::<5000>().0 {
        assert_eq!(sorted(pass.to_vec()), Vec::from_iter(0..5000));
    }
    let other_seed = Stream::new(&StreamConfig::default(), 8, &sources(&data)).unwrap();
    assert_ne!(items(&read(&other_seed, 0, 5000)), shown[..5000]);
}

#[test]
fn in_order_it_is_the_data_itself_and_not_a_copy() {
    for data in [random(24, SHAPE), with_clips()] {
        let stream = Stream::new(&StreamConfig::in_order(), 0, &sources(&data)).unwrap();
        assert_eq!(stream.has_clips(), !data.clip_starts.is_empty());
        stream.read(0, |reader| {
            let frames = reader.next_batch(24).unwrap().frames;
            assert_eq!(frames, Vec::from_iter((0..24).map(|item| data.frame(item))));
            let (Row::Bytes(shown), Values::Bytes(kept)) = (frames[0].values, &data.values) else {
                panic!("bytes stay bytes")
            };
            assert_eq!(shown.as_ptr(), kept.as_ptr());
        });
    }
}

#[test]
fn it_starts_at_any_frame_with_the_very_same_frames() {
    let phases = json!([
        {"frames": 13}, {"data": "noise", "frames": 3}, {"classes": [0, "dog"]},
        {"data": "black", "frames": 2}, {}
    ]);
    let (plain, clips) = (random(24, SHAPE), as_floats(&with_clips()));
    for (data, config) in [
        (&plain, json!({"passes": 3, "labels": 0.5})),
        (&plain, json!({"passes": 2, "classes_at_a_time": 3, "animations": {"frames": 4}})),
        (&plain, json!({"phases": phases, "variations": {"frames": 3}, "as_stills": true})),
        (&clips, json!({"phases": phases, "passes": 2, "variations": {}, "reset": false})),
        (&clips, json!({"passes": 2, "noise": 0.1, "occlusion": {"size": 2}})),
    ] {
        let stream = try_stream(config.clone(), &sources(data)).unwrap();
        let whole = read(&stream, 0, 1000);
        assert_eq!(whole.len(), stream.len());
        for start in 0..=whole.len() {
            assert!(read(&stream, start, 1 + start % 7) == whole[start..], "{config} at {start}");
        }
    }
}

#[test]
fn a_long_stream_costs_nothing_to_enter_or_leave() {
    let data = random(100, SHAPE);
    let config = json!({"passes": 10_000_000_000_u64, "variations": {}, "as_stills": true});
    let stream = try_stream(config, &sources(&data)).unwrap();
    assert_eq!(stream.len(), 8_000_000_000_000);
    assert_eq!(read(&stream, stream.len() - 5, 2).len(), 5);
    assert_eq!(stream.read(0, |reader| reader.next_batch(3).unwrap().frames.len()), 3);
}

#[test]
fn a_phase_goes_on_where_its_data_stopped() {
    let data = random(40, SHAPE);
    let phases =
        json!([{"frames": 25}, {"data": "noise", "frames": 4}, {"data": "black", "frames": 2}, {}]);
    let seen = watch(json!({"phases": phases, "passes": 2}), &data);
    assert_eq!(items(&seen), items(&watch(json!({"passes": 2}), &data)));
    assert!(seen[25..31].iter().all(|frame| frame.label.is_none() && frame.item.is_none()));
    assert_ne!(seen[25].values, seen[26].values);
    assert_eq!(seen[30].values, [0.0; 20]);
}

#[test]
fn phases_choose_sets_and_classes_by_name() {
    let (own, other) = (random(8, SHAPE), as_floats(&random(12, SHAPE)));
    let phases = json!([
        {"classes": [1, "cat"]}, {"data": "other", "classes": ["dog"]},
        {"data": "black", "frames": 1}, {"data": "other", "frames": 1}, {"classes": ["cat", "1"]}
    ]);
    let config = json!({"phases": phases, "shuffle": false});
    let parsed: StreamConfig = serde_json::from_value(config.clone()).unwrap();
    assert_eq!(parsed.named_sets(), ["other"]);
    let sources = Sources { named: vec![("other", &other)], ..sources(&own) };
    let seen = read(&try_stream(config, &sources).unwrap(), 0, 100);
    assert_eq!(items(&seen), [1, 2, 5, 6, 3, 7, 11, 0, 1, 2, 5, 6]);
    assert_eq!(seen[4].values, levels(other.frame(3).values));
}

#[test]
fn classes_arrive_in_turn_and_nothing_is_lost() {
    let mut data = random(40, SHAPE);
    data.labels[..4].fill(None);
    let seen = watch(json!({"classes_at_a_time": 3, "passes": 2}), &data);
    assert!(seen.iter().filter_map(|frame| frame.label).is_sorted_by_key(|label| label / 3));
    assert_eq!(sorted(items(&seen)), Vec::from_iter((0..80).map(|twice| twice / 2)));
}

#[test]
fn clips_are_shuffled_whole_and_may_follow_each_other_without_a_reset() {
    let data = with_clips();
    let seen = watch(json!({"variations": {}}), &data);
    let mut shown: Vec<_> = clips(&seen).into_iter().map(items).collect();
    assert!(!shown.is_sorted());
    shown.sort();
    assert_eq!(shown, [0..3, 3..4, 4..11, 11..13, 13..19, 19..24].map(Vec::from_iter));
    assert!(seen.windows(2).all(|pair| pair[0].ends_clip == pair[1].reset));

    let unbroken = watch(json!({"reset": false}), &data);
    assert_eq!(clips(&unbroken).len(), 6);
    assert!(unbroken[0].reset && !unbroken[1..].iter().any(|frame| frame.reset));
}

#[test]
fn a_share_of_the_frames_keep_their_label() {
    let data = random(5000, SHAPE);
    for (share, expected) in [(0.0, 0..1), (0.1, 430..570), (1.0, 5000..5001)] {
        let seen = watch(json!({"labels": share}), &data);
        let kept: Vec<_> = seen.iter().filter(|frame| frame.label.is_some()).collect();
        assert!(expected.contains(&kept.len()), "{share} kept {}", kept.len());
        assert!(kept.iter().all(|frame| frame.label == data.labels[frame.item.unwrap()]));
    }
}

#[test]
fn the_control_shows_the_very_same_frames_as_stills() {
    let data = random(10, SHAPE);
    let mut config = json!({
        "variations": {}, "occlusion": {"size": 2}, "noise": 0.1, "labels": 0.3,
        "passes": 2, "max_frames": 125
    });
    let mut moving = watch(config.clone(), &data);
    config["as_stills"] = true.into();
    let mut control = watch(config, &data);
    assert_ne!(items(&control), items(&moving));
    moving.iter_mut().for_each(|frame| (frame.reset, frame.ends_clip) = (true, true));
    for seen in [&mut moving, &mut control] {
        seen.sort_by(|one, other| one.values.partial_cmp(&other.values).unwrap());
    }
    assert_eq!(control, moving);
}

#[test]
fn empty_data_is_an_empty_stream() {
    let config = json!({"animations": {}, "variations": {}, "passes": 2});
    assert_eq!(watch(config, &random(0, SHAPE)), []);
}

#[test]
fn bad_settings_are_refused_by_key() {
    let (data, table, clips) = (random(8, SHAPE), random(8, [1, 9, 1]), with_clips());
    let (unlabelled, empty) = (Frames { labels: vec![None; 8], ..data.clone() }, random(0, SHAPE));
    for (own, config, key) in [
        (&data, json!({"passes": 0}), "passes"),
        (&data, json!({"passes": u64::MAX}), "passes"),
        (&data, json!({"labels": 1.5}), "labels"),
        (&data, json!({"animations": {"frames": 0}}), "animations.frames"),
        (&data, json!({"variations": {"zoom": 1}}), "variations.zoom"),
        (&data, json!({"occlusion": {"size": 5}}), "occlusion.size"),
        (&data, json!({"phases": [{}], "classes_at_a_time": 1}), "classes_at_a_time"),
        (&data, json!({"phases": [{}, {"data": "noise"}]}), "phases.1.frames"),
        (&data, json!({"phases": [{"classes": ["cow"]}]}), "phases.0.classes"),
        (&data, json!({"phases": [{"data": "absent"}]}), "phases.0.data"),
        (&data, json!({"phases": [{"data": "table"}]}), "phases.0.data"),
        (&table, json!({"variations": {}}), "variations"),
        (&clips, json!({"animations": {}}), "animations"),
        (&unlabelled, json!({"classes_at_a_time": 1}), "classes_at_a_time"),
        (&empty, json!({"phases": [{"frames": 1}]}), "phases.0.frames"),
    ] {
        let sources = Sources { named: vec![("table", &table)], ..sources(own) };
        assert_eq!(try_stream(config, &sources).err().unwrap().key, key);
    }
    let error = StreamConfig { noise: f32::NAN, ..StreamConfig::default() }.check().unwrap_err();
    assert_eq!(error.to_string(), "noise: found NaN, but it must be from 0 to 1");
}
