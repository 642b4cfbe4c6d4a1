//! A link crawl behind single sign-on.

use pgtrawl_model::{Seed, WebUrl};
use serde::{Deserialize, Serialize};

use crate::engine::visit::Visitor;
use crate::kinds::address::{BadLine, web_url};
use crate::kinds::kind::Kind;
use crate::{Entry, Profile, kinds::crawl};

#[derive(Serialize, Deserialize)]
pub(crate) struct SignedInCrawl {
    url: WebUrl,
}

impl Kind for SignedInCrawl {
    const NAME: &str = "sso";
    const PREFIX: Option<&str> = Some("sso-");

    fn parse(text: &str) -> Result<Self, BadLine> {
        Ok(Self { url: web_url(text)? })
    }

    fn normal_form(&self) -> String {
        self.url.to_string()
    }

    fn profile(&self, seed: &Seed) -> Profile {
        let profile = Profile::at(&self.url, "link crawl behind single sign-on");
        Profile { is_signed_in: true, is_single_page: seed.depth == 1, gives_web_pages: true, ..profile }
    }

    async fn visit(&self, visit: &mut Visitor, _: Entry) {
        crawl::seed(visit, &self.url).await;
    }
}
