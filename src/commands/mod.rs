//! A file for each command.

pub(crate) mod completions;
pub(crate) mod corpus;
pub(crate) mod fetching;
pub(crate) mod inspecting;
pub(crate) mod man;
pub(crate) mod steering;
