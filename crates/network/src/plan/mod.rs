//! Checks a config against the data's shape, and resolves every name and default.

mod drifting;
mod layout;
mod packing;
mod resolved;
mod signed;
mod size;
mod sparse;

use areanet_graph::{Field, Grid, LayerId};
use areanet_kernels::{Activation, MAX_BYTE_SLOTS, MAX_WHITENED, Match, Precision, Retina};

pub(crate) use self::resolved::{HeadPlan, LayerPlan, LinkPlan, Plan, Role};
use crate::config::limits::{MAX_AREAS, MAX_NEURONS};
use crate::config::*;
use crate::error::{Error, Result, inside, within};

/// A layer gets no probe to measure it if that would have more weights than this.
const MOST_PROBE_WEIGHTS: usize = 1 << 22;

impl Plan {
    /// The plan for frames of this shape. With no classes, it has no label and no other head.
    pub fn new(config: &NetworkConfig, frame: Grid, classes: usize) -> Result<Self> {
        config.check()?;
        let values = frame.height.saturating_mul(frame.width).saturating_mul(frame.size);
        within("the number of values in a frame", values, 1..=MAX_NEURONS)?;
        within("the number of classes", classes, 0..=MAX_AREAS as usize)?;
        if let Some(retina) = config.retina {
            let patch = (retina.size as usize).pow(2) * frame.size;
            within("retina.size squared, times the channels,", patch, 1..=MAX_WHITENED)?;
        }
        let input = if config.retina.is_some() { Retina::output(frame) } else { frame };
        let layers = vec![LayerPlan::new("input".into(), LayerConfig::default(), input)?];
        let (links, heads, label, horizon) = Default::default();
        let mut plan = Self { config: config.clone(), frame, layers, links, heads, label, horizon };

        // Every layer is laid out first, since a delayed link may come from a later one.
        for (index, layer) in config.layers.iter().enumerate() {
            plan.add_hidden(layer).map_err(inside(format_args!("layers.{index}")))?;
        }
        if classes > 0 {
            plan.add_label(classes)?;
        }
        for (index, layer) in config.layers.iter().enumerate() {
            for (key, field) in layer.fields() {
                let section = format_args!("layers.{index}.{key}");
                plan.add_link((index + 1).into(), field).map_err(inside(section))?;
            }
        }
        if let Some(label) = plan.label {
            plan.add_label_links(label).map_err(inside("label"))?;
            plan.add_heads(label)?;
        }
        for (index, layer) in plan.layers[1..=config.layers.len()].iter().enumerate() {
            signed::check(&plan, layer).map_err(inside(format_args!("layers.{index}")))?;
        }
        for layer in plan.hidden() {
            plan.layers[layer].is_packed = plan.can_pack(layer);
        }
        plan.check_size().map(|()| plan)
    }

    fn add_hidden(&mut self, config: &LayerConfig) -> Result<()> {
        let below = LayerId::from(self.layers.len() - 1);
        let first = self.source(config.field.from.as_deref(), below, false).unwrap_or(below);
        let [height, width] = layout::lay_out(config.areas, self.layers[first].grid)?;
        let grid = Grid { height, width, size: config.area_size as usize };
        let layer = LayerPlan::new(format!("layer{}", below.0), config.clone(), grid)?;
        drifting::check(&self.config, &layer, below.index())?;
        check_lateral(&layer)?;
        let is_graded = matches!(layer.competition.activation, Activation::Graded);
        if config.matching == Match::Sum && is_graded && self.config.precision == Precision::Byte {
            let problem = "`sum` can pass 1, which `graded` cannot hold in bytes; \
                           set activation to `scaled`, or precision to `float`";
            return Err(Error::config("match", problem));
        }
        self.layers.push(layer);
        Ok(())
    }

    fn add_label(&mut self, classes: usize) -> Result<()> {
        let LabelConfig { matching, threshold, min_rate, .. } = self.config.label;
        let activation = "scaled".into();
        let settings =
            LayerConfig { matching, activation, threshold, min_rate, ..Default::default() };
        let grid = Grid { height: 1, width: 1, size: classes };
        let mut label = LayerPlan::new("label".into(), settings, grid)?;
        if self.config.label.head().is_some() {
            label.give_to_head();
        }
        self.label = Some(self.layers.len().into());
        self.layers.push(label);
        Ok(())
    }

    /// The layer that `name` stands for: `below` by default, and no later one unless `is_delayed`.
    fn source(&self, name: Option<&str>, below: LayerId, is_delayed: bool) -> Result<LayerId> {
        let Some(name) = name else { return Ok(below) };
        let open = if is_delayed { &self.layers[..] } else { &self.layers[..=below.index()] };
        open.iter().position(|layer| layer.name == name).map(LayerId::from).ok_or_else(|| {
            let names = open.iter().map(|layer| &*layer.name).collect::<Vec<_>>().join(", ");
            let place = if is_delayed { "" } else { " below" };
            Error::config("from", format!("is `{name}`, but the layers{place} are: {names}"))
        })
    }

    /// The layers that a head reads.
    fn head_sources(&self, from: &[String], label: LayerId) -> Result<Vec<LayerId>> {
        let top = LayerId(label.0 - 1);
        let sources = from.iter().map(|name| self.source(Some(name), top, false));
        if from.is_empty() { Ok(vec![top]) } else { sources.collect() }
    }

