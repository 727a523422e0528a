//! A config with only what matters: what differs from the defaults, and the keys most worth changing.

use serde_json::{Value, json};

use super::Config;

/// These stay even at their defaults, so that there is something to edit. `*` is any entry of a list.
const ALWAYS: [&str; 2] = ["/seed", "/train/passes"];
const OF_A_NETWORK: [&str; 3] = ["/layers/*/areas", "/layers/*/area_size", "/label/rule"];

impl Config {
    /// The config as short JSON, which reads back as the very same config.
    pub fn to_short_value(&self) -> Value {
        let whole = self.to_value();
        let of_network = OF_A_NETWORK.iter().filter(|_| self.backprop.is_none());
        let kept: Vec<_> = ALWAYS.iter().chain(of_network).copied().collect();
        Shortener { whole: &whole, kept: &kept }.shorten(&whole, "", "")
    }
}

struct Shortener<'a> {
    whole: &'a Value,
    kept: &'a [&'a str],
}

impl Shortener<'_> {
    /// `node` lies at the JSON pointer `at`, which is `pattern` with indices for the stars.
    fn shorten(&self, node: &Value, at: &str, pattern: &str) -> Value {
        match node {
            Value::Array(items) => {
                let item = |(index, item)| {
                    self.shorten(item, &format!("{at}/{index}"), &format!("{pattern}/*"))
                };
                items.iter().enumerate().map(item).collect()
            }
            Value::Object(fields) => {
                let defaults = self.defaults(at).unwrap_or_default();
                let fields = fields.iter().filter_map(|(key, value)| {
                    let (at, pattern) = (format!("{at}/{key}"), format!("{pattern}/{key}"));
                    let is_default = defaults.get(key) == Some(value);
                    let is_kept =
                        |it: &&str| *it == pattern || it.starts_with(&format!("{pattern}/"));
                    (!is_default || self.kept.iter().any(is_kept))
                        .then(|| (key.clone(), self.shorten(value, &at, &pattern)))
                });
                fields.collect()
            }
            other => other.clone(),
        }
    }

    /// What the section at `at` holds if it is given as `{}`, where it can be.
    fn defaults(&self, at: &str) -> Option<Value> {
        let mut emptied = self.whole.clone();
        *emptied.pointer_mut(at)? = json!({});
        Config::parse(&emptied).ok()?.to_value().pointer_mut(at).map(Value::take)
    }
}
