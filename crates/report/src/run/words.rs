//! The data and the network in words, beside the diagram.

use std::path::Path;

use areanet_experiment::architecture::{Architecture, Layer};
use maud::html;
use serde_json::Value;

use super::Folder;
use crate::diagram;
use crate::page::{Figure, Section};
use crate::text::{count, counted, shorten};

/// More classes than this are counted and not named.
const NAMED: usize = 12;
const MOST_LAYERS: usize = 64;

pub fn section(run: &Folder) -> Section {
    let network = run.details.architecture.as_ref();
    let network = network.filter(|it| it.layers.len().max(it.heads.len()) <= MOST_LAYERS);
    let note = "Frames enter at the bottom. A square is an area of competing neurons or, where a \
                layer is one area, a neuron. An arrow down is expectation, and a dashed one a delay.";
    let figure =
        network.map(|it| Figure::new("diagram", "The network", note, diagram::drawing(it)));
    let description = run.config["description"].as_str().filter(|it| !it.is_empty());
    let learner = network.map(of_network).or_else(|| of_baseline(&run.config["backprop"]));
    Section::new("Data and network", figure).followed_by(html! {
        div.double.words {
            h3 { "The data" }
            p { (of_data(run).join(" ")) }
            @if let Some(paragraphs) = learner {
                h3 { "How it learns" }
                @for paragraph in paragraphs { p { (paragraph) } }
            }
            @if let Some(description) = description {
                h3 { "The config’s own note" }
                p { (shorten(description, 600)) }
            }
        }
    })
}

/// A sentence at a time.
fn of_data(run: &Folder) -> Vec<String> {
    let (data, note) = (&run.config["data"], run.details.data.clone().unwrap_or_default());
    let name = |key: &str| {
        let path = Path::new(data[key].as_str()?);
        Some(shorten(&path.file_name().unwrap_or(path.as_os_str()).to_string_lossy(), 80))
    };
    let source = name("train").or(name("name")).or(name("unlabelled"));
    let source = source.unwrap_or_else(|| "the built-in sample".into());
    let items = [(note.train_items, "item"), (note.unlabelled_items, "unlabelled item")];
    let items: Vec<_> = items.iter().filter_map(|&(n, noun)| Some(counted(n?, noun))).collect();
    let mut learned = match &items[..] {
        [] => format!("It learns from {source}"),
        _ => format!("It learned {} from {source}", items.join(" and ")),
    };
    if let Some(passes @ 2..) = passes(&run.config) {
        learned += &format!(", in {} passes", count(passes));
    }
    let classes = match &run.details.classes[..] {
        [] => None,
        all if all.len() > NAMED => Some(format!("There are {} classes.", count(all.len() as u64))),
        all => {
            let names: Vec<_> = all.iter().map(|name| shorten(name, 40)).collect();
            Some(format!("The classes are {}.", listed(&names)))
        }
    };
    let validation = note.validation_items;
    let validation =
        validation.map(|it| format!("Another {} were held out for validation.", count(it as u64)));
    let test = run.summary.number("test_items").map(|items| {
        let origin = match (name("test"), name("train")) {
            (Some(test), _) => format!("from {test}"),
            (None, Some(_)) => "that were kept out of training".into(),
            (None, None) => "of the data set’s test part".into(),
        };
        format!("It was tested on {} {origin}.", counted(items as usize, "item"))
    });
    let encoding = Some(shorten(&note.encoding, 600)).filter(|it| !it.is_empty());
    [encoding, Some(learned + "."), validation, classes, test].into_iter().flatten().collect()
}

/// How often the training data was shown.
pub fn passes(config: &Value) -> Option<u64> {
    config["train"]["passes"].as_u64()
}

/// A paragraph for each layer above the input.
fn of_network(network: &Architecture) -> Vec<String> {
    let name = |layer: usize| match network.layers.get(layer) {
        Some(layer) if layer.name != "input" => shorten(&layer.name, 40),
        _ => "the input".into(),
    };
    let layers = network.layers.iter().enumerate().skip(1).map(|(index, layer)| {
        let links = network.links.iter().filter(|link| link.to == index).take(MOST_LAYERS);
        let sources = links.map(|link| {
            let when = match link.delay {
                0 => String::new(),
                delay => format!(" as it was {} earlier", counted(delay as usize, "frame")),
            };
            match &*link.field {
                "all to all" => format!("all of {}{when}", name(link.from)),
                field => format!("{}{when} through {}", name(link.from), shorten(field, 40)),
            }
        });
        let sources = listed(&sources.collect::<Vec<_>>());
        if layer.name == "label" { of_label(layer, &sources) } else { of_hidden(layer, &sources) }
    });
    let heads = network.heads.iter().map(|head| {
        let sources: Vec<_> = head.from.iter().take(MOST_LAYERS).map(|&it| name(it)).collect();
        let (own, rule) = (shorten(&head.name, 40), shorten(&head.rule, 40));
        format!(
            "Beside it, {own} reads {} under the {rule} rule, and is only measured.",
            listed(&sources)
        )
    });
    let retina = network.layers.first().and_then(|input| input.rule.as_ref());
    let retina = retina
        .map(|_| "A retina whitens each picture, and splits it into ON and OFF channels.".into());
    retina.into_iter().chain(layers).chain(heads).collect()
}

fn of_hidden(layer: &Layer, sources: &str) -> String {
    let areas = counted(layer.areas[0].saturating_mul(layer.areas[1]), "area");
    let rule = match layer.rule.as_deref().unwrap_or_default() {
        "centroid" => {
            "the winner moves its weights towards what it saw, as in online k-means".into()
        }
        rule => format!("they learn by the {} rule", shorten(rule, 40)),
    };
    let mut words = format!(
        "{} has {areas} of {}, and reads {sources}. The neurons of an area compete, and {rule}.",
        shorten(&layer.name, 40),
        counted(layer.area_size, "neuron")
    );
    let traits = [
        (layer.tied, " All its areas share one set of kernels."),
        (layer.lateral, " Links grow between neurons that win together or in turn."),
        (layer.expectation > 0.0, " The layers above it drive it too, towards what they expect."),
    ];
    words.extend(traits.iter().filter(|it| it.0).map(|it| it.1));
    words
}

fn of_label(label: &Layer, sources: &str) -> String {
    let rule = label.rule.as_deref().unwrap_or_default();
    let how = match rule {
        "margin" => {
            ", a linear classifier: the true class gains on its strongest rival until it leads by a margin"
        }
        "winner" => ": it is an ordinary area, in which only winners learn",
        "trust" => ": each area votes, and counts by how often it has been right of late",
        "spread" => ": each label flows along the links between neurons",
        "discriminant" => ", a linear discriminant of the classes’ running means",
        _ => "",
    };
    format!(
        "The label has a neuron for each class, and reads {sources}. It learns by the {} rule{how}. \
         No gradient flows back.",
        shorten(rule, 40)
    )
}

fn of_baseline(backprop: &Value) -> Option<Vec<String>> {
    let sizes: Vec<_> =
        backprop["hidden"].as_array()?.iter().filter_map(Value::as_u64).map(count).collect();
    let hidden = match &sizes[..sizes.len().min(MOST_LAYERS)] {
        [] => "no hidden layer".into(),
        [only] => format!("a hidden layer of {only} units"),
        sizes => format!("hidden layers of {} units", listed(sizes)),
    };
    Some(vec![format!(
        "It is the baseline: an ordinary network with {hidden}, trained by backpropagation."
    )])
}

/// `a, b and c`.
fn listed(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
