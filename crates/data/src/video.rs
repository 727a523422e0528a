//! Y4M video as pictures, a frame at a time, from a file or a pipe.

use std::io::{self, BufRead, Chain, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use y4m::Colorspace;

use crate::limits::MAX_PIXELS;
use crate::picture::to_byte;
use crate::{Error, Picture, Result, Size};

/// The frames of a Y4M video. It never waits for input beyond the frame that it returns.
pub struct Y4mReader<R: BufRead> {
    origin: String,
    decoder: y4m::Decoder<Watched<Chain<Cursor<Vec<u8>>, R>>>,
    gave_bytes: Arc<AtomicBool>,
    full_range: bool,
    frames_read: usize,
}

impl<R: BufRead> Y4mReader<R> {
    /// Reads the video's header. `origin` names the video in messages.
    pub fn new(mut reader: R, origin: &str) -> Result<Self> {
        let bad = |problem: String| Error::bad_input(origin, format!("its Y4M header {problem}"));
        let mut header = Vec::new();
        let read = reader.by_ref().take(1024).read_until(b'\n', &mut header);
        read.map_err(|error| bad(format!("cannot be read: {error}")))?;
        let text = String::from_utf8_lossy(&header).into_owned();
        // The decoder multiplies the sides unchecked, and sets aside a frame at once.
        let side = |letter| {
            let sides =
                text.split_whitespace().filter_map(|it| it.strip_prefix(letter)?.parse().ok());
            sides.fold(1, u64::max)
        };
        if side('W').saturating_mul(side('H')) > MAX_PIXELS {
            let (width, height) = (side('W'), side('H'));
            return Err(bad(format!("claims {height}×{width} pixels; the limit is {MAX_PIXELS}")));
        }
        let gave_bytes = Arc::new(AtomicBool::new(false));
        let input =
            Watched { reader: Cursor::new(header).chain(reader), gave_bytes: gave_bytes.clone() };
        let decoder = y4m::decode(input).map_err(|error| match error {
            y4m::Error::UnknownColorspace => {
                bad("has an unknown colour space; use yuv420p or gray".into())
            }
            _ => bad(format!("{} is cut or damaged", crate::error::quoted(&text))),
        })?;
        let is_grey = matches!(decoder.get_colorspace(), Colorspace::Cmono | Colorspace::Cmono12);
        let full_range =
            text.contains("XCOLORRANGE=FULL") || is_grey && !text.contains("XCOLORRANGE=LIMITED");
        Ok(Self { origin: origin.into(), decoder, gave_bytes, full_range, frames_read: 0 })
    }
}

impl<R: BufRead> Iterator for Y4mReader<R> {
    type Item = Result<Picture>;

    fn next(&mut self) -> Option<Self::Item> {
        let size = Size { height: self.decoder.get_height(), width: self.decoder.get_width() };
        let (space, index) = (self.decoder.get_colorspace(), self.frames_read);
        self.frames_read += 1;
        self.gave_bytes.store(false, Relaxed);
        let problem = match self.decoder.read_frame() {
            Ok(frame) => return Some(Ok(to_picture(&frame, size, space, self.full_range))),
            Err(y4m::Error::EOF) if !self.gave_bytes.load(Relaxed) => return None,
            Err(y4m::Error::EOF) => "is cut".into(),
            Err(y4m::Error::IoError(error)) => format!("cannot be read: {error}"),
            Err(_) => "does not start with FRAME".into(),
        };
        Some(Err(Error::bad_input(&self.origin, format!("frame {index} {problem}"))))
    }
}

/// Notes whether anything was read, since the decoder reports a cut frame as the video's end.
struct Watched<R> {
    reader: R,
    gave_bytes: Arc<AtomicBool>,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.gave_bytes.fetch_or(count > 0, Relaxed);
        Ok(count)
    }
}

/// Converts by BT.601.
fn to_picture(frame: &y4m::Frame, size: Size, space: Colorspace, full_range: bool) -> Picture {
    let unit = 1.0 / (1 << (space.get_bit_depth() - 8)) as f32;
    let sample = |plane: &[u8], at: usize| match space.get_bytes_per_sample() {
        1 => f32::from(plane[at]),
        _ => f32::from(u16::from_le_bytes([plane[2 * at], plane[2 * at + 1]])) * unit,
    };
    let (black, luma_gain, chroma_gain) =
        if full_range { (0.0, 1.0, 1.0) } else { (16.0, 255.0 / 219.0, 255.0 / 224.0) };
    let luma = |at| (sample(frame.get_y_plane(), at) - black) * luma_gain;
    let pixels = 0..size.height * size.width;
    let (across, down) = match space {
        Colorspace::Cmono | Colorspace::Cmono12 => {
            let pixels = pixels.map(|at| to_byte(luma(at))).collect();
            return Picture { shape: size.with_channels(1), pixels };
        }
        Colorspace::C444 | Colorspace::C444p10 | Colorspace::C444p12 => (1, 1),
        Colorspace::C422 | Colorspace::C422p10 | Colorspace::C422p12 => (2, 1),
        _ => (2, 2),
    };
    let rgb = |at: usize| {
        let shared =
            at / size.width / down * size.width.div_ceil(across) + at % size.width / across;
        let chroma = |plane| (sample(plane, shared) - 128.0) * chroma_gain;
        let (y, u, v) = (luma(at), chroma(frame.get_u_plane()), chroma(frame.get_v_plane()));
        [y + 1.402 * v, y - 0.344_136 * u - 0.714_136 * v, y + 1.772 * u].map(to_byte)
    };
    Picture { shape: size.with_channels(3), pixels: pixels.flat_map(rgb).collect() }
}
