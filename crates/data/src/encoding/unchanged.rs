//! The encoding of a network that is given its frames as they are.

use super::flat::Layout;
use super::{Encoding, EncodingOptions, Method, PictureEncoding};
use crate::array::Array;
use crate::picture::check_shape;
use crate::{Error, Result, Shape, Size, Values};

impl Encoding {
    /// Takes frames of `shape`, in 0..1 or 0..255, and leaves them unchanged.
    pub fn unchanged(shape: Shape) -> Result<Self> {
        let bad = |problem| Error::bad_input("the frames", problem);
        check_shape(shape).map_err(bad)?;
        // One pixel of full red shows that the whole range and all colours are in use.
        let mut example = vec![0; shape.size()];
        example[0] = u8::MAX;
        let example = Array::new(Values::Bytes(example.into()), shape.size(), Some(shape));
        let options =
            EncodingOptions { invert: Some(false), size: Some(Size::of(shape)), ..<_>::default() };
        let pictures =
            PictureEncoding::fit_array(&example, Layout { shape, planar: false }, &options);
        let method = Method::Pictures(pictures.map_err(bad)?);
        Self::plain(method).map_err(bad)
    }
}
