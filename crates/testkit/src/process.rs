//! A child process that ends with its test.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::wait_until;

/// Killed when dropped.
pub struct Process {
    child: Child,
    logs: [File; 2],
}

/// How a process ended.
#[derive(Debug)]
pub struct Output {
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    /// Starts it, keeping what it prints.
    pub fn spawn(command: &mut Command) -> Self {
        let logs = [(); 2].map(|()| tempfile::tempfile().unwrap());
        command.stdin(Stdio::null()).stdout(logs[0].try_clone().unwrap()).stderr(logs[1].try_clone().unwrap());
        Self { child: command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")), logs }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends it a signal, unless it has ended.
    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
    }

    /// Whether it has yet to end.
    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Its standard output so far.
    pub fn stdout(&self) -> String {
        contents(&self.logs[0])
    }

    /// Its standard error so far.
    pub fn stderr(&self) -> String {
        contents(&self.logs[1])
    }

    /// Waits for it to end.
    pub fn finish(mut self) -> Output {
        wait_until("a process ended", || !self.is_running());
        Output { code: self.child.wait().unwrap().code(), stdout: contents(&self.logs[0]), stderr: self.stderr() }
    }
}

/// Signals a child of a [`Process`], unless it has ended.
pub fn signal(id: i32, signal: Signal) {
    let sent = kill_process(Pid::from_raw(id).unwrap(), signal);
    assert!(matches!(sent, Ok(()) | Err(rustix::io::Errno::SRCH)), "{sent:?}");
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn contents(log: &File) -> String {
    let mut bytes = vec![0; log.metadata().unwrap().len() as usize];
    log.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Output {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    pub fn tells(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in: {}", self.stderr);
        self
    }

    /// Standard output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stdout))
    }
}
