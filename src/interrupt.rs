//! Ctrl-C and SIGTERM: the first asks for a clean stop, and a second, or a stop that takes too long, ends the process.

use std::sync::OnceLock;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::Error;

/// Just under the ten seconds that container runtimes allow.
const TIMEOUT: Duration = Duration::from_millis(9500);

static RECEIVED: OnceLock<u8> = OnceLock::new();

/// A token that the first signal cancels.
pub(crate) fn listen() -> Result<CancellationToken, Error> {
    let listen = |kind| signal(kind).map_err(|error| Error::Failed(format!("cannot listen for signals: {error}")));
    let mut signals = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let token = CancellationToken::new();
    let stop = token.clone();
    tokio::spawn(async move {
        let number = next(&mut signals).await;
        RECEIVED.get_or_init(|| number);
        stop.cancel();
        let _ = tokio::time::timeout(TIMEOUT, next(&mut signals)).await;
        std::process::exit(Error::Interrupted.code(number).into());
    });
    Ok(token)
}

/// The first signal's number, or 0.
pub(crate) fn received() -> u8 {
    RECEIVED.get().copied().unwrap_or_default()
}

async fn next((interrupt, terminate): &mut (Signal, Signal)) -> u8 {
    let kind = tokio::select! {
        _ = interrupt.recv() => SignalKind::interrupt(),
        _ = terminate.recv() => SignalKind::terminate(),
    };
    kind.as_raw_value() as u8
}
