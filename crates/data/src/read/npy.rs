//! NumPy's `.npy` files.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::source::Source;
use super::tensor::{Element, Tensor};
use crate::{Result, room};

/// A plain array's header is far shorter.
const LONGEST_HEADER: usize = 1024;

/// Reads the header, and leaves `source` at the first value.
pub(super) fn header(source: &mut Source) -> Result<NpyHeader> {
    let (start, length) = match source.head[..] {
        [_, _, _, _, _, _, 1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0]) as usize),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => (usize::MAX, 0),
    };
    let text = source.head.get(start..start + length.min(LONGEST_HEADER));
    let text = String::from_utf8_lossy(text.ok_or_else(|| source.bad("it is cut in its header"))?);
    // The library's parser is slow on nested brackets, and multiplies the dimensions unchecked.
    if length > LONGEST_HEADER || text.matches(['(', '[', '{']).count() > 2 {
        return Err(source.bad("its header is not a plain array's; save records as CSV"));
    }
    let numbers =
        text.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse::<f64>().ok());
    if numbers.map(|number| number.max(1.0)).product::<f64>() > 1e18 {
        return Err(
            source.bad(format!("its header claims more than any file holds: {}", text.trim()))
        );
    }
    NpyHeader::from_reader(&mut source.reader).map_err(|error| {
        let error = error.to_string();
        source.bad(format!("its header is damaged: {}", error.lines().next().unwrap_or_default()))
    })
}

/// The type of the values, their width in bytes and whether they are big-endian, if they can be read.
pub(super) fn element(header: &NpyHeader) -> Option<(Element, usize, bool)> {
    let DType::Plain(kind) = header.dtype() else { return None };
    let width = kind.num_bytes()?;
    let element = match (kind.type_char(), width) {
        (TypeChar::Bool | TypeChar::Uint, 1 | 2 | 4 | 8) => Element::Unsigned,
        (TypeChar::Int, 1 | 2 | 4 | 8) => Element::Signed,
        (TypeChar::Float, 2 | 4 | 8) => Element::Float,
        (TypeChar::ByteStr, 1..) => Element::Bytes,
        (TypeChar::UnicodeStr, 1..) => Element::Unicode,
        _ => return None,
    };
    Some((element, width, kind.endianness() == Endianness::Big))
}

pub(super) fn read(mut source: Source) -> Result<Tensor> {
    let header = header(&mut source)?;
    let (element, width, big_endian) = element(&header).ok_or_else(|| {
        source.bad(format!(
            "it holds values of type {}; convert them with `astype(\"float32\")` or, for labels, \
             `astype(str)`",
            header.dtype().descr()
        ))
    })?;
    let dims: Vec<_> = header.shape().iter().map(|&size| size as usize).collect();
    let mut bytes = source.array_bytes(&dims, width)?;
    if header.order() == Order::Fortran && !bytes.is_empty() {
        room::require(bytes.len() as u64, &source.origin)?;
        bytes = to_c_order(&bytes, width, &dims, header.strides());
    }
    Ok(Tensor { origin: source.origin, dims, element, width, big_endian, bytes })
}

fn to_c_order(bytes: &[u8], width: usize, dims: &[usize], strides: &[u64]) -> Vec<u8> {
    let Some((&rows, item_dims)) = dims.split_first() else { return bytes.to_vec() };
    let mut within_item = vec![0];
    for (&size, &stride) in item_dims.iter().zip(&strides[1..]) {
        let along = |start: usize| (0..size).map(move |index| start + index * stride as usize);
        within_item = within_item.into_iter().flat_map(along).collect();
    }
    let mut ordered = Vec::with_capacity(bytes.len());
    for row in 0..rows {
        for offset in &within_item {
            ordered.extend_from_slice(&bytes[(row + offset) * width..][..width]);
        }
    }
    ordered
}
