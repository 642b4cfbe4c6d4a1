//! Ctrl-C, SIGTERM and SIGHUP: the first asks for a clean stop. A second, or a stop that takes too long, ends the process.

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
    let mut hangup = may_catch_hangup().then(|| listen(SignalKind::hangup())).transpose()?;
    let token = CancellationToken::new();
    let stop = token.clone();
    tokio::spawn(async move {
        // A closing terminal sends two hangups, one by way of the shell, so a hangup never counts as the second signal.
        let number = tokio::select! {
            number = next(&mut signals) => number,
            Some(()) = async { hangup.as_mut()?.recv().await } => SignalKind::hangup().as_raw_value() as u8,
        };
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

/// Not under `nohup`, which a handler would undo. Only Linux tells without unsafe code.
fn may_catch_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    // Signal 1 is the lowest bit.
    ignored.is_some_and(|signals| signals & 1 == 0)
}

async fn next((interrupt, terminate): &mut (Signal, Signal)) -> u8 {
    let kind = tokio::select! {
        _ = interrupt.recv() => SignalKind::interrupt(),
        _ = terminate.recv() => SignalKind::terminate(),
    };
    kind.as_raw_value() as u8
}
