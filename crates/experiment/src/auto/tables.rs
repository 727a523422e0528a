//! Candidates for tables.

use areanet_data::{Derived, EncodingOptions};
use areanet_network::{Extent, FieldConfig, FieldKind, LayerConfig, Recruit, SignedGuidance};

use super::{Candidate, Contest, Outline};

/// Bumps over so many channels are a third narrower than the default's.
const FINE_CHANNELS: usize = 12;
/// Small tables get more passes, to make about this many frames.
const FRAMES: usize = 12_000;

/// The label's weights to such sparse activations are small, so the rate is high.
const SIGNED_RATE: f32 = 5.0;
const SIGNED_START: u64 = 1000;

/// With more classes nothing is derived, and each has too few rows for the `margin` rule to do well.
const MANY_CLASSES: usize = 128;
/// With still more, a label on prototypes would take minutes.
const VERY_MANY_CLASSES: usize = 512;
/// The most sources that a `discriminant` head takes.
const MOST_MEAN_VALUES: usize = 4096;

pub(super) fn contest(data: Outline) -> Contest {
    let passes = |frames: usize| match data.items {
        ..100_000 => (frames / data.items).clamp(4, 12),
        _ => 2,
    };
    let candidate = |name, derived, layers| Candidate {
        unread: 0,
        retina: None,
        rule: None,
        standardises: false,
        name,
        encoding: EncodingOptions { weighted: Some(true), derived, ..Default::default() },
        layers,
        reads_input: true,
        variations: None,
        passes: passes(FRAMES),
    };
    let hidden = || vec![prototypes(data)];
    let fine_passes = passes(2 * FRAMES);
    let layers = wide_and_narrow(data, fine_passes * data.items);
    let mut fine = candidate("prototypes on wide and narrow fields", None, layers);
    (fine.encoding.channels, fine.passes) = (Some(FINE_CHANNELS), fine_passes);
    let mut candidates = vec![
        match data.classes {
            ..=MANY_CLASSES => fine,
            _ => candidate("prototypes on the columns", None, hidden()),
        },
        candidate("prototypes on the columns and derived axes", Some(Derived::Axes), hidden()),
        candidate("a label on the columns and linear discriminants", Some(Derived::Linear), vec![]),
        candidate(
            "a label on the columns and quadratic discriminants",
            Some(Derived::Quadratic),
            vec![],
        ),
        candidate("a label on the columns and their crosses", Some(Derived::Crosses), vec![]),
    ];
    if data.classes > MANY_CLASSES && data.shape.size() <= MOST_MEAN_VALUES {
        candidates.retain(|it| it.encoding.derived.is_none() && data.classes <= VERY_MANY_CLASSES);
        candidates.insert(0, class_means());
    }
    Contest { candidates, items: 16_000, frames: 24_000 }
}

fn class_means() -> Candidate {
    Candidate {
        name: "the nearest whitened class mean",
        encoding: EncodingOptions { channels: Some(1), ..Default::default() },
        reads_input: true,
        rule: Some("discriminant"),
        passes: 1,
        ..Default::default()
    }
}

/// Areas that each learn typical rows of every class, on a random subset of the columns.
fn prototypes(data: Outline) -> LayerConfig {
    let area_size = (3 * data.items.isqrt()).next_multiple_of(16).min(512);
    LayerConfig {
        areas: Extent::One(8),
        area_size: area_size as u32,
        field: random_field(data, 0.6, [4.0, 256.0]),
        activation: "scaled".into(),
        threshold: 0.6,
        recruit: if area_size >= data.classes { Recruit::ByClass } else { Recruit::AtOnce },
        learn_frames: Some(data.items.clamp(1000, 10_000) as u64),
        ..Default::default()
    }
}

/// A few large areas that see most columns, beside many small ones that each see a few. Those learn
/// conjunctions, which other columns would blur. Signed guidance shapes them for most of so many `frames`.
fn wide_and_narrow(data: Outline, frames: usize) -> Vec<LayerConfig> {
    // It ends early, so that the label and its notes of each class learn from the final kernels.
    let frames = (frames as u64 * 4 / 5).saturating_sub(SIGNED_START);
    let signed = SignedGuidance { start: SIGNED_START, frames: Some(frames), rate: SIGNED_RATE };
    let wide = LayerConfig {
        areas: Extent::One(6),
        threshold: 0.7,
        recruit: Recruit::AtOnce,
        learn_frames: Some(data.items.clamp(1000, 3000) as u64),
        signed_guidance: (frames > 0).then_some(signed),
        ..prototypes(data)
    };
    let narrow = LayerConfig {
        areas: Extent::One(24),
        area_size: (2 * data.items.isqrt()).next_multiple_of(16).min(64) as u32,
        field: FieldConfig { from: Some("input".into()), ..random_field(data, 0.3, [3.0, 32.0]) },
        ..wide.clone()
    };
    vec![wide, narrow]
}

/// This `share` of the columns, within these counts.
fn random_field(data: Outline, share: f32, [fewest, most]: [f32; 2]) -> FieldConfig {
    let columns = data.shape.width as f32;
    let share = share.clamp(fewest / columns, most / columns).min(1.0);
    FieldConfig { kind: FieldKind::Random, share, ..Default::default() }
}
