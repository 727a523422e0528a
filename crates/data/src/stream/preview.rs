//! Writes a stream as a GIF, to look at what the learner sees.

use std::io::{self, Write};

use super::Stream;
use super::warp::Value;
use crate::{Frame, Row, Shape};

/// Small frames are enlarged by a whole factor until their longer side is about this many pixels.
const SIDE: usize = 280;
/// Hundredths of a second for a frame within a clip, and for a still or a clip's last frame.
const DELAYS: [u16; 2] = [10, 40];
/// The colour quantiser's speed, from 1 to 30, at the value that it recommends.
const QUANTISER_SPEED: i32 = 10;

impl Stream<'_> {
    /// Writes the first `frames` frames as a looping GIF that rests on each clip's last frame.
    ///
    /// Three channels are shown as colour, any other number side by side in grey.
    pub fn write_gif(&self, out: impl Write, frames: usize) -> io::Result<()> {
        let refuse = |problem: String| io::Error::new(io::ErrorKind::InvalidInput, problem);
        if frames.min(self.len()) == 0 {
            return Err(refuse("a GIF needs at least one frame".into()));
        }
        let Shape { height, width, channels } = self.shape;
        let width = if channels == 3 { width } else { width * channels };
        let scale = (SIDE / width.max(height)).max(1);
        let [Ok(wide), Ok(high)] = [width, height].map(|side| u16::try_from(side * scale)) else {
            let largest = u16::MAX;
            return Err(refuse(format!(
                "frames are {height}×{width}, but a GIF ends at {largest}"
            )));
        };
        let greys: Vec<_> = (0..=u8::MAX).flat_map(|grey| [grey; 3]).collect();
        let written = self.read(0, |reader| {
            let mut encoder = gif::Encoder::new(out, wide, high, &greys)?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            while let Some(batch) = reader.next_batch(frames) {
                for frame in &batch.frames {
                    encoder.write_frame(&enlarge(picture(frame, self.shape), scale))?;
                }
            }
            Ok(encoder.into_inner()?.flush()?)
        });
        written.map_err(|error| match error {
            gif::EncodingError::Io(error) => error,
            error => io::Error::other(error),
        })
    }
}

fn picture(frame: &Frame, shape: Shape) -> gif::Frame<'static> {
    let bytes = match frame.values {
        Row::Bytes(bytes) => bytes.to_vec(),
        Row::Floats(floats) => floats.iter().map(|value| u8::nearest(value * u8::WHITE)).collect(),
    };
    let Shape { height, width, channels } = shape;
    let picture = if channels == 3 {
        gif::Frame::from_rgb_speed(width as u16, height as u16, &bytes, QUANTISER_SPEED)
    } else {
        let rows = bytes.chunks(width * channels);
        let planes = rows.flat_map(|row| (0..channels).map(move |channel| &row[channel..]));
        let greys: Vec<_> = planes.flat_map(|row| row.iter().copied().step_by(channels)).collect();
        gif::Frame::from_indexed_pixels((width * channels) as u16, height as u16, greys, None)
    };
    gif::Frame { delay: DELAYS[usize::from(frame.ends_clip)], ..picture }
}

fn enlarge(picture: gif::Frame<'static>, scale: usize) -> gif::Frame<'static> {
    let rows = picture.buffer.chunks(picture.width.into());
    let rows = rows.flat_map(|row| std::iter::repeat_n(row, scale));
    let buffer = rows.flatten().flat_map(|&index| std::iter::repeat_n(index, scale)).collect();
    let [width, height] = [picture.width, picture.height].map(|side| side * scale as u16);
    gif::Frame { width, height, buffer, ..picture }
}
