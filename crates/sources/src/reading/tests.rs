use pgtrawl_model::Flaw::*;

use super::*;

fn read(html: &str) -> Reading {
    read_page(&WebUrl::parse("http://a.org/dir/page").unwrap(), "text/html", html.as_bytes(), &PageHeaders::default())
        .reading
}

fn links(html: &[u8]) -> Vec<String> {
    let page = read_page(&WebUrl::parse("http://a.org/dir/page").unwrap(), "text/html", html, &PageHeaders::default());
    page.links.iter().map(|url| url.as_str().replace("http://a.org", "")).collect()
}

const FORM: &str = "<form><label>Name <input name=u></label><input type=password></form>";

#[test]
fn walls_and_error_pages_are_recognised() {
    let small_print = "Use of this system is recorded, as its rules say. ".repeat(12);
    for (html, flaw) in [
        (" \r\n", Blank),
        ("<title>Just a moment...</title><h1>a.org</h1><script src=/c.js></script>", BotCheck),
        ("<title>a.org</title><script src='https://ct.captcha-delivery.com/c.js'></script>", BotCheck),
        (
            &format!("<h1>Making sure you&#39;re not a bot!</h1>{small_print}<script id=anubis_challenge></script>"),
            BotCheck,
        ),
        (&format!("<title>Portti</title>{FORM}<a href=/new>Uusi tili</a>"), LoginForm),
        (&format!("<title>Anmeldung | Labor</title>{FORM}<p>{small_print}"), LoginForm),
        ("<script>location = '/sso/start'</script>", LoginForm),
        ("<nav>Home Shop</nav><h1>Oops! That page can’t be found.</h1><p>Try a search.", NotFound),
        ("<title>404 - Labor</title><p>Diese Adresse führt ins Leere.", NotFound),
        ("<p>The page you requested does not exist.", NotFound),
        ("<frameset><frame src=a><noframes>No frames</noframes></frameset>", Textless),
        ("<div>Please turn JavaScript on.</div><script src=app.js></script>", Textless),
    ] {
        assert_eq!(read(html).flaw, Some(flaw), "{html}");
    }
}

#[test]
fn articles_about_them_short_pages_and_pages_with_a_login_box_are_not() {
    let prose = "The proxy holds each answer for an hour, and then asks again. ".repeat(10);
    for html in [
        &format!("<h1>404 Not Found</h1><p>{prose}"),
        &format!("<h1>Just a moment: what the message means</h1><p>{prose}<script src=/stats.js></script>"),
        &format!("<h1>Contact</h1><p>{prose}<script src=https://c.org/recaptcha/api.js></script>"),
        &format!("<h1>Quotas</h1><p>Each group has two terabytes, and may ask for more.</p><div>{FORM}</div>"),
        &format!("<aside>{FORM}</aside><h1>Quotas</h1>"),
        "<h1>Room 404</h1><p>Second floor.",
        "<h1>Lost and found</h1><p>Ask at the desk.",
        "<h1>Not found</h1><pre>HTTP/1.1 404</pre>",
        "Closed on Fridays.",
    ] {
        assert_eq!(read(html).flaw, None, "{html}");
    }
}

#[test]
fn a_forum_that_has_its_posts_in_noscript_beside_a_hidden_login_form_is_read_by_them() {
    let thread = |post: &str| read(&format!("<title>Forum</title><noscript><p>{}</noscript>{FORM}", post.repeat(30)));
    let one = thread("The pump hums at night. ");
    let other = thread("The valve drips by day. ");
    assert_eq!(one.flaw, None);
    assert!(one.text != other.text && one.content_hash != other.content_hash);
    assert_eq!(thread("").flaw, Some(LoginForm));
}

#[test]
fn a_notice_has_one_content_hash_whatever_its_menu_address_and_time() {
    let notice = |menu, path, id| {
        read(&format!("<nav>{menu}</nav><p>We will soon be back with {path} and all the rest. Ref {id}"))
    };
    let one = notice("A", "/a", "7f3a91c2");
    let other = notice("B", "/b/c", "09:41:07");
    assert!(one.content_hash == other.content_hash && one.text != other.text);
    assert_ne!(read("<p>It costs 12").content_hash, read("<p>It costs 13").content_hash);
}

