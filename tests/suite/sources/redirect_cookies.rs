//! Cookies that are set along a chain of redirects.

use pgtrawl_testkit::{Response, Site, page};

use crate::sandbox;

#[test]
fn a_redirects_cookie_reaches_its_later_hops_and_is_kept_nowhere() {
    let site = Site::new(|hit| {
        let set = |to, cookie| Response::redirect(to).header("set-cookie", cookie);
        match (hit.target.as_str(), hit.headers.get("cookie").map_or("", String::as_str)) {
            ("/robots.txt", "") => set("/robots.txt", "robot=1"),
            ("/robots.txt", "robot=1") => Response::ok("text/plain", "User-agent: *\nDisallow: /closed"),
            ("/", "") => page("home", &["/self", "/get", "/plain", "/closed", "/loop"]),
            ("/self", "") => set("/self", "seen=crumb-1"),
            ("/self", "seen=crumb-1") => page("self", &[]),
            ("/get", "") => set("/grant", "a=crumb-2"),
            ("/grant", "a=crumb-2") => set("/file", "b=crumb-3"),
            ("/file", "a=crumb-2; b=crumb-3") => page("file", &[]),
            ("/plain" | "/closed", "") => page(&hit.target, &[]),
            ("/loop", _) => set("/loop", "again=1"),
            _ => Response::status(403),
        }
    });
    let sandbox = sandbox();
    for _night in 0..2 {
        site.forget();
        let summary = sandbox.ok(&format!("ingest {} --out out --json", site.url("/"))).json();
        assert_eq!(sandbox.paths("out", &site.origin), ["/", "/file", "/plain", "/self"]);
        assert_eq!(summary["requests"], site.requests());
    }
    assert!(!sandbox.database().holds("crumb"));
}
