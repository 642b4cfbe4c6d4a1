//! Confluence, in the Cloud and on Data Center: a space's pages and blog posts, with their comments and files.

mod line;
mod page;
mod restrictions;
mod storage;

use std::collections::HashMap;

use pgtrawl_model::{SourceKind, WebUrl};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::collection::paging::{Page, param, with_param};
use crate::collection::{
    Api, Collection, Confirmation, Content, Endpoint, Fault, Identity, Listed, Listing, Outcome, Paging, Record, Root,
    encode, version_of,
};
use crate::kinds::address::BadLine;
use line::Place;
use restrictions::{READERS, Tree};

const PAGE_VIEW: &str = "pages/viewpage.action?pageId=";
const NEXT: Paging<'static> = Paging::Own(next_page);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Space {
    root: Root,
    place: Place,
    /// Where calls go in place of the root. Atlassian's scoped tokens need that.
    endpoint: Option<Root>,
}

#[derive(Default)]
pub(crate) struct Server {
    key: String,
    /// The space's id in the second version of the API, which only the Cloud has.
    cloud_id: Option<String>,
    tree: Tree,
}

pub(crate) struct Item {
    id: String,
    /// None where the listing lacks it.
    is_blog_post: Option<bool>,
}

impl Collection for Space {
    type Server = Server;
    type Item = Item;
    const NAME: &str = "confluence";
    const PREFIX: &str = "confluence-";
    const LABEL: &str = "Confluence space";
    const SETTINGS: &[&str] = &["restricted-labels", "endpoint"];
    const SOURCE: SourceKind = SourceKind::Confluence;
    const CONFIRMATION: Confirmation = Confirmation::Read;

    fn parse(text: &str) -> Result<Self, BadLine> {
        let (root, place) = line::parse(text)?;
        Ok(Self { root, place, endpoint: None })
    }

    fn normal_form(&self) -> String {
        match &self.place {
            Place::Space(key) => format!("{}spaces/{key}", self.root.0),
            Place::SpaceOf(page) => self.page_of(&page.to_string()),
        }
    }

    fn endpoint(&self) -> Endpoint {
        let identity = Identity { call: "rest/api/user/current", pointer: "/type" };
        Endpoint { identity: Some(identity), ..Endpoint::at(&self.endpoint.as_ref().unwrap_or(&self.root).0) }
    }

    async fn list(&self, api: &mut Api<'_>, listing: &mut Listing<Self>) -> Outcome {
        let Listing { server, items, .. } = listing;
        *server = self.find(api).await?;
        let Server { key, cloud_id, tree } = server;
        let search = |types: &str| {
            format!("rest/api/content/search?cql={}", encode(&format!("space=\"{key}\" and type in ({types})")))
        };
        for (name, is_blog_post) in [("page", false), ("blogpost", true)] {
            let call = match cloud_id {
                Some(id) => format!("api/v2/spaces/{id}/{name}s?status=current&sort=id&limit=250"),
                None => {
                    let query = format!("spaceKey={}&type={name}&status=current&limit=200", encode(key));
                    format!("rest/api/content?{query}&expand=version,ancestors,{READERS}")
                }
            };
            api.each_record(&call, "/results", NEXT, |row| {
                let id = row.id("/id")?;
                tree.learn_place(&id, row);
                tree.learn_readers(id.clone(), row);
                let listed = Listed::new(self.page_of(&id), Item { id, is_blog_post: Some(is_blog_post) });
                items.push(Listed { version: Some(row.version(&["/version/number", "/title"])), ..listed });
                Ok(())
            })
            .await?;
        }
        if cloud_id.is_some() {
            let call = format!("{}&limit=200&expand={READERS}", search("page,blogpost,folder"));
            api.each_record(&call, "/results", NEXT, |row| row.id("/id").map(|id| tree.learn_readers(id, row))).await?;
        }
        // Comments and files have versions of their own, which move no page's.
        let mut children = HashMap::<String, Vec<String>>::new();
        let call = format!("{}&limit=200&expand=version,container", search("comment,attachment"));
        api.each_record(&call, "/results", NEXT, |row| {
            let version = row.version(&["/id", "/version/number", "/title"]);
            children.entry(row.text("/container/id")).or_default().push(version);
            Ok(())
        })
        .await?;
        for listed in items {
            listed.is_restricted = tree.is_restricted(api, &listed.item.id, &Value::Null).await?;
            let mut parts = children.remove(&listed.item.id).unwrap_or_default();
            parts.sort();
            parts.extend([listed.version.take().unwrap_or_default(), listed.is_restricted.to_string()]);
            listed.version = Some(version_of(parts));
        }
        Ok(())
    }

    async fn read(&self, api: &mut Api<'_>, server: &Server, listed: &Listed<Item>, content: &mut Content) -> Outcome {
        page::read(api, &self.root.0, server, listed, content).await
    }

    fn item_at(&self, url: &str) -> Option<Item> {
        let id: u64 = url.strip_prefix(&self.page_of(""))?.parse().ok()?;
        Some(Item { id: id.to_string(), is_blog_post: None })
    }
}

impl Space {
    /// The page's usual address holds its title, and so would change with that.
    fn page_of(&self, id: &str) -> String {
        format!("{}{PAGE_VIEW}{id}", self.root.0)
    }

    /// A page is found by a search, since that is the one way which both kinds of server have.
    async fn find(&self, api: &Api<'_>) -> Outcome<Server> {
        let key = match &self.place {
            Place::Space(key) => crate::files::unescape(key).into_owned(),
            Place::SpaceOf(page) => {
                let missing = format!("there is no page {page} that the account may read; name its space instead");
                let found =
                    api.find(&format!("rest/api/content/search?cql=id%3D{page}&expand=space"), &missing).await?;
                found.at("/results/0/space/key").as_str().ok_or_else(|| Fault::unreadable(&missing))?.to_owned()
            }
        };
        let missing = format!("there is no space {key} that the account may read; check its key and the address");
        let (space, cloud_id) = match api.json(&format!("api/v2/spaces?keys={}", encode(&key))).await {
            Ok(spaces) if spaces.has("/results") => {
                let id = spaces.id("/results/0/id").map_err(|_| Fault::unreadable(&missing))?;
                (spaces.at("/results/0").clone(), Some(id))
            }
            // Data Center has no such call, and may answer it with a login page. A server's error tells nothing.
            Err(Fault::Outage(error)) if error.status.is_some_and(|status| status >= 429) => {
                return Err(Fault::Outage(error));
            }
            _ => (api.find(&format!("rest/api/space/{}", encode(&key)), &missing).await?, None),
        };
        // The line may have the key in another case, or an alias of it.
        let key = space.at("/key").as_str().map_or(key, str::to_owned);
        Ok(Server { key, cloud_id, tree: Tree::default() })
    }
}

/// The next link's path is relative to a base that differs between calls, so only its query is taken.
fn next_page(page: &Page<'_>) -> Option<WebUrl> {
    let link = page.answer.text("/_links/next");
    let next = page.url.join(&link[link.find('?')?..]).ok()?;
    if page.records.is_empty() || param(&next, "start").is_none() || param(&next, "cursor").is_some() {
        return Some(next);
    }
    // A server that caps `limit` may still advance `start` by what was asked for.
    let start = page.param("start").and_then(|start| start.parse().ok()).unwrap_or(0_usize);
    with_param(&next, "start", &start.saturating_add(page.records.len()).to_string()).ok()
}
