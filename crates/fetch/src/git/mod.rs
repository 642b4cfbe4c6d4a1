//! Fetches the files of one commit with the `git` program, unless the previous run has that commit already.

mod access;
mod bare_repository;
mod contents;
mod forge;
mod listing;

use std::path::PathBuf;
use std::time::Duration;

use pgtrawl_model::{Attempt, FailureKind, PackedBody, Reply, WebUrl};
use pgtrawl_sources::files::Skip;
use pgtrawl_sources::git::{DEFAULT_BRANCH, Forge, Layout, Snapshot};

use crate::http::{Deadline, Http};
use crate::job_client::JobClient;
use crate::process_group::find_program;
use crate::{FetchContext, Fetched, final_failure};
use access::{Access, Grant};
use bare_repository::BareRepository;
use contents::{Contents, Selection};
use listing::Tip;

/// The header of a reply that names the kind of forge, so that it is asked only once.
const FORGE: &str = "forge";

/// The requests that git sends for each step.
struct Cost {
    lookup: u32,
    download: u32,
}

/// Each step asks for the capabilities and then the refs, and a download for the pack too.
const OVER_HTTP: Cost = Cost { lookup: 2, download: 3 };
/// Over SSH, a step is one connection.
const OTHERWISE: Cost = Cost { lookup: 1, download: 1 };

pub(crate) struct Git {
    program: PathBuf,
}

impl Git {
    pub(crate) fn find() -> Option<Self> {
        find_program("git").map(|program| Self { program })
    }

    pub(crate) async fn fetch(&self, http: &Http, context: FetchContext<'_>) -> Fetched {
        let mut client = JobClient::new(http, context);
        let result = self.snapshot(&mut client).await;
        client.finish(result)
    }

    async fn snapshot(&self, client: &mut JobClient<'_>) -> Result<Fetched, Box<Attempt>> {
        let JobClient { http, context, .. } = *client;
        let remote = context.request.url.as_str();
        let limits = &context.config.limits;
        let timeout = Duration::from_millis(limits.timeout_ms);
        let url = WebUrl::parse(remote).ok();
        let (Grant { config, is_dumb, forge }, cost) = match &url {
            Some(url) => match access::negotiate(client, url).await? {
                Access::Granted(grant) => (grant, OVER_HTTP),
                Access::Moved(reply) => return Ok(Attempt::new((*reply).into(), Vec::new()).into()),
            },
            None => (Grant::default(), OTHERWISE),
        };
        let remembered = || serde_json::from_str(context.prior()?.header(FORGE)?).ok();
        let forge = match (forge.or_else(|| Forge::named_by(&context.request.host)).or_else(remembered), &url) {
            (None, Some(url)) => forge::ask(client, url).await?,
            (known, _) => known.filter(|_| !remote.starts_with("file:")),
        };
        let repository = BareRepository::new(&self.program, config, limits.max_bytes)?;
        let deadline = Deadline::start(timeout);
        let wanted = context.request.variant.as_deref().unwrap_or(DEFAULT_BRANCH);
        client.pay(&context.request.host, cost.lookup).await?;
        let mut tip = deadline.within(look_up(&repository, remote, wanted)).await??;
        let now = head(&tip, forge);
        let is_current = |prior: &&Reply| (&prior.etag, &prior.headers) == (&now.etag, &now.headers);
        if let Some(prior) = context.prior().filter(is_current) {
            return Ok(Attempt { unchanged: true, ..Attempt::new(prior.clone().into(), Vec::new()) }.into());
        }
        if context.request.look_only {
            return Ok(Attempt::new(
                Reply { status: 200, etag: Some(tip.commit), ..Reply::default() }.into(),
                Vec::new(),
            )
            .into());
        }
        client.pay(&context.request.host, cost.download).await?;
        // The ref may have moved since the lookup.
        tip.commit = deadline.within(repository.download(remote, &tip.full_name, &tip.commit, is_dumb)).await??;
        if is_dumb {
            // Each file was a request, and how many there are shows only now.
            client.pay(&context.request.host, repository.downloads().count() as u32).await?;
        }
        let selection = deadline
            .within(Selection::of(&repository, &tip.commit, &context.request.tool_folders, limits.max_bytes))
            .await??;
        let reservation = http.memory_budget.reserve(selection.bytes(limits.max_bytes)).await;
        let layout = selection.layout.clone();
        let contents = selection.read(&repository, limits).await?;
        Ok(Fetched::deferred(contents.files.len() << 10, reservation, move || pack(tip, forge, layout, contents)))
    }
}

async fn look_up(repository: &BareRepository<'_>, remote: &str, wanted: &str) -> Result<Tip, Box<Attempt>> {
    let (output, absence) = if wanted == DEFAULT_BRANCH {
        let output = repository.run(&["ls-remote", "--symref", "--", remote, wanted]).await?;
        (output, "it has no default branch; push a commit, or name a branch with /tree/NAME".to_owned())
    } else {
        let peeled = format!("{wanted}^{{}}");
        let output = repository.run(&["ls-remote", "--heads", "--tags", "--", remote, wanted, &peeled]).await?;
        (output, format!("it has no branch or tag {wanted}; after /tree/, name one, without a folder"))
    };
    listing::tip(&output, wanted).ok_or_else(|| final_failure(FailureKind::Git, absence))
}

/// A reply without its bodies. It holds all that decides the documents, so an equal one needs no download.
fn head(tip: &Tip, forge: Option<Forge>) -> Reply {
    let headers = [
        ("ref", format!("{} {}", tip.full_name, tip.name)),
        ("reader", Snapshot::READER.to_string()),
        (FORGE, serde_json::json!(forge).to_string()),
    ];
    Reply {
        status: 200,
        content_type: "application/json".to_owned(),
        etag: Some(tip.commit.clone()),
        headers: headers.map(|(name, value)| (name.to_owned(), value)).into(),
        ..Reply::default()
    }
}

fn pack(tip: Tip, forge: Option<Forge>, layout: Layout, Contents { files, skipped, bodies }: Contents) -> Attempt {
    let mut reply = Reply { parts: bodies.keys().copied().collect(), ..head(&tip, forge) };
    // The next run may have room for more of the same commit.
    reply.etag.take_if(|_| skipped.iter().any(|(_, skip)| *skip == Skip::NoRoom));
    let reference = tip.name;
    let is_tag = tip.full_name.starts_with("refs/tags/");
    let snapshot = Snapshot { reference, is_tag, forge, layout, files, skipped };
    let listing = PackedBody::new(&serde_json::to_vec(&snapshot).expect("a snapshot is plain data"));
    Attempt::new(Reply { body: Some(listing.id), ..reply }.into(), bodies.into_values().chain([listing]).collect())
}
