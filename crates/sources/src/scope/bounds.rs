//! Where a crawl may go from its seed.

use pgtrawl_model::{Scope, WebUrl};

use crate::scope::narrowing::Narrowing;

#[derive(Debug)]
pub(crate) struct Bounds {
    scope: Scope,
    /// Where the seed landed.
    pub(crate) root: WebUrl,
    folder: String,
    narrowing: Option<Narrowing>,
}

impl Bounds {
    /// A seed that redirects further into its folder keeps the folder. Otherwise the landing's counts.
    pub(crate) fn new(scope: Scope, seed: &WebUrl, landing: &WebUrl) -> Self {
        let folder = |path: &str| path[..path.rfind('/').map_or(0, |at| at + 1)].to_owned();
        let below = format!("{}/", seed.path());
        let folder =
            [below, folder(seed.path())].into_iter().find(|folder| landing.path().starts_with(folder.as_str()));
        let folder = folder.unwrap_or_else(|| landing.path()[..=landing.path().rfind('/').unwrap_or(0)].to_owned());
        Self { scope, root: landing.clone(), folder, narrowing: None }
    }

    pub(crate) fn narrowed(self, narrowing: Narrowing) -> Self {
        Self { narrowing: Some(narrowing), ..self }
    }

    /// Equal for bounds that contain the same URLs. None if patterns narrow them.
    pub(crate) fn area(&self) -> Option<(Scope, &str, &str)> {
        let folder = if self.scope == Scope::Path { &self.folder } else { "" };
        self.narrowing.is_none().then(|| (self.scope, self.root.site(), folder))
    }

    pub(crate) fn matches_patterns(&self, url: &WebUrl) -> bool {
        self.narrowing.as_ref().is_none_or(|narrowing| narrowing.matches_patterns(url))
    }

    pub(crate) fn contains(&self, url: &WebUrl) -> bool {
        self.is_in_scope(url) && self.narrowing.as_ref().is_none_or(|narrowing| narrowing.admits(url))
    }

    /// The folder where the seed landed, with its final slash.
    pub(crate) fn folder(&self) -> &str {
        &self.folder
    }

    pub(crate) fn is_in_folder(&self, url: &WebUrl) -> bool {
        let below_origin = url.as_str().strip_prefix(self.root.origin());
        below_origin.is_some_and(|path| path.starts_with(&self.folder))
            || url.site() == self.root.site()
                && (url.path().starts_with(&self.folder) || url.path() == self.folder.trim_end_matches('/'))
    }

    fn is_in_scope(&self, url: &WebUrl) -> bool {
        let site = url.site();
        let own = self.root.site();
        match self.scope {
            // Only API calls are narrowed, and their callers take `www.HOST` and `HOST` for one site.
            Scope::Host if self.narrowing.is_some() => without_www(site) == without_www(own),
            Scope::Host => site == own,
            Scope::Path => self.is_in_folder(url),
            Scope::Domain => {
                site.strip_suffix(without_www(own)).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            }
        }
    }
}

pub(crate) fn without_www(site: &str) -> &str {
    site.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(site)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inside<const N: usize>(scope: Scope, seed: &str, landing: &str, urls: [&str; N]) -> [bool; N] {
        let url = |text: &str| WebUrl::parse(&format!("https://{text}")).unwrap();
        urls.map(|text| Bounds::new(scope, &url(seed), &url(landing)).contains(&url(text)))
    }

    #[test]
    fn a_path_is_the_seeds_folder_wherever_in_it_the_seed_lands() {
        for (seed, landing) in
            [("a.org/v2/", "a.org/v2/intro/"), ("a.org/v2", "a.org/v2/"), ("a.org/new/", "a.org/v2/x")]
        {
            let urls = ["a.org/v2/b", "a.org/v2", "a.org/v20/", "b.org/v2/b"];
            assert_eq!(inside(Scope::Path, seed, landing, urls), [true, true, false, false], "{seed}");
        }
    }

    #[test]
    fn a_call_takes_a_host_with_and_without_www_for_one_site() {
        let url = |host: &str| WebUrl::parse(&format!("https://{host}/")).unwrap();
        for start in ["a.org", "www.a.org"].map(url) {
            let bounds =
                Bounds::new(Scope::Host, &start, &start).narrowed(Narrowing::new(&Default::default(), &start, &start));
            assert_eq!(
                ["a.org", "www.a.org", "docs.a.org"].map(|host| bounds.contains(&url(host))),
                [true, true, false]
            );
        }
    }

    #[test]
    fn a_domain_has_its_subdomains_and_no_lookalike() {
        let urls = ["a.org/", "docs.a.org/", "ba.org/", "a.org.b.org/", "docs.a.org:8080/"];
        assert_eq!(inside(Scope::Domain, "www.a.org/", "www.a.org/", urls), [true, true, false, false, false]);
    }
}
