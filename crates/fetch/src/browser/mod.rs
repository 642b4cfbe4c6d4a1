//! Headless Chromium, started on first use, with one tab at a time.
//!
//! The browser has no network of its own. Each request that a page makes is handed to a [`Gateway`], which sends it
//! through this crate's HTTP client, so the address guard, the limits and the count of requests hold for it too.

mod chromium;
mod gateway;
pub(crate) mod render;
mod tab;

use std::path::PathBuf;

use pgtrawl_model::Attempt;
use tokio::sync::Mutex;

use crate::SetupError;
use crate::process_group::find_program;
use chromium::Chromium;
pub(crate) use gateway::{Gateway, PageRequest, Purpose, Response};
pub(crate) use tab::{Cookie, Tab};

const NAMES: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/// Which browser a process uses, and how.
#[derive(Clone, Debug, Default)]
pub struct BrowserSettings {
    /// Its name or path, where it is not Chromium or Chrome on `PATH`.
    pub program: Option<PathBuf>,
    /// Run it without its sandbox, which many containers cannot provide. Under root it never has one.
    pub no_sandbox: bool,
}

pub(crate) struct Browser {
    program: PathBuf,
    is_sandboxed: bool,
    /// An open tab holds the lock and has taken the process, so that dropping the tab ends the process.
    idle: Mutex<Option<Chromium>>,
}

impl Browser {
    pub(crate) fn find(settings: &BrowserSettings) -> Result<Option<Self>, SetupError> {
        let program = match &settings.program {
            Some(named) => Some(find_program(named).ok_or_else(|| SetupError::Browser(named.clone()))?),
            None => NAMES.iter().find_map(find_program),
        };
        let is_sandboxed = !settings.no_sandbox && !rustix::process::geteuid().is_root();
        Ok(program.map(|program| Self { program, is_sandboxed, idle: Mutex::default() }))
    }

    /// Waits for its turn, and opens a tab that knows nothing but `cookies`.
    pub(crate) async fn open<G: Gateway>(&self, gateway: G, cookies: &[Cookie]) -> Result<Tab<'_, G>, Box<Attempt>> {
        let mut turn = self.idle.lock().await;
        let chromium = match turn.take().and_then(Chromium::if_running) {
            Some(chromium) => chromium,
            None => Chromium::launch(&self.program, self.is_sandboxed)?,
        };
        Tab::open(turn, chromium, gateway, cookies).await
    }
}
