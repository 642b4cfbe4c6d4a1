//! One page in a browser context of its own. Whatever it waits for, it serves the page's requests meanwhile.

use std::time::Duration;

use pgtrawl_model::{Attempt, FailureKind, WebUrl};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::MutexGuard;
use tokio::time::{Instant, timeout, timeout_at};

use super::chromium::{Chromium, Incoming};
use super::{Gateway, PageRequest};
use crate::transient_failure;

/// Starting, opening and closing take no part of a page's own time limit.
const OPENING_TIME: Duration = Duration::from_secs(90);
const CLOSING_TIME: Duration = Duration::from_secs(10);
const BLANK: &str = "about:blank";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Progress {
    Blank,
    Loading,
    Loaded,
    Settled,
}

/// A cookie as the DevTools protocol writes it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cookie {
    pub(crate) name: String,
    pub(crate) value: String,
    /// With a leading dot if it goes to subdomains too.
    pub(crate) domain: String,
    pub(crate) path: String,
    pub(crate) secure: bool,
    pub(crate) http_only: bool,
}

pub(crate) struct Tab<'a, G> {
    pub(crate) gateway: G,
    chromium: Chromium,
    turn: MutexGuard<'a, Option<Chromium>>,
    context: Value,
    session: Option<String>,
    top_frame: String,
    /// While false, the gateway is not asked and every request is refused.
    is_online: bool,
    progress: Progress,
    last_traffic: Instant,
}

impl<'a, G: Gateway> Tab<'a, G> {
    pub(super) async fn open(
        turn: MutexGuard<'a, Option<Chromium>>,
        chromium: Chromium,
        gateway: G,
        cookies: &[Cookie],
    ) -> Result<Self, Box<Attempt>> {
        let mut tab = Self {
            gateway,
            chromium,
            turn,
            context: Value::Null,
            session: None,
            top_frame: String::new(),
            is_online: false,
            progress: Progress::Blank,
            last_traffic: Instant::now(),
        };
        timeout(OPENING_TIME, tab.prepare(cookies)).await.map_err(|_| unresponsive())??;
        Ok(tab)
    }

    async fn prepare(&mut self, cookies: &[Cookie]) -> Result<(), Box<Attempt>> {
        // On the browser rather than the page, this covers frames, workers and pop-ups too.
        self.ask_browser("Fetch.enable", json!({})).await?;
        self.context = self.ask_browser("Target.createBrowserContext", json!({})).await?["browserContextId"].take();
        let context = self.context.clone();
        self.ask_browser("Browser.setDownloadBehavior", json!({ "behavior": "deny", "browserContextId": context }))
            .await?;
        // One by one, because a cookie that the browser dislikes fails its whole command.
        for cookie in cookies {
            self.call(None, "Storage.setCookies", json!({ "cookies": [cookie], "browserContextId": context })).await?;
        }
        let blank = json!({ "url": BLANK, "browserContextId": context });
        let target = self.ask_browser("Target.createTarget", blank).await?["targetId"].take();
        let attached =
            self.ask_browser("Target.attachToTarget", json!({ "targetId": target, "flatten": true })).await?;
        self.top_frame = target.as_str().unwrap_or_default().to_owned();
        self.session = attached["sessionId"].as_str().map(str::to_owned);
        self.ask_page("Page.enable", json!({})).await.map(drop)
    }

    /// Returns once `url`, or what it redirects to, has begun to load.
    pub(crate) async fn navigate(&mut self, url: &WebUrl) -> Result<(), Box<Attempt>> {
        self.is_online = true;
        let outcome = self.ask_page("Page.navigate", json!({ "url": url })).await?;
        match outcome["errorText"].as_str() {
            Some(error) => {
                Err(transient_failure(FailureKind::Browser, format!("the browser cannot show it ({error})")))
            }
            None => Ok(()),
        }
    }

    /// Waits for the page to load, and then lets `span` pass on its clock, which skips ahead whenever the page is idle
    /// and stands still during a request. So what the page gets done does not depend on the speed of this machine.
    pub(crate) async fn settle(&mut self, span: Duration) -> Result<(), Box<Attempt>> {
        self.serve_until(Progress::Loaded).await?;
        let policy = json!({
            "policy": "pauseIfNetworkFetchesPending",
            "budget": span.as_millis() as u64,
            "maxVirtualTimeTaskStarvationCount": 1000,
        });
        self.ask_page("Emulation.setVirtualTimePolicy", policy).await?;
        self.serve_until(Progress::Settled).await
    }

    /// Lets `span` of real time pass.
    pub(crate) async fn idle(&mut self, span: Duration) -> Result<(), Box<Attempt>> {
        let end = Instant::now() + span;
        while Instant::now() < end
            && let Ok(event) = timeout_at(end, self.chromium.receive()).await
        {
            self.serve(event?).await?;
        }
        Ok(())
    }

