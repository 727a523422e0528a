//! Reads a file's frames on another thread, while the earlier ones are answered.

use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// A batch is handed over after so long, which bounds its size whatever the frames' is.
const BATCH_TIME: Duration = Duration::from_micros(200);
const BATCHES_AHEAD: usize = 4;

/// Shows `visit` the `items` up to the first error, until it breaks.
pub fn read_ahead<T: Send + 'static, E: Send + 'static, F: From<E>>(
    mut items: impl Iterator<Item = Result<T, E>> + Send + 'static,
    mut visit: impl FnMut(&T) -> Result<ControlFlow<()>, F>,
) -> Result<(), F> {
    let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
    // Items go back to be dropped. Two cores that share a heap and its counts hold each other up.
    let (returner, spent) = mpsc::channel::<Vec<T>>();
    let reader = thread::spawn(move || {
        loop {
            let (mut batch, began) = (spent.try_recv().unwrap_or_default(), Instant::now());
            batch.clear();
            let end = loop {
                match items.next() {
                    Some(Ok(item)) => batch.push(item),
                    last => break Some(last.transpose().map(drop)),
                }
                if began.elapsed() >= BATCH_TIME {
                    break None;
                }
            };
            if sender.send(batch).is_err() || end.is_some() {
                return end.unwrap_or(Ok(()));
            }
        }
    });
    for batch in batches {
        for item in &batch {
            if visit(item)?.is_break() {
                return Ok(());
            }
        }
        _ = returner.send(batch);
    }
    // A reader that has panicked must not pass for the end of the file.
    Ok(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
}
