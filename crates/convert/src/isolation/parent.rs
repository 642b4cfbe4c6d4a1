//! The parent's end: it starts a child, waits for it no longer than it shows signs of life, and says how it ended.

use std::io::{self, BufReader, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use super::job::{Job, Outcome};
use super::protocol::{self, ARGUMENT};
use crate::text::{ConverterFailure, Input};

/// A child that is at work says so every second, however slow the machine is.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(15);

const FAULTS: [Signal; 5] = [Signal::ABORT, Signal::SEGV, Signal::BUS, Signal::ILL, Signal::FPE];

pub(super) struct ConverterProcess {
    child: Child,
    has_ended: bool,
    socket: BufReader<UnixStream>,
}

impl ConverterProcess {
    pub(super) fn spawn(program: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(SILENCE_TIMEOUT))?;
        ours.set_write_timeout(Some(SILENCE_TIMEOUT))?;
        let child = Command::new(program)
            .arg0("pgtrawl")
            .arg(ARGUMENT)
            // Ctrl-C is for the parent to handle. The child ends when the socket closes.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { child, has_ended: false, socket: BufReader::new(ours) })
    }

    /// After a failure the process is of no more use.
    pub(super) fn run(&mut self, job: &Job, input: Input) -> Outcome {
        protocol::write_request(self.socket.get_mut(), input, job)
            .and_then(|()| protocol::read_reply(&mut self.socket))
            .unwrap_or_else(|error| Err(self.failure(&error).into()))
    }

    fn failure(&mut self, error: &io::Error) -> ConverterFailure {
        if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) {
            return ConverterFailure::Hung;
        }
        // The socket has closed, so the child has its exit status already, and this signal cannot change it.
        match self.end() {
            Some(signal) if !FAULTS.iter().any(|fault| fault.as_raw() == signal) => ConverterFailure::Killed,
            _ => ConverterFailure::Crashed,
        }
    }

    /// Ends the child, and tesseract if it runs that. Returns the signal that the child died of.
    fn end(&mut self) -> Option<i32> {
        // Until the child is waited for, no other process can get its id. This fails only if the group has ended.
        if !std::mem::replace(&mut self.has_ended, true) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        self.child.wait().ok()?.signal()
    }
}

impl Drop for ConverterProcess {
    fn drop(&mut self) {
        self.end();
    }
}
