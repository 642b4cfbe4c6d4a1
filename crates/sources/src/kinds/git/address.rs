//! The grammar of what follows `git-`.

use percent_encoding::percent_decode_str;
use pgtrawl_model::BadUrl;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::kinds::address::{BadLine, web_url};

/// A git repository at a branch or tag.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Repository {
    /// The address that git is given. It holds no password.
    pub(super) remote: String,
    /// None for a repository on disk.
    pub(super) host: Option<String>,
    /// What the URLs of its files begin with.
    pub(super) home: String,
    /// The last part of its path.
    pub(super) name: String,
    /// None for the default branch.
    pub(super) reference: Option<String>,
    /// The operator's pattern for the URLs of its files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) file_url: Option<String>,
}

/// An address cut where its path begins.
struct Parts {
    /// What goes before the path for git.
    remote: String,
    /// What goes before it in a document's URL.
    home: String,
    host: Option<String>,
    path: String,
}

pub(super) fn parse_address(text: &str) -> Result<Repository, BadLine> {
    if text.contains(char::is_control) {
        return Err(BadLine::Repository);
    }
    let parts = match text.split_once("://") {
        Some(("ssh", _)) => ssh_url(text)?,
        Some(("file", path)) => on_disk(&percent_decode_str(path).decode_utf8_lossy())?,
        Some(_) => on_the_web(text)?,
        None if text.starts_with(['/', '.']) => on_disk(text)?,
        None => scp_style(text).unwrap_or_else(|| on_the_web(text))?,
    };
    let (path, reference) = split_reference(parts.path.trim_end_matches('/'));
    let reference = reference.map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned());
    if reference.as_deref().is_some_and(|name| !is_ref_name(name)) {
        return Err(BadLine::Reference);
    }
    let shown = path.trim_start_matches('/').trim_end_matches("/.git");
    let name = shown.rsplit('/').next().filter(|name| !name.is_empty()).ok_or(BadLine::Repository)?;
    Ok(Repository {
        remote: format!("{}{path}", parts.remote),
        host: parts.host,
        home: format!("{}/{}", parts.home, shown.strip_suffix(".git").unwrap_or(shown)),
        name: percent_decode_str(name).decode_utf8_lossy().into_owned(),
        reference,
        file_url: None,
    })
}

fn on_the_web(text: &str) -> Result<Parts, BadLine> {
    let url = web_url(text).map_err(|error| match error {
        BadLine::Credentials => BadLine::GitCredentials,
        _ => BadLine::Repository,
    })?;
    let origin = url.origin().to_owned();
    Ok(Parts { remote: origin.clone(), home: origin, host: Some(url.host().to_owned()), path: url.path().to_owned() })
}

/// The path is made absolute, because workers have other working directories.
fn on_disk(path: &str) -> Result<Parts, BadLine> {
    let url = std::path::absolute(path).ok().and_then(|path| Url::from_file_path(path).ok());
    // Parsing it again resolves `..`.
    let url = Url::parse(url.ok_or(BadLine::Repository)?.as_str()).map_err(BadUrl::from)?;
    Ok(Parts { remote: "file://".to_owned(), home: "file://".to_owned(), host: None, path: url.path().to_owned() })
}

fn ssh_url(text: &str) -> Result<Parts, BadLine> {
    let url = Url::parse(text).map_err(BadUrl::from)?;
    if url.password().is_some() {
        return Err(BadLine::GitCredentials);
    }
    over_ssh(format!("ssh://{}", url.authority()), url.username(), url.host_str().unwrap_or_default(), url.path())
}

/// `user@host:path`, or `host:path` where the path cannot be taken for a port.
fn scp_style(text: &str) -> Option<Result<Parts, BadLine>> {
    let (authority, path) = text.split_once(':').filter(|(authority, _)| !authority.contains('/'))?;
    let first = path.split('/').next().unwrap_or_default();
    let (user, host) = match authority.split_once('@') {
        Some(both) => both,
        None if first.parse::<u16>().is_ok() || first.contains('@') => return None,
        None => ("", authority),
    };
    Some(over_ssh(format!("{authority}:"), user, host, path))
}

