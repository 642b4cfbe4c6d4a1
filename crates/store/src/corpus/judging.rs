//! What judging a night reads and writes: the documents that went missing, the clocks, and the corpus that results.

use jiff::Timestamp;
use pgtrawl_model::{Clock, History, Key, LeftOut, Removal, Seed, Subject};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::connection::{json, uuid_of};
use crate::{Run, RunNo, Store, StoreError};

/// A document of the previous run that is not one of this run.
#[derive(Debug, Deserialize)]
pub struct Missing {
    pub url: String,
    /// The position of the seed that gave it.
    pub seed: usize,
    /// Where it is a file of a repository.
    pub repo_path: Option<String>,
}

/// What becomes of a verified set.
#[derive(Debug, Default)]
pub struct Judgement {
    pub left_out: Vec<LeftOut>,
    /// Missing documents that stay for now.
    pub kept: Vec<String>,
    /// The others.
    pub removals: Vec<(String, Removal)>,
    pub clocks: Vec<Clock>,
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
    pub duplicates: u64,
    pub noindex: u64,
    /// One such page, and the evidence.
    pub noindex_example: Option<(String, String)>,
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

#[derive(Serialize)]
struct Keyed<'a, T> {
    key: Uuid,
    #[serde(flatten)]
    row: &'a T,
}

fn key_of(url: &str) -> Uuid {
    uuid_of(Key::of(url))
}

impl Store {
    /// When the run opened, and the clocks that it inherited then.
    pub async fn history(&self, run: RunNo) -> Result<History, StoreError> {
        let sql =
            "select json_build_array(started_at, array(select c from pgtrawl.clocks c where run = $1 and is_inherited))
                   from pgtrawl.runs where no = $1";
        let (now, clocks): (Timestamp, Vec<Clock>) = self.parsed(sql, &[&run.0]).await?;
        Ok(History::new(now, clocks))
    }

    /// The previous run's documents that `run` has not found, or leaves out.
    pub async fn missing_documents(&self, run: &Run, left_out: &[LeftOut]) -> Result<Vec<Missing>, StoreError> {
        if run.previous.is_none() {
            return Ok(Vec::new());
        }
        let keys: Vec<Uuid> = left_out.iter().map(|page| key_of(&page.url)).collect();
        self.parsed("select pgtrawl.missing_documents($1, $2)", &[&run.no.0, &keys]).await
    }

    /// Each seed that a run's documents came from, by position, with their number.
    pub async fn seed_sizes(&self, run: RunNo) -> Result<Vec<(Seed, u64)>, StoreError> {
        let sql = "select to_json(array(
                       select json_build_array(seed, coalesce(d.count, 0)) from pgtrawl.seeds
                       left join (select rank::bit(32)::int as position, count(*) from pgtrawl.run_documents
                                  where run = $1 group by 1) d using (position)
                       where run = $1 order by position))";
        self.parsed(sql, &[&run.0]).await
    }

    /// Whether version 0.1 walked the run. False if it has been pruned.
    pub async fn predates_reader(&self, run: RunNo) -> Result<bool, StoreError> {
        self.value("select exists (select from pgtrawl.runs where no = $1 and not rules ? 'reader')", &[&run.0]).await
    }

    /// Whether a judgement has been applied to the run's documents.
    pub async fn is_judged(&self, run: RunNo) -> Result<bool, StoreError> {
        self.value("select believes_removals is not null from pgtrawl.runs where no = $1", &[&run.0]).await
    }

    /// Makes the run's documents its corpus, in one transaction.
    pub async fn apply_judgement(
        &self,
        run: RunNo,
        believes_removals: bool,
        judgement: &Judgement,
    ) -> Result<(), StoreError> {
        let left_out: Vec<_> = judgement.left_out.iter().map(|row| Keyed { key: key_of(&row.url), row }).collect();
        let removals: Vec<_> = judgement.removals.iter().map(|(url, row)| Keyed { key: key_of(url), row }).collect();
        let kept: Vec<Uuid> = judgement.kept.iter().map(|url| key_of(url)).collect();
        let (left_out, removals, clocks) = (json(&left_out), json(&removals), json(&judgement.clocks));
        let sql = "select pgtrawl.apply_judgement($1, $2, $3::jsonb, $4, $5::jsonb, $6::jsonb)";
        self.rows(sql, &[&run.0, &believes_removals, &left_out, &kept, &removals, &clocks]).await.map(drop)
    }

    /// With up to `limit` groups.
    pub async fn staleness(&self, run: RunNo, limit: u16) -> Result<Staleness, StoreError> {
        self.parsed("select pgtrawl.staleness($1, $2)", &[&run.0, &i32::from(limit)]).await
    }

    /// Since when a page has been stale or suspect, if it is.
    pub async fn clock_of(&self, run: RunNo, url: &str) -> Result<Option<Clock>, StoreError> {
        let sql = "select coalesce((select to_json(c) from pgtrawl.clocks c
                                    where run = $1 and not is_inherited and not is_believed and name = $2
                                    order by subject limit 1), 'null')";
        self.parsed(sql, &[&run.0, &url]).await
    }

    /// Why the latest run that removed a document of this corpus did so, if that run is still kept.
    pub async fn removal_of(&self, run: &Run, url: &str) -> Result<Option<Removal>, StoreError> {
        let sql = "select coalesce((
                       select json_build_object('cause', c.cause, 'evidence', c.evidence)
                       from pgtrawl.runs r join pgtrawl.run_changes c on c.run = r.no and c.base = r.previous
                       where r.corpus = $1 and (r.no = $2 or r.state = 'published') and c.cause is not null
                         and left(c.url, 600) = left($3, 600) and c.url = $3
                       order by r.no desc limit 1), 'null')";
        self.parsed(sql, &[&run.corpus, &run.no.0, &url]).await
    }
}
