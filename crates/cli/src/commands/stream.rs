//! `areanet stream`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use areanet_experiment::live::{Feed, Session, SessionOptions};
use clap::Args;
use parking_lot::FairMutex;
use serde_json::json;

use crate::console;
use crate::escape::printable;
use crate::failure::{Failure, Outcome};

/// How often a learning stream looks for a signal.
const HEARTBEAT: Duration = Duration::from_millis(10);

#[derive(Args)]
pub struct Stream {
    /// A model file, or the run folder that holds one
    model: PathBuf,
    /// JSON lines such as {"frame": [0, 0.5], "label": "a", "reset": true}, or Y4M video
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Whether the state is cleared before a frame that does not say [default: false for video;
    /// for JSON lines, true until a line starts a clip with "reset": true]
    #[arg(long, value_name = "BOOL")]
    reset: Option<bool>,
    /// Learn each frame after answering it, and save to MODEL; the original stays as MODEL.orig
    #[arg(long)]
    learn: bool,
    /// Save to this new file, and leave MODEL as it is
    #[arg(long, value_name = "FILE", requires = "learn")]
    out: Option<PathBuf>,
    /// Seconds between saves
    #[arg(long, value_name = "N", requires = "learn", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    save_every: u32,
    /// How many threads work on a frame; more pay only in large networks
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// Changes nothing: the output is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

impl Stream {
    pub fn execute(self) -> Outcome {
        let options = SessionOptions { learn: self.learn, out: self.out, reset: self.reset };
        let session = Session::open(&self.model, &options, self.threads.into())?;
        let session = Arc::new(FairMutex::new(session));
        if !self.learn {
            return answer(self.input, &session);
        }

        // Reading and writing may block for ever, so they get a thread that nobody waits for.
        let stop = console::stop_flag(&Arc::default())?;
        let answering = thread::spawn({
            let session = Arc::clone(&session);
            move || answer(self.input, &session)
        });
        let pause = Duration::from_secs(self.save_every.into());
        let mut saved = Instant::now();
        while !answering.is_finished() && !stop.load(Ordering::Relaxed) {
            thread::sleep(HEARTBEAT);
            if saved.elapsed() >= pause {
                if let Err(error) = session.lock().save() {
                    console::say(&format!("warning: {error}; the next save tries again"));
                }
                saved = Instant::now();
            }
        }
        let mut session = session.lock();
        session.save()?;
        if let Some(path) = session.saved_to() {
            console::say(&format!("what was learned is in {}", path.display()));
        }
        // The lock is kept, so that no frame is answered after the last save.
        std::mem::forget(session);
        if !answering.is_finished() {
            return Ok(());
        }
        answering.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Writes a line for each frame of the input, until that ends.
fn answer(path: PathBuf, session: &FairMutex<Session>) -> Outcome {
    let (input, origin): (Box<dyn BufRead>, _) = if path.as_os_str() == "-" {
        (Box::new(io::stdin().lock()), "stdin".to_owned())
    } else {
        let origin = path.display().to_string();
        let file = File::open(&path);
        let file = file.map_err(|cause| Failure::BadInput(format!("{origin}: {cause}")))?;
        (Box::new(BufReader::new(file)), origin)
    };
    let encoding = session.lock().encoding().clone();
    let (mut lines, mut bad_lines) = (0_u64, 0_u64);
    for entry in Feed::new(input, &origin, encoding)? {
        let entry = entry?;
        entry.notes.iter().for_each(|note| console::say(note));
        let line = match session.lock().answer(&entry) {
            Ok(answer) => {
                let confidence = (f64::from(answer.confidence) * 1e4).round() / 1e4;
                json!({"index": entry.index, "label": answer.label, "confidence": confidence})
            }
            Err(error) => {
                bad_lines += 1;
                json!({"index": entry.index, "line": entry.line, "error": error.to_string()})
            }
        };
        lines += 1;
        let mut out = io::stdout().lock();
        out.write_all(format!("{}\n", printable(&line.to_string())).as_bytes())?;
        out.flush()?;
    }
    if bad_lines > 0 {
        console::say(&format!("warning: {bad_lines} of the {lines} lines of {origin} were bad"));
    }
    Ok(())
}