    /// How long ago the last request was answered, or the last page loaded.
    pub(crate) fn quiet_for(&self) -> Duration {
        self.last_traffic.elapsed()
    }

    /// Calls a JavaScript function where the page's own scripts cannot see or alter it. Null if the page went away.
    pub(crate) async fn evaluate(&mut self, function: &str, argument: Value) -> Result<Value, Box<Attempt>> {
        let world = json!({ "frameId": self.top_frame, "worldName": "pgtrawl" });
        let world = self.ask_page("Page.createIsolatedWorld", world).await?;
        let Some(world) = world.get("executionContextId") else { return Ok(Value::Null) };
        let call = json!({
            "functionDeclaration": function,
            "executionContextId": world,
            "arguments": [{ "value": argument }],
            "returnByValue": true,
        });
        Ok(self.ask_page("Runtime.callFunctionOn", call).await?["result"]["value"].take())
    }

    /// Closes the tab and gives its cookies. The browser is kept for the next tab only if it still responds.
    pub(crate) async fn close(mut self) -> (G, Vec<Cookie>) {
        self.is_online = false;
        let closing = async {
            let context = json!({ "browserContextId": self.context });
            let cookies = self.ask_browser("Storage.getCookies", context.clone()).await?["cookies"].take();
            self.ask_browser("Target.disposeBrowserContext", context).await?;
            Ok::<_, Box<Attempt>>(serde_json::from_value(cookies).unwrap_or_default())
        };
        let Ok(Ok(cookies)) = timeout(CLOSING_TIME, closing).await else { return (self.gateway, Vec::new()) };
        *self.turn = Some(self.chromium);
        (self.gateway, cookies)
    }

    async fn ask_browser(&mut self, method: &str, params: Value) -> Result<Value, Box<Attempt>> {
        let refused =
            || transient_failure(FailureKind::Browser, format!("the browser refuses {method}; use a recent Chromium"));
        Some(self.call(None, method, params).await?).filter(|result| !result.is_null()).ok_or_else(refused)
    }

    /// A command to a page fails, giving null, whenever a navigation overtakes it.
    async fn ask_page(&mut self, method: &str, params: Value) -> Result<Value, Box<Attempt>> {
        self.call(self.session.clone().as_deref(), method, params).await
    }

    async fn call(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<Value, Box<Attempt>> {
        let id = self.chromium.send(session, method, params).await?;
        loop {
            match self.chromium.receive().await? {
                answer if answer.id == Some(id) => return Ok(answer.result),
                event => self.serve(event).await?,
            }
        }
    }

    async fn serve_until(&mut self, goal: Progress) -> Result<(), Box<Attempt>> {
        while self.progress < goal {
            let event = self.chromium.receive().await?;
            self.serve(event).await?;
        }
        Ok(())
    }

    async fn serve(&mut self, Incoming { method, params, session_id, .. }: Incoming) -> Result<(), Box<Attempt>> {
        match method.as_str() {
            "Fetch.requestPaused" => return self.serve_request(&params).await,
            _ if session_id != self.session => {}
            "Page.frameNavigated" if params["frame"]["id"] == self.top_frame && params["frame"]["url"] != BLANK => {
                self.progress = Progress::Loading;
            }
            "Page.loadEventFired" if self.progress == Progress::Loading => {
                (self.progress, self.last_traffic) = (Progress::Loaded, Instant::now());
            }
            "Emulation.virtualTimeBudgetExpired" => self.progress = Progress::Settled,
            "Page.javascriptDialogOpening" => {
                self.chromium
                    .send(session_id.as_deref(), "Page.handleJavaScriptDialog", json!({ "accept": false }))
                    .await?;
            }
            "Inspector.targetCrashed" => {
                return Err(transient_failure(FailureKind::Browser, "it crashed the browser's tab"));
            }
            _ => {}
        }
        Ok(())
    }

    async fn serve_request(&mut self, event: &Value) -> Result<(), Box<Attempt>> {
        let mut response = None;
        if let Some(asked) = PageRequest::from_event(event, &self.top_frame).filter(|_| self.is_online) {
            response = self.gateway.answer(asked).await?;
            self.last_traffic = Instant::now();
        }
        let id = &event["requestId"];
        let (method, params) = match response {
            Some(response) => ("Fetch.fulfillRequest", response.into_command(id)),
            None => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "BlockedByClient" })),
        };
        self.chromium.send(None, method, params).await.map(drop)
    }
}

fn unresponsive() -> Box<Attempt> {
    transient_failure(
        FailureKind::Browser,
        format!("the browser did not open a tab within {OPENING_TIME:?}; check that --browser names Chromium"),
    )
}
