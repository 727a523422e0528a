//! What a sweep varies, and the combinations that come of it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result, Setting};

/// The most jobs that one sweep may have.
const MAX_JOBS: usize = 100_000;

/// Which jobs a sweep has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variations {
    /// What is varied.
    pub axes: Vec<Axis>,
    /// Whether the axes are taken side by side. Otherwise every combination is run.
    pub zip: bool,
    /// How many seeds each combination gets, counting up from its config's.
    pub seeds: u64,
}

/// `--vary PATH=A,B,C`: the values to try at one path of the config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// A dotted path into the config.
    pub path: String,
    /// What to try there.
    pub values: Vec<Value>,
}

impl FromStr for Axis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |problem| Error::Input(format!("{problem}, as in layers.0.area_size=16,32,64"));
        let (path, list) = text.split_once('=').ok_or_else(|| bad("expected PATH=A,B,C"))?;
        let (mut depth, mut quoted, mut escaped) = (0_i64, false, false);
        // Commas inside JSON's brackets and strings belong to a value.
        let values = list.split(|letter| {
            match letter {
                _ if escaped => escaped = false,
                '\\' if quoted => escaped = true,
                '"' => quoted = !quoted,
                '[' | '{' if !quoted => depth += 1,
                ']' | '}' if !quoted => depth -= 1,
                _ => {}
            }
            letter == ',' && depth == 0 && !quoted
        });
        let values: Vec<_> = values.collect();
        if depth != 0 || quoted {
            return Err(bad(
                "a bracket or a quote has no partner; separate whole values by commas",
            ));
        }
        if values.iter().any(|value| value.trim().is_empty()) {
            return Err(bad("a value is empty; put one comma between two values"));
        }
        let values = values.into_iter().map(Setting::value_of).collect();
        Ok(Self { path: path.trim().to_owned(), values })
    }
}

/// `--shard I/N`: every Nth job, starting with job I.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Every job.
    pub const ALL: Self = Self { index: 0, count: 1 };

    pub(super) fn holds(self, job: usize) -> bool {
        job % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        parse().filter(|shard| shard.index < shard.count).ok_or_else(|| {
            Error::Input("expected I/N with I from 0 to N - 1, such as 0/3, 1/3 and 2/3".into())
        })
    }
}

/// The product of the axes, the last one changing fastest, or with `zip` their rows.
pub(super) fn combinations(grid: &Variations) -> Result<Vec<Vec<Setting>>> {
    let Variations { ref axes, zip, seeds } = *grid;
    for (index, axis) in axes.iter().enumerate() {
        if axes[..index].iter().any(|earlier| earlier.path == axis.path) {
            return Err(Error::Input(format!("`{}` is varied twice; give one list", axis.path)));
        }
        if axis.path == "seed" && seeds > 1 {
            // Their seeds would overlap, and one job would count as several in a mean.
            return Err(Error::Input("`seed` is varied and --seeds is given; use one".into()));
        }
        if zip && axis.values.len() != axes[0].values.len() {
            let [first, this] =
                [&axes[0], axis].map(|axis| format!("`{}` has {}", axis.path, axis.values.len()));
            return Err(Error::Input(format!("--zip needs lists of one length: {first}, {this}")));
        }
    }
    let lengths = axes.iter().map(|axis| axis.values.len());
    let count =
        if zip { lengths.max().unwrap_or(1) } else { lengths.fold(1, usize::saturating_mul) };
    let jobs = (count as u64).saturating_mul(seeds);
    if !(1..=MAX_JOBS as u64).contains(&jobs) {
        return Err(Error::Input(format!("the sweep has {jobs} jobs; 1 to {MAX_JOBS} would work")));
    }
    let combination = |number: usize| {
        let mut stride = count;
        let settings = axes.iter().map(|axis| {
            stride = if zip { 1 } else { stride / axis.values.len() };
            Setting::new(&axis.path, axis.values[number / stride % axis.values.len()].clone())
        });
        settings.collect()
    };
    Ok((0..count).map(combination).collect())
}
