//! The kinds of source, and the list in which a new one is entered.

pub(crate) mod address;
/// The kinds that are a [`crate::collection::Collection`].
mod api {
    pub(super) mod confluence;
    pub(super) mod indico;
    pub(super) mod issues;
    pub(super) mod jira;
    pub(super) mod json;
    pub(super) mod redmine;
    pub(super) mod s3;
}
pub(crate) mod crawl;
pub mod dir;
pub(crate) mod elog;
pub mod git;
pub mod github;
pub(crate) mod kind;
pub(crate) mod line;
pub(crate) mod profile;
#[cfg(test)]
mod properties;
pub(crate) mod site;
pub(crate) mod sitemap;
pub(crate) mod sso;

use pgtrawl_model::{Seed, Target};

use crate::collection::Configured;
use crate::kinds::kind::Registration;
use crate::kinds::profile::Profile;

/// A line without a prefix is of the first kind that recognises it, so the crawl comes last.
pub(crate) static KINDS: &[Registration] = &[
    Registration::of::<Configured<api::confluence::Space>>(),
    Registration::of::<Configured<api::indico::Indico>>(),
    Registration::of::<Configured<api::issues::ForgeIssues>>(),
    Registration::of::<Configured<api::jira::Jira>>(),
    Registration::of::<Configured<api::json::JsonApi>>(),
    Registration::of::<Configured<api::redmine::Redmine>>(),
    Registration::of::<Configured<api::s3::Bucket>>(),
    Registration::of::<crate::kinds::dir::Folder>(),
    Registration::of::<crate::kinds::elog::Logbook>(),
    Registration::of::<crate::kinds::git::Repository>(),
    Registration::of::<crate::kinds::github::GithubSearch>(),
    Registration::of::<crate::kinds::site::Site>(),
    Registration::of::<crate::kinds::sitemap::Sitemap>(),
    Registration::of::<crate::kinds::sitemap::SignedInSitemap>(),
    Registration::of::<crate::kinds::sso::SignedInCrawl>(),
    Registration::of::<crate::kinds::crawl::Crawl>(),
];

pub(crate) fn of(target: &Target) -> Option<&'static Registration> {
    KINDS.iter().find(|kind| kind.name == target.kind)
}

/// A seed that this version cannot read has an empty profile, and its visit fails with the reason.
pub fn profile_of(seed: &Seed) -> Profile {
    of(&seed.target).and_then(|kind| (kind.profile)(seed)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::dispatch::tests::source;
    use crate::parse_line;

    #[test]
    fn any_address_within_a_project_names_it() {
        for (typed, name) in [
            ("Redmine-HTTPS://a.org/r/projects/Help/issues?page=2", "redmine-https://a.org/r/projects/help"),
            ("jira-https://a.org/jira/browse/ops-12", "jira-https://a.org/jira/browse/OPS"),
            ("jira-https://a.org/jira/software/c/projects/OPS/boards/1", "jira-https://a.org/browse/OPS"),
            (
                "confluence-https://a.atlassian.net/spaces/OPS/pages/7/A",
                "confluence-https://a.atlassian.net/wiki/spaces/OPS",
            ),
            ("confluence-https://a.org/c/display/~me/A+B", "confluence-https://a.org/c/spaces/~me"),
            ("confluence-https://a.org/spaces/viewspace.action?key=OPS", "confluence-https://a.org/spaces/OPS"),
            ("confluence-https://a.org/x/AgAB", "confluence-https://a.org/pages/viewpage.action?pageId=65538"),
            ("issues-https://a.org/lab/tools/pump/-/issues/3", "issues-https://a.org/lab/tools/pump"),
            ("issues-https://github.com/lab/issues.git/", "issues-https://github.com/lab/issues"),
            ("S3://docs/user guide/*", "s3://docs/user%20guide/"),
            ("json-schema.org/a", "https://json-schema.org/a"),
        ] {
            for text in [typed, name] {
                assert_eq!(parse_line(text).unwrap().unwrap().name, name, "{text}");
            }
        }
        for line in
            ["redmine-https://a.org/", "jira-https://a.org/", "issues-https://a.org/lab", "s3://key:secret@docs"]
        {
            assert!(parse_line(line).is_err(), "{line}");
        }
    }

    #[test]
    fn targets_are_stored_as_the_first_release_stored_them() {
        let bounds = r#""bounds":{"allowed_hosts":[],"min_pages":1,"max_pages":null}"#;
        let repository = r#""remote":"https://a.org/o/r","host":"a.org","home":"https://a.org/o/r","name":"r""#;
        for (line, stored) in [
            ("a.org", r#"{"kind":"crawl","url":"https://a.org/"}"#.to_owned()),
            ("sso-a.org", r#"{"kind":"sso","url":"https://a.org/"}"#.to_owned()),
            ("elog-a.org/ops", r#"{"kind":"elog","url":"https://a.org/ops/","entry":null}"#.to_owned()),
            ("sitemap-a.org", format!(r#"{{"kind":"sitemap","url":"https://a.org/",{bounds}}}"#)),
            ("git-a.org/o/r", format!(r#"{{"kind":"git",{repository},"reference":null}}"#)),
        ] {
            let seed = source(line).seed.clone();
            assert_eq!(serde_json::to_string(&seed.target).unwrap(), stored);
            let read = Seed { target: serde_json::from_str(&stored).unwrap(), ..seed };
            assert_eq!(profile_of(&read).host.as_deref(), Some("a.org"), "{line}");
        }
    }

    #[test]
    fn only_a_crawl_of_depth_one_is_a_single_page() {
        let is_single = |line, depth| profile_of(&Seed { depth, ..source(line).seed.clone() }).is_single_page;
        assert!(is_single("a.org", 1) && is_single("sso-a.org", 1));
        assert!(!is_single("a.org", 2) && !is_single("sitemap-a.org", 1) && !is_single("git-a.org/r", 1));
    }
}
