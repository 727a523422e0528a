//! Reads a file's frames on another thread, while the earlier ones are answered.

use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{iter, thread};

/// A batch is handed over after so long, which bounds its size whatever the frames' is.
const BATCH_TIME: Duration = Duration::from_micros(200);
const BATCHES_AHEAD: usize = 4;

/// The same `items`, up to the first error. The thread ends once they are dropped.
pub fn read_ahead<T: Send + 'static, E: Send + 'static>(
    items: impl Iterator<Item = Result<T, E>> + Send + 'static,
) -> impl Iterator<Item = Result<T, E>> {
    let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
    let reader = thread::spawn(move || {
        let (mut batch, mut began) = (Vec::new(), Instant::now());
        for item in items {
            let has_failed = item.is_err();
            batch.push(item);
            if has_failed || began.elapsed() >= BATCH_TIME {
                if sender.send(std::mem::take(&mut batch)).is_err() || has_failed {
                    return;
                }
                began = Instant::now();
            }
        }
        _ = sender.send(batch);
    });
    // A reader that has panicked must not pass for the end of the file.
    let end = iter::once_with(|| reader.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
    batches.into_iter().flatten().chain(end.filter_map(|()| None))
}
