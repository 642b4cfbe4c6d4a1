//! The log of answers: writing it and reading it.

use std::ops::Not;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_model::{Answer, Attempt, Digest, FailureKind, Key, Request, Retry};
use serde::Serialize;
use tokio_postgres::Row;
use uuid::Uuid;

use crate::answers::bodies::{BodyColumns, distinct};
use crate::answers::pages::{AFTER_PAGES, base_in, own_in};
use crate::connection::{Param, PoolKind, json, key_at, uuid_of};
use crate::{RunNo, Store, StoreError, Token};

/// An attempt that is ready to be recorded.
#[derive(Debug)]
pub struct Outcome {
    pub request: Request,
    /// Attempts spent before this one.
    pub spent: u8,
    pub attempt: Attempt,
    /// When the job is due again, unless this answer is final.
    pub retry_in: Option<Duration>,
    /// When the request went out.
    pub started: Instant,
    /// How long the host took.
    pub elapsed: Duration,
}

/// A row of the log.
#[derive(Debug)]
pub struct Logged {
    pub ordinal: i64,
    pub key: Key,
    /// What came back, or what stands in. None if the request will be tried again.
    pub answer: Option<Arc<Answer>>,
    /// Why this attempt gave no reply.
    pub error: Option<String>,
    /// Counted from 1; 0 for an answer that needed no request.
    pub attempt: u8,
    /// Whether the host turned it away.
    pub is_refusal: bool,
}

/// Postgres pays for each field that it parses, so the usual values are left out.
#[derive(Serialize)]
struct AttemptRow<'a> {
    key: Uuid,
    other_key: Uuid,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_ms: Option<u128>,
    spent: u8,
    attempt: u8,
    requests: u32,
    status: Option<u16>,
    #[serde(skip_serializing_if = "Not::not")]
    is_refusal: bool,
    worker: Token,
    age_ms: f32,
    elapsed_ms: f32,
    host: &'a str,
    url: &'a str,
    #[serde(skip_serializing_if = "Not::not")]
    is_robots_txt: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<FailureKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lastmod: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Digest>,
    #[serde(skip_serializing_if = "Not::not")]
    has_parts: bool,
    /// The previous run's body and links go on.
    #[serde(skip_serializing_if = "Not::not")]
    reuses_base: bool,
    #[serde(skip_serializing_if = "Not::not")]
    is_download: bool,
}

impl<'a> AttemptRow<'a> {
    fn new(worker: Token, outcome: &'a Outcome) -> Self {
        let Outcome { request, spent, attempt, retry_in, .. } = outcome;
        let Answer { reply, error, .. } = &attempt.answer;
        let is_outage = retry_in.is_none() && error.as_ref().is_some_and(|error| !error.is_gone());
        let status = error.as_ref().map_or(reply.as_ref().map(|reply| reply.status), |error| error.status);
        Self {
            key: uuid_of(request.key()),
            other_key: uuid_of(request.other_key()),
            retry_ms: retry_in.map(|wait| wait.as_millis()),
            spent: spent + u8::from(attempt.retry == Retry::Counted),
            attempt: spent + 1,
            requests: attempt.requests,
            status: if attempt.unchanged { Some(304) } else { status },
            is_refusal: attempt.refused,
            worker,
            age_ms: outcome.started.elapsed().as_secs_f32() * 1000.0,
            elapsed_ms: outcome.elapsed.as_secs_f32() * 1000.0,
            host: &request.host,
            url: &request.url,
            is_robots_txt: request.is_robots_txt,
            error: error.as_ref().map(|error| error.reason.as_str()),
            failure: error.as_ref().map(|error| error.kind),
            lastmod: request.lastmod_at.and(request.lastmod.as_deref()),
            body: reply.as_ref().and_then(|reply| Some(reply.body?.sha256)),
            has_parts: reply.as_ref().is_some_and(|reply| !reply.parts.is_empty()),
            reuses_base: attempt.unchanged || attempt.has_known_body || is_outage,
            is_download: attempt.has_known_body,
        }
    }
}

impl Store {
    /// Records attempts of one run in one transaction. `worker` is the first token that this process had.
    pub async fn record(&self, token: Token, worker: Token, run: RunNo, batch: &[&Outcome]) -> Result<(), StoreError> {
        let rows: Vec<AttemptRow<'_>> = batch.iter().map(|outcome| AttemptRow::new(worker, outcome)).collect();
        let settled: Vec<Uuid> = rows.iter().filter(|row| row.retry_ms.is_none()).map(|row| row.key).collect();
        let replies = batch.iter().map(|outcome| outcome.attempt.answer.reply.as_ref());
        let links: Vec<&[u8]> =
            replies.clone().map(|reply| reply.map_or(&[][..], |reply| reply.links.as_bytes())).collect();
        let replies: Vec<Option<String>> = replies.map(|reply| reply.map(json)).collect();
        let rows = json(&rows);
        let bodies = distinct(batch.iter().flat_map(|outcome| &outcome.attempt.bodies));
        let mut staged = if self.stage_bodies(token, &bodies).await? { bodies.len() } else { 0 };
        loop {
            let ahead: Vec<&[u8]> = bodies[..staged].iter().map(|body| &body.id.sha256.0[..]).collect();
            let BodyColumns { hashes, starts, bytes } = BodyColumns::new(&bodies[staged..]);
            let sql = "call pgtrawl.record($1, $2, $3, $4::json, $5, $6, $7, $8, $9, $10, null)";
            let params: [&dyn Param; 10] =
                [&token.0, &run.0, &settled, &rows, &replies, &links, &ahead, &hashes, &starts, &bytes];
            if self.via(PoolKind::Recording).value(sql, &params).await? {
                return Ok(());
            }
            // Pruning came between, so the bodies go with the answers after all.
            staged = 0;
        }
    }

    /// The next rows of a run's log.
    pub async fn answers_after(&self, run: RunNo, ordinal: i64, limit: usize) -> Result<Vec<Logged>, StoreError> {
        let sql = "select * from pgtrawl.answers_after($1, $2, $3)";
        self.rows(sql, &[&run.0, &ordinal, &(limit as i32)]).await?.iter().map(logged).collect()
    }
}

fn logged(row: &Row) -> Result<Logged, StoreError> {
    let url: &str = row.try_get(AFTER_PAGES + 2)?;
    let is_final: bool = row.try_get(AFTER_PAGES + 4)?;
    Ok(Logged {
        ordinal: row.try_get(AFTER_PAGES)?,
        key: key_at(row, AFTER_PAGES + 1)?,
        answer: is_final.then(|| own_in(row, base_in(row)?.as_ref(), url)).transpose()?,
        attempt: row.try_get::<_, i16>(AFTER_PAGES + 3)? as u8,
        is_refusal: row.try_get(AFTER_PAGES + 5)?,
        error: row.try_get(AFTER_PAGES + 6)?,
    })
}
