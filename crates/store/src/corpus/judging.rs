//! What judging a night reads and writes: the documents that went missing, the clocks, and the corpus that results.

use std::collections::HashMap;

use jiff::Timestamp;
use pgtrawl_model::{BodyRef, Cause, Clock, Document, History, Key, LeftOut, Removal, Request, Seed, Subject};
use serde::{Deserialize, Serialize};
use serde_json::json as object;
use uuid::Uuid;

use crate::connection::{Param, json, uuid_of};
use crate::corpus::documents::DocumentRow;
use crate::{Run, RunNo, Store, StoreError};

/// A document of the previous run that is not one of this run.
#[derive(Debug, Deserialize)]
pub struct Missing {
    pub url: String,
    #[serde(flatten)]
    pub body: BodyRef,
    pub content_type: String,
    /// The position of the seed that gave it.
    pub seed: usize,
    /// Where it is a file of a repository.
    pub repo_path: Option<String>,
    pub is_restricted: bool,
}

/// What becomes of a verified set.
#[derive(Debug)]
pub struct Judgement<'a> {
    /// By the positions that documents name.
    pub seeds: &'a [Seed],
    /// How many the corpus has.
    pub documents: u64,
    /// The documents whose labels or aliases are not stored yet, each with whether it is left out.
    pub revised: Vec<(&'a Document, bool)>,
    pub left_out: &'a [LeftOut],
    /// Missing documents that stay for now.
    pub kept: &'a [String],
    /// The others.
    pub removals: &'a [(String, Removal)],
    pub clocks: &'a [Clock],
    /// The requests for which the previous run's reply counted. Each has its `fallback_reason`.
    pub stand_ins: Vec<&'a Request>,
    /// The previous run's pages that no walk asked for.
    pub unread: &'a [Key],
}

/// What a judged run keeps stale, holds suspect and leaves out.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Staleness {
    /// The largest few.
    pub groups: Vec<StaleGroup>,
    pub group_count: u64,
    pub suspect_pages: u64,
    /// Malformed lines among them.
    pub suspect_sources: u64,
    /// Documents that stay because their source is suspect.
    pub kept: u64,
    pub omissions: Vec<OmissionCount>,
}

/// How much a run leaves out for one cause.
#[derive(Clone, Debug, Deserialize)]
pub struct OmissionCount {
    pub cause: Cause,
    pub count: u64,
    /// The first URL, and its detail.
    pub example: (String, String),
}

/// A source, a line, or the failing or the suspect pages of one host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StaleGroup {
    pub subject: Subject,
    /// For pages, their host.
    pub name: String,
    pub is_suspect: bool,
    pub count: u64,
    /// How many stand in.
    pub documents: u64,
    /// The first of its members, whose evidence this is.
    pub example: String,
    pub evidence: String,
    pub since: Timestamp,
    /// When the first of them is believed, or expires.
    pub until: Option<Timestamp>,
}

fn key_of(url: &str) -> Uuid {
    uuid_of(Key::of(url))
}