    fn add_link(&mut self, destination: LayerId, config: &FieldConfig) -> Result<()> {
        let FieldConfig { delay, kind, taught_by, normalise, .. } = *config;
        let source = self.source(config.from.as_deref(), LayerId(destination.0 - 1), delay > 0)?;
        let (layer, below) = (&self.layers[destination], &self.layers[source]);
        let refuse = |key, problem: &str| Err(Error::config(key, problem));
        if taught_by != TaughtBy::Destination && source == LayerId::INPUT {
            return refuse("taught_by", "must be `destination`, because the input has no winners");
        }
        if taught_by != TaughtBy::Destination && delay > 0 {
            return refuse("taught_by", "must be `destination`, because earlier frames are over");
        }
        if Some(source) == self.label && (kind, normalise) != (FieldKind::All, Normalise::None) {
            return refuse(
                "kind",
                "must be `all`, with no `normalise`, because the label can grow",
            );
        }
        if layer.settings.tied && matches!(kind, FieldKind::Random | FieldKind::Gaussian) {
            let problem = "must be `window` or `all` in a tied layer, as subsets differ in shape";
            return refuse("kind", problem);
        }
        check_normalise(config, below, layer)?;
        let seen = below.grid;
        let count = ((config.share * seen.areas() as f32).round() as usize).clamp(1, seen.areas());
        let field = match kind {
            FieldKind::All => Field::All,
            FieldKind::Random => Field::Random(count),
            FieldKind::Gaussian => Field::Gaussian { count, spread: config.spread },
            FieldKind::Sparse => sparse::field(self, config, below, layer)?,
            FieldKind::Window => {
                Field::Window(layout::window(config, layer.grid, seen, &below.name)?)
            }
        };
        let slots = field.slots(seen);
        if slots > MAX_BYTE_SLOTS && self.config.precision == Precision::Byte {
            let problem = format!(
                "gives a kernel {slots} sources, and bytes can sum {MAX_BYTE_SLOTS}; \
                 make the field smaller, or set precision to `float`"
            );
            return refuse("kind", &problem);
        }
        self.connect(source, destination, field, config);
        Ok(())
    }

    fn add_label_links(&mut self, label: LayerId) -> Result<()> {
        for (port, source) in
            self.head_sources(&self.config.label.from, label)?.into_iter().enumerate()
        {
            self.layers[source].label_port.get_or_insert(port);
            // The input has no winners to teach with.
            let by_label = source == LayerId::INPUT || self.layers[label].has_head;
            let taught_by =
                if by_label { TaughtBy::Destination } else { self.config.label.taught_by };
            self.connect(
                source,
                label,
                Field::All,
                &FieldConfig { taught_by, ..Default::default() },
            );
        }
        Ok(())
    }

    /// The label's head, the config's other heads, and a probe for each layer that needs one.
    fn add_heads(&mut self, label: LayerId) -> Result<()> {
        let sources = self.head_sources(&self.config.label.from, label)?;
        let reads_only = |layer| sources.iter().all(|&source| source == layer);
        let (classes, LabelConfig { standardise, enough, .. }) =
            (self.classes(), &self.config.label);
        let probed = self.hidden().filter(|&layer| {
            let fits = self.layers[layer].grid.neurons() * classes <= MOST_PROBE_WEIGHTS;
            let is_guide = self.layers[layer].descends() && !sources.contains(&layer);
            is_guide || self.config.label.solo && fits && !reads_only(layer)
        });
        // A probe learns as the label does. Standardised, it could not favour a common class.
        let config =
            HeadConfig { standardise: *standardise, enough: *enough, ..Default::default() };
        let probe = |layer| HeadPlan {
            role: Role::Probe(layer),
            sources: vec![layer],
            config: config.clone(),
        };
        let probes: Vec<_> = probed.map(probe).collect();
        if let Some(config) = self.config.label.head() {
            self.heads.push(HeadPlan { role: Role::Label, sources, config });
        }
        for (index, config) in self.config.heads.iter().enumerate() {
            let sources = self.head_sources(&config.from, label);
            let sources = sources.map_err(inside(format_args!("heads.{index}")))?;
            self.heads.push(HeadPlan { role: Role::Extra(index), sources, config: config.clone() });
        }
        self.heads.extend(probes);
        Ok(())
    }
}

fn check_normalise(config: &FieldConfig, below: &LayerPlan, layer: &LayerPlan) -> Result<()> {
    let LayerPlan { name, grid, .. } = below;
    let problem = match config.normalise {
        Normalise::None => return Ok(()),
        _ if layer.matching.form != Match::Centred => {
            "needs the layer's match to be `centred`".into()
        }
        _ if config.taught_by != TaughtBy::Destination => {
            "needs taught_by to be `destination`".into()
        }
        _ if below.listens() && config.delay == 0 => {
            format!("lets no drive flow down, so {name} needs expectation and guidance 0")
        }
        Normalise::Whiten if grid.size > MAX_WHITENED => format!(
            "can whiten areas of up to {MAX_WHITENED}, but those of {name} have {}; use `standardise`",
            grid.size
        ),
        form if form.is_whole() && grid.neurons() > MAX_WHITENED => format!(
            "can take up to {MAX_WHITENED} neurons as a whole, but {name} has {}",
            grid.neurons()
        ),
        _ => return Ok(()),
    };
    Err(Error::config("normalise", problem))
}

fn check_lateral(layer: &LayerPlan) -> Result<()> {
    let settings = &layer.settings;
    let needs = [
        (layer.grid.areas() == 1, "a layer of one area"),
        (settings.pooling == Pooling::Max, "`max` pooling"),
        (!layer.listens() && settings.hold == 0.0, "expectation, guidance and hold to be 0"),
    ];
    settings.lateral.map_or(Ok(()), |_| require("lateral", &needs))
}

/// Refuses `key` for the first of its `needs` that is not met.
fn require(key: &str, needs: &[(bool, &str)]) -> Result<()> {
    let unmet = needs.iter().find(|need| !need.0);
    unmet.map_or(Ok(()), |(_, need)| Err(Error::config(key, format!("needs {need}"))))
}
