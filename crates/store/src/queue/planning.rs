//! What a run's planner writes: jobs, documents, failures and the ends of walks.

use std::collections::HashSet;
use std::sync::Arc;

use pgtrawl_model::{Document, Failure, FetchKind, Key, PackedBody, Request, SeedOutcome, is_loopback_host};
use serde::Serialize;
use serde_json::{Value, json as object};
use uuid::Uuid;

use crate::answers::bodies::{BodyColumns, distinct};
use crate::connection::{json, uuid_of};
use crate::corpus::documents::DocumentRow;
use crate::{RunNo, Store, StoreError, Token};

/// One visit can give a whole repository's, and a statement is in memory several times over.
const DOCUMENTS_PER_STATEMENT: usize = 2000;

/// A request that the run needs answered.
#[derive(Debug)]
pub struct Ask {
    pub request: Request,
    /// Whether it goes first, and even while its host is being probed.
    pub is_probe: bool,
}

/// All that a planner has to say after a round.
#[derive(Debug, Default)]
pub struct Admission {
    pub asks: Vec<Ask>,
    /// Those that its cursors passed and the run does not have yet, each with its seed's name. A later one replaces an
    /// earlier one at its URL.
    pub documents: Vec<(Arc<str>, Document)>,
    /// The bodies of derived documents.
    pub bodies: Vec<PackedBody>,
    pub failures: Vec<Failure>,
    /// Walks that ended, by their seed's position.
    pub outcomes: Vec<(usize, SeedOutcome)>,
}

/// What a planner has counted.
#[derive(Clone, Copy, Debug, Default)]
pub struct WalkTally {
    /// Entries that are known and have no job yet.
    pub backlog: usize,
    /// Requests that the previous run's pages answered.
    pub reused: usize,
    pub documents: usize,
}

impl Admission {
    /// How many rows it is.
    pub fn len(&self) -> usize {
        self.asks.len() + self.documents.len() + self.failures.len() + self.outcomes.len()
    }

    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[derive(Serialize)]
struct QueueRows<'a> {
    host: &'a str,
    fetch_kind: FetchKind,
    lane: &'a str,
    shard: &'a str,
    lane_cap: Option<u32>,
    is_loopback: bool,
    crawl_delay_ms: u64,
    /// Of the jobs.
    keys: Vec<Uuid>,
    jobs: Vec<JobRow<'a>>,
}

#[derive(Serialize)]
struct JobRow<'a> {
    other_key: Uuid,
    url: &'a str,
    request: String,
    is_probe: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_robots_txt: bool,
}

/// The distinct requests, grouped by queue and otherwise in order, for `add_jobs`.
pub(crate) fn by_queue(asks: &[Ask]) -> String {
    fn queue(request: &Request) -> (&str, FetchKind, &str, &str) {
        let lane = request.lane.as_ref().map_or("", |lane| &lane.name);
        (&request.host, request.fetch_kind, lane, request.shard.as_deref().unwrap_or_default())
    }
    let mut seen = HashSet::new();
    let mut asks: Vec<(Key, &Ask)> =
        asks.iter().map(|ask| (ask.request.key(), ask)).filter(|(key, _)| seen.insert(*key)).collect();
    asks.sort_by(|(_, a), (_, b)| queue(&a.request).cmp(&queue(&b.request)));
    let queues = asks.chunk_by(|(_, a), (_, b)| queue(&a.request) == queue(&b.request)).map(|group| {
        let first = &group[0].1.request;
        let (host, fetch_kind, lane, shard) = queue(first);
        let jobs = group.iter().map(|(_, Ask { request, is_probe })| JobRow {
            other_key: uuid_of(request.other_key()),
            url: &request.url,
            request: json(request),
            is_probe: *is_probe,
            is_robots_txt: request.is_robots_txt,
        });
        QueueRows {
            host,
            fetch_kind,
            lane,
            shard,
            lane_cap: first.lane.as_ref().and_then(|lane| lane.cap),
            is_loopback: is_loopback_host(host),
            crawl_delay_ms: group.iter().filter_map(|(_, ask)| ask.request.crawl_delay_ms).max().unwrap_or(0),
            keys: group.iter().map(|(key, _)| uuid_of(*key)).collect(),
            jobs: jobs.collect(),
        }
    });
    json(&queues.collect::<Vec<_>>())
}

/// The last of each URL, since one statement cannot write a row twice.
fn document_rows(documents: &[(Arc<str>, Document)]) -> String {
    let mut seen = HashSet::new();
    let latest = documents.iter().rev().filter(|(_, document)| seen.insert(&document.url));
    let mut rows: Vec<_> = latest.map(|(seed, document)| DocumentRow::new(document, seed, false)).collect();
    rows.reverse();
    json(&rows)
}

