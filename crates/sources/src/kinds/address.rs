//! Reads the address in a line, as people type it.

use pgtrawl_model::{BadUrl, WebUrl};
use url::Url;

/// Why a line is skipped.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadLine {
    #[error("{0}; write a line such as https://example.org/docs/")]
    Url(#[from] BadUrl),
    #[error("it is not a URL; write one source a line, a space as %20, and a remark after ' #'")]
    Words,
    #[error("it holds credentials, which would be stored; give them as basic-auth in pgtrawl.toml instead")]
    Credentials,
    #[error("it holds credentials, which would be stored; set GIT_USERNAME and GIT_TOKEN instead")]
    GitCredentials,
    #[error("it names no repository; write git-https://host/group/name, git-git@host:group/name or git-/local/path")]
    Repository,
    #[error("what follows /tree/ is no branch or tag name; name one, or leave it out for the default branch")]
    Reference,
    #[error("its row has nothing in the column of addresses; fill that cell in, or delete the row")]
    NoAddress,
    #[error("its depth must be a whole number from 1, the page alone, to {}", u32::MAX)]
    Depth,
    #[error("it names nothing that its kind of source can read; write {0}")]
    Form(&'static str),
}

pub(crate) fn web_url(text: &str) -> Result<WebUrl, BadLine> {
    let is_scheme = |head: &str| head.bytes().all(|b| b.is_ascii_alphanumeric() || b"+-".contains(&b));
    let has_scheme = text.split_once("://").is_some_and(|(head, _)| is_scheme(head));
    // A space may be part of a file's name, but not of a host's, and not before a second URL.
    let host = text.split_once("://").filter(|_| has_scheme).map_or(text, |(_, rest)| rest).split('/').next();
    let later_words = || text.split_whitespace().skip(1);
    let is_name = |host: &str| has_scheme || host.contains(['.', ':']) || host == "localhost";
    if host.is_none_or(|host| host.contains(char::is_whitespace) || !is_name(host))
        || later_words().any(|word| word.contains("://"))
        || text.contains(char::is_control)
    {
        return Err(BadLine::Words);
    }
    let url =
        Url::parse(&if has_scheme { text.to_owned() } else { format!("https://{text}") }).map_err(BadUrl::from)?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(BadLine::Credentials);
    }
    if url.domain().is_some_and(|name| name.contains(|c: char| !(c.is_ascii_alphanumeric() || "-._".contains(c)))) {
        return Err(BadLine::Words);
    }
    Ok(url.try_into()?)
}
