//! What kind of page it is, by its own account.

use crate::html::metadata::Statements;

const THREAD_TYPES: &[&str] = &["DiscussionForumPosting", "QAPage"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::html) enum Genre {
    /// News or a blog's post: one text, among others that are advertised around it.
    Post,
    /// Mostly the same, but some wikis, shops and forums say this of every page.
    Article,
    /// A forum's thread, or a question and its answers.
    Thread,
    Other,
}

impl Genre {
    pub(in crate::html) fn of(statements: &Statements) -> Self {
        if statements.has_type(|name| THREAD_TYPES.contains(&name)) {
            Self::Thread
        } else if statements.has_type(|name| name == "BlogPosting" || name.ends_with("NewsArticle")) {
            Self::Post
        } else if statements.has_type(|name| name == "Article")
            || statements.get("article:published_time").is_some()
            || statements.get("og:type") == Some("article")
        {
            Self::Article
        } else {
            Self::Other
        }
    }

    pub(super) fn is_article(self) -> bool {
        matches!(self, Self::Post | Self::Article)
    }
}
