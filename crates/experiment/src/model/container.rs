//! A header and named arrays as one safetensors file, sealed with a checksum.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bytemuck::{cast_slice, pod_collect_to_vec};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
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

pub(super) fn pack(header: &Value, mut arrays: Arrays) -> Result<Vec<u8>> {
    let header = header.to_string();
    if header.len() as u64 > MAX_HEADER_BYTES / 2 {
        let problem = "the class names and the encoding pass 8 MiB, the limit for a model file";
        return Err(Error::Input(problem.into()));
    }
    arrays.insert(CHECKSUM.into(), Array::U64(vec![hash(&header, arrays.iter())]));
    let views = arrays.iter().map(|(name, array)| {
        let (dtype, count, bytes) = parts(array);
        (name, TensorView::new(dtype, vec![count], bytes).expect("an array fits its own length"))
    });
    safetensors::serialize(views, Some(HashMap::from([(HEADER_KEY.to_owned(), header)])))
        .map_err(|problem| Error::Other(format!("cannot save the model: {problem}")))
}

/// Reads the file whole, once its first bytes show that it may be a model.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |cause| Error::in_file(path, cause);
    let mut file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
        return Err(Error::in_file(path, "it is larger than 16 GiB, the limit for a model file"));
    }
    let mut bytes = Vec::new();
    file.by_ref().take(9).read_to_end(&mut bytes).map_err(unreadable)?;
    check_start(&bytes).map_err(|problem| Error::in_file(path, problem))?;
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

fn check_start(bytes: &[u8]) -> std::result::Result<(), String> {
    match bytes.split_first_chunk() {
        Some((&size, [b'{', ..])) if u64::from_le_bytes(size) <= MAX_HEADER_BYTES => Ok(()),
        _ => Err(format!(
            "not a model: it starts with \"{}\", where a safetensors header of at most 16 MiB \
             should be; give a run's model.safetensors",
            bytes[..bytes.len().min(9)].escape_ascii()
        )),
    }
}

pub(super) fn unpack(bytes: &[u8]) -> std::result::Result<(Value, Arrays), String> {
    check_start(bytes)?;
    let (header_bytes, index) = SafeTensors::read_metadata(bytes).map_err(|problem| {
        format!("the model is cut or damaged ({problem}, in {} bytes); copy it again", bytes.len())
    })?;
    let text = index.metadata().as_ref().and_then(|metadata| metadata.get(HEADER_KEY));
    let text =
        text.ok_or("a safetensors file, but no areanet model: it has no `areanet` header")?;
    let header: Value = serde_json::from_str(text)
        .map_err(|problem| format!("the model's header is damaged: {problem}"))?;
    match header["format_version"].as_u64() {
        Some(FORMAT_VERSION) => {}
        Some(newer @ FORMAT_VERSION..) => {
            return Err(format!(
                "the model has format version {newer}, and this areanet reads up to \
                 {FORMAT_VERSION}; install a newer areanet"
            ));
        }
        _ => return Err("the model's header is damaged: it has no valid format_version".into()),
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
            other => return Err(format!("array `{name}` is of type {other}, which no model has")),
        };
        arrays.insert(name, array);
    }
    if arrays.remove(CHECKSUM) != Some(Array::U64(vec![hash(text, arrays.iter())])) {
        return Err("the model is damaged: its contents do not match its `checksum`; \
                    copy it again"
            .into());
    }
    Ok((header, arrays))
}
