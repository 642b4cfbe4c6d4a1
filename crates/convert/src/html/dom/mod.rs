//! A page's elements as a [`tree`]: html5ever does the [`parse`], [`flatten`] copies its DOM, and [`arrange`] puts that in
//! reading order.

pub(super) mod arrange;
pub(super) mod flatten;
pub(super) mod kind;
pub(super) mod parse;
pub(super) mod selector;
pub(super) mod tabs;
pub(super) mod tree;