impl Store {
    /// Takes up the planning of a run, and returns the end of its log.
    pub async fn begin_planning(&self, token: Token, run: RunNo) -> Result<i64, StoreError> {
        self.value("select pgtrawl.begin_planning($1, $2)", &[&token.0, &run.0]).await
    }

    /// Writes a round's findings in one transaction, and returns the asked keys that were answered already.
    pub async fn admit(&self, token: Token, run: RunNo, admission: &Admission) -> Result<Vec<Key>, StoreError> {
        let sql = "select pgtrawl.admit($1, $2, $3::jsonb, $4::json, $5::jsonb, $6::jsonb, $7, $8, $9)";
        // The bodies go with the first statement, so that no document is ever without its own.
        let mut bodies = BodyColumns::new(&distinct(admission.bodies.iter()));
        let mut documents = admission.documents.as_slice();
        while documents.len() > DOCUMENTS_PER_STATEMENT {
            let (first, rest) = documents.split_at(DOCUMENTS_PER_STATEMENT);
            let BodyColumns { hashes, starts, bytes } = std::mem::replace(&mut bodies, BodyColumns::new(&[]));
            let first = document_rows(first);
            self.rows(sql, &[&token.0, &run.0, &"[]", &first, &"[]", &"[]", &hashes, &starts, &bytes]).await?;
            documents = rest;
        }
        let failure = |Failure { url, status, reason, stale }: &Failure| object!({"key": uuid_of(Key::of(url)), "url": url, "status": status, "reason": reason, "stale": stale});
        let failures: Vec<Value> = admission.failures.iter().map(failure).collect();
        let outcomes: Vec<Value> = admission
            .outcomes
            .iter()
            .map(|(position, outcome)| object!({"position": position, "outcome": outcome}))
            .collect();
        let [asks, documents, failures, outcomes] =
            [by_queue(&admission.asks), document_rows(documents), json(&failures), json(&outcomes)];
        let BodyColumns { hashes, starts, bytes } = bodies;
        let answered: Vec<Uuid> = self
            .value(sql, &[&token.0, &run.0, &asks, &documents, &failures, &outcomes, &hashes, &starts, &bytes])
            .await?;
        Ok(answered.into_iter().map(|key| Key(key.into_bytes())).collect())
    }

    /// Holds back all of a host's jobs but probes, or lets them go again.
    pub async fn set_probing(&self, token: Token, run: RunNo, host: &str, is_probing: bool) -> Result<(), StoreError> {
        self.rows("select pgtrawl.set_probing($1, $2, $3, $4)", &[&token.0, &run.0, &host, &is_probing]).await.map(drop)
    }

    /// Gives up a host or lane for one run.
    pub async fn trip_breaker(&self, token: Token, run: RunNo, throttle: &str, reason: &str) -> Result<(), StoreError> {
        self.rows("select pgtrawl.trip_breaker($1, $2, $3, $4)", &[&token.0, &run.0, &throttle, &reason])
            .await
            .map(drop)
    }

    /// Gives up, for one run, all jobs of a fetch kind that no worker has.
    pub async fn give_up_fetch_kind(&self, run: RunNo, fetch_kind: FetchKind, reason: &str) -> Result<(), StoreError> {
        let throttle = format!("{} requests", fetch_kind.name());
        self.rows("select pgtrawl.trip_breaker(null, $1, $2, $3)", &[&run.0, &throttle, &reason]).await.map(drop)
    }

    /// Does the planner's periodic chores.
    pub async fn maintain(&self, token: Token, run: RunNo, tally: WalkTally) -> Result<(), StoreError> {
        let [backlog, reused, documents] = [tally.backlog, tally.reused, tally.documents].map(|count| count as i64);
        let sql = "select pgtrawl.maintain($1, $2, $3, $4, $5)";
        self.rows(sql, &[&token.0, &run.0, &backlog, &reused, &documents]).await.map(drop)
    }

    /// Forgets how the walks went, so that they can begin again.
    pub async fn begin_round(&self, token: Token, run: RunNo) -> Result<(), StoreError> {
        self.rows("select pgtrawl.begin_round($1, $2)", &[&token.0, &run.0]).await.map(drop)
    }

    /// Notes that every seed's walk has ended, and takes out the documents that none of them found.
    pub async fn finish_walk(
        &self,
        token: Token,
        run: RunNo,
        unfound: &[Key],
        tally: WalkTally,
    ) -> Result<(), StoreError> {
        let unfound: Vec<Uuid> = unfound.iter().copied().map(uuid_of).collect();
        let [reused, documents] = [tally.reused, tally.documents].map(|count| count as i64);
        let sql = "select pgtrawl.finish_walk($1, $2, $3, $4, $5)";
        self.rows(sql, &[&token.0, &run.0, &unfound, &reused, &documents]).await.map(drop)
    }
}
