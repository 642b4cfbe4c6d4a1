//! Sites behind single sign-on, with real Chromium.

use pgtrawl_testkit::{Intranet, LoginForm, Pages, Response, Site, mesh, page};

use crate::sandbox;

const LONG: u32 = 1000;

#[test]
fn the_authenticator_is_never_used_twice_at_once_by_several_worker_processes() {
    let mut sandbox = sandbox();
    let public = mesh(60, 2).serve(30);
    let intranet = Intranet::serve(&mesh(12, 1), LoginForm::OneStep, 9);
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    // Each process has a run of its own, so all three must sign in. Their user agents tell them apart.
    let sources = format!("sso-{} {}", intranet.site.url("/0"), public.url("/0"));
    let start = |name| sandbox.start(&format!("ingest {sources} --corpus {name} --user-agent {name} --strict --json"));
    for process in ["a", "b", "c"].map(start) {
        assert_eq!(process.finish().exits(0).json()["documents"], 72);
    }

    let mut hits = [intranet.site.hits(), intranet.authenticator.hits()].concat();
    hits.retain(|hit| hit.target != "/robots.txt");
    hits.sort_by_key(|hit| hit.started);
    for (earlier, later) in hits.iter().zip(&hits[1..]) {
        assert!(earlier.answered.unwrap().0 <= later.started, "{earlier:?} overlaps {later:?}");
        let is_mid_login = earlier.target.starts_with("/realms/");
        assert!(!is_mid_login || earlier.headers["user-agent"] == later.headers["user-agent"], "{later:?} cut in");
    }
    let logins = |name| hits.iter().filter(|hit| hit.method == "POST" && hit.headers["user-agent"] == name).count();
    assert_eq!(["a", "b", "c"].map(logins), [2; 3], "each login expires once");
    assert!(public.peak() > 1 && public.hits().iter().all(|hit| !hit.headers.contains_key("cookie")));
}

#[test]
fn no_secret_and_no_login_page_is_kept_and_no_action_is_followed() {
    let mut sandbox = sandbox();
    let pages = Pages::from([
        ("/", page("home", &["/logout", "/a?action=edit", "/bye", "/echo", "/account", "/closed", "/moved"])),
        ("/bye", Response::redirect("/logout")),
        ("/moved", Response::redirect("/new")),
        ("/new", page("new", &[])),
        ("/echo", Response::html("You are {cookie}.")),
        ("/account", Response::html("<form method=post><input name=username><input type=password name=p></form>")),
        ("/closed", Response::status(403)),
    ]);
    let intranet = Intranet::serve(&pages, LoginForm::TwoSteps, LONG);
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    let logs = sandbox.ok(&format!("ingest sso-{} --out out --log-level trace", intranet.site.url("/"))).stderr;
    assert_eq!(sandbox.paths("out", &intranet.site.origin), ["/", "/echo", "/new"]);
    assert_eq!(sandbox.documents("out")[&intranet.site.url("/echo")], b"You are redacted.");
    assert!(
        intranet
            .site
            .hits()
            .iter()
            .all(|hit| hit.method == "GET" && hit.target != "/logout" && !hit.target.contains("edit"))
    );
    assert_eq!(intranet.passwords_sent(), 1);
    for secret in [Intranet::PASSWORD, Intranet::TICKET, "/realms/lab"] {
        assert!(!logs.contains(secret) && !sandbox.database().holds(secret), "{secret}");
    }
}

#[test]
fn a_wrong_password_is_tried_once_by_the_whole_fleet_and_removes_nothing() {
    let mut sandbox = sandbox();
    let public = mesh(3, 1).serve(0);
    let intranet = Intranet::serve(&mesh(12, 1), LoginForm::OneStep, LONG);
    let sources = format!("sso-{} sso-{} {}", intranet.site.url("/0"), intranet.site.url("/5"), public.url("/0"));
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    sandbox.ok(&format!("ingest {sources}"));
    intranet.authenticator.forget();
    intranet.equip(&mut sandbox, "mistyped");
    sandbox.ok(&format!("enqueue {sources}"));
    let summary = sandbox.finish(sandbox.workers(3, ""));
    assert_eq!(["documents", "removed", "failed_seeds"].map(|key| summary[key].as_u64().unwrap()), [15, 0, 2]);
    assert_eq!(intranet.passwords_sent(), 1);
    assert!(sandbox.database().sql("select reason from pgtrawl.failures").contains("SSO_PASSWORD"));
}

#[test]
fn an_ordinary_redirect_before_the_login_is_taken_neither_for_the_login_nor_for_its_success() {
    let mut sandbox = sandbox();
    let intranet = Intranet::serve(&mesh(3, 1), LoginForm::OneStep, LONG);
    let command = format!("sequential sso-{} --out out", intranet.site.url(Intranet::FRONT_DOOR));
    intranet.equip(&mut sandbox, "mistyped");
    sandbox.run(&command).exits(1).tells("SSO_PASSWORD");
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    sandbox.ok(&command);
    assert_eq!((sandbox.documents("out").len(), intranet.passwords_sent()), (3, 2));
}

#[test]
fn the_password_is_not_typed_on_a_host_that_was_not_named() {
    let mut sandbox = sandbox();
    let intranet = Intranet::serve(&mesh(1, 1), LoginForm::OneStep, LONG);
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    sandbox.set("SSO_LOGIN_HOSTS", "");
    let output = sandbox.run(&format!("sequential sso-{}", intranet.site.url("/0")));
    output.exits(1).tells("SSO_LOGIN_HOSTS").tells(&intranet.authenticator.host);
    assert_eq!(intranet.passwords_sent(), 0);
}

