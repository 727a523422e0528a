//! Says what each frame of a stream shows, from any frame on, without touching its values.

use std::ops::Range;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::layout::Content;
use super::{Purpose, Stream};
use crate::Row;

/// What a frame is made from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Item {
        values: Row<'a>,
        /// Tells this showing of a clip from every other: its list, pass and number.
        clip: [usize; 3],
        /// How far the frame is through its clip, from 0 to 1.
        progress: f32,
    },
    Noise,
    Black,
}

/// The recipe of one frame.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub origin: Origin<'a>,
    /// Its index in the stream before `as_stills` shuffles it, which seeds all that is done to it.
    pub place: usize,
    pub item: Option<usize>,
    pub label: Option<u32>,
    pub reset: bool,
    pub ends_clip: bool,
}

/// Walks a stream one stretch at a time. A stretch is the part of a segment within one pass.
pub(super) struct Cursor<'s> {
    stream: &'s Stream<'s>,
    next: usize,
    stretch: Range<usize>,
    /// The stretch's content, with the offset counted from the start of its pass.
    content: Content,
    pass: usize,
    /// The clips in this pass's order.
    order: Vec<usize>,
    /// Where each of them ends in the pass. Empty when each is one item.
    ends: Vec<usize>,
    /// In that case, their items and labels. One tight loop finds them all, so that its cache misses overlap.
    stills: Vec<(usize, Option<u32>)>,
    /// The place of each frame of the stretch, when `as_stills` has shuffled them.
    places: Vec<usize>,
}

impl<'s> Cursor<'s> {
    pub fn new(stream: &'s Stream<'s>, start: usize) -> Self {
        Self {
            stream,
            next: start,
            stretch: 0..0,
            content: Content::Black,
            pass: 0,
            order: Vec::new(),
            ends: Vec::new(),
            stills: Vec::new(),
            places: Vec::new(),
        }
    }

    /// Sets up the stretch that holds the next frame, at the cost of one shuffle.
    fn enter_stretch(&mut self) -> Option<()> {
        let Stream { config, layout, .. } = self.stream;
        let segment = layout.segments.partition_point(|segment| segment.end <= self.next);
        let segment = layout.segments.get(segment)?;
        (self.stretch, self.content) = (segment.start..segment.end, segment.content);
        self.places.clear();
        let Content::Clips { list: index, offset } = segment.content else { return Some(()) };

        let list = &layout.lists[index];
        let shown = offset + (self.next - segment.start);
        let in_pass = shown % list.frames();
        let behind = in_pass.min(self.next - segment.start);
        self.pass = shown / list.frames();
        self.stretch = self.next - behind..segment.end.min(self.next + list.frames() - in_pass);
        self.content = Content::Clips { list: index, offset: in_pass - behind };

        self.order.clear();
        self.order.extend(0..list.clips());
        if config.shuffle {
            self.order.shuffle(&mut self.stream.rng(Purpose::Order, &[index, self.pass]));
        }
        self.ends.clear();
        self.stills.clear();
        if list.frames() > list.clips() * list.repeats {
            self.ends.extend(self.order.iter().scan(0, |end, &clip| {
                *end += list.clip(clip).len();
                Some(*end)
            }));
        } else {
            let items = self.order.iter().map(|&clip| list.only_item(clip));
            self.stills.extend(items.map(|item| (item, list.data.labels[item])));
        }
        if config.as_stills {
            self.places.extend(self.stretch.clone());
            self.places.shuffle(&mut self.stream.rng(Purpose::Stills, &[self.stretch.start]));
        }
        Some(())
    }

    /// The frame at `place`, which lies in the stretch.
    fn step(&self, place: usize) -> Step<'s> {
        let filler =
            |origin| Step { origin, place, item: None, label: None, reset: true, ends_clip: true };
        let (index, in_pass) = match self.content {
            Content::Noise => return filler(Origin::Noise),
            Content::Black => return filler(Origin::Black),
            Content::Clips { list, offset } => (list, offset + (place - self.stretch.start)),
        };
        let list = &self.stream.layout.lists[index];
        let (rank, length, frame, (item, label)) = if self.ends.is_empty() {
            let rank = in_pass / list.repeats;
            (rank, list.repeats, in_pass % list.repeats, self.stills[rank])
        } else {
            let rank = self.ends.partition_point(|&end| end <= in_pass);
            let items = list.clip(self.order[rank]);
            let frame = in_pass - (self.ends[rank] - items.len());
            (rank, items.len(), frame, (items[frame], list.data.labels[items[frame]]))
        };
        let size = list.data.shape.size();
        Step {
            origin: Origin::Item {
                values: list.data.values.slice(item * size..(item + 1) * size),
                clip: [index, self.pass, self.order[rank]],
                progress: frame as f32 / (length - 1).max(1) as f32,
            },
            place,
            item: Some(item),
            label,
            reset: frame == 0 || place == self.stretch.start,
            ends_clip: frame + 1 == length || place + 1 == self.stretch.end,
        }
    }
}

impl<'s> Iterator for Cursor<'s> {
    type Item = Step<'s>;

    fn next(&mut self) -> Option<Step<'s>> {
        if !self.stretch.contains(&self.next) {
            self.enter_stretch()?;
        }
        let config = &self.stream.config;
        let place = self.places.get(self.next - self.stretch.start).copied().unwrap_or(self.next);
        let mut step = self.step(place);
        step.reset = (step.reset && config.reset) || config.as_stills || place == 0;
        step.ends_clip |= config.as_stills;
        if config.labels < 1.0 {
            let draw: f32 = self.stream.rng(Purpose::Labels, &[place]).random();
            step.label = step.label.filter(|_| draw < config.labels);
        }
        self.next += 1;
        Some(step)
    }
}
