//! The kinds of source, and the list in which a new one is entered.

pub(crate) mod address;
mod api;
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

use crate::kinds::kind::Registration;
use crate::kinds::profile::Profile;

/// A line without a prefix is of the first kind that recognises it, so the crawl comes last.
pub(crate) static KINDS: &[Registration] = &[
    Registration::of::<api::confluence::Space>(),
    Registration::of::<api::indico::Indico>(),
    Registration::of::<api::issues::ForgeIssues>(),
    Registration::of::<api::jira::Jira>(),
    Registration::of::<api::json::JsonApi>(),
    Registration::of::<api::redmine::Redmine>(),
    Registration::of::<api::s3::Bucket>(),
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
