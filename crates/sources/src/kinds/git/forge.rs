//! Where each kind of forge shows a file.

use serde::{Deserialize, Serialize};

/// The names are stored with snapshots, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Forge {
    Github,
    Gitlab,
    /// And Forgejo.
    Gitea,
    Bitbucket,
    BitbucketServer,
    Cgit,
    /// It was asked, and is none of these.
    Other,
}

const BY_HOST: [(&str, Forge); 9] = [
    ("github.com", Forge::Github),
    ("bitbucket.org", Forge::Bitbucket),
    ("codeberg.org", Forge::Gitea),
    ("git.kernel.org", Forge::Cgit),
    ("gitlab", Forge::Gitlab),
    ("gitea", Forge::Gitea),
    ("forgejo", Forge::Gitea),
    ("cgit.", Forge::Cgit),
    ("github.", Forge::Github),
];

/// What a forge's headers, cookies, redirects or the head of its pages hold, in lower case.
const MARKS: [(&str, Forge); 13] = [
    ("i_like_gitea", Forge::Gitea),
    ("i_like_gogits", Forge::Gitea),
    ("asseturlprefix", Forge::Gitea),
    ("/user/login", Forge::Gitea),
    ("x-gitlab-meta", Forge::Gitlab),
    ("_gitlab_session", Forge::Gitlab),
    ("content=\"gitlab\"", Forge::Gitlab),
    ("/users/sign_in", Forge::Gitlab),
    ("x-github-request-id", Forge::Github),
    ("x-arequestid", Forge::BitbucketServer),
    ("content='cgit", Forge::Cgit),
    ("content=\"cgit", Forge::Cgit),
    ("cgit.css", Forge::Cgit),
];

impl Forge {
    pub fn named_by(host: &str) -> Option<Self> {
        BY_HOST.iter().find(|(name, _)| host.contains(name)).map(|(_, forge)| *forge)
    }

    /// From an answer's header lines and its body. What follows the page's head may be a README about another forge.
    pub fn shown_by(answer: &str) -> Option<Self> {
        let answer = answer.to_ascii_lowercase();
        let head = answer.split("</head>").next().unwrap_or_default();
        MARKS.iter().find(|(mark, _)| head.contains(mark)).map(|(_, forge)| *forge)
    }
}

/// A `file-url` setting that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error(
    "it must begin with https://, http:// or {{repository}}, hold {{path}}, and may hold {{ref}}; write one such as '{{repository}}/tree/{{ref}}/item/{{path}}'"
)]
pub struct BadPattern;

pub fn check_pattern(pattern: &str) -> Result<(), BadPattern> {
    let filled = fill(pattern, "https://example.org/r", "main", "a");
    let is_plain = !filled.contains(|c: char| c.is_whitespace() || "{}".contains(c));
    (pattern.contains("{path}") && is_plain && pgtrawl_model::WebUrl::parse(&filled).is_ok())
        .then_some(())
        .ok_or(BadPattern)
}

/// The pattern of the URLs of a repository's files. `home` is its address without `.git`, which cgit keeps.
pub(super) fn pattern(forge: Forge, home: &str, has_suffix: bool, is_tag: bool) -> String {
    let on_server = || {
        let (site, path) = home.split_once("/scm/")?;
        let (project, name) = path.split_once('/')?;
        let owner = project.strip_prefix('~').map_or(format!("projects/{project}"), |user| format!("users/{user}"));
        Some(format!("{site}/{owner}/repos/{name}/browse/{{path}}?at={{ref}}"))
    };
    match forge {
        Forge::BitbucketServer if let Some(pattern) = on_server() => return pattern,
        Forge::Gitlab => "{repository}/-/blob/{ref}/{path}",
        Forge::Other if home.contains("gitlab") => "{repository}/-/blob/{ref}/{path}",
        Forge::Gitea if is_tag => "{repository}/src/tag/{ref}/{path}",
        Forge::Gitea => "{repository}/src/branch/{ref}/{path}",
        Forge::Bitbucket => "{repository}/src/{ref}/{path}",
        Forge::Cgit if has_suffix => "{repository}.git/tree/{path}?h={ref}",
        Forge::Cgit => "{repository}/tree/{path}?h={ref}",
        Forge::Github | Forge::BitbucketServer | Forge::Other => "{repository}/blob/{ref}/{path}",
    }
    .to_owned()
}

/// `reference` and `path` are escaped as in a path. In a query, more characters have a meaning.
pub(super) fn fill(pattern: &str, home: &str, reference: &str, path: &str) -> String {
    let put = |part: &str, spell: fn(&str) -> String| {
        part.replace("{ref}", &spell(reference)).replace("{path}", &spell(path)).replace("{repository}", home)
    };
    let in_query = |text: &str| text.replace('&', "%26").replace('+', "%2B").replace(';', "%3B");
    match pattern.split_once('?') {
        Some((before, query)) => format!("{}?{}", put(before, str::to_owned), put(query, in_query)),
        None => put(pattern, str::to_owned),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_forge_has_its_own_url_for_a_file() {
        let home = "https://a.org/scm/o/r";
        for (forge, is_tag, wanted) in [
            (Forge::Github, false, "/scm/o/r/blob/c++/a%20b"),
            (Forge::Gitlab, false, "/scm/o/r/-/blob/c++/a%20b"),
            (Forge::Gitea, false, "/scm/o/r/src/branch/c++/a%20b"),
            (Forge::Gitea, true, "/scm/o/r/src/tag/c++/a%20b"),
            (Forge::Bitbucket, false, "/scm/o/r/src/c++/a%20b"),
            (Forge::BitbucketServer, false, "/projects/o/repos/r/browse/a%20b?at=c%2B%2B"),
            (Forge::Cgit, false, "/scm/o/r.git/tree/a%20b?h=c%2B%2B"),
        ] {
            assert_eq!(
                fill(&pattern(forge, home, true, is_tag), home, "c++", "a%20b"),
                format!("https://a.org{wanted}")
            );
        }
    }

    #[test]
    fn a_readme_about_another_forge_misleads_nobody() {
        assert_eq!(Forge::shown_by("<meta name='generator' content='cgit v1'/></head>/user/login"), Some(Forge::Cgit));
        assert_eq!(Forge::shown_by("<head></head>Set i_like_gitea"), None);
    }

    #[test]
    fn a_pattern_needs_a_path_and_knows_no_other_names() {
        assert!(check_pattern("{repository}/tree/{ref}/item/{path}").is_ok());
        for pattern in ["https://a.org/{ref}", "a.org/{path}", "https://a.org/{branch}/{path}"] {
            assert!(check_pattern(pattern).is_err(), "{pattern}");
        }
    }
}
