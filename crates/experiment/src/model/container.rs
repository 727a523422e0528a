//! A header and named arrays as one safetensors file, sealed with a checksum.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use areanet_data::room;
use bytemuck::{cast_slice, pod_collect_to_vec};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::learner::{Array, Arrays};
use crate::{Error, Result};

const _: () = assert!(cfg!(target_endian = "little"), "safetensors stores little-endian values");

/// The version of the model files that this build writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;

const HEADER_KEY: &str = "areanet";
const CHECKSUM: &str = "checksum";
const MAX_HEADER_BYTES: u64 = 16 << 20;
/// The part of the header that is kept for the list of arrays.
const INDEX_BYTES: u64 = 1 << 20;
/// The most that a training may start with. The rest is for its config, and for later classes.
const MAX_STARTING_BYTES: u64 = 12 << 20;
const MAX_FILE_BYTES: u64 = 16 << 30;

fn parts(array: &Array) -> (Dtype, usize, &[u8]) {
    match array {
        Array::U8(values) => (Dtype::U8, values.len(), values),
        Array::U16(values) => (Dtype::U16, values.len(), cast_slice(values)),
        Array::U32(values) => (Dtype::U32, values.len(), cast_slice(values)),
        Array::U64(values) => (Dtype::U64, values.len(), cast_slice(values)),
        Array::F32(values) => (Dtype::F32, values.len(), cast_slice(values)),
    }
}

/// XXH3 of `text`, then of each array's name and bytes; every part is preceded by its length.
pub(super) fn hash<'a>(text: &str, arrays: impl Iterator<Item = (&'a String, &'a Array)>) -> u64 {
    let mut hasher = Xxh3::new();
    let pieces = arrays.flat_map(|(name, array)| [name.as_bytes(), parts(array).2]);
    for piece in std::iter::once(text.as_bytes()).chain(pieces.map(|piece| -> &[u8] { piece })) {
        hasher.update(&(piece.len() as u64).to_le_bytes());
        hasher.update(piece);
    }
    hasher.digest()
}

/// Fails unless a header that holds `contents` leaves room for all else.
pub(super) fn require_room(contents: &Value) -> Result<()> {
    require_header_within(&contents.to_string(), MAX_STARTING_BYTES)
}

fn require_header_within(header: &str, limit: u64) -> Result<()> {
    // safetensors holds it as a string inside JSON of its own.
    let escaped = header.bytes().filter(|byte| matches!(byte, b'"' | b'\\')).count();
    let bytes = (header.len() + escaped) as u64;
    if bytes <= limit {
        return Ok(());
    }
    Err(Error::Input(format!(
        "the names of the classes and the encoding of the columns take {} MiB, and a model file \
         has room for {}; use fewer columns, categories or classes",
        bytes.div_ceil(1 << 20),
        limit >> 20
    )))
}

pub(crate) fn pack(header: &Value, mut arrays: Arrays) -> Result<Vec<u8>> {
    let header = header.to_string();
    require_header_within(&header, MAX_HEADER_BYTES - INDEX_BYTES)?;
    arrays.insert(CHECKSUM.into(), Array::U64(vec![hash(&header, arrays.iter())]));
    let views = arrays.iter().map(|(name, array)| {
        let (dtype, count, bytes) = parts(array);
        (name, TensorView::new(dtype, vec![count], bytes).expect("an array fits its own length"))
    });
    safetensors::serialize(views, Some(HashMap::from([(HEADER_KEY.to_owned(), header)])))
        .map_err(|problem| Error::Other(format!("cannot save the model: {problem}")))
}

/// Reads the file whole, once its first bytes show that it may be a model.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |cause| Error::in_file(path, cause);
    let mut file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > MAX_FILE_BYTES {
        return Err(Error::in_file(path, "it is larger than 16 GiB, the limit for a model file"));
    }
    let mut bytes = Vec::new();
    file.by_ref().take(9).read_to_end(&mut bytes).map_err(unreadable)?;
    check_start(&bytes).map_err(|error| error.within(path.display()))?;
    // The arrays are copied out of it.
    room::require(2 * size, &path.display().to_string())?;
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Why some bytes are no model that this build can read.
#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error(
        "not a model: it starts with \"{}\", where a safetensors header of at most 16 MiB should \
         be; give a run's model.safetensors",
        .0.escape_ascii()
    )]
    Start(Vec<u8>),
    #[error("the model is cut or damaged ({0}, in {1} bytes); copy it again")]
    Layout(SafeTensorError, usize),
    #[error("a safetensors file, but no areanet model: it has no `areanet` header")]
    Foreign,
    #[error("the model's header is damaged: {0}")]
    Header(serde_json::Error),
    #[error("the model's header is damaged: it has no valid format_version")]
    NoVersion,
    #[error(
        "the model has format version {0}, and this areanet reads up to {FORMAT_VERSION}; install \
         a newer areanet"
    )]
    Newer(u64),
    #[error("array `{0}` is of type {1}, which no model has")]
    ArrayType(String, Dtype),
    #[error("the model is damaged: its contents do not match its `checksum`; copy it again")]
    Checksum,
}

impl From<Unreadable> for Error {
    fn from(problem: Unreadable) -> Self {
        Self::Input(problem.to_string())
    }
}

fn check_start(bytes: &[u8]) -> Result<()> {
    match bytes.split_first_chunk() {
        Some((&size, [b'{', ..])) if u64::from_le_bytes(size) <= MAX_HEADER_BYTES => Ok(()),
        _ => Err(Unreadable::Start(bytes[..bytes.len().min(9)].into()).into()),
    }
}

pub(crate) fn unpack(bytes: &[u8]) -> Result<(Value, Arrays)> {
    check_start(bytes)?;
    let (header_bytes, index) = SafeTensors::read_metadata(bytes)
        .map_err(|problem| Unreadable::Layout(problem, bytes.len()))?;
    let text = index.metadata().as_ref().and_then(|metadata| metadata.get(HEADER_KEY));
    let text = text.ok_or(Unreadable::Foreign)?;
    let header: Value = serde_json::from_str(text).map_err(Unreadable::Header)?;
    match header["format_version"].as_u64() {
        Some(FORMAT_VERSION) => {}
        Some(newer @ FORMAT_VERSION..) => return Err(Unreadable::Newer(newer).into()),
        _ => return Err(Unreadable::NoVersion.into()),
    }

    let mut arrays = Arrays::new();
    for (name, info) in index.tensors() {
        // `read_metadata` has checked that the arrays tile the rest of the file exactly.
        let data = &bytes[8 + header_bytes..][info.data_offsets.0..info.data_offsets.1];
        let array = match info.dtype {
            Dtype::U8 => Array::U8(data.to_vec()),
            Dtype::U16 => Array::U16(pod_collect_to_vec(data)),
            Dtype::U32 => Array::U32(pod_collect_to_vec(data)),
            Dtype::U64 => Array::U64(pod_collect_to_vec(data)),
            Dtype::F32 => Array::F32(pod_collect_to_vec(data)),
            other => return Err(Unreadable::ArrayType(name, other).into()),
        };
        arrays.insert(name, array);
    }
    if arrays.remove(CHECKSUM) != Some(Array::U64(vec![hash(text, arrays.iter())])) {
        return Err(Unreadable::Checksum.into());
    }
    Ok((header, arrays))
}
