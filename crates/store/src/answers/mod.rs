//! What hosts answered: the log, the pages and their bodies.

pub(crate) mod bodies;
pub(crate) mod damage;
pub(crate) mod log;
pub(crate) mod pages;
pub(crate) mod staging;
