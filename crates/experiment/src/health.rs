//! What to change when a layer's activity vanishes or concentrates.

use areanet_network::{
    Engine, FieldKind, LayerConfig, LayerProfile, Match, NetworkConfig, Normalise, Precision,
};

/// Activity has vanished if an area has fewer active neurons than this, on average.
const VANISHED: f64 = 0.05;
/// It has concentrated below this evenness, or where kernels are more alike than this.
const CONCENTRATED: f64 = 0.2;
const ALIKE: f64 = 0.999;
/// Unless the layer is this accurate all the same, as on data with few distinct items.
const ACCURATE: f64 = 0.9;

/// What is wrong with the lowest layer of `profiles` that is unwell, and the settings to change.
/// The layers above it mostly suffer from it.
pub(crate) fn warning(
    config: &NetworkConfig,
    engine: &Engine,
    profiles: &[LayerProfile],
) -> Option<String> {
    profiles.iter().zip(&config.layers).enumerate().find_map(|(index, (profile, layer))| {
        let (key, frames) = (format!("layers.{index}"), engine.frames());
        let has_kernels = engine.counters(index + 1).wins.iter().any(|&wins| wins > 0);
        // Many kernels of few weights cannot help being alike.
        let has_room =
            engine.graph().layers[index + 1].areas[0][0].slots() >= layer.area_size as usize;
        let (symptom, cure) = if profile.active? * f64::from(layer.area_size) < VANISHED {
            let symptom = "its activity has vanished".to_owned();
            (symptom, cure_for_silence(layer, &key, has_kernels, config.precision, frames))
        } else if profile.accuracy.is_some_and(|accuracy| accuracy >= ACCURATE) {
            return None;
        } else if profile.evenness? < CONCENTRATED {
            let share = 100.0 * profile.evenness?;
            let symptom = format!("its wins have concentrated on {share:.0}% of its neurons");
            (symptom, cure_for_monopoly(layer, &key, frames))
        } else if profile.likeness? > ALIKE && has_room {
            ("its kernels have concentrated on one pattern".into(), cure_for_copies(layer, &key))
        } else {
            return None;
        };
        Some(format!("{}: {symptom}; {cure}", profile.name))
    })
}

fn cure_for_silence(
    layer: &LayerConfig,
    key: &str,
    has_kernels: bool,
    precision: Precision,
    frames: u64,
) -> String {
    match precision {
        _ if layer.area_size == 1 => {
            format!("one neuron has nobody to beat, so raise {key}.area_size")
        }
        _ if !has_kernels && layer.learn_frames == Some(0) => {
            format!("it never learns, so raise {key}.learn_frames or set {key}.random_kernels")
        }
        _ if !has_kernels && layer.learn_from >= frames => {
            format!("the stream ended before it began to learn, so lower {key}.learn_from")
        }
        _ if !has_kernels => format!(
            "it saw nothing to learn from, so raise {key}.learn_frames, or {key}.learn_from if its \
             source starts later"
        ),
        Precision::Byte => format!(
            "its scores are too weak or too level to pass on, so lower {key}.threshold or \
             {key}.epsilon, or {}",
            cure_for_copies(layer, key)
        ),
        Precision::Float => format!("its scores are level, so {}", cure_for_copies(layer, key)),
    }
}

fn cure_for_monopoly(layer: &LayerConfig, key: &str, frames: u64) -> String {
    if layer.fairness.counter < 0.02 {
        format!("raise {key}.fairness.counter to 0.02")
    } else if layer.learn_frames.is_some_and(|it| layer.learn_from.saturating_add(it) < frames) {
        format!("raise {key}.learn_frames, or lower {key}.area_size")
    } else {
        format!("raise {key}.fairness.counter, or {}", cure_for_copies(layer, key))
    }
}

/// Kernels end up alike when what all inputs share outweighs what tells them apart.
fn cure_for_copies(layer: &LayerConfig, key: &str) -> String {
    match (layer.matching, layer.field.normalise) {
        // It allows neither the centred match nor whitening.
        _ if layer.field.kind == FieldKind::Sparse => format!("raise {key}.field.sources"),
        (_, Normalise::Whiten) => format!("lower {key}.field.floor"),
        (Match::Centred, _) => format!("set {key}.field.normalise to `whiten`"),
        _ => format!("set {key}.match to `centred`"),
    }
}
