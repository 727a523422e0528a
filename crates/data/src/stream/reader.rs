//! Hands a stream out in batches, and has computed frames made ahead.

use crossbeam_channel::Receiver;

use super::Stream;
use super::cursor::Cursor;
use super::paint::{self, Chunk, Painter};
use crate::Frame;

/// The most frames in a batch of plain data, which costs only their descriptions.
const PLAIN_FRAMES: usize = 4096;
/// The values in a chunk of computed frames: enough to make the hand-over cheap.
const CHUNK_VALUES: usize = 1 << 19;
/// How many chunks may wait for the learner.
const CHUNKS_AHEAD: usize = 4;

/// Consecutive frames of a stream.
#[derive(Debug)]
pub struct Batch<'r> {
    /// The index of the first frame in the stream.
    pub start: usize,
    /// At least one frame.
    pub frames: Vec<Frame<'r>>,
    /// Each frame's index in the data that it was made from. Noise and black frames have none.
    pub items: Vec<Option<usize>>,
}

/// A position in a stream. [`Stream::read`] lends one.
pub struct Reader<'s> {
    supply: Supply<'s>,
    position: usize,
    chunk: Chunk<'s>,
    /// How many of the chunk's frames have been handed out.
    taken: usize,
}

enum Supply<'s> {
    Plain(Box<Chunks<'s>>),
    Ahead(Receiver<Chunk<'s>>),
}

impl Reader<'_> {
    /// The index of the next frame.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Some of the frames from here to just before `end`; `None` at `end` or at the stream's end.
    ///
    /// Call it until it gives `None` to take a whole interval, then go on with a later `end`.
    pub fn next_batch(&mut self, end: usize) -> Option<Batch<'_>> {
        if self.position >= end {
            return None;
        }
        if self.taken == self.chunk.len() {
            self.chunk = match &mut self.supply {
                Supply::Plain(chunks) => chunks.next()?,
                Supply::Ahead(chunks) => chunks.recv().ok()?,
            };
            self.taken = 0;
        }
        let start = self.position;
        let range = self.taken..self.taken + (self.chunk.len() - self.taken).min(end - start);
        self.taken = range.end;
        self.position += range.len();
        let (frames, items) = range.map(|index| self.chunk.frame(index)).unzip();
        Some(Batch { start, frames, items })
    }
}

struct Chunks<'s> {
    cursor: Cursor<'s>,
    painter: Painter<'s>,
    frames: usize,
}

impl<'s> Iterator for Chunks<'s> {
    type Item = Chunk<'s>;

    fn next(&mut self) -> Option<Chunk<'s>> {
        let chunk = self.painter.paint(self.cursor.by_ref().take(self.frames), self.frames);
        (chunk.len() > 0).then_some(chunk)
    }
}

pub(super) fn read<T>(stream: &Stream, start: usize, consume: impl FnOnce(&mut Reader) -> T) -> T {
    let reader = |supply| Reader { supply, position: start, chunk: Chunk::default(), taken: 0 };
    let chunks = |frames| Chunks {
        cursor: Cursor::new(stream, start),
        painter: Painter::new(stream),
        frames,
    };
    if !paint::computes_frames(stream) {
        return consume(&mut reader(Supply::Plain(Box::new(chunks(PLAIN_FRAMES)))));
    }
    let mut chunks = chunks((CHUNK_VALUES / stream.shape.size().max(1)).clamp(1, PLAIN_FRAMES));
    let (sender, receiver) = crossbeam_channel::bounded(CHUNKS_AHEAD);
    std::thread::scope(|scope| {
        // Dropping the reader makes the next send fail, which ends the thread.
        scope.spawn(move || chunks.try_for_each(|chunk| sender.send(chunk).ok()));
        consume(&mut reader(Supply::Ahead(receiver)))
    })
}
