//! Candidates for tables.

use areanet_data::{Derived, EncodingOptions};
use areanet_network::{Extent, FieldConfig, FieldKind, LayerConfig, Recruit};

use super::{Candidate, Contest, Outline};

const AREAS: u32 = 8;
/// The share of the columns that an area sees, within these counts.
const SHARE: f32 = 0.6;
const FEWEST_COLUMNS: f32 = 4.0;
const MOST_COLUMNS: f32 = 256.0;
/// Small tables get more passes, to make about this many frames.
const FRAMES: usize = 12_000;

/// With more classes nothing is derived, and each has too few rows for the `margin` rule to do well.
const MANY_CLASSES: usize = 128;
/// With still more, a label on prototypes would take minutes.
const VERY_MANY_CLASSES: usize = 512;
/// The most sources that a `discriminant` head takes.
const MOST_MEAN_VALUES: usize = 4096;

pub(super) fn contest(data: Outline) -> Contest {
    let passes = match data.items {
        ..100_000 => (FRAMES / data.items).clamp(4, 12),
        _ => 2,
    };
    let candidate = |name, derived, layers| Candidate {
        retina: None,
        rule: None,
        standardises: false,
        name,
        encoding: EncodingOptions { weighted: Some(true), derived, ..Default::default() },
        layers,
        reads_input: true,
        variations: None,
        passes,
    };
    let hidden = || vec![prototypes(data)];
    let mut candidates = vec![
        candidate("prototypes on the columns and derived axes", Some(Derived::Axes), hidden()),
        candidate("a label on the columns and linear discriminants", Some(Derived::Linear), vec![]),
        candidate("prototypes on the columns", None, hidden()),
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
    let columns = data.shape.width as f32;
    let share = (SHARE.max(FEWEST_COLUMNS / columns)).min(MOST_COLUMNS / columns).min(1.0);
    let area_size = (3 * data.items.isqrt()).next_multiple_of(16).min(512);
    LayerConfig {
        areas: Extent::One(AREAS),
        area_size: area_size as u32,
        field: FieldConfig { kind: FieldKind::Random, share, ..Default::default() },
        activation: "scaled".into(),
        threshold: 0.6,
        recruit: if area_size >= data.classes { Recruit::ByClass } else { Recruit::AtOnce },
        learn_frames: Some(data.items.clamp(1000, 10_000) as u64),
        ..Default::default()
    }
}
