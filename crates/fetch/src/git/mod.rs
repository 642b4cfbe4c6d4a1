//! Fetches the files of one commit with the `git` program, unless the previous run has that commit already.

mod access;
mod listing;
mod scratch;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use pgtrawl_model::{Attempt, FailureKind, PackedBody, Reply, WebUrl};
use pgtrawl_sources::{CommittedFile, DEFAULT_BRANCH, Layout, MKDOCS_FILES, Snapshot};

use crate::http::{Clock, Http, too_large};
use crate::process_group::find_program;
use crate::relay::Relay;
use crate::{FetchContext, Fetched, final_failure};
use access::Access;
use listing::{Blob, Tip};
use scratch::Scratch;

/// The header of a reply that names the branch, whose renaming changes the documents' URLs.
const REF: &str = "ref";
const MAX_MKDOCS_BYTES: u64 = 1 << 20;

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

/// The files of a commit that are worth reading.
struct Selection {
    layout: Layout,
    blobs: Vec<Blob>,
}

impl Git {
    pub(crate) fn find() -> Option<Self> {
        find_program("git").map(|program| Self { program })
    }

    pub(crate) async fn fetch(&self, http: &Http, context: FetchContext<'_>) -> Fetched {
        let mut relay = Relay::new(http, context);
        let result = self.snapshot(&mut relay).await;
        relay.finish(result)
    }

    async fn snapshot(&self, relay: &mut Relay<'_>) -> Result<Fetched, Box<Attempt>> {
        let Relay { http, context, .. } = *relay;
        let (remote, limits) = (context.request.url.as_str(), &context.config.limits);
        let timeout = Duration::from_millis(limits.timeout_ms);
        let (config, cost) = match WebUrl::parse(remote) {
            Ok(url) => match access::negotiate(relay, &url).await? {
                Access::Granted(config) => (config, OVER_HTTP),
                Access::Moved(reply) => return Ok(Attempt::new((*reply).into(), Vec::new()).into()),
            },
            Err(_) => (Vec::new(), OTHERWISE),
        };
        let (scratch, clock) = (Scratch::new(&self.program, config, limits.max_bytes)?, Clock::start(timeout));
        let wanted = context.request.variant.as_deref().unwrap_or(DEFAULT_BRANCH);
        relay.pay(&context.request.host, cost.lookup).await?;
        let mut tip = clock.within(look_up(&scratch, remote, wanted)).await??;
        let is_current = |prior: &&Reply| (&prior.etag, &prior.headers) == (&head(&tip).etag, &head(&tip).headers);
        if let Some(prior) = context.prior.filter(is_current) {
            return Ok(Attempt { unchanged: true, ..Attempt::new(prior.clone().into(), Vec::new()) }.into());
        }
        relay.pay(&context.request.host, cost.download).await?;
        // The ref may have moved since the lookup.
        tip.commit = clock.within(scratch.download(remote, &tip.full_name, &tip.commit)).await??;
        let selection = clock.within(select(&scratch, &tip.commit)).await??;
        let bytes = selection.blobs.iter().fold(0_u64, |sum, blob| sum.saturating_add(blob.bytes));
        if bytes > limits.max_bytes {
            return Err(too_large(limits.max_bytes));
        }
        let reservation = http.memory_budget.reserve(bytes).await;
        // Waiting for memory is our delay, so the clock starts again.
        let reading = scratch.read_blobs(selection.blobs.iter().map(|blob| blob.id.as_str()), bytes);
        let contents = Clock::start(timeout).within(reading).await??;
        Ok(Fetched::deferred(bytes as usize, reservation, move || pack(tip, selection, &contents)))
    }
}

async fn look_up(scratch: &Scratch<'_>, remote: &str, wanted: &str) -> Result<Tip, Box<Attempt>> {
    let (output, absence) = if wanted == DEFAULT_BRANCH {
        let output = scratch.run(&["ls-remote", "--symref", "--", remote, wanted]).await?;
        (output, "it has no default branch; push a commit, or name a branch with /tree/NAME".to_owned())
    } else {
        let peeled = format!("{wanted}^{{}}");
        let output = scratch.run(&["ls-remote", "--heads", "--tags", "--", remote, wanted, &peeled]).await?;
        (output, format!("it has no branch or tag {wanted}; after /tree/, name one, without a folder"))
    };
    listing::tip(&output, wanted).ok_or_else(|| final_failure(FailureKind::Git, absence))
}

async fn select(scratch: &Scratch<'_>, commit: &str) -> Result<Selection, Box<Attempt>> {
    let mut blobs = listing::blobs(&scratch.run(&["ls-tree", "-r", "-l", "-z", commit]).await?);
    let mkdocs = MKDOCS_FILES.iter().find_map(|name| blobs.iter().find(|blob| blob.path == *name));
    let layout = match mkdocs.filter(|blob| blob.bytes <= MAX_MKDOCS_BYTES) {
        Some(blob) => Layout::new(&scratch.run(&["cat-file", "blob", &blob.id]).await?),
        None => Layout::new(b""),
    };
    blobs.retain(|blob| layout.may_keep(&blob.path, blob.bytes));
    Ok(Selection { layout, blobs })
}

/// A reply without its bodies.
fn head(tip: &Tip) -> Reply {
    Reply {
        status: 200,
        content_type: "application/json".to_owned(),
        etag: Some(tip.commit.clone()),
        headers: vec![(REF.to_owned(), tip.name.clone())],
        ..Reply::default()
    }
}

/// `contents` is what [`Scratch::read_blobs`] gave for the selection.
fn pack(tip: Tip, Selection { layout, blobs }: Selection, mut contents: &[u8]) -> Attempt {
    let (mut files, mut bodies) = (Vec::new(), BTreeMap::new());
    for Blob { path, bytes, .. } in blobs {
        let (framed, rest) = contents.split_at(bytes as usize + 2);
        let content = &framed[1..framed.len() - 1];
        contents = rest;
        if layout.keeps(&path, content) {
            let body = PackedBody::new(content);
            files.push(CommittedFile { path, body: body.id });
            bodies.insert(body.id.sha256, body);
        }
    }
    let reply = Reply { parts: bodies.keys().copied().collect(), ..head(&tip) };
    let snapshot = Snapshot { reference: tip.name, layout, files };
    let listing = PackedBody::new(&serde_json::to_vec(&snapshot).expect("a snapshot is plain data"));
    Attempt::new(Reply { body: Some(listing.id), ..reply }.into(), bodies.into_values().chain([listing]).collect())
}
