//! Git repositories on disk, served by the real `git http-backend`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Hit, Process, Response, Site};

/// A folder of repositories.
pub struct Forge(TempDir);

impl Default for Forge {
    fn default() -> Self {
        Self(TempDir::with_prefix("pgtrawl-forge-").unwrap())
    }
}

impl Forge {
    /// Where a repository is on disk.
    pub fn path(&self, repository: &str) -> PathBuf {
        self.0.path().join(repository)
    }

    /// Writes these files and commits all changes, to a new repository on `main` if there is none.
    pub fn commit(&self, repository: &str, files: &[(&str, &[u8])]) {
        for (name, contents) in files {
            let path = self.path(repository).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        for arguments in ["init --initial-branch=main", "add --all", "commit --message=change"] {
            self.git(repository, arguments);
        }
    }

    /// Runs git in a repository, with arguments that are separated by spaces.
    #[track_caller]
    pub fn git(&self, repository: &str, arguments: &str) {
        let mut command = git(&self.path(repository));
        command.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.org"]);
        Process::spawn(command.args(arguments.split_whitespace())).finish().exits(0);
    }

    /// Serves all repositories to anyone.
    pub fn serve(&self) -> Site {
        self.serve_unless(|_| None)
    }

    /// Serves them, except where `guard` has an answer of its own.
    pub fn serve_unless(&self, guard: impl Fn(&Hit) -> Option<Response> + Send + Sync + 'static) -> Site {
        let root = self.0.path().to_owned();
        Site::new(move |hit| guard(hit).unwrap_or_else(|| tokio::task::block_in_place(|| backend(&root, hit))))
    }
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command
}

fn backend(root: &Path, hit: &Hit) -> Response {
    let (path, query) = hit.target.split_once('?').unwrap_or((&hit.target, ""));
    let header = |name| hit.headers.get(name).map_or("", String::as_str);
    let variables = [
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("GIT_PROJECT_ROOT", root.to_str().unwrap()),
        ("GIT_PROTOCOL", header("git-protocol")),
        ("REQUEST_METHOD", &hit.method),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", header("content-type")),
        ("HTTP_CONTENT_ENCODING", header("content-encoding")),
    ];
    let mut command = git(root);
    command.arg("http-backend").envs(variables).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    // It leaves without reading when there is no such repository.
    let _ = child.stdin.take().unwrap().write_all(&hit.body);
    let output = child.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|four| four == b"\r\n\r\n").unwrap();
    let response = Response { body: output[end + 4..].to_vec().into(), ..Response::status(200) };
    let head = String::from_utf8_lossy(&output[..end]);
    head.lines().filter_map(|line| line.split_once(": ")).fold(response, |response, (name, value)| match name {
        "Status" => Response { status: value[..3].parse().unwrap(), ..response },
        _ => response.header(name, value),
    })
}
