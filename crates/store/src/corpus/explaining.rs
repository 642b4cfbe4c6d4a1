//! What `why` and `broken-links` read in the place of a whole replay.

use pgtrawl_model::{BodyRef, Key, Links, PackedBody};
use serde::Deserialize;
use tokio_postgres::Row;

use crate::answers::bodies::digest_at;
use crate::connection::uuid_of;
use crate::{RunNo, Store, StoreError};

/// What the selection of a run made of a page that a walk found.
#[derive(Debug, Deserialize)]
pub struct Standing {
    pub aliases: Vec<String>,
    /// The rule that keeps it out of the corpus.
    pub omission: Option<String>,
    /// The document that it is a copy of.
    pub original: Option<String>,
}

impl Store {
    /// It replaces that of the corpus's last run. The same bytes are not written again.
    ///
    /// An erasure that came during the replay has amended the run or undone its walk, and then nothing is kept.
    pub async fn keep_itinerary(&self, run: RunNo, PackedBody { id, zstd }: &PackedBody) -> Result<(), StoreError> {
        let sql = "insert into pgtrawl.itineraries as kept
                   select corpus, no, $2, $3, $4 from pgtrawl.runs
                   where no = $1 and is_walked and not is_amended and not is_call for share
                   on conflict (corpus) do update
                   set run = $1, sha256 = $2, bytes = $3, zstd = case when kept.sha256 = $2 then kept.zstd else $4 end
                   where kept.run <= $1";
        self.rows(sql, &[&run.0, &&id.sha256.0[..], &id.bytes.cast_signed(), &&zstd[..]]).await.map(drop)
    }

    pub async fn itinerary(&self, run: RunNo) -> Result<Option<PackedBody>, StoreError> {
        let packed = |row: Row| {
            let id = BodyRef { sha256: digest_at(&row, 0)?, bytes: row.try_get::<_, i64>(1)?.cast_unsigned() };
            Ok(PackedBody { id, zstd: row.try_get(2)? })
        };
        let sql = "select sha256, bytes, zstd from pgtrawl.itineraries where run = $1";
        self.rows(sql, &[&run.0]).await?.pop().map(packed).transpose()
    }

    /// None if the judged run has no such page.
    pub async fn standing_of(&self, run: RunNo, url: &str) -> Result<Option<Standing>, StoreError> {
        self.parsed("select coalesce(pgtrawl.standing_of($1, $2), 'null')", &[&run.0, &url]).await
    }

    /// The URL and links of those of these pages that have any, each as the run last knew it.
    pub async fn links_of(&self, run: RunNo, pages: &[Key]) -> Result<Vec<(String, Links)>, StoreError> {
        let keys = Vec::from_iter(pages.iter().copied().map(uuid_of));
        let page = |row: Row| {
            let url: String = row.try_get(0)?;
            match Links::from_bytes(row.try_get(1)?) {
                Ok(links) => Ok((url, links)),
                Err(error) => Err(StoreError::DamagedAnswer { url, cause: error.to_string() }),
            }
        };
        self.rows("select * from pgtrawl.links_of($1, $2)", &[&run.0, &keys]).await?.into_iter().map(page).collect()
    }
}
