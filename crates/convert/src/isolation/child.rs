//! The child's end: one thread converts, and the other reports its progress and keeps its time.

use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Resource, Rlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::job::{Job, Outcome};
use super::protocol::{self, Request};
use crate::text::ConverterFailure;

/// For each document. CPU time, not wall time, so that a busy machine gives the same result.
const MAX_CPU: Duration = Duration::from_secs(120);
/// For each page that tesseract reads. Its CPU time is not this process's, so the clock must do.
const MAX_OCR_TIME: Duration = Duration::from_secs(300);
const MAX_MEMORY_BYTES: u64 = 2 << 30;
const STACK_BYTES: usize = 16 << 20;
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// More than the reporting thread uses between two heartbeats of the longest silence.
const MIN_PROGRESS: Duration = Duration::from_millis(10);

/// Serves until the parent closes the socket, which ends it with an error like any other.
pub(super) fn serve() -> io::Result<()> {
    limit_resources();
    let mut socket = BufReader::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let (requests, inbox) = mpsc::channel::<Request>();
    let (outbox, replies) = mpsc::channel();
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || inbox.iter().all(|request| outbox.send(request.job().run(request.input())).is_ok()))?;
    loop {
        let request = protocol::read_request(&mut socket)?;
        let ocr_began = matches!(request.job(), Job::Recognize { .. }).then(Instant::now);
        requests.send(request).map_err(io::Error::other)?;
        let outcome = supervise(&replies, socket.get_mut(), ocr_began)?;
        protocol::write_reply(socket.get_mut(), &outcome)?;
    }
}

fn supervise(replies: &Receiver<Outcome>, socket: &mut UnixStream, ocr_began: Option<Instant>) -> io::Result<Outcome> {
    let start = cpu_time();
    let mut reported = start;
    loop {
        match replies.recv_timeout(HEARTBEAT_INTERVAL) {
            Ok(outcome) => return Ok(outcome),
            Err(RecvTimeoutError::Disconnected) => return Ok(Err(ConverterFailure::Crashed.into())),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let now = cpu_time();
        if now - start > MAX_CPU {
            return Ok(Err(ConverterFailure::TimedOut.into()));
        }
        if ocr_began.is_some_and(|began| began.elapsed() > MAX_OCR_TIME) {
            return Ok(Err(ConverterFailure::Hung.into()));
        }
        if now - reported > MIN_PROGRESS || ocr_began.is_some() {
            protocol::write_heartbeat(socket)?;
            reported = now;
        }
    }
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

fn limit_resources() {
    for (resource, limit) in [(Resource::Data, MAX_MEMORY_BYTES), (Resource::Core, 0)] {
        // This fails only where the limit is lower already.
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    // When memory runs short, Linux is to kill this process before its parent. Other systems have no such file.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
}
