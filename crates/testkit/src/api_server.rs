//! `pgtrawl serve --api`, and a plain client for it.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::{Process, Sandbox, wait_until};

pub struct ApiServer {
    pub process: Process,
    /// `http://host:port`.
    pub origin: String,
}

impl ApiServer {
    pub const KEY: &str = "open-sesame";

    pub fn start(sandbox: &Sandbox, flags: &str) -> Self {
        let mut command = sandbox.command(&format!("serve --api --listen 0 {flags}"));
        let mut process = Process::spawn(command.env("PGTRAWL_API_KEY", Self::KEY));
        wait_until("the server listens", || process.stderr().contains("/\n") || !process.is_running());
        let said = process.stderr();
        let address = said.split_once("http://").and_then(|(_, rest)| rest.split_once('/'));
        Self { origin: format!("http://{}", address.unwrap_or_else(|| panic!("{said}")).0), process }
    }

    /// The status and the body. `line` is a method and a target, and each of `headers` a whole header.
    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> (u16, String) {
        let address = self.origin.trim_start_matches("http://");
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let length = body.len();
        let request = format!(
            "{line} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
        );
        let mut socket = TcpStream::connect(address).unwrap();
        let mut response = Vec::new();
        // A server that refuses early may close with some of the request unread, after it has answered.
        let sent = socket.write_all(request.as_bytes()).and(socket.read_to_end(&mut response));
        let response = String::from_utf8(response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no answer: {sent:?}"));
        (head[9..12].parse().unwrap(), body.to_owned())
    }

    /// With the key.
    pub fn call(&self, line: &str, body: &Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, text) = self.send(line, &[&format!("Authorization: Bearer {}", Self::KEY)], &body);
        (status, serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}: {text}")))
    }

    /// Asserts that it succeeds.
    #[track_caller]
    pub fn ok(&self, line: &str, body: &Value) -> Value {
        let (status, reply) = self.call(line, body);
        assert!(status == 200 && reply["success"] == true, "{line}: {status} {reply}");
        reply
    }

    /// Gets a URL that the server gave.
    #[track_caller]
    pub fn follow(&self, url: &Value) -> Value {
        self.ok(&format!("GET {}", url.as_str().unwrap().strip_prefix(&self.origin).unwrap()), &Value::Null)
    }

    /// The first page of the status of what was `started`, once that has ended.
    pub fn outcome(&self, started: &Value) -> Value {
        let mut status = Value::Null;
        wait_until("a call ended", || {
            status = self.follow(&started["url"]);
            status["status"] != "scraping"
        });
        status
    }
}
