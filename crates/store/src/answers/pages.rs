//! Reads the versions of pages: a run's own, and those of the published run that it starts from.

use std::sync::Arc;

use jiff::Timestamp;
use pgtrawl_model::{
    Answer, BasePage, Coverage, Document, Earlier, FailureKind, FetchError, Key, Links, Recall, Recorded, Reply,
    Request,
};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use tokio_postgres::Row;
use uuid::Uuid;

use crate::connection::{key_at, keys_in, uuid_of};
use crate::{Run, RunNo, Store, StoreError};

/// `answers_after` and `recorded` begin with so many columns for the run's own version, and as many for the base's.
const PAGE_COLUMNS: usize = 7;
pub(super) const AFTER_PAGES: usize = 2 * PAGE_COLUMNS;

/// Where the answers of a walk come from.
#[derive(Clone, Debug)]
pub struct Recording {
    /// The run whose own answers count.
    pub run: Option<RunNo>,
    /// The published run whose pages it starts from.
    pub base: Option<RunNo>,
    pub coverage: Coverage,
}

impl Recording {
    /// Each page as it counted in a published run. This needs no older run, and holds under any rules.
    pub fn published(run: RunNo) -> Self {
        Self { run: None, base: Some(run), coverage: Coverage::Only([].into()) }
    }

    /// Whether `request` must be looked up before it may become a job.
    pub fn may_answer(&self, request: &Request) -> bool {
        !request.is_sent() || self.base.is_some() && self.coverage.may_reuse(request)
    }
}

impl Store {
    /// What `run` was, or is being, walked with.
    pub async fn recording(&self, run: &Run) -> Result<Recording, StoreError> {
        let sql = "select coalesce(string_agg(uuid_send(key), ''), '') from pgtrawl.requested_keys where run = $1";
        let coverage = match run.is_partial {
            true => Coverage::Only(keys_in(&self.value::<Vec<u8>>(sql, &[&run.no.0]).await?).collect()),
            false => Coverage::Whole,
        };
        Ok(Recording { run: Some(run.no), base: run.previous, coverage })
    }

    /// What is stored for each of these requests, in their order.
    pub async fn recorded(&self, recording: &Recording, requests: &[&Request]) -> Result<Vec<Recorded>, StoreError> {
        let keys: Vec<Uuid> = requests.iter().map(|request| uuid_of(request.key())).collect();
        let with_base = requests.iter().filter(|_| recording.base.is_some());
        let other_keys: Vec<Uuid> = with_base.map(|request| uuid_of(request.other_key())).collect();
        let [run, base] = [recording.run, recording.base].map(|run| run.map(|run| run.0));
        let mut found: Vec<Recorded> = requests.iter().map(|_| Recorded::default()).collect();
        for row in
            self.rows("select * from pgtrawl.recorded($1, $2, $3, $4)", &[&run, &base, &keys, &other_keys]).await?
        {
            let place = row.try_get::<_, i64>(AFTER_PAGES)? as usize - 1;
            let base = match base_in(&row)? {
                Some(answer) => Some(BasePage {
                    key: key_at(&row, PAGE_COLUMNS)?,
                    answer,
                    lastmod: row.try_get(AFTER_PAGES + 2)?,
                    current_at: row
                        .try_get::<_, Option<i64>>(AFTER_PAGES + 3)?
                        .and_then(|us| Timestamp::from_microsecond(us).ok()),
                }),
                None => None,
            };
            let is_answered: bool = row.try_get(AFTER_PAGES + 1)?;
            let own = is_answered.then(|| own_in(&row, base.as_ref().map(|base| &base.answer), &requests[place].url));
            found[place] = Recorded { own: own.transpose()?, base };
        }
        for (request, found) in requests.iter().zip(&mut found) {
            if let Some(Recall::Documents(seed)) = &request.recall {
                found.base = Some(self.documents_of_seed(recording.base, seed, request.key()).await?);
            }
        }
        Ok(found)
    }

