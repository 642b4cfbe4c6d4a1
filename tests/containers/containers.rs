//! The image and the compose file, on real Docker. `scripts/test-containers` builds the images and runs this.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod compose;
mod docker;
mod fleet;

/// The binary that is in the image.
const BINARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../dist/pgtrawl");
