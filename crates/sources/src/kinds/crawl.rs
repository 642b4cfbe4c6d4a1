//! A link crawl: a page is a document, and its links on the same site are the next level.

use pgtrawl_model::{Seed, WebUrl};
use serde::{Deserialize, Serialize};

use crate::engine::visit::Visitor;
use crate::http::follow::{Route, fail_seed};
use crate::kinds::address::{BadLine, web_url};
use crate::kinds::kind::Kind;
use crate::{Entry, Profile, http::page};

#[derive(Serialize, Deserialize)]
pub(crate) struct Crawl {
    url: WebUrl,
}

impl Kind for Crawl {
    const NAME: &str = "crawl";
    const PREFIX: Option<&str> = None;

    fn recognises(_: &WebUrl) -> bool {
        true
    }

    fn parse(text: &str) -> Result<Self, BadLine> {
        Ok(Self { url: web_url(text)? })
    }

    fn normal_form(&self) -> String {
        self.url.to_string()
    }

    fn profile(&self, seed: &Seed) -> Profile {
        Profile { is_single_page: seed.depth == 1, gives_web_pages: true, ..Profile::at(&self.url, "link crawl") }
    }

    async fn visit(&self, visit: &mut Visitor, _: Entry) {
        seed(visit, &self.url).await;
    }
}

pub(crate) async fn seed(visit: &mut Visitor, url: &WebUrl) {
    let route = Route::open(page::fetch_kind(&visit.source));
    let miss = page::listed(visit, url, route).await.err();
    fail_seed(visit, url, miss);
}
