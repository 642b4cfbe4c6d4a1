//! What is read off a body once, as it arrives, so that a walk can judge the page without loading it.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::WebUrl;

/// None of this comes from the Markdown converter, whose upgrades must not change the document set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// Of the reader that made it, and the reply's links.
    pub version: u8,
    /// A hash of all visible text.
    pub text: u64,
    /// A hash of the title and the text outside menus. Copies of a page have the same.
    pub own_text: u64,
    /// A hash of the text outside menus, less what a notice changes for each request, such as times and ids.
    pub content_hash: u64,
    /// A hash of its prose without numbers, dates, paths and its own title. 0 if nothing else is there.
    pub wording: u64,
    /// Hashes of the title and of the first heading. 0 for none.
    pub titles: [u32; 2],
    /// The length of the text outside menus.
    pub chars: u32,
    /// It ends in the middle of its markup.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_cut: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flaw: Option<Flaw>,
    #[serde(skip_serializing_if = "Not::not")]
    pub noindex: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub nofollow: bool,
    /// Present if it is another URL than the page's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canonical: Option<WebUrl>,
    /// The Markdown copy that it names as its alternate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown_copy: Option<WebUrl>,
    /// The places among its links of those that have a query and say `rel=nofollow`, as filters of a list do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filter_links: Vec<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wiki: Option<Wiki>,
    /// Whether it has more links than are read.
    #[serde(skip_serializing_if = "Not::not")]
    pub has_more_links: bool,
}

impl Reading {
    /// Raise it when the reader's results change. Older replies are then downloaded again, or read again where they
    /// stand in.
    pub const VERSION: u8 = 3;
}

/// What a body is, if it may not be the page that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    Blank,
    BotCheck,
    LoginForm,
    NotFound,
    /// It has no text, or only asks for JavaScript. Framesets and applications are like that.
    Textless,
    /// A PDF or an office file without its end.
    CutShort,
}

/// The engines whose links to edit forms, old revisions and the like are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wiki {
    MediaWiki,
    DokuWiki,
}
