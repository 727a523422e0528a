//! What a run keeps of its lateral links: the groups of its items, and a part of each to draw.

use areanet_data::{Dataset, Kind, Size};

use crate::model::groups::{Groups, Member, linked_layer, size};
use crate::record::{LinkedGroup, LinkedNeuron, Picture};
use crate::{Control, Model, Result};

/// A run with labels looks at so many items, as it needs only their pictures.
const SAMPLE: usize = 4000;
/// How many groups are drawn, and how many neurons of each.
const GROUPS: usize = 12;
const NEURONS: usize = 24;
/// Pictures are shrunk to this side.
const SIDE: usize = 40;

/// What a model with lateral links makes of its training data.
#[derive(Default)]
pub(super) struct Links {
    pub drawn: Vec<LinkedGroup>,
    /// Where there were no labels: how many groups there are, and `groups.csv`.
    pub groups: Option<(usize, Vec<u8>)>,
}

pub(super) fn of(model: &mut Model, train: &Dataset, control: Control) -> Result<Links> {
    let all = train.unlabelled().unwrap_or(train);
    if model.engine().and_then(linked_layer).is_err() {
        return Ok(Links::default());
    }
    let has_labels = !model.classes().is_empty();
    let spread = || Vec::from_iter((0..all.len()).step_by(all.len().div_ceil(SAMPLE)));
    let sample = has_labels.then(|| all.select(&spread()));
    let data = sample.as_ref().unwrap_or(all);
    let groups = model.groups(data, control)?;
    let drawn = groups.neurons.iter().take(GROUPS).take_while(|it| !it.is_empty());
    let drawn = drawn.map(|it| draw(model, (data, &groups), it, control));
    let drawn = drawn.collect::<Result<_>>()?;
    let csv = || (groups.count(), groups.csv(data, 0..data.len()));
    Ok(Links { drawn, groups: (!has_labels).then(csv) })
}

/// The neurons around a group's best linked one, each joining by its strongest link to the others.
fn draw(
    model: &mut Model,
    (data, groups): (&Dataset, &Groups),
    group: &[Member],
    control: Control,
) -> Result<LinkedGroup> {
    let engine = model.engine()?;
    let lateral = engine.graph().layers[linked_layer(engine)?].lateral.as_ref();
    let partners = |neuron| lateral.into_iter().flat_map(move |it| it.partners(neuron));
    let (mut shown, mut links) = (vec![group[0]], Vec::new());
    while shown.len() < NEURONS {
        let is_new = |member: &&Member| !shown.contains(member);
        let member = |neuron| group.iter().find(|it| it.neuron == neuron).filter(is_new);
        let around = shown.iter().flat_map(|it| partners(it.neuron));
        let around = around.filter_map(|(neuron, weight)| Some((*member(neuron)?, weight)));
        let Some((next, _)) = around.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        for (neuron, weight) in partners(next.neuron) {
            let place = shown.iter().position(|it| it.neuron == neuron);
            links.extend(place.map(|place| (place, shown.len(), weight)));
        }
        shown.push(next);
    }
    let mut neurons = Vec::new();
    for member in shown {
        let item = data.select(&[member.item]);
        let frames = model.encode(&item)?;
        let picture = model.encoding().picture(frames.frame(0).values);
        let size = Size::of(picture.shape).within(SIDE);
        let picture = picture.resized(size);
        let picture = Picture { shape: picture.shape, pixels: picture.pixels };
        let has_classes = !model.classes().is_empty();
        let answer = has_classes.then(|| model.predict(&item, control.silent())).transpose()?;
        neurons.push(LinkedNeuron {
            item: item.item_name(0),
            picture: (model.encoding().kind() == Kind::Pictures).then_some(picture),
            class: answer.map(|answers| answers[0].class),
        });
    }
    let share = size(group) as f32 / groups.of_items.len() as f32;
    Ok(LinkedGroup { share, neurons, links })
}
