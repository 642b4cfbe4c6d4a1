//! Tells a connection that has gone silent from a statement that takes long.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_postgres::types::Type;

use crate::endpoint::{Endpoint, FaultKind, Session};

const PERIOD: Duration = Duration::from_secs(5);
/// The first look may fall between the statement's end and its answer, or into a hiccup of the network.
const LOOKS: u32 = 3;

/// Ends once no bytes pass and the server is not working on `sql` either.
pub(super) async fn falls(endpoint: &Endpoint, session: &Session, sql: &str) {
    let mut idle_looks = 0;
    while idle_looks < LOOKS {
        let traffic = session.traffic();
        sleep(PERIOD).await;
        let is_alive =
            session.traffic() != traffic || timeout(PERIOD, Box::pin(may_be_running(endpoint, sql))).await == Ok(true);
        idle_looks = if is_alive { 0 } else { idle_looks + 1 };
    }
}

/// Asks over a new connection. It goes by the statement's text, since PgBouncer hides the server's process.
async fn may_be_running(endpoint: &Endpoint, sql: &str) -> bool {
    let look = "select from pg_stat_activity
                where datname = current_database() and usename = session_user
                  and (state = 'disabled'
                       or state = 'active' and starts_with($1, query) and wait_event_type is distinct from 'Client')";
    match endpoint.connect().await {
        Ok(other) => !other.query_typed(look, &[(&sql, Type::TEXT)]).await.is_ok_and(|rows| rows.is_empty()),
        Err(fault) => fault.kind != FaultKind::Unreachable,
    }
}
