//! A file's bytes, unpacked if they are gzipped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::limits::MAX_BYTES;
use crate::{Error, Result, room};

/// Enough of a file's start to tell its format.
const HEAD: u64 = 4096;

pub(crate) struct Source<'a> {
    /// The file as messages name it.
    pub origin: String,
    /// The first bytes, which `reader` gives too.
    pub head: Vec<u8>,
    pub reader: Box<dyn BufRead + 'a>,
    /// The file cannot hold more bytes than this.
    pub most_bytes: u64,
}

impl<'a> Source<'a> {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::in_file(path, format!("cannot be read: {error}"));
        let file = File::open(path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        let length = if metadata.is_file() { metadata.len() } else { u64::MAX };
        Self::new(path.display().to_string(), file, length)
    }

    pub fn new(origin: String, reader: impl Read + 'a, length: u64) -> Result<Self> {
        let source = Self::unchanged(origin, reader, length)?;
        if !source.head.starts_with(&[0x1f, 0x8b]) {
            return Ok(source);
        }
        let unpacked = MultiGzDecoder::new(source.reader);
        Self::unchanged(source.origin, unpacked, most_inflated(length))
    }

    fn unchanged(origin: String, mut reader: impl Read + 'a, most_bytes: u64) -> Result<Self> {
        let mut head = Vec::new();
        let read = reader.by_ref().take(HEAD).read_to_end(&mut head);
        read.map_err(|error| damaged(&origin, head.len(), error))?;
        let reader = BufReader::with_capacity(1 << 16, Cursor::new(head.clone()).chain(reader));
        Ok(Self { origin, head, reader: Box::new(reader), most_bytes })
    }

    pub fn bad(&self, problem: impl std::fmt::Display) -> Error {
        Error::bad_input(&self.origin, problem)
    }

    /// The rest of the file, which its header says is an array of `dims` values of `width` bytes.
    pub fn array_bytes(&mut self, dims: &[usize], width: usize) -> Result<Vec<u8>> {
        let claimed = dims.iter().fold(width as u64, |size, &dim| size.saturating_mul(dim as u64));
        let claim = format!("its header claims dimensions {dims:?}, which take {claimed} bytes");
        if claimed > self.most_bytes {
            return Err(
                self.bad(format!("{claim}, but the file is too short: it is cut or damaged"))
            );
        }
        if claimed > MAX_BYTES {
            return Err(self.bad(format!("{claim}; the limit is 16 GiB")));
        }
        room::require(claimed, &self.origin)?;
        let mut bytes = Vec::new();
        // One byte more shows a surplus, and makes gzip reach its checksum.
        bytes
            .try_reserve_exact(claimed as usize + 1)
            .map_err(|it| self.bad(format!("{claim}: {it}")))?;
        self.append(&mut bytes, claimed + 1)?;
        match bytes.len() as u64 {
            found if found < claimed => {
                Err(self.bad(format!("{claim}, but only {found} follow: the file is cut")))
            }
            found if found > claimed => Err(self.bad(format!("{claim}, but more follow"))),
            _ => Ok(bytes),
        }
    }

    /// The rest of the file.
    pub fn rest(&mut self) -> Result<Vec<u8>> {
        const STEP: u64 = 256 << 20;
        let mut bytes = Vec::new();
        // The length of a packed file or a pipe is not known ahead.
        while self.append(&mut bytes, STEP)? as u64 == STEP {
            if bytes.len() as u64 > MAX_BYTES {
                return Err(self.bad("it passes the limit of 16 GiB"));
            }
            room::require(STEP, &self.origin)?;
        }
        Ok(bytes)
    }

    /// Appends the next `count` bytes, or as many as are left.
    pub fn append(&mut self, bytes: &mut Vec<u8>, count: u64) -> Result<usize> {
        let read = self.reader.by_ref().take(count).read_to_end(bytes);
        read.map_err(|error| damaged(&self.origin, bytes.len(), error))
    }
}

/// The most that `length` deflated bytes can unpack to.
pub(super) fn most_inflated(length: u64) -> u64 {
    length.saturating_mul(1032)
}

fn damaged(origin: &str, offset: usize, error: io::Error) -> Error {
    Error::bad_input(origin, format!("it is cut or damaged after {offset} bytes of data: {error}"))
}
