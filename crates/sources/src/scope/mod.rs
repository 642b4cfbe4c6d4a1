//! Which links and files a seed takes, going by their addresses alone.

pub(crate) mod action;
pub(crate) mod bounds;
pub(crate) mod facets;
pub(crate) mod file_rules;
pub(crate) mod filter;
pub(crate) mod narrowing;
pub(crate) mod tracking;
pub(crate) mod wiki;
