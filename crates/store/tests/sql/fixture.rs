//! A migrated database, and the calls that several tests make.

use pgtrawl_store::{Endpoint, Store, StoreError};
use pgtrawl_testkit::{Database, RUNTIME};
use serde_json::{Value, json};
use sqlx::postgres::{PgArguments, PgConnectOptions, PgRow};
use sqlx::query::QueryScalar;
use sqlx::{FromRow, PgPool, Postgres, query_scalar};

pub(crate) struct Fixture {
    pub(crate) pool: PgPool,
    pub(crate) database: Database,
}

pub(crate) fn open(database: &Database) -> Result<Store, StoreError> {
    RUNTIME.block_on(Store::open(Endpoint::from_url(&database.url)?))
}

impl Fixture {
    pub(crate) fn new() -> Self {
        let database = Database::shared();
        open(&database).unwrap();
        database.sql(&format!("alter database {} set search_path = pgtrawl", database.name));
        let options: PgConnectOptions = database.url.parse().unwrap();
        Self { pool: RUNTIME.block_on(PgPool::connect_with(options)).unwrap(), database }
    }

    /// The query's one value, or the SQLSTATE of its error.
    pub(crate) fn try_get<T>(&self, query: QueryScalar<'_, Postgres, T, PgArguments>) -> Result<T, String>
    where
        T: Send + Unpin,
        (T,): for<'r> FromRow<'r, PgRow>,
    {
        RUNTIME.block_on(query.fetch_one(&self.pool)).map_err(|error| match error.as_database_error() {
            Some(refusal) => refusal.code().unwrap().into_owned(),
            None => panic!("{error}"),
        })
    }

    #[track_caller]
    pub(crate) fn get<T>(&self, query: QueryScalar<'_, Postgres, T, PgArguments>) -> T
    where
        T: Send + Unpin,
        (T,): for<'r> FromRow<'r, PgRow>,
    {
        RUNTIME.block_on(query.fetch_one(&self.pool)).unwrap()
    }

    /// Rows a line each, with `|` between the columns.
    #[track_caller]
    pub(crate) fn sql(&self, statements: &str) -> String {
        self.database.sql(statements)
    }

    pub(crate) fn run(&self, corpus: &str, limits: &Value) -> i32 {
        let sql = "insert into runs (id, corpus, fingerprint, rules, limits, budget_left)
                   values (gen_random_uuid(), $1, '', '{}', $2::jsonb, ($2::jsonb ->> 'budget')::bigint) returning no";
        self.get(query_scalar(sql).bind(corpus).bind(limits.to_string()))
    }

    /// Queues jobs whose requests are the numbers from 1 up. The queue has been ready for a while.
    pub(crate) fn queue(&self, run: i32, host: &str, jobs: i32) -> i64 {
        let sql = "with queue as (
                       insert into queues (run, host, fetch_kind, lane, shard, is_loopback, ready_at)
                       values ($1, $2, 'anonymous', '', '', true, now() - interval '1 minute') returning id
                   ), queued as (
                       insert into jobs (queue, run, key, url, request, is_probe)
                       select id, $1, gen_random_uuid(), $2 || '/' || n, n, false from queue, generate_series(1, $3) n
                       order by n
                   )
                   select id from queue";
        self.get(query_scalar(sql).bind(run).bind(host).bind(jobs))
    }

    pub(crate) fn worker(&self) -> i64 {
        self.get(query_scalar(
            "insert into workers (name, fetch_kinds, concurrency, expires_at)
             values ('test', '{anonymous}', 64, now() + interval '1 hour') returning token",
        ))
    }

    pub(crate) fn claim_with(&self, token: i64, slots: &Value, free: i32) -> Value {
        let query = query_scalar("select claim($1, $2::jsonb, $3, true)::text");
        serde_json::from_str(&self.get::<String>(query.bind(token).bind(slots.to_string()).bind(free))).unwrap()
    }

    /// The numbers of the jobs that a worker gets, after every queue has waited long enough for other workers.
    pub(crate) fn claim(&self, token: i64, free: i32) -> Vec<u64> {
        self.sql("update queues set ready_at = now() - interval '1 minute'");
        jobs_of(&self.claim_with(token, &json!([]), free))
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        RUNTIME.block_on(self.pool.close());
    }
}

pub(crate) fn jobs_of(claim: &Value) -> Vec<u64> {
    let jobs = claim["batches"].as_array().unwrap().iter().filter_map(|batch| batch["jobs"].as_array()).flatten();
    jobs.map(|job| job["request"].as_u64().unwrap()).collect()
}
