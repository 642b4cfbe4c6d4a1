//! What runs publish: documents, their texts and the feed.

pub(crate) mod changes;
pub(crate) mod documents;
pub(crate) mod erasure;
pub(crate) mod explaining;
pub(crate) mod feed;
pub(crate) mod judging;
pub(crate) mod publications;
pub(crate) mod reading;
mod recognitions;
pub(crate) mod texts;
