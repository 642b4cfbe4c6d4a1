//! The log of answers: writing it and reading it.

use std::time::{Duration, Instant};

use pgtrawl_model::{Answer, Attempt, FailureKind, FetchError, Key, Links, Reply, Request, Retry};
use serde::Serialize;
use tokio_postgres::Row;
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::answers::bodies::body_columns;
use crate::connection::{Param, PoolKind, json, uuid_of};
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
    /// What came back, or what stands in.
    pub answer: Answer,
    /// Counted from 1; 0 for an answer that needed no request.
    pub attempt: u8,
    /// Whether it is the request's answer for this run.
    pub is_final: bool,
    /// Whether the host turned it away.
    pub is_refusal: bool,
}

#[derive(Serialize)]
struct AttemptRow<'a> {
    key: Uuid,
    other_keys: Vec<Uuid>,
    retry_ms: Option<u128>,
    spent: u8,
    attempt: u8,
    requests: u32,
    status: Option<u16>,
    is_refusal: bool,
    worker: Token,
    age_ms: f32,
    elapsed_ms: f32,
    host: &'a str,
    url: &'a str,
    #[serde(rename = "trouble")]
    error: Option<&'a str>,
    failure: Option<FailureKind>,
    lastmod: Option<&'a str>,
    reply: Option<&'a Reply>,
    draws_on_previous: bool,
}

impl<'a> AttemptRow<'a> {
    fn new(worker: Token, outcome: &'a Outcome) -> Self {
        let Outcome { request, spent, attempt, retry_in, .. } = outcome;
        let Answer { reply, error, .. } = &attempt.answer;
        let is_outage = retry_in.is_none() && error.as_ref().is_some_and(|error| !error.is_gone());
        let status = error.as_ref().map_or(reply.as_ref().map(|reply| reply.status), |error| error.status);
        Self {
            key: uuid_of(request.key()),
            other_keys: request.other_keys().into_iter().map(uuid_of).collect(),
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
            error: error.as_ref().map(|error| error.reason.as_str()),
            failure: error.as_ref().map(|error| error.kind),
            lastmod: request.lastmod.as_deref(),
            reply: reply.as_ref(),
            draws_on_previous: attempt.unchanged || is_outage,
        }
    }
}

impl Store {
    /// Records attempts of one run in one transaction. `worker` is the first token that this process had.
    pub async fn record(&self, token: Token, worker: Token, run: RunNo, batch: &[&Outcome]) -> Result<(), StoreError> {
        let rows: Vec<AttemptRow<'_>> = batch.iter().map(|outcome| AttemptRow::new(worker, outcome)).collect();
        let links: Vec<&[u8]> =
            rows.iter().map(|row| row.reply.map_or(&[][..], |reply| reply.links.as_bytes())).collect();
        let (hashes, bodies) = body_columns(batch.iter().flat_map(|outcome| &outcome.attempt.bodies));
        if self.stage_bodies(token, &hashes, &bodies).await? {
            let sql = "select pgtrawl.record($1, $2, $3::jsonb, $4, '{}', '{}') where pgtrawl.hold_bodies($5)";
            let params: [&dyn Param; 5] = [&token.0, &run.0, &json(&rows), &links, &hashes];
            // Without a row, pruning came between, and the bodies go with the answers after all.
            if !self.rows_for(PoolKind::Recording, sql, &params).await?.is_empty() {
                return Ok(());
            }
        }
        let sql = "select pgtrawl.record($1, $2, $3::jsonb, $4, $5, $6)";
        self.rows_for(PoolKind::Recording, sql, &[&token.0, &run.0, &json(&rows), &links, &hashes, &bodies])
            .await
            .map(drop)
    }

    /// The next rows of a run's log.
    pub async fn answers_after(&self, run: RunNo, ordinal: i64, limit: usize) -> Result<Vec<Logged>, StoreError> {
        let sql =
            "select ordinal, key, attempt, is_final, is_refusal, status, trouble, reply, links, url, to_jsonb(failure), earlier
                   from pgtrawl.answers_after($1, $2, $3)";
        self.rows(sql, &[&run.0, &ordinal, &(limit as i32)]).await?.iter().map(logged).collect()
    }

    /// The final answers of those of these requests that have one.
    pub async fn answers_to(&self, run: RunNo, keys: &[Key]) -> Result<Vec<Logged>, StoreError> {
        let keys: Vec<Uuid> = keys.iter().copied().map(uuid_of).collect();
        let sql =
            "select ordinal, key, attempt, is_final, is_refusal, status, trouble, reply, links, url, to_jsonb(failure), earlier
                   from pgtrawl.answers_to($1, $2)";
        self.rows(sql, &[&run.0, &keys]).await?.iter().map(logged).collect()
    }
}

fn logged(row: &Row) -> Result<Logged, StoreError> {
    let status = row.try_get::<_, Option<i16>>(5)?.map(i16::cast_unsigned);
    let kind = row.try_get::<_, Option<Json<FailureKind>>>(10)?.map(|Json(kind)| kind).unwrap_or_default();
    let error = row.try_get::<_, Option<String>>(6)?.map(|reason| FetchError { kind, status, reason });
    let url: &str = row.try_get(9)?;
    let damaged = |cause: String| StoreError::DamagedAnswer { url: url.to_owned(), cause };
    let links = Links::from_bytes(row.try_get::<_, Option<Vec<u8>>>(8)?.unwrap_or_default());
    let links = links.map_err(|error| damaged(error.to_string()))?;
    let reply = row.try_get::<_, Option<Json<Reply>>>(7).map_err(|error| damaged(pgtrawl_model::causes(&error)))?;
    let reply = reply.map(|Json(reply)| Reply { links, ..reply });
    let earlier =
        row.try_get::<_, Option<Json<_>>>("earlier").map_err(|error| damaged(pgtrawl_model::causes(&error)))?;
    Ok(Logged {
        ordinal: row.try_get(0)?,
        key: Key(row.try_get::<_, Uuid>(1)?.into_bytes()),
        answer: Answer { reply, error, earlier: earlier.map(|Json(earlier)| earlier).unwrap_or_default() },
        attempt: row.try_get::<_, i16>(2)? as u8,
        is_final: row.try_get(3)?,
        is_refusal: row.try_get(4)?,
    })
}
