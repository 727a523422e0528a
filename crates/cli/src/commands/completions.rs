//! `areanet completions`.

use std::io::{self, Write};

use clap::Args;
use clap_complete::Shell;

use crate::failure::Outcome;

#[derive(Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut syntax: clap::Command) -> Outcome {
        // `generate` panics when it cannot write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut syntax, "areanet", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
