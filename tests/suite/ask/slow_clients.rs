//! Clients that hold a connection to `serve` without using it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use pgtrawl_testkit::{Process, wait_until};

use crate::operating::dashboard::Server;
use crate::{BINARY, sandbox};

#[test]
fn more_silent_clients_than_the_server_has_files_do_not_block_its_health_check() {
    let sandbox = sandbox();
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -n 128 && exec \"$0\" serve --listen 0", BINARY]).env_clear().envs(&sandbox.env);
    let process = Process::spawn(&mut command);
    wait_until("the server listens", || process.stderr().contains('\n'));
    let said = process.stderr();
    let address = said.split_once("http://").unwrap().1.trim_end_matches(['/', '\n']);
    let send = |request: &str| {
        let mut socket = TcpStream::connect(address).unwrap();
        socket.write_all(request.as_bytes()).unwrap();
        socket
    };
    let _silent: Vec<TcpStream> = (0..130).map(|_| send("GET / HTTP/1.1\r\n")).collect();
    let probe = send("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
    probe.set_nonblocking(true).unwrap();
    let mut status = [0; 12];
    wait_until("the health check is answered", || (&probe).read_exact(&mut status).is_ok());
    assert_eq!(&status, b"HTTP/1.1 200");
}

#[test]
fn a_client_that_stops_reading_is_dropped() {
    let sandbox = sandbox();
    let server = Server::with(&sandbox, "--log-level debug");
    // The answers to these are more than the sockets' buffers hold.
    let requests = "GET /style.css HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(2000);
    let clients: Vec<TcpStream> = (0..9).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    for mut client in &clients {
        client.write_all(requests.as_bytes()).unwrap();
    }
    wait_until("one is dropped", || server.process.stderr().contains("kept the server waiting"));
    assert_eq!(server.get("/healthz").0, 200);
}
