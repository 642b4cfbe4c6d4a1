//! The browser's process, and the DevTools protocol over a pair of pipes, which opens no port.

use std::path::Path;
use std::process::Stdio;
use std::{fs, io};

use pgtrawl_model::{Attempt, FailureKind};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};

use crate::process_group::ProcessGroup;
use crate::transient_failure;

/// Chromium reads commands from descriptor 3 and answers on 4.
const LAUNCHER: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#;
const LOG: &str = "stderr.log";
const MAX_MESSAGE_BYTES: usize = 512 << 20;

const FLAGS: [&str; 18] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,OptimizationHints,Translate",
    "--disable-gpu",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
    "--log-level=3",
    // Whatever escapes interception, such as a WebSocket, goes to a proxy whose name cannot be resolved.
    "--proxy-server=nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

pub(super) struct Chromium {
    process: Child,
    commands: ChildStdin,
    messages: BufReader<ChildStdout>,
    /// What has come of the next message, so that waiting for it can be cancelled.
    partial: Vec<u8>,
    last_id: u64,
    process_group: ProcessGroup,
}

/// The answer to a command, or an event.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Incoming {
    pub(super) id: Option<u64>,
    /// Null if the command failed.
    pub(super) result: Value,
    pub(super) method: String,
    pub(super) params: Value,
    pub(super) session_id: Option<String>,
}

impl Chromium {
    pub(super) fn launch(program: &Path, is_sandboxed: bool) -> Result<Self, Box<Attempt>> {
        Self::spawn(program, is_sandboxed).map_err(|error| {
            transient_failure(
                FailureKind::Browser,
                format!("cannot start the browser: {error}; check --browser and TMPDIR"),
            )
        })
    }

    fn spawn(program: &Path, is_sandboxed: bool) -> io::Result<Self> {
        let process_group = ProcessGroup::new()?;
        let folder = process_group.folder();
        let mut process = process_group
            .command("/bin/sh")
            .args(["-c", LAUNCHER, "sh"])
            .arg(program)
            .args(FLAGS)
            .args((!is_sandboxed).then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.join("profile").display()))
            .envs(["TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"].map(|name| (name, folder)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(folder.join(LOG))?)
            .spawn()?;
        let (commands, messages) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        Ok(Self {
            process,
            commands,
            messages: BufReader::new(messages),
            partial: Vec::new(),
            last_id: 0,
            process_group,
        })
    }

    pub(super) fn if_running(mut self) -> Option<Self> {
        matches!(self.process.try_wait(), Ok(None)).then_some(self)
    }

    /// Sends a command to a tab's session, or else to the browser, and gives the id that its answer will have.
    pub(super) async fn send(
        &mut self,
        session: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<u64, Box<Attempt>> {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method });
        command["params"] = params;
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        self.commands.write_all(format!("{command}\0").as_bytes()).await.map_err(|_| self.lost())?;
        Ok(self.last_id)
    }

    /// Cancelling this loses nothing.
    pub(super) async fn receive(&mut self) -> Result<Incoming, Box<Attempt>> {
        let room = MAX_MESSAGE_BYTES.saturating_sub(self.partial.len()) as u64;
        let read = (&mut self.messages).take(room).read_until(0, &mut self.partial).await;
        match (read, std::mem::take(&mut self.partial).split_last()) {
            // A page can put half a surrogate pair into an event, which is then of no interest.
            (Ok(_), Some((0, text))) => Ok(serde_json::from_slice(text).unwrap_or_default()),
            _ => Err(self.lost()),
        }
    }

    /// The log itself is not shown, as it may hold the addresses of a login.
    fn lost(&self) -> Box<Attempt> {
        let log = fs::read(self.process_group.folder().join(LOG)).unwrap_or_default();
        transient_failure(
            FailureKind::Browser,
            if String::from_utf8_lossy(&log).contains("sandbox") {
                "the browser cannot set up its sandbox; allow user namespaces, or pass --browser-no-sandbox"
            } else {
                "the browser stopped; check that --browser names a working Chromium, and that it has enough memory"
            },
        )
    }
}
