//! What outlives the pruning of runs: the record of each publication, and pins.

use serde::Deserialize;
use uuid::Uuid;

use crate::{RunNo, Store, StoreError};

#[derive(Debug, Deserialize)]
pub struct Publication {
    pub corpus: String,
    /// RFC 3339, in UTC.
    pub published_at: String,
    /// The corpus's publication before it.
    pub previous: Option<Uuid>,
}

impl Store {
    /// None if this database never published that run.
    pub async fn publication(&self, run: Uuid) -> Result<Option<Publication>, StoreError> {
        let sql = r#"select coalesce((select json_build_object(
                         'corpus', corpus,
                         'published_at', to_char(published_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
                         'previous', (select id from pgtrawl.publications where corpus = p.corpus and run < p.run and not is_erasure
                                      order by run desc limit 1))
                     from pgtrawl.publications p where id = $1), 'null')"#;
        self.parsed(sql, &[&run]).await
    }

    /// Returns the run that has the name, which is an earlier one if the name was taken.
    pub async fn pin(&self, corpus: &str, name: &str) -> Result<Option<RunNo>, StoreError> {
        Ok(self.value::<Option<i32>>("select pgtrawl.pin($1, $2)", &[&corpus, &name]).await?.map(RunNo))
    }

    /// False if there is no such pin.
    pub async fn unpin(&self, corpus: &str, name: &str) -> Result<bool, StoreError> {
        let sql = "delete from pgtrawl.pins where corpus = $1 and name = $2 returning run";
        Ok(!self.rows(sql, &[&corpus, &name]).await?.is_empty())
    }

    /// A corpus's pins, by name.
    pub async fn pins(&self, corpus: &str) -> Result<Vec<(String, RunNo)>, StoreError> {
        let sql = "select to_json(array(select json_build_array(name, run) from pgtrawl.pins where corpus = $1 order by name))";
        self.parsed(sql, &[&corpus]).await
    }

    pub async fn drop_corpus(&self, corpus: &str) -> Result<(), StoreError> {
        self.rows("select pgtrawl.drop_corpus($1)", &[&corpus]).await.map(drop)
    }
}
