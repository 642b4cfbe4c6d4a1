//! Exports of a corpus in memory to real folders.

mod archi;
mod fixture;
mod formats;
mod manifests;
mod paths;
mod recovery;
mod updates;
