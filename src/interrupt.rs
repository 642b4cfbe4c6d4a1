//! Ctrl-C and SIGTERM: the first asks for a clean stop, and a second, or a stop that takes too long, ends the process.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::Error;

/// Just under the ten seconds that container runtimes allow.
const TIMEOUT: Duration = Duration::from_millis(9500);

pub(crate) struct Interrupt {
    pub(crate) token: CancellationToken,
    signal: Arc<OnceLock<u8>>,
}

impl Interrupt {
    pub(crate) fn listen() -> Result<Self, Error> {
        let listen = |kind| signal(kind).map_err(|error| Error::Failed(format!("cannot listen for signals: {error}")));
        let mut signals = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
        let this = Self { token: CancellationToken::new(), signal: Arc::default() };
        let (token, received) = (this.token.clone(), Arc::clone(&this.signal));
        tokio::spawn(async move {
            let number = next(&mut signals).await;
            received.get_or_init(|| number);
            token.cancel();
            let _ = tokio::time::timeout(TIMEOUT, next(&mut signals)).await;
            std::process::exit(Error::Interrupted(number).code().into());
        });
        Ok(this)
    }

    /// The result of `work`, unless a signal comes first.
    pub(crate) async fn or<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.token.run_until_cancelled(work).await.unwrap_or_else(|| Err(self.error()))
    }

    pub(crate) fn error(&self) -> Error {
        Error::Interrupted(self.signal.get().copied().unwrap_or_default())
    }
}

async fn next((interrupt, terminate): &mut (Signal, Signal)) -> u8 {
    let kind = tokio::select! {
        _ = interrupt.recv() => SignalKind::interrupt(),
        _ = terminate.recv() => SignalKind::terminate(),
    };
    kind.as_raw_value() as u8
}
