//! A throw-away bare repository. Nothing is ever checked out, so no hook, filter or symlink can take effect.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use pgtrawl_model::{Attempt, FailureKind};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::http::too_large;
use crate::process_group::{ProcessGroup, inherit};
use crate::{final_failure, transient_failure};

const REPOSITORY: &str = "repository.git";
const MAX_COMPLAINT_BYTES: u64 = 16 << 10;
const SIZE_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// The operator's variables for git and ssh, which are passed on.
const INHERITED: [&str; 6] =
    ["GIT_CONFIG_GLOBAL", "GIT_EXEC_PATH", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "SSH_AUTH_SOCK", "XDG_CONFIG_HOME"];
const ENVIRONMENT: [(&str, &str); 5] = [
    ("GIT_ALLOW_PROTOCOL", "file:http:https:ssh"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_SSH_COMMAND", "ssh -o BatchMode=yes"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
];
const CONFIG: [(&str, &str); 8] = [
    ("core.askPass", ""),
    ("core.hooksPath", "/dev/null"),
    ("credential.helper", ""),
    // All that is downloaded stays in one pack, whose size can be watched.
    ("fetch.unpackLimit", "1"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("pack.threads", "1"),
    ("protocol.version", "2"),
];

pub(super) struct BareRepository<'a> {
    program: &'a Path,
    config: Vec<(&'static str, String)>,
    max_bytes: u64,
    process_group: ProcessGroup,
}

impl<'a> BareRepository<'a> {
    pub(super) fn new(
        program: &'a Path,
        config: Vec<(&'static str, String)>,
        max_bytes: u64,
    ) -> Result<Self, Box<Attempt>> {
        Ok(Self { program, config, max_bytes, process_group: ProcessGroup::new().map_err(cannot_run)? })
    }

    /// Downloads the commit at `reference`, alone if the server can, and gives its id. `tip` is what a lookup found there.
    pub(super) async fn download(
        &self,
        remote: &str,
        reference: &str,
        tip: &str,
        is_dumb: bool,
    ) -> Result<String, Box<Attempt>> {
        let format = if tip.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        self.run(&["init", "--quiet", "--bare", "--template=", format]).await?;
        let mut fetch = vec!["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        fetch.extend((!is_dumb).then_some("--depth=1").into_iter().chain(["--", remote, reference]));
        let overflow = async {
            while self.pack_bytes() <= self.max_bytes {
                tokio::time::sleep(SIZE_CHECK_INTERVAL).await;
            }
        };
        tokio::select! {
            fetched = self.run(&fetch) => drop(fetched?),
            () = overflow => return Err(too_large(self.max_bytes)),
        }
        if self.pack_bytes() > self.max_bytes {
            return Err(too_large(self.max_bytes));
        }
        let commit = self.run(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"]).await?;
        Ok(String::from_utf8_lossy(&commit).trim().to_owned())
    }

    /// The blobs with these ids, which hold `bytes` in all, each with a line break before and after it.
    pub(super) async fn read_blobs(
        &self,
        ids: impl Iterator<Item = &str>,
        bytes: u64,
    ) -> Result<Vec<u8>, Box<Attempt>> {
        let lines: Vec<String> = ids.map(|id| format!("{id}\n")).collect();
        let framed = bytes + 2 * lines.len() as u64;
        let output = self.converse(&["cat-file", "--batch=", "--buffer"], lines.concat().as_bytes(), framed).await?;
        if output.len() as u64 == framed {
            Ok(output)
        } else {
            Err(transient_failure(FailureKind::Git, "git did not give every file of the commit"))
        }
    }

    /// The output of a git command.
    pub(super) async fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, Box<Attempt>> {
        self.converse(arguments, b"", self.max_bytes).await
    }

    async fn converse(&self, arguments: &[&str], input: &[u8], max_output: u64) -> Result<Vec<u8>, Box<Attempt>> {
        let mut command = self.process_group.command(self.program);
        command.args(arguments).envs(ENVIRONMENT).env("GIT_DIR", self.process_group.folder().join(REPOSITORY));
        inherit(&mut command, &INHERITED);
        // Other users can read a command line, but not an environment.
        let config = CONFIG.into_iter().chain(self.config.iter().map(|(key, value)| (*key, value.as_str())));
        for (n, (key, value)) in config.enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{n}"), key).env(format!("GIT_CONFIG_VALUE_{n}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (CONFIG.len() + self.config.len()).to_string());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(cannot_run)?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.expect("all three are piped");
        let feed = async move {
            // If git stops reading, its exit status says why.
            let _ = stdin.write_all(input).await;
            Ok(())
        };
        let output = async {
            let output = read_up_to(stdout, max_output.saturating_add(1)).await?;
            if output.len() as u64 > max_output { Err(too_large(self.max_bytes)) } else { Ok(output) }
        };
        let ((), output, complaint) = tokio::try_join!(feed, output, read_up_to(stderr, MAX_COMPLAINT_BYTES))?;
        if child.wait().await.map_err(cannot_run)?.success() {
            Ok(output)
        } else {
            Err(failure(&String::from_utf8_lossy(&complaint)))
        }
    }

    /// The sizes of the packs, indexes and loose objects that have come.
    pub(super) fn downloads(&self) -> impl Iterator<Item = u64> {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = entries(self.process_group.folder().join(REPOSITORY).join("objects"));
        folders
            .flat_map(move |folder| entries(folder.path()))
            .filter_map(|file| file.metadata().ok())
            .map(|file| file.len())
    }

    fn pack_bytes(&self) -> u64 {
        self.downloads().sum()
    }
}

async fn read_up_to(pipe: impl AsyncRead + Unpin, bytes: u64) -> Result<Vec<u8>, Box<Attempt>> {
    let mut output = Vec::new();
    pipe.take(bytes).read_to_end(&mut output).await.map_err(cannot_run)?;
    Ok(output)
}

fn cannot_run(error: io::Error) -> Box<Attempt> {
    transient_failure(FailureKind::Git, format!("cannot run git: {error}; check the program, and that TMPDIR has room"))
}

fn failure(complaint: &str) -> Box<Attempt> {
    const LASTING: [(&str, &str); 4] = [
        ("Permission denied", "give every worker a key that may read it"),
        ("Host key verification failed", "add the host to known_hosts"),
        ("dubious ownership", "add it to git's safe.directory"),
        ("does not appear to be a git repository", "check the address"),
    ];
    // git prints the server's messages, which could repeat a token.
    let own = complaint.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("remote:"));
    let said: String = own.unwrap_or("no reason given").trim_start_matches("fatal: ").chars().take(300).collect();
    match LASTING.iter().find(|(symptom, _)| complaint.contains(symptom)) {
        Some((_, advice)) => final_failure(FailureKind::Git, format!("git failed: {said}; {advice}")),
        None => transient_failure(FailureKind::Git, format!("git failed: {said}")),
    }
}
