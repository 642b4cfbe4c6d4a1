//! Bodies, named by their content and compressed at rest.

use std::cell::RefCell;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, ParamSwitch};

/// Level 1, but for two shortcuts. Passing over short matches costs a fiftieth of the space. Looking at fewer places costs a
/// tenth on real manuals, and saves a quarter of the CPU.
const FOR_BODIES: [CParameter; 4] = [
    CParameter::CompressionLevel(1),
    CParameter::MinMatch(7),
    CParameter::TargetLength(4),
    CParameter::LiteralCompressionMode(ParamSwitch::Enable),
];
/// Links are short and are read by every walk, so setting up Huffman codes would be most of their cost. They have no hash of
/// their own to show damage.
const FOR_LINKS: [CParameter; 2] = [CParameter::CompressionLevel(-1), CParameter::ChecksumFlag(true)];

thread_local! {
    // Setting up a context costs more than compressing a small page.
    static BODY_COMPRESSOR: RefCell<Compressor<'static>> = compressor(&FOR_BODIES);
    static LINK_COMPRESSOR: RefCell<Compressor<'static>> = compressor(&FOR_LINKS);
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::new(Decompressor::default());
}

/// A SHA-256, written as lower-case hex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        f.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)?;
        Ok(Self(bytes))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// Names a body without holding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BodyRef {
    /// The hash of the uncompressed bytes.
    pub sha256: Digest,
    pub bytes: u64,
}

/// A body as it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackedBody {
    pub id: BodyRef,
    /// One zstd frame.
    pub zstd: Vec<u8>,
}

/// Stored bytes that are not what was fetched.
#[derive(Debug, thiserror::Error)]
#[error("the stored body {0} is missing or damaged; ingest again, which downloads it anew")]
pub struct CorruptBody(pub Digest);

impl PackedBody {
    pub fn new(bytes: &[u8]) -> Self {
        let zstd = BODY_COMPRESSOR.with_borrow_mut(|compressor| compress(compressor, bytes));
        Self { id: BodyRef { sha256: Digest::of(bytes), bytes: bytes.len() as u64 }, zstd }
    }

    /// The original bytes, checked against their hash.
    pub fn unpack(&self) -> Result<Vec<u8>, CorruptBody> {
        decompress(&self.zstd).filter(|bytes| Digest::of(bytes) == self.id.sha256).ok_or(CorruptBody(self.id.sha256))
    }
}

fn compressor(parameters: &[CParameter]) -> RefCell<Compressor<'static>> {
    let mut compressor = Compressor::default();
    for parameter in parameters {
        compressor.set_parameter(*parameter).expect("the settings are valid");
    }
    RefCell::new(compressor)
}

pub(crate) fn compress_links(lines: &[u8]) -> Vec<u8> {
    LINK_COMPRESSOR.with_borrow_mut(|compressor| compress(compressor, lines))
}

fn compress(compressor: &mut Compressor<'_>, bytes: &[u8]) -> Vec<u8> {
    // Shrinking the worst-case buffer in place would leave a hole in the heap behind each body.
    compressor.compress(bytes).expect("the buffer is sized for the worst case").as_slice().to_vec()
}

pub(crate) fn decompress(frame: &[u8]) -> Option<Vec<u8>> {
    let size = usize::try_from(zstd::zstd_safe::get_frame_content_size(frame).ok()??).ok()?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).ok()?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(frame, &mut bytes)).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_unpacks_to_its_bytes_and_to_nothing_else() {
        assert_eq!(PackedBody::new(b"").unpack().unwrap(), b"");
        let mut body = PackedBody::new(b"one");
        assert_eq!(body.unpack().unwrap(), b"one");
        body.zstd = PackedBody::new(b"two").zstd;
        assert!(body.unpack().is_err());
    }
}