impl Store {
    /// When the run opened, and the clocks that it inherited then.
    pub async fn history(&self, run: RunNo) -> Result<History, StoreError> {
        let sql = "select json_build_array(started_at, judged_as_of,
                                           array(select c from pgtrawl.clocks c where run = $1 and is_inherited),
                                           (select coalesce(json_object_agg(name, outcome -> 'landing'), '{}')
                                            from pgtrawl.seeds where run = previous and outcome ? 'landing'))
                   from pgtrawl.runs where no = $1";
        let (now, judged_as_of, clocks, landings): (Timestamp, Option<Timestamp>, Vec<Clock>, _) =
            self.parsed(sql, &[&run.0]).await?;
        let mut history = History::new(now, judged_as_of, clocks);
        history.landings = landings;
        Ok(history)
    }

    /// The previous run's documents that `run` has not found, or that are at one of the URLs that it leaves out.
    pub async fn missing_documents(&self, run: &Run, left_out: &[&str]) -> Result<Vec<Missing>, StoreError> {
        if run.previous.is_none() {
            return Ok(Vec::new());
        }
        let keys: Vec<Uuid> = left_out.iter().copied().map(key_of).collect();
        self.parsed("select pgtrawl.missing_documents($1, $2)", &[&run.no.0, &keys]).await
    }

    /// The URLs that `run` has found and that were no documents of the previous run.
    pub async fn added_urls(&self, run: &Run) -> Result<Vec<String>, StoreError> {
        let sql = "select array(select url from pgtrawl.document_versions v
                                where corpus = $1 and since = $2
                                  and not exists (select from pgtrawl.document_at($1, $3, v.key) where not is_left_out))";
        self.value(sql, &[&run.corpus, &run.no.0, &run.previous.map(|run| run.0)]).await
    }

    /// The URLs of the documents that stay though no walk gave them. True if their source is suspect, false if it failed.
    pub async fn kept_documents(&self, run: RunNo) -> Result<HashMap<String, bool>, StoreError> {
        let sql = "select coalesce(json_object_agg(name, suspect_since is not null), '{}') from pgtrawl.clocks
                   where run = $1 and not is_inherited and subject = 'kept'";
        self.parsed(sql, &[&run.0]).await
    }

    /// Each seed that a run's documents came from, by position, with their number.
    pub async fn seed_sizes(&self, run: RunNo) -> Result<Vec<(Seed, u64)>, StoreError> {
        let sql = "select to_json(array(
                       select json_build_array(seed, coalesce(d.count, 0)) from pgtrawl.seeds
                       left join (select seed as name, count(*) from pgtrawl.documents_of($1)
                                  where not is_left_out group by 1) d using (name)
                       where run = $1 order by position))";
        self.parsed(sql, &[&run.0]).await
    }

    /// Makes the run's documents its corpus, in one transaction.
    pub async fn apply_judgement(
        &self,
        run: RunNo,
        believes_removals: bool,
        judgement: &Judgement<'_>,
    ) -> Result<(), StoreError> {
        let Judgement { seeds, documents, revised, left_out, kept, removals, clocks, stand_ins, unread } = judgement;
        let revised =
            revised.iter().map(|(row, is_left_out)| DocumentRow::new(row, &seeds[row.seed].name, *is_left_out));
        let left_out = left_out.iter().map(
            |row| object!({"url": row.url, "cause": row.cause, "detail": row.detail, "seed": seeds[row.seed].name}),
        );
        let removals =
            removals.iter().map(|(url, row)| object!({"url": url, "cause": row.cause, "evidence": row.evidence}));
        let stand_ins = stand_ins.iter().map(|request| {
            object!({
                "key": uuid_of(request.key()), "other_key": uuid_of(request.other_key()), "host": request.host,
                "url": request.url, "reason": request.fallback_reason,
            })
        });
        let sql =
            "select pgtrawl.apply_judgement($1, $2, $3, $4::json, $5, $6::json, $7::json, $8::json, $9::json, $10)";
        let params: [&dyn Param; 10] = [
            &run.0,
            &believes_removals,
            &documents.cast_signed(),
            &json(&Vec::from_iter(revised)),
            &Vec::from_iter(kept.iter().map(|url| key_of(url))),
            &json(&Vec::from_iter(removals)),
            &json(&Vec::from_iter(left_out)),
            &json(clocks),
            &json(&Vec::from_iter(stand_ins)),
            &Vec::from_iter(unread.iter().copied().map(uuid_of)),
        ];
        self.rows(sql, &params).await.map(drop)
    }

    /// With up to `limit` groups.
    pub async fn staleness(&self, run: RunNo, limit: u16) -> Result<Staleness, StoreError> {
        self.parsed("select pgtrawl.staleness($1, $2)", &[&run.0, &i32::from(limit)]).await
    }

    /// Since when a page has been stale or suspect, if it is.
    pub async fn clock_of(&self, run: RunNo, url: &str) -> Result<Option<Clock>, StoreError> {
        let sql = "select coalesce((select to_json(c) from pgtrawl.clocks c
                                    where run = $1 and not is_inherited and not is_believed and name = $2
                                      and subject <> 'denied'
                                    order by subject limit 1), 'null')";
        self.parsed(sql, &[&run.0, &url]).await
    }
}
