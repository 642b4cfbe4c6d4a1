//! Where the pools get their connections, within whatever limit the server sets.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};

use deadpool::managed::{Manager, Metrics, RecycleError, RecycleResult};

use super::streak::Streak;
use crate::StoreError;
use crate::endpoint::{Endpoint, FaultKind, Session};

/// One for all pools of a database.
pub(super) struct Connector {
    pub(super) endpoint: Endpoint,
    /// Of refusals that a failover or a busy moment can cause, but also a setting.
    pub(super) refusals: Streak,
    sessions: Mutex<Vec<Weak<Session>>>,
    warned: Once,
}

impl Connector {
    pub(super) fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, refusals: Streak::default(), sessions: Mutex::default(), warned: Once::new() }
    }

    /// At a connection limit, an open session serves twice. That is safe, since each call is one statement.
    async fn session(&self) -> Result<Arc<Session>, StoreError> {
        let fault = match Box::pin(self.endpoint.connect()).await.map(Arc::new) {
            Ok(session) => {
                self.sessions().push(Arc::downgrade(&session));
                return Ok(session);
            }
            Err(fault) if fault.kind == FaultKind::Full => fault,
            Err(fault) => return Err(self.endpoint.explain(fault)),
        };
        let least_used = self.sessions().iter().min_by_key(|session| session.strong_count()).and_then(Weak::upgrade);
        if let Some(session) = least_used {
            self.warned
                .call_once(|| tracing::warn!("Postgres says {fault}; sharing the open connections, which is slower"));
            return Ok(session);
        }
        let mut error = self.endpoint.explain(fault);
        if let StoreError::Connect { is_transient, .. } = &mut error {
            *is_transient = !self.refusals.lasts();
        }
        Err(error)
    }

    fn sessions(&self) -> MutexGuard<'_, Vec<Weak<Session>>> {
        let mut sessions = self.sessions.lock().unwrap_or_else(PoisonError::into_inner);
        sessions.retain(|session| session.upgrade().is_some_and(|session| session.is_usable()));
        sessions
    }
}

pub(crate) struct Sessions(pub(super) Arc<Connector>);

impl Manager for Sessions {
    type Type = Arc<Session>;
    type Error = StoreError;

    async fn create(&self) -> Result<Arc<Session>, StoreError> {
        self.0.session().await
    }

    async fn recycle(&self, session: &mut Arc<Session>, _: &Metrics) -> RecycleResult<StoreError> {
        if session.is_usable() { Ok(()) } else { Err(RecycleError::message("closed")) }
    }
}
