//! The settings in which configs differ.

use areanet_experiment::{Config, plain};
use serde_json::Value;

/// A place in the configs, as `--set` names it, and what each has there.
pub struct Difference {
    pub path: String,
    /// Null where it is off, or has no such layer.
    pub values: Vec<Value>,
}

impl Difference {
    pub fn cells(&self) -> Vec<String> {
        let cell = |value: &Value| match value {
            Value::Null => "–".into(),
            Value::Object(_) => "on".into(),
            other => super::tail(&plain(other), 200),
        };
        self.values.iter().map(cell).collect()
    }
}

/// Only what some config says in its short form is looked at, so that a layer which one of them lacks
/// does not list all its defaults.
pub fn differences(configs: &[Config]) -> Vec<Difference> {
    let mut paths = Vec::new();
    for config in configs {
        add_leaves(&config.to_short_value(), &mut Vec::new(), &mut paths);
    }
    paths.sort();
    paths.dedup();
    let wholes: Vec<_> = configs.iter().map(Config::to_value).collect();
    let said = paths.iter().filter(|keys| !matches!(&*keys[0], "description" | "$schema"));
    let differences = said.filter_map(|keys| {
        let values: Vec<_> = wholes.iter().map(|whole| at(whole, keys).clone()).collect();
        // What differs inside a section has rows of its own.
        let is_same = |it: &Value| *it == values[0] || it.is_object() && values[0].is_object();
        (!values.iter().all(is_same)).then(|| Difference { path: keys.join("."), values })
    });
    differences.collect()
}

fn at<'a>(whole: &'a Value, keys: &[String]) -> &'a Value {
    keys.iter().fold(whole, |node, key| match key.parse::<usize>() {
        Ok(index) if node.is_array() => &node[index],
        _ => &node[key],
    })
}

/// A list of numbers or names is one leaf, and an empty list of layers none.
fn add_leaves(node: &Value, keys: &mut Vec<String>, paths: &mut Vec<Vec<String>>) {
    let children: Vec<_> = match node {
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().map(|(key, value)| (key.clone(), value)).collect()
        }
        Value::Array(items) if items.iter().all(Value::is_object) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        _ => return paths.push(keys.clone()),
    };
    for (key, child) in children {
        keys.push(key);
        add_leaves(child, keys, paths);
        keys.pop();
    }
}