    /// The keys of all pages that counted in a published run.
    pub async fn page_keys(&self, run: RunNo) -> Result<Vec<Key>, StoreError> {
        self.keys_of_pages(run, false).await
    }

    /// The keys of those among them that failed, or for which an older reply stood in.
    pub async fn failed_page_keys(&self, run: RunNo) -> Result<Vec<Key>, StoreError> {
        self.keys_of_pages(run, true).await
    }

    async fn keys_of_pages(&self, run: RunNo, only_failed: bool) -> Result<Vec<Key>, StoreError> {
        let sql = "select coalesce(string_agg(uuid_send(key), ''), '') from pgtrawl.page_versions
                   where corpus = (select corpus from pgtrawl.runs where no = $1)
                     and since <= $1 and (until is null or until > $1) and (not $2 or error is not null)";
        Ok(keys_in(&self.value::<Vec<u8>>(sql, &[&run.0, &only_failed]).await?).collect())
    }

    async fn documents_of_seed(&self, run: Option<RunNo>, seed: &str, key: Key) -> Result<BasePage, StoreError> {
        let sql =
            "select coalesce(json_object_agg(url, metadata ->> $3 is not null), '{}') from pgtrawl.documents_of($1)
                   where seed = $2 and not is_left_out";
        let listed = self.parsed(sql, &[&run.map(|run| run.0), &seed, &Document::RESTRICTED]).await?;
        let answer = Arc::new(Reply { status: 200, listed, ..Reply::default() }.into());
        Ok(BasePage { key, answer, lastmod: None, current_at: None })
    }
}

/// The previous run's version, as the answer of a night on which nothing changed.
pub(super) fn base_in(row: &Row) -> Result<Option<Arc<Answer>>, StoreError> {
    let unchanged = |answer: Answer| {
        let earlier = if answer.reply.is_some() { Earlier::Same } else { Earlier::Unknown };
        Arc::new(Answer { earlier, is_reused: true, ..answer })
    };
    Ok(version_at(row, PAGE_COLUMNS)?.map(unchanged))
}

/// The answer to a request that the run has sent. Without a version of its own, it was the same as the base's.
pub(super) fn own_in(row: &Row, base: Option<&Arc<Answer>>, url: &str) -> Result<Arc<Answer>, StoreError> {
    let Some(own) = version_at(row, 0)? else {
        let lost = || StoreError::DamagedAnswer { url: url.to_owned(), cause: "its page is missing".to_owned() };
        return base.map(|base| Arc::new(Answer { is_reused: false, ..Answer::clone(base) })).ok_or_else(lost);
    };
    let earlier = Earlier::of(own.reply.as_ref(), base.and_then(|base| base.reply.as_ref()));
    Ok(Arc::new(Answer { earlier, ..own }))
}

fn version_at(row: &Row, first: usize) -> Result<Option<Answer>, StoreError> {
    let Some(url) = row.try_get::<_, Option<&str>>(first + 1)? else { return Ok(None) };
    let damaged =
        |cause: &dyn std::error::Error| StoreError::DamagedAnswer { url: url.to_owned(), cause: cause.to_string() };
    let status = row.try_get::<_, Option<i16>>(first + 2)?.map(i16::cast_unsigned);
    let kind = row.try_get::<_, Option<&str>>(first + 4)?.map(StrDeserializer::<Error>::new);
    let kind = kind.map(FailureKind::deserialize).transpose().map_err(|error| damaged(&error))?.unwrap_or_default();
    let error = row.try_get::<_, Option<String>>(first + 3)?.map(|reason| FetchError { kind, status, reason });
    let reply = row.try_get::<_, Option<&str>>(first + 5)?.map(serde_json::from_str::<Reply>);
    let reply = reply.transpose().map_err(|error| damaged(&error))?;
    let links = Links::from_bytes(row.try_get::<_, Option<Vec<u8>>>(first + 6)?.unwrap_or_default());
    let links = links.map_err(|error| damaged(&error))?;
    Ok(Some(Answer { reply: reply.map(|reply| Reply { links, ..reply }), error, ..Answer::default() }))
}