#[test]
fn selectors_fill_in_a_form_that_is_not_recognised() {
    let mut sandbox = sandbox();
    let intranet = Intranet::serve(&mesh(3, 1), LoginForm::Unusual, LONG);
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    let command = format!("sequential sso-{} --out out", intranet.site.url("/0"));
    sandbox.run(&command).exits(1).tells("selectors");
    sandbox
        .ok(&format!("{command} --sso-username-selector #who --sso-password-selector #word --sso-submit-selector #go"));
    assert_eq!(sandbox.documents("out").len(), 3);
}

#[test]
fn a_second_factor_stops_the_login_and_a_cookie_file_serves_instead() {
    let mut sandbox = sandbox();
    let intranet = Intranet::serve(&mesh(5, 1), LoginForm::SecondFactor, LONG);
    let command = format!("sequential sso-{} --out out", intranet.site.url("/0"));
    sandbox.write("cookies.txt", intranet.cookie_file(LONG));
    sandbox.ok(&format!("{command} --cookies cookies.txt"));
    assert_eq!((sandbox.documents("out").len(), intranet.authenticator.hits().len()), (5, 0));
    sandbox.write("cookies.txt", intranet.cookie_file(0));
    sandbox.run(&format!("{command} --cookies cookies.txt")).exits(1).tells("export them again");
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    sandbox.run(&format!("{command} sso-{}", intranet.site.url("/1"))).exits(1).tells("second factor");
    assert_eq!(intranet.passwords_sent(), 1);
}

#[test]
fn a_page_that_forwards_to_the_login_by_script_is_followed_and_not_stored() {
    let mut sandbox = sandbox();
    let site = Site::new(|hit| match (hit.method.as_str(), hit.target.as_str()) {
        ("POST", _) => Response::redirect("/").header("set-cookie", "in=1"),
        (_, "/login") => Response::html("<form method=post><input name=who><input name=word type=password></form>"),
        (_, "/") if hit.headers.contains_key("cookie") => Response::ok("application/pdf", "%PDF-1.4"),
        (_, "/") => Response::html("<script>window.location.href = '/login'</script>"),
        _ => Response::status(404),
    });
    sandbox.set("SSO_USERNAME", "reader");
    sandbox.set("SSO_PASSWORD", "anything");
    sandbox.ok(&format!("sequential sso-{} --out out", site.url("/")));
    assert_eq!(sandbox.documents("out")[&site.url("/")], b"%PDF-1.4");
}

#[test]
fn a_signed_in_answer_serves_no_anonymous_seed_and_no_other_corpus() {
    let sandbox = sandbox();
    let intranet = Intranet::serve(&mesh(2, 1), LoginForm::OneStep, LONG);
    let first = intranet.site.url("/0");
    let second = intranet.site.url("/1");
    sandbox.write("cookies.txt", intranet.cookie_file(LONG));
    sandbox.ok(&format!("ingest sso-{first},1 {first},2 --cookies cookies.txt --out out"));
    let documents = sandbox.documents("out");
    assert!(documents.contains_key(&first) && !documents.contains_key(&second));
    sandbox.write("cookies.txt", intranet.cookie_file(0));
    sandbox.run(&format!("ingest sso-{first},1 --cookies cookies.txt --corpus other")).exits(1);
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.documents where corpus = 'other'"), 0);
}

#[test]
fn a_worker_without_credentials_leaves_signed_in_jobs_to_one_that_has_them() {
    let sandbox = sandbox();
    let public = mesh(3, 1).serve(0);
    let intranet = Intranet::serve(&mesh(4, 1), LoginForm::OneStep, LONG);
    let sources = format!("sso-{} {}", intranet.site.url("/0"), public.url("/0"));
    sandbox.ok(&format!("enqueue {sources}"));
    sandbox.ok("worker --until-idle").tells("SSO_USERNAME");
    assert!(intranet.site.page_targets().is_empty());
    sandbox.write("cookies.txt", intranet.cookie_file(LONG));
    assert_eq!(sandbox.finish(sandbox.workers(1, "--cookies cookies.txt"))["documents"], 7);
    sandbox.ok(&format!("ingest {sources} --corpus unequipped")).tells("SSO_USERNAME");
}

#[test]
fn a_signed_in_page_can_be_rendered_with_its_cookies() {
    let pages = Pages::from([
        (
            "/",
            Response::html(
                "<body><script>fetch('/data').then(r => r.text()).then(t => document.body.append(t))</script>",
            ),
        ),
        ("/data", Response::ok("text/plain", "for members")),
    ]);
    let mut sandbox = sandbox();
    let intranet = Intranet::serve(&pages, LoginForm::OneStep, LONG);
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    sandbox.ok(&format!("sequential sso-{} --render --out out", intranet.site.url("/")));
    assert!(String::from_utf8_lossy(&sandbox.documents("out")[&intranet.site.url("/")]).contains("for members"));
}

#[test]
fn a_sitemap_behind_the_login_is_read_with_its_pages() {
    let pages = Pages::from([("/llms.txt", Response::ok("text/plain", "# Wiki\n- [A](/a)")), ("/a", page("a", &[]))]);
    let mut sandbox = sandbox();
    let intranet = Intranet::serve(&pages, LoginForm::OneStep, LONG);
    intranet.equip(&mut sandbox, Intranet::PASSWORD);
    sandbox.ok(&format!("ingest sso-sitemap-{} --out out", intranet.site.url("/llms.txt")));
    assert_eq!((sandbox.paths("out", &intranet.site.origin), intranet.passwords_sent()), (vec!["/a".to_owned()], 1));
}
