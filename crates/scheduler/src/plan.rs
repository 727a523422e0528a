//! Checks a config against the data's shape, and resolves every default.

use std::ops::Range;

use areanet_graph::{Field, Grid};
use areanet_rules::{Competition, LANES, MAX_BYTE_SLOTS, MAX_WHITENED, Matching, Retina, margin};

use crate::config::*;
use crate::layout::{draws, lay_out, slots, window, working_values};
use crate::limits::*;

/// The label passes `softmax(3z)` down under the `margin` rule.
const MARGIN_TEMPERATURE: f32 = 1.0 / 3.0;

/// A valid network.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// The shape of a frame, which a retina turns into the input layer.
    pub frame: Grid,
    pub retina: Option<RetinaConfig>,
    /// By the graph's layer index, so the input is first and the label last.
    pub layers: Vec<LayerPlan>,
    pub order: Order,
    pub sweeps: usize,
    pub pruning: Pruning,
    pub precision: Precision,
    pub rule: LabelRule,
    pub standardises: bool,
    pub has_solo_labels: bool,
    pub enough: Option<f32>,
    pub carries_label: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct LayerPlan {
    pub grid: Grid,
    pub inputs: Vec<InputPlan>,
    pub matching: Matching,
    pub competition: Competition,
    pub guidance: f32,
    /// The frames that it learns from.
    pub learning: Range<u64>,
    /// The settings that need no resolving.
    pub settings: LayerConfig,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InputPlan {
    pub source: usize,
    pub field: Field,
    pub taught_by: TaughtBy,
    pub normalise: Normalise,
    pub floor: f32,
}

impl LayerPlan {
    fn new(settings: LayerConfig, grid: Grid, inputs: Vec<InputPlan>) -> Self {
        let LayerConfig { activation, threshold, temperature, learn_from, .. } = settings;
        Self {
            grid,
            inputs,
            matching: Matching { form: settings.matching, epsilon: settings.epsilon },
            competition: match settings.pooling {
                Pooling::Max => Competition { activation, threshold: Some(threshold), temperature },
                // The neurons have competed at every move already.
                Pooling::Mean => {
                    Competition { activation: Activation::Graded, threshold: None, temperature }
                }
            },
            guidance: settings.guidance.unwrap_or(settings.expectation),
            learning: learn_from
                ..learn_from.saturating_add(settings.learn_frames.unwrap_or(u64::MAX)),
            settings,
        }
    }

    /// Under mean pooling, the move of `count` at which an area learns and is reached from above.
    pub fn sampled_move(tick: u64, area: usize, count: usize) -> usize {
        ((tick + area as u64) % count as u64) as usize
    }

    /// Whether all its sources are the input, which stays as it is all frame.
    pub fn reads_only_input(&self) -> bool {
        self.inputs.iter().all(|input| input.source == 0)
    }

    /// Whether drive from above ever reaches it.
    pub fn listens(&self) -> bool {
        self.settings.expectation > 0.0 || self.guidance > 0.0
    }
}

impl Plan {
    pub fn new(config: &NetworkConfig, input: Grid, classes: usize) -> Result<Self, String> {
        config.check()?;
        let values = input.height.saturating_mul(input.width).saturating_mul(input.size);
        within("the number of values in a frame", values, 1..=MAX_NEURONS)?;
        within("the number of classes", classes, 1..=MAX_AREAS as usize)?;
        let sweeps = config.schedule.sweeps.unwrap_or(config.layers.len() as u32 + 2);
        if let Some(retina) = config.retina {
            let patch = (retina.size as usize).pow(2) * input.size;
            within("retina.size squared, times the channels,", patch, 1..=MAX_WHITENED)?;
        }
        let seen = if config.retina.is_some() { Retina::output(input) } else { input };
        let mut plan = Self {
            frame: input,
            retina: config.retina,
            layers: vec![LayerPlan::new(LayerConfig::default(), seen, Vec::new())],
            order: config.schedule.order,
            sweeps: sweeps as usize,
            pruning: config.pruning,
            precision: config.precision,
            rule: config.label.rule,
            standardises: config.label.standardise,
            has_solo_labels: config.label.solo,
            enough: config.label.enough,
            carries_label: config.label.carry,
        };
        for (index, layer) in config.layers.iter().enumerate() {
            let layer = plan.hidden(layer).map_err(|fault| format!("layers.{index}.{fault}"))?;
            plan.layers.push(layer);
        }
        let label =
            plan.label_layer(&config.label, classes).map_err(|fault| format!("label.{fault}"))?;
        plan.layers.push(label);
        plan.check_size()?;
        Ok(plan)
    }

    /// The label's layer index.
    pub fn label(&self) -> usize {
        self.layers.len() - 1
    }

    /// The hidden layers' indices.
    pub fn hidden_layers(&self) -> Range<usize> {
        1..self.label()
    }

    pub fn is_margin(&self, layer: usize) -> bool {
        layer == self.label() && self.rule == LabelRule::Margin
    }

    /// Whether drive flows down through a layer's best moves.
    pub fn passes_down(&self, layer: usize) -> bool {
        self.layers[layer].inputs.iter().any(|input| self.layers[input.source].listens())
    }

    /// Whether neuron `i` means the same in every area of a layer.
    pub fn is_uniform(&self, layer: usize) -> bool {
        layer == 0 || self.layers[layer].settings.tied
    }

    /// Whether a `margin` label has anything to learn from a frame that it gave these scores.
    pub fn is_lesson(&self, scores: &[f32], label: u32) -> bool {
        !self.enough.is_some_and(|lead| margin::leads_by(scores, label as usize, lead))
    }

    /// Whether looking for a source's zeros would take longer than pushing them to a destination.
    pub fn is_dense(&self, source: usize, destination: usize) -> bool {
        let LayerConfig { threshold, activation, .. } = self.layers[source].settings;
        match source {
            0 => self.retina.is_some(),
            _ => {
                threshold < 0.5
                    && activation != Activation::Softmax
                    && self.layers[destination].grid.size <= 64
            }
        }
    }

    pub fn sorts(&self) -> bool {
        self.pruning.enabled || self.pruning.sort
    }

    pub fn regrows(&self) -> bool {
        self.pruning.enabled && self.pruning.regrow_below > 0.0
    }

    /// Whether one pass from the input upwards gives what all the sweeps would: nothing flows down,
    /// and each sweep makes at least one more layer final.
    pub fn is_feed_forward(&self) -> bool {
        self.layers.iter().all(|layer| layer.settings.expectation == 0.0)
            && (self.order == Order::Layered || self.sweeps >= self.label())
    }

    pub fn name(&self, layer: usize) -> String {
        if layer == self.label() { "label".into() } else { source_name(layer) }
    }

    fn hidden(&self, layer: &LayerConfig) -> Result<LayerPlan, String> {
        let is_graded = layer.activation == Activation::Graded || layer.pooling == Pooling::Mean;
        if layer.matching == Match::Sum && is_graded && self.precision == Precision::Byte {
            return Err("match `sum` can pass 1, which `graded` cannot hold in bytes; \
                        set activation to `scaled`, or precision to `float`"
                .into());
        }
        let first =
            self.source(layer.field.from.as_deref()).map_err(|fault| format!("field.{fault}"))?;
        let [height, width] = lay_out(layer.areas, self.layers[first].grid)?;
        let grid = Grid { height, width, size: layer.area_size as usize };
        let inputs = layer.fields().map(|(key, field)| {
            self.input(field, grid, layer).map_err(|fault| format!("{key}.{fault}"))
        });
        Ok(LayerPlan::new(layer.clone(), grid, inputs.collect::<Result<_, _>>()?))
    }

    fn label_layer(&self, label: &LabelConfig, classes: usize) -> Result<LayerPlan, String> {
        let mut sources =
            label.from.iter().map(|name| self.source(Some(name))).collect::<Result<Vec<_>, _>>()?;
        if sources.is_empty() {
            sources.push(self.layers.len() - 1);
        }
        let inputs = sources.into_iter().map(|source| {
            // The input has no winners to teach with.
            let by_label = source == 0 || self.rule == LabelRule::Margin;
            let taught_by = if by_label { TaughtBy::Destination } else { label.taught_by };
            InputPlan {
                source,
                field: Field::All,
                taught_by,
                normalise: Normalise::None,
                floor: 0.0,
            }
        });
        let settings = LayerConfig {
            matching: label.matching,
            activation: Activation::Scaled,
            threshold: label.threshold,
            min_rate: label.min_rate,
            ..LayerConfig::default()
        };
        let mut plan =
            LayerPlan::new(settings, Grid { height: 1, width: 1, size: classes }, inputs.collect());
        if self.rule == LabelRule::Margin {
            plan.competition = Competition {
                activation: Activation::Softmax,
                threshold: None,
                temperature: MARGIN_TEMPERATURE,
            };
        }
        Ok(plan)
    }

    /// The index of a layer planned so far; by default, the last.
    fn source(&self, name: Option<&str>) -> Result<usize, String> {
        let Some(name) = name else { return Ok(self.layers.len() - 1) };
        let names: Vec<String> = (0..self.layers.len()).map(source_name).collect();
        names.iter().position(|known| known == name).ok_or_else(|| {
            format!("from is `{name}`, but the layers below are: {}", names.join(", "))
        })
    }

    fn input(
        &self,
        config: &FieldConfig,
        grid: Grid,
        layer: &LayerConfig,
    ) -> Result<InputPlan, String> {
        let source = self.source(config.from.as_deref())?;
        let seen = self.layers[source].grid;
        if source == 0 && config.taught_by != TaughtBy::Destination {
            return Err("taught_by must be `destination`, because the input has no winners".into());
        }
        self.check_normalise(config, source, layer.matching)?;
        if layer.tied && matches!(config.kind, FieldKind::Random | FieldKind::Gaussian) {
            return Err(
                "kind must be `window` or `all` in a tied layer, as subsets differ in shape".into(),
            );
        }
        let count = ((config.share * seen.areas() as f32).round() as usize).clamp(1, seen.areas());
        let field = match config.kind {
            FieldKind::All => Field::All,
            FieldKind::Random => Field::Random(count),
            FieldKind::Gaussian => Field::Gaussian { count, spread: config.spread },
            FieldKind::Window => Field::Window(window(config, grid, seen, &source_name(source))?),
        };
        let slots = slots(field, seen);
        if slots > MAX_BYTE_SLOTS && self.precision == Precision::Byte {
            return Err(format!(
                "kind gives a kernel {slots} sources, and bytes can sum {MAX_BYTE_SLOTS}; \
                 make the field smaller, or set precision to `float`"
            ));
        }
        let FieldConfig { taught_by, normalise, floor, .. } = *config;
        Ok(InputPlan { source, field, taught_by, normalise, floor })
    }

    fn check_normalise(
        &self,
        config: &FieldConfig,
        source: usize,
        matching: Match,
    ) -> Result<(), String> {
        let (below, name) = (&self.layers[source], source_name(source));
        let fault = match config.normalise {
            Normalise::None => return Ok(()),
            _ if matching != Match::Centred => "needs the layer's match to be `centred`".into(),
            _ if config.taught_by != TaughtBy::Destination => {
                "needs taught_by to be `destination`".into()
            }
            _ if below.listens() => {
                format!("lets no drive flow down, so {name} needs expectation and guidance 0")
            }
            Normalise::Whiten if below.grid.size > MAX_WHITENED => format!(
                "can whiten areas of up to {MAX_WHITENED}, but those of {name} have {}; use `standardise`",
                below.grid.size
            ),
            _ => return Ok(()),
        };
        Err(format!("normalise {fault}"))
    }

    pub fn check_size(&self) -> Result<(), String> {
        let neurons: usize = self.layers.iter().map(|layer| layer.grid.neurons()).sum();
        within("the number of neurons (areas times area_size)", neurons, 1..=MAX_NEURONS)?;
        let connections = self.layers.iter().flat_map(|layer| {
            let kernels = if layer.settings.tied { layer.grid.size } else { layer.grid.neurons() };
            layer
                .inputs
                .iter()
                .map(move |input| kernels * slots(input.field, self.layers[input.source].grid))
        });
        let connections = connections.fold(0, usize::saturating_add);
        within(
            "the number of connections (neurons times their sources)",
            connections,
            1..=MAX_CONNECTIONS,
        )?;
        let (mut values, mut drawn, mut covariances) = (0_usize, 0_usize, 0_usize);
        for layer in &self.layers {
            for input in &layer.inputs {
                let (source, pooling) = (self.layers[input.source].grid, layer.settings.pooling);
                values += working_values(input.field, source, layer.grid, pooling);
                drawn += draws(input.field, source, layer.grid);
                if input.normalise != Normalise::None {
                    let row = source.size.next_multiple_of(LANES);
                    let count = if self.is_uniform(input.source) { 1 } else { source.areas() };
                    values += 3 * source.areas() * row;
                    covariances += count
                        * source.size
                        * if input.normalise == Normalise::Whiten { row } else { 1 };
                }
            }
        }
        within(
            "the number of values that the fields hold (padded sources, and neurons times moves)",
            values,
            1..=MAX_WORKING_VALUES,
        )?;
        within(
            "the number of covariances that `normalise` keeps",
            covariances,
            0..=MAX_COVARIANCES,
        )?;
        within("areas times source areas in `gaussian` fields", drawn, 0..=MAX_DRAWS)
    }
}

fn source_name(layer: usize) -> String {
    layer.checked_sub(1).map_or("input".into(), |hidden| format!("layer{hidden}"))
}