#[test]
fn robots_tags_bind_when_they_speak_to_all_or_to_us() {
    let header = |tag| {
        let headers = PageHeaders { robots_tags: vec![tag], ..PageHeaders::default() };
        let reading = read_page(&WebUrl::parse("http://a.org/").unwrap(), "text/plain", b"a", &headers).reading;
        (reading.noindex, reading.nofollow)
    };
    assert_eq!(header("NONE"), (true, true));
    assert_eq!(header("max-image-preview:none, nofollow"), (false, true));
    assert_eq!(header("otherbot: noindex, nofollow"), (false, false));
    assert_eq!(header("otherbot: nofollow, pgtrawl: noindex"), (true, false));
    assert!(read("<META NAME=Robots CONTENT='follow,NOINDEX'>a").noindex);
    assert!(!read("<meta name=otherbot content=noindex>a").noindex);
}

#[test]
fn a_canonical_link_is_resolved_and_kept_if_it_names_another_page() {
    assert_eq!(
        read("<base href=/b/><link rel=canonical href='c?d&amp;e'>").canonical.unwrap().as_str(),
        "http://a.org/b/c?d&e"
    );
    assert_eq!(read("<link rel=canonical href=page>").canonical, None);
}

#[test]
fn what_a_page_embeds_is_a_link() {
    assert_eq!(links(b"<embed src=/a.pdf><object data=/b.pdf></object>"), ["/a.pdf", "/b.pdf"]);
}

#[test]
fn links_come_in_document_order_once_each() {
    let html = b"<a href=b#1></a><AREA HREF=' /c '><iframe src=d></iframe><a href=./b#2><frame src='?e&amp;copy=1'>";
    assert_eq!(links(html), ["/dir/b", "/c", "/dir/d", "/dir/page?e&copy=1"]);
}

#[test]
fn only_markup_holds_links() {
    let html = b"<!-- <a href=a> --><script>'<a href=b>'</script><textarea><a href=c></textarea>\
        <a href='javascript:x'><a href='http://[bad'><img src=d><link href=e>\0<a href=f>";
    assert_eq!(links(html), ["/dir/f"]);
}

#[test]
fn what_is_offered_to_clients_without_scripts_or_frames_holds_links() {
    assert_eq!(links(b"<noscript><a href=/a></noscript><noframes><a href=/b></noframes>"), ["/a", "/b"]);
}

#[test]
fn the_first_base_governs_even_the_links_before_it() {
    assert_eq!(links(b"<a href=x><base target=_top><base href=/one/><base href=/two/>"), ["/one/x"]);
}

#[test]
fn a_meta_refresh_is_a_link_in_every_spelling() {
    for content in ["0;url=/x?a=b", "5; URL = '/x?a=b'", "1.5, /x?a=b", "0 url=/x?a=b"] {
        let html = format!("<meta content=\"{content}\" http-equiv=Refresh><meta http-equiv=refresh content=30>");
        assert_eq!(links(html.as_bytes()), ["/x?a=b"], "{content}");
    }
}

#[test]
fn a_legacy_page_gives_utf8_paths_and_legacy_queries() {
    assert_eq!(links(b"<meta charset=latin1><a href='/caf\xe9?q=\xe9'>"), ["/caf%C3%A9?q=%E9"]);
    let utf16: Vec<u8> = "\u{feff}<a href=/é>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(links(&utf16), ["/%C3%A9"]);
}

#[test]
fn the_hashes_by_which_an_erased_text_is_known_do_not_change() {
    let reading = read("<title>Pump</title><nav>Home</nav><h1>Pump</h1><p>It hums <b>at night</b>.");
    assert_eq!((reading.text, reading.own_text), (18108082806325059876, 7994058789896339460));
}

#[test]
fn cells_that_run_together_to_the_same_letters_are_another_text() {
    assert_ne!(read("<td>1<td>23").own_text, read("<td>12<td>3").own_text);
}
