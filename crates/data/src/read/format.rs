//! Telling a file's format from its first bytes.

use super::idx::is_idx;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Idx,
    Npy,
    Zip,
    Y4m,
    Picture,
    Text,
    /// No signature and no text, which is all that CIFAR's files show.
    Binary,
    /// Something that people mistake for data, and what to do about it.
    Refused(&'static str),
}

impl Format {
    pub fn of(head: &[u8]) -> Self {
        // A name may hold a terminal's bell or backspace. Elsewhere they are labels of CIFAR's.
        let is_utf8 = !str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
        let is_text = encoding_rs::Encoding::for_bom(head).is_some()
            || head.iter().all(|byte| !is_control(byte) || is_utf8 && matches!(byte, 7 | 8));
        // The signatures of BMP and PNM are two letters, which a table may start with too.
        let is_plain_pnm = matches!(head, [b'P', b'1'..=b'6', b'\n' | b'\r' | b' ', ..]);
        match head {
            [] => Self::Refused("it is empty"),
            _ if is_idx(head) => Self::Idx,
            _ if head.starts_with(b"\x93NUMPY") => Self::Npy,
            _ if head.starts_with(b"PK\x03\x04") => Self::Zip,
            _ if head.starts_with(b"YUV4MPEG2") => Self::Y4m,
            _ if image::guess_format(head).is_ok() && (!is_text || is_plain_pnm) => Self::Picture,
            [0x80, 2..=5, ..] => Self::Refused(
                "it is a Python pickle; save it as .npz or CSV. For CIFAR, download the binary \
                 version (cifar-10-binary.tar.gz or cifar-100-binary.tar.gz) in place of the Python \
                 one, or give the name cifar10 or cifar100",
            ),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                Self::Refused("it is an old or locked workbook; save it as .xlsx or CSV")
            }
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Refused("it is Parquet; save it as CSV"),
            _ if head.get(4..8) == Some(b"ftyp") && !is_text => {
                Self::Refused("it is MP4 or HEIC; convert a video to Y4M, and a picture to PNG")
            }
            _ if head.get(257..262) == Some(b"ustar") && !is_text => {
                Self::Refused("it is a tar archive; unpack it first")
            }
            _ if is_text => Self::of_text(&encoding_rs::UTF_8.decode(head).0),
            _ => Self::Binary,
        }
    }

    fn of_text(text: &str) -> Self {
        let text = text.trim_start().to_lowercase();
        let starts = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        if starts(&["<!", "<html", "<head", "<body", "<?xml", "<meta", "<script", "<div"]) {
            Self::Refused("it is a web page (HTML or XML), not data; download the raw file")
        } else if starts(&["version https://git-lfs"]) {
            Self::Refused("it is a Git LFS pointer, not data; run `git lfs pull`")
        } else if starts(&["{", "[[", "[{", "[\n", "[\r"]) {
            Self::Refused("it is JSON; save a table as CSV")
        } else {
            Self::Text
        }
    }
}

/// Whether the byte has no place in text.
fn is_control(byte: &u8) -> bool {
    matches!(byte, 0..=8 | 14..=25 | 28..=31)
}

/// Why a file that starts with `head` is not the `wanted` kind of file.
pub(super) fn mismatch(head: &[u8], wanted: &str) -> String {
    match (Format::of(head), head.iter().position(is_control)) {
        (Format::Refused(reason), _) => reason.into(),
        (_, Some(at)) => format!(
            "it starts with {:02x?} and is no text, as byte {at} is {:#04x}; expected {wanted}",
            &head[..head.len().min(4)],
            head[at]
        ),
        (_, None) => format!("it is text; expected {wanted}"),
    }
}
