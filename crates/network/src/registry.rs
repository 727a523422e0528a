//! The rules, activations and heads that a config can name.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use inventory::Collect;
use schemars::{Schema, SchemaGenerator, json_schema};

use crate::error::{Error, Result, within};

/// A rule, an activation or a head under its name. Give it to [`register!`](crate::register),
/// anywhere in a program, and every config of that program can use it.
pub struct Named<T> {
    /// What a config calls it.
    pub name: &'static str,
    /// A sentence or two for the config's reference.
    pub about: &'static str,
    /// The thing itself, or the function that makes it.
    pub value: T,
}

impl<T: Copy> Named<T>
where
    Self: Collect,
{
    fn all() -> Vec<&'static Self> {
        let mut all: Vec<_> = inventory::iter::<Self>().collect();
        all.sort_by_key(|entry| entry.name);
        all
    }

    /// The one that the config's `key` names.
    pub(crate) fn find(key: &str, name: &str) -> Result<T> {
        let all = Self::all();
        let mut found = all.iter().filter(|entry| entry.name == name);
        let problem = match (found.next(), found.next()) {
            (Some(entry), None) => return Ok(entry.value),
            (Some(_), Some(_)) => "which this program has registered twice".into(),
            (None, _) => {
                let names: Vec<_> = all.iter().map(|entry| entry.name).collect();
                format!("but must be one of: {}", names.join(", "))
            }
        };
        Err(Error::config(key, format!("is `{name}`, {problem}")))
    }

    /// The JSON Schema of such a name.
    pub(crate) fn schema(_: &mut SchemaGenerator) -> Schema {
        let choice = |entry: &Self| json_schema!({"type": "string", "const": entry.name, "description": entry.about});
        json_schema!({"oneOf": Self::all().into_iter().map(choice).collect::<Vec<_>>()})
    }
}

/// A rule's own numbers, as `rule_settings` gives them. One that the rule does not ask for is refused.
pub struct Settings<'a> {
    given: &'a BTreeMap<String, f32>,
    known: Vec<&'static str>,
}

impl<'a> Settings<'a> {
    /// What `make` gives for the settings of the rule named `rule`.
    pub(crate) fn read<T>(
        rule: &str,
        given: &'a BTreeMap<String, f32>,
        make: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut settings = Self { given, known: Vec::new() };
        let made = make(&mut settings)?;
        let Some(key) = given.keys().find(|key| !settings.known.contains(&key.as_str())) else {
            return Ok(made);
        };
        let known =
            if settings.known.is_empty() { "none".into() } else { settings.known.join(", ") };
        let problem = format!("is no setting of the rule `{rule}`, which has {known}");
        Err(Error::config(format!("rule_settings.{key}"), problem))
    }

    /// The number at `key`, which must be in `range`.
    pub fn number(
        &mut self,
        key: &'static str,
        default: f32,
        range: RangeInclusive<f32>,
    ) -> Result<f32> {
        self.known.push(key);
        let value = self.given.get(key).copied().unwrap_or(default);
        within(&format!("rule_settings.{key}"), value, range).map(|()| value)
    }

    /// The same for a whole number.
    pub fn count(
        &mut self,
        key: &'static str,
        default: u16,
        range: RangeInclusive<u16>,
    ) -> Result<usize> {
        let value =
            self.number(key, default.into(), (*range.start()).into()..=(*range.end()).into())?;
        if value.fract() != 0.0 {
            let problem = format!("is {value}, but must be a whole number");
            return Err(Error::config(format!("rule_settings.{key}"), problem));
        }
        Ok(value as usize)
    }
}