fn over_ssh(remote: String, user: &str, host: &str, path: &str) -> Result<Parts, BadLine> {
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-._[]:".contains(c));
    // ssh would take a leading dash for an option, and git takes `name::` for a helper program.
    let is_option = [user, host, path].iter().any(|word| word.starts_with(['-', ':']));
    if host.is_empty() || is_option || !is_plain(user) || !is_plain(host) {
        return Err(BadLine::Repository);
    }
    let host = host.to_ascii_lowercase();
    Ok(Parts { remote, home: format!("https://{host}"), host: Some(host), path: path.to_owned() })
}

/// A group or a repository may itself be called `tree`, so the mark is first looked for after two segments.
fn split_reference(path: &str) -> (&str, Option<&str>) {
    let after = |segments: usize| {
        let is_deep = |at: &usize| path[..*at].split('/').filter(|segment| !segment.is_empty()).count() >= segments;
        let at = (0..path.len()).filter(|at| path.as_bytes()[*at..].starts_with(b"/tree/")).find(is_deep)?;
        Some((&path[..at], &path[at + "/tree/".len()..]))
    };
    match path.split_once("/-/tree/").or_else(|| after(2)).or_else(|| after(1)) {
        Some((repository, reference)) if !reference.ends_with(".git") => (repository, Some(reference)),
        _ => (path, None),
    }
}

/// The rules of `git check-ref-format` that keep a name from being a pattern, a refspec or an option.
fn is_ref_name(name: &str) -> bool {
    !name.starts_with('-')
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        && !name.contains("..")
        && !name.contains("@{")
        && name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_gives_a_remote_a_home_a_name_and_a_ref() {
        let cases = [
            ("https://a.org/o/r.git/", "https://a.org/o/r.git https://a.org/o/r r.git -"),
            ("a.org:8443/o/r/tree/fix/x", "https://a.org:8443/o/r https://a.org:8443/o/r r fix/x"),
            ("https://a.org/g/sub/r/-/tree/v1?ref_type=tags", "https://a.org/g/sub/r https://a.org/g/sub/r r v1"),
            ("https://a.org/o/tree/tree/v%231", "https://a.org/o/tree https://a.org/o/tree tree v#1"),
            ("git@A.org:g/r.git/tree/dev", "git@A.org:g/r.git https://a.org/g/r r.git dev"),
            ("ssh://git@a.org:7999/g/r", "ssh://git@a.org:7999/g/r https://a.org/g/r r -"),
            ("/srv/x/../tree/r/.git", "file:///srv/tree/r/.git file:///srv/tree/r r -"),
            ("file:///srv/r/tree/main", "file:///srv/r file:///srv/r r main"),
        ];
        for (text, wanted) in cases {
            let Repository { remote, home, name, reference, .. } = parse_address(text).unwrap();
            assert_eq!(format!("{remote} {home} {name} {}", reference.as_deref().unwrap_or("-")), wanted);
        }
    }

    #[test]
    fn an_address_cannot_carry_an_option_a_helper_or_a_token() {
        for text in
            ["", "https://a.org/", "ext::sh", "-oX=y:r", "git@-oX:r", "ssh://-oX/r", "git@a.org:-r", "ftp://a.org/r"]
        {
            assert_eq!(parse_address(text), Err(BadLine::Repository), "{text}");
        }
        for name in ["--force", "a:b", "*", "a..b"] {
            assert_eq!(parse_address(&format!("a.org/o/r/tree/{name}")), Err(BadLine::Reference), "{name}");
        }
        for text in ["https://token@a.org/r", "me:token@a.org/r", "ssh://me:pw@a.org/r"] {
            assert_eq!(parse_address(text), Err(BadLine::GitCredentials), "{text}");
        }
    }
}
