//! Secrets cross plain HTTP only to a host that a source line names with `http://`.

use pgtrawl_testkit::{Response, Sandbox, Site};

use crate::BINARY;

/// A site that refuses everyone, and another that redirects every path to it.
fn locked_and_moved() -> (Site, Site) {
    let locked = Site::new(|hit| Response::status(if hit.target == "/robots.txt" { 404 } else { 401 }));
    let origin = locked.origin.clone();
    let moved = Site::new(move |hit| match hit.target.as_str() {
        "/robots.txt" => Response::status(404),
        target => Response::redirect(&format!("{origin}{target}")),
    });
    (locked, moved)
}

/// Gives `header` to the locked site through a source of this `prefix`, by a redirect and then by name.
#[track_caller]
fn assert_sent_only_when_named(prefix: &str, header: &str, equip: impl Fn(&mut Sandbox, &str) -> &'static str) {
    let (mut sandbox, (locked, moved)) = (Sandbox::bare(BINARY), locked_and_moved());
    let flags = equip(&mut sandbox, &locked.host);
    let was_sent = || locked.hits().iter().any(|hit| hit.headers.contains_key(header));
    sandbox.run(&format!("sequential {prefix}{} {flags}", moved.url("/a"))).exits(1).tells("names with http://");
    assert!(!was_sent());
    sandbox.run(&format!("sequential {prefix}{} {flags}", locked.url("/a"))).exits(1);
    assert!(was_sent());
}

#[test]
fn a_secret_header_is_held_back() {
    assert_sent_only_when_named("", "x-token", |sandbox, host| {
        sandbox.write("pgtrawl.toml", format!("[hosts.'{host}']\nheaders = {{ X-Token = {{ env = 'TOKEN' }} }}"));
        sandbox.set("TOKEN", "hunter2");
        ""
    });
}

#[test]
fn a_logins_cookie_is_held_back() {
    assert_sent_only_when_named("sso-", "cookie", |sandbox, host| {
        sandbox.write("cookies.txt", format!("{host}\tFALSE\t/\tFALSE\t0\tid\thunter2\n"));
        "--cookies cookies.txt"
    });
}

#[test]
fn a_git_token_is_held_back() {
    assert_sent_only_when_named("git-", "authorization", |sandbox, host| {
        sandbox.set("GIT_HOST", host);
        sandbox.set("GIT_TOKEN", "hunter2");
        ""
    });
}
