//! A page's elements as a [`tree`]: [`parse`] builds it, and [`arrange`] puts it in reading order.

pub(super) mod arrange;
pub(super) mod kind;
pub(super) mod parse;
pub(super) mod selector;
pub(super) mod tabs;
pub(super) mod tag;
pub(super) mod tree;
