//! Bodies, named by their content and compressed at rest.

use std::cell::RefCell;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::CParameter;

/// Level 3 saves a twentieth more space for a third more CPU.
const ZSTD_LEVEL: i32 = 1;
/// Passing over shorter matches costs a fiftieth of the space, and saves up to a third of the CPU on prose.
const SHORTEST_MATCH: u32 = 7;

thread_local! {
    // Setting up a context costs more than compressing a small page.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(compressor().expect("the settings are valid"));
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
        f.write_str(&hex::encode(self.0))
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
        Self { id: BodyRef { sha256: Digest::of(bytes), bytes: bytes.len() as u64 }, zstd: compress(bytes) }
    }

    /// The original bytes, checked against their hash.
    pub fn unpack(&self) -> Result<Vec<u8>, CorruptBody> {
        decompress(&self.zstd).filter(|bytes| Digest::of(bytes) == self.id.sha256).ok_or(CorruptBody(self.id.sha256))
    }
}

fn compressor() -> std::io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(ZSTD_LEVEL)?;
    // Links have no hash of their own to show damage.
    compressor.set_parameter(CParameter::ChecksumFlag(true))?;
    compressor.set_parameter(CParameter::MinMatch(SHORTEST_MATCH)).map(|()| compressor)
}

pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    let packed = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes));
    // Shrinking the worst-case buffer in place would leave a hole in the heap behind each body.
    packed.expect("the buffer is sized for the worst case").as_slice().to_vec()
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
