//! Tries each source's first page. It is the reference loop on the live network, cut short, so it knows no kind of source.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use futures_util::{StreamExt, TryStreamExt, stream};
use pgtrawl_fetch::Fetcher;
use pgtrawl_model::{Answer, BodyRef, FetchKind, Limits, PackedBody, Request, RunConfig, Seed, printable};
use pgtrawl_reference::{Answers, Network, NetworkError, Upcoming, walk};
use pgtrawl_sources::{Bodies, RunContext, Step, profile_of};
use serde::Serialize;

use crate::error::PipelineError;
use crate::humanize::count;

#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    pub source: String,
    pub ok: bool,
    /// What was found, or why nothing was.
    pub detail: String,
}

/// After a failure a source may try another address, as a logbook does.
const MAX_PAGES: u8 = 3;
/// An API is asked who we are and what it is, before it can tell whether it has the project.
const MAX_CALLS: u8 = 5;

type Verdict = Result<String, String>;

/// In the order of the sources' names.
pub async fn probe(seeds: Vec<Seed>, config: &RunConfig, fetcher: &Fetcher) -> Result<Vec<Probe>, PipelineError> {
    let config =
        &RunConfig { limits: Limits { budget: None, deadline_ms: None, ..config.limits.clone() }, ..config.clone() };
    let context = &RunContext::new(config.rules.clone());
    // Each host's sources go one after another. So do all that sign in, so that a wrong password is tried once.
    let mut groups = BTreeMap::<_, Vec<Seed>>::new();
    for seed in seeds {
        let profile = profile_of(&seed);
        groups.entry(profile.host.filter(|_| !profile.is_signed_in)).or_default().push(seed);
    }
    // Every group could be redirected to the same host.
    let at_once = config.limits.hosts.values().filter_map(|host| host.cap).fold(config.limits.per_host, u32::min);
    let groups = stream::iter(groups.into_values()).map(|seeds| async move {
        let mut network = Network::new(fetcher, config)?;
        let mut probes = Vec::new();
        for seed in seeds {
            let source = seed.name.clone();
            let verdict = first_page(seed, context.clone(), &mut network).await?;
            probes.push(Probe {
                source,
                ok: verdict.is_ok(),
                detail: printable(&verdict.unwrap_or_else(|reason| reason)),
            });
        }
        Ok::<_, NetworkError>(probes)
    });
    let mut probes = groups.buffer_unordered(fetcher.max_concurrency().min(at_once as usize)).try_concat().await?;
    probes.sort_by(|a, b| a.source.cmp(&b.source));
    Ok(probes)
}

async fn first_page(seed: Seed, context: RunContext, network: &mut Network<'_>) -> Result<Verdict, NetworkError> {
    let address = profile_of(&seed).address;
    let verdict = OnceLock::new();
    let mut answers = FirstPage { network, verdict: &verdict, first: None, pages: 0 };
    let walked = walk(std::slice::from_ref(&seed), context, &mut answers, |visited| {
        verdict.get_or_init(|| judge(visited.step, &address));
    });
    if let Err(Stop::Failed(error)) = walked.await {
        return Err(error);
    }
    let first = answers.first;
    Ok(verdict.into_inner().or(first).unwrap_or_else(|| Err("it asks for nothing".to_owned())))
}

/// `step` is that of the seed's own visit.
fn judge(step: &Step, address: &str) -> Verdict {
    match (&step.seed_failure, &step.documents[..]) {
        (Some(reason), _) => Err(reason.clone()),
        (None, []) if step.next.is_empty() => Err("it answers, but gives no document".to_owned()),
        (None, []) => Ok(format!("it leads to {}", count(step.next.len() as u64, "item"))),
        (None, [document]) => {
            let landing = if document.url == address { String::new() } else { format!(", at {}", document.url) };
            Ok(format!("{}, {}{landing}", document.content_type, count(document.body.bytes, "byte")))
        }
        (None, documents) => Ok(count(documents.len() as u64, "document")),
    }
}

/// Lets robots.txt, redirects and one good page through, and stops the walk when it asks for more.
struct FirstPage<'p, 'n> {
    network: &'p mut Network<'n>,
    /// Set once the seed's visit has ended.
    verdict: &'p OnceLock<Verdict>,
    /// What the first page shows, for a visit that wants several.
    first: Option<Verdict>,
    pages: u8,
}

enum Stop {
    Enough,
    Failed(NetworkError),
}

impl Bodies for FirstPage<'_, '_> {
    type Error = Stop;

    async fn body(&mut self, id: BodyRef) -> Result<Vec<u8>, Stop> {
        self.network.body(id).await.map_err(Stop::Failed)
    }
}

impl Answers for FirstPage<'_, '_> {
    async fn answer(&mut self, request: &Request, upcoming: &Upcoming<'_>) -> Result<Arc<Answer>, Stop> {
        let is_sent = request.is_sent();
        let has_enough = match request.api {
            Some(_) if request.crawl_delay_ms.is_none() => self.pages >= MAX_CALLS && matches!(self.first, Some(Ok(_))),
            _ => matches!(self.first, Some(Ok(_))) || self.pages >= MAX_PAGES,
        };
        if self.verdict.get().is_some() || (is_sent && has_enough) {
            return Err(Stop::Enough);
        }
        let request = Request { attempts: 1, look_only: true, ..request.clone() };
        let answer = self.network.answer(&request, upcoming).await.map_err(Stop::Failed)?;
        let location = answer.reply.as_ref().and_then(|reply| reply.location.clone());
        self.pages += u8::from(is_sent && !request.is_robots_txt && location.is_none());
        match &answer.error {
            _ if request.is_robots_txt => {}
            Some(error) => self.first = Some(Err(error.reason.clone())),
            None if location.is_some() => {}
            None if request.fetch_kind == FetchKind::Git => {
                let commit = answer.reply.as_ref().and_then(|reply| reply.etag.as_deref()).unwrap_or_default();
                self.first = Some(Ok(format!("at commit {commit:.12}")));
                return Err(Stop::Enough);
            }
            None => self.first = Some(Ok("its first page is good, and leads to more".to_owned())),
        }
        Ok(answer)
    }

    fn keep(&mut self, _: PackedBody) -> Result<(), Stop> {
        Ok(())
    }
}
