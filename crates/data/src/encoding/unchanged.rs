//! The encoding of a network that is given its frames as they are.

use super::{Encoding, Method, PictureEncoding};
use crate::{Error, Result, Shape};

impl Encoding {
    /// Takes frames of `shape`, in 0..1 or 0..255, and leaves them unchanged.
    pub fn unchanged(shape: Shape) -> Result<Self> {
        let method = Method::Pictures(PictureEncoding::unchanged(shape));
        Self::plain(method).map_err(|problem| Error::bad_input("the frames", problem))
    }
}
