//! IDX, the format of MNIST and its relatives.

use super::source::Source;
use super::tensor::{Element, Tensor};
use crate::Result;

pub(super) fn is_idx(head: &[u8]) -> bool {
    matches!(head, [0, 0, 0x08 | 0x09 | 0x0b..=0x0e, 1..=5, ..])
}

pub(crate) fn read(mut source: Source) -> Result<Tensor> {
    if !is_idx(&source.head) {
        return Err(source.bad(super::format::mismatch(&source.head, "an IDX file")));
    }
    let (element, width) = match source.head[2] {
        0x08 => (Element::Unsigned, 1),
        0x09 => (Element::Signed, 1),
        0x0b => (Element::Signed, 2),
        0x0c => (Element::Signed, 4),
        0x0d => (Element::Float, 4),
        _ => (Element::Float, 8),
    };
    let length = 4 + 4 * usize::from(source.head[3]);
    let mut header = Vec::new();
    if source.append(&mut header, length as u64)? < length {
        return Err(source.bad(format!("it is cut at byte {}, in its header", header.len())));
    }
    let sizes = header[4..].as_chunks().0.iter();
    let dims: Vec<_> = sizes.map(|&size| u32::from_be_bytes(size) as usize).collect();
    let bytes = source.array_bytes(&dims, width)?;
    Ok(Tensor { origin: source.origin, dims, element, width, big_endian: true, bytes })
}
