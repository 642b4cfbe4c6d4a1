//! What parent and child say over the socket that is the child's standard input.
//!
//! A request is a line of JSON and then the body. The reply is a line of JSON, after an empty line for each second in
//! which the child made progress.

use std::io::{self, BufRead, ErrorKind, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::job::{Job, Outcome};
use crate::text::{Input, Selectors};

/// The only argument of a child.
pub(super) const ARGUMENT: &str = "--serve-conversions";

const HEARTBEAT: &[u8] = b"\n";

#[derive(Serialize, Deserialize)]
struct Header {
    url: String,
    content_type: String,
    selectors: Selectors,
    job: Job,
    body_bytes: usize,
}

pub(super) struct Request {
    header: Header,
    body: Vec<u8>,
}

impl Request {
    pub(super) fn job(&self) -> &Job {
        &self.header.job
    }

    pub(super) fn input(&self) -> Input<'_> {
        let Header { url, content_type, selectors, .. } = &self.header;
        Input { url, content_type, body: &self.body, selectors }
    }
}

pub(super) fn write_request(socket: &mut impl Write, input: Input, job: &Job) -> io::Result<()> {
    let header = Header {
        url: input.url.into(),
        content_type: input.content_type.into(),
        selectors: input.selectors.clone(),
        job: job.clone(),
        body_bytes: input.body.len(),
    };
    write_line(socket, &header)?;
    socket.write_all(input.body)
}

pub(super) fn read_request(socket: &mut impl BufRead) -> io::Result<Request> {
    let header: Header = read_line(socket)?;
    let mut body = vec![0; header.body_bytes];
    socket.read_exact(&mut body)?;
    Ok(Request { header, body })
}

pub(super) fn write_heartbeat(socket: &mut impl Write) -> io::Result<()> {
    socket.write_all(HEARTBEAT)
}

pub(super) fn write_reply(socket: &mut impl Write, outcome: &Outcome) -> io::Result<()> {
    write_line(socket, outcome)
}

pub(super) fn read_reply(socket: &mut impl BufRead) -> io::Result<Outcome> {
    read_line(socket)
}

fn write_line(socket: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

fn read_line<T: DeserializeOwned>(socket: &mut impl BufRead) -> io::Result<T> {
    loop {
        let mut line = Vec::new();
        if socket.read_until(b'\n', &mut line)? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if line != HEARTBEAT {
            return Ok(serde_json::from_slice(&line)?);
        }
    }
}
