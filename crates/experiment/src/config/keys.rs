//! Finds keys that the schema does not know, and the nearest that it does.

use std::sync::LazyLock;

use serde_json::Value;

use super::Config;
use crate::{Error, Result};

/// The config's JSON Schema.
pub(super) static SCHEMA: LazyLock<Value> =
    LazyLock::new(|| schemars::schema_for!(Config).to_value());

/// Fails on the first key of `config` that means nothing where it stands.
pub(super) fn check(config: &Value) -> Result<()> {
    check_node(config, &[&SCHEMA], "")
}

/// `prefix` is the dotted path of `node` with a final dot; `schemas` are what it may match.
fn check_node(node: &Value, schemas: &[&'static Value], prefix: &str) -> Result<()> {
    let forms: Vec<_> = schemas.iter().flat_map(|schema| forms(schema)).collect();
    match node {
        Value::Array(items) => {
            let inner: Vec<_> = forms.iter().filter_map(|form| form.get("items")).collect();
            for (index, item) in items.iter().enumerate() {
                check_node(item, &inner, &format!("{prefix}{index}."))?;
            }
        }
        Value::Object(fields) => {
            let known: Vec<_> =
                forms.iter().filter_map(|form| form["properties"].as_object()).flatten().collect();
            for (key, value) in fields.iter().filter(|_| !known.is_empty()) {
                let named = known.iter().filter(|(name, _)| *name == key);
                let inner: Vec<_> = named.map(|&(_, schema)| schema).collect();
                if inner.is_empty() {
                    let names = known.iter().map(|(name, _)| name.as_str()).collect();
                    return Err(Error::Input(unknown_key(prefix, key, names)));
                }
                check_node(value, &inner, &format!("{prefix}{key}."))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// `schema` with everything that it refers to or offers as an alternative.
fn forms(schema: &'static Value) -> Vec<&'static Value> {
    let referred = schema["$ref"].as_str().and_then(|to| SCHEMA.pointer(to.strip_prefix('#')?));
    let lists = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array());
    let others = referred.into_iter().chain(lists.flatten()).flat_map(forms);
    std::iter::once(schema).chain(others).collect()
}

fn unknown_key(prefix: &str, key: &str, mut names: Vec<&str>) -> String {
    // Messages about a file name its options without their path.
    let data = &Config::default().to_value()["data"];
    let section = ["read", "encoding"].into_iter().find(|&it| data[it].get(key).is_some());
    if let Some(section) = section.filter(|_| ["", "data."].contains(&prefix)) {
        return format!("unknown key `{prefix}{key}`; its path is `data.{section}.{key}`");
    }
    names.sort_unstable();
    names.dedup();
    let key: String = key.chars().take(80).collect();
    let likeness = |name: &str| strsim::jaro_winkler(name, &key.to_lowercase());
    let nearest = names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    format!(
        "unknown key `{prefix}{key}`; the nearest is `{prefix}{}` (the keys here are {})",
        nearest.unwrap_or(&""),
        names.join(", ")
    )
}
