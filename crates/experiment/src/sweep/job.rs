//! One run of a sweep.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::variations::{self, Shard, Variations};
use crate::dry_run::DryRun;
use crate::files::{self, Outlast};
use crate::library::Library;
use crate::recipe::anchored;
use crate::run::folder::{Folder, MODEL, SUMMARY};
use crate::run::work::{Keep, Work};
use crate::{Config, Control, Error, FORMAT_VERSION, Result, Setting, Summary, migration};

/// The share held out to rank by, unless the config names one.
const VALIDATION: f64 = 0.1;
/// Why a job last failed.
const FAILURE: &str = "error.txt";

pub(super) struct Job {
    /// A hash of all that its result depends on.
    pub id: String,
    pub settings: Vec<Setting>,
    pub config: Config,
    folder: PathBuf,
    /// Its failure in this process, which a full disk may keep out of the folder.
    failure: OnceLock<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Ran,
    Reused,
    Failed,
    /// Stopped, or in the hands of another process.
    Unfinished,
}

/// Every job of the grid, each checked against its data.
pub(super) fn plan(
    base: &Config,
    grid: &Variations,
    folder: &Path,
    library: &Arc<Library>,
    control: Control,
) -> Result<Vec<Job>> {
    let place = |settings: &[Setting]| {
        let settings: Vec<_> = settings.iter().map(Setting::to_string).collect();
        format!("in the job with {}", settings.join(" "))
    };
    let blame = |settings: &[Setting], error: Error| match settings {
        [] => error,
        _ => error.within(place(settings)),
    };
    let combinations = variations::combinations(grid)?;
    // All configs come before any data, since a slip of the keyboard is the likeliest fault.
    let configs = combinations
        .iter()
        .map(|settings| anchored(base.with(settings).map_err(|error| blame(settings, error))?));
    let configs = configs.collect::<Result<Vec<_>>>()?;

    let (mut jobs, dry_run) = (Vec::new(), DryRun::default());
    let (folder, mut renewable) = (folder.join("jobs"), HashSet::new());
    for (settings, mut config) in combinations.into_iter().zip(configs) {
        control.check()?;
        config.data.validation.get_or_insert(VALIDATION);
        let inputs = library
            .fingerprint(&config, control)
            .and_then(|inputs| dry_run.check(&config, library, control).map(|()| inputs))
            .map_err(|error| blame(&settings, error))?;
        if !renewable.contains(&inputs) && migration::is_comparable(&config, library, control)? {
            renewable.insert(inputs.clone());
        }
        for offset in 0..grid.seeds {
            let config = Config { seed: config.seed.wrapping_add(offset), ..config.clone() };
            let id = job_id(&inputs, &config.essence());
            let (folder, settings) = (folder.join(&id), settings.clone());
            jobs.push(Job { id, settings, config, folder, failure: OnceLock::new() });
        }
    }
    if !renewable.is_empty() {
        migration::rename_jobs(&folder, &renewable);
    }
    Ok(jobs)
}

/// The id for this fingerprint of the inputs, and this essence of a config. It names the folder.
pub(crate) fn job_id(inputs: &str, essence: &Value) -> String {
    let identity = json!([env!("CARGO_PKG_VERSION"), FORMAT_VERSION, inputs, essence]);
    format!("{:016x}", xxh3_64(identity.to_string().as_bytes()))
}

/// The jobs that `shard` runs. Two combinations that come to the same config are run once.
pub(super) fn share(jobs: &[Job], shard: Shard) -> Vec<&Job> {
    let mut seen = HashSet::new();
    let distinct = jobs.iter().filter(|job| seen.insert(&job.id)).enumerate();
    distinct.filter(|&(number, _)| shard.holds(number)).map(|(_, job)| job).collect()
}

impl Job {
    /// Its figures, if any process has finished it.
    pub fn summary(&self) -> Option<Summary> {
        files::read_record(&self.folder.join(SUMMARY)).ok()
    }

    /// Why it failed, if it did.
    pub fn failure(&self) -> Option<String> {
        let written = || std::fs::read_to_string(self.folder.join(FAILURE)).ok();
        self.failure.get().cloned().or_else(written)
    }

    pub fn run(
        &self,
        library: &Arc<Library>,
        keep: Keep,
        threads: usize,
        control: Control,
    ) -> Ending {
        let attempt = || {
            let folder = Folder::lock(&self.folder)?;
            if self.summary().is_some() && (keep == Keep::Figures || folder.find(MODEL).is_some()) {
                return Ok(Ending::Reused);
            }
            folder.remove(FAILURE);
            Work {
                folder: &folder,
                config: &self.config,
                library,
                keep,
                resumed: false,
                threads,
                choice_seconds: 0.0,
            }
            .perform(control.silent())
            .map(|summary| {
                if let Some(warning) = summary.health_warning {
                    control.note(&format!("job {}: {warning}", self.id));
                }
                Ending::Ran
            })
        };
        let reason = match catch_unwind(AssertUnwindSafe(attempt)) {
            Ok(Ok(ending)) => return ending,
            Ok(Err(Error::Stopped | Error::Busy(_))) => return Ending::Unfinished,
            Ok(Err(error)) => error.to_string(),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
                format!("a bug in areanet: {}", text.unwrap_or("a panic"))
            }
        };
        control.note(&format!("job {} failed: {reason}", self.id));
        files::replace(&self.folder.join(FAILURE), reason.as_bytes(), Outlast::Kill).ok();
        self.failure.get_or_init(|| reason);
        Ending::Failed
    }
}
