//! Commands that read or tend a published corpus.

pub(crate) mod diff;
pub(crate) mod drop;
pub(crate) mod erase;
pub(crate) mod export;
pub(crate) mod feed;
pub(crate) mod ls;
pub(crate) mod mcp;
pub(crate) mod pin;
pub(crate) mod search;
pub(crate) mod show;
pub(crate) mod unpin;
