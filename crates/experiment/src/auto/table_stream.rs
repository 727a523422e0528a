//! The network that learns a table's rows from nothing.

use areanet_network::*;

use crate::Config;

/// Three areas of prototypes that forget at different speeds, under a `trust` head.
pub(crate) fn for_table_stream() -> Config {
    let layer = |area_size, recruit, relevance| LayerConfig {
        areas: Extent::One(1),
        area_size,
        field: FieldConfig {
            from: Some("input".into()),
            kind: FieldKind::All,
            relevance,
            ..Default::default()
        },
        matching: Match::Distance,
        epsilon: 1e-8,
        activation: "scaled".into(),
        min_rate: 0.05,
        recruit,
        ..Default::default()
    };
    let layers = vec![
        layer(64, Recruit::EveryFrame, true),
        layer(32, Recruit::WhenWrong, false),
        layer(1024, Recruit::WhenWrong, true),
    ];
    let from = (0..layers.len()).map(|index| format!("layer{index}")).chain(["input".into()]);
    let label = LabelConfig {
        rule: "trust".into(),
        from: from.collect(),
        solo: false,
        ..Default::default()
    };
    let network =
        NetworkConfig { layers, label, precision: Precision::Float, ..Default::default() };
    Config { network, ..Config::default() }
}

/// Adds a layer with fixed relevances, for the caller to set so that it sees only a trace of labels.
pub(crate) fn add_trace_layer(network: &mut NetworkConfig) {
    let last = network.layers.len();
    network.layers.push(LayerConfig { area_size: 512, ..network.layers[1].clone() });
    network.label.from.insert(last, format!("layer{last}"));
}
