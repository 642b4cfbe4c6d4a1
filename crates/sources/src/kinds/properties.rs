//! Seeded properties of the readers of lines and URLs.

use fastrand::Rng;
use pgtrawl_model::WebUrl;

use crate::{parse_line, redact};

const PREFIXES: [&str; 7] = ["", "", "sitemap-", "sso-", "elog-", "git-", "GIT-"];
const HOSTS: [&str; 7] = ["a.org", "A.Org:8080", "a.org:443", "[::1]", "[::1]:81", "127.0.0.1", "bücher.example."];
const SEGMENTS: [&str; 10] = ["docs", "elog", "17", "a b", "é", "%41", "..", "x.pdf", "page2", "a;b=c"];
const DEBRIS: [&str; 18] = [
    "http://", "://", "/", "/tree/", "@", ":", ",", "#", " #", "?", "%", "\0", "\t", " ", "\u{feff}", "é", "a.org", "7",
];

fn pick(rng: &mut Rng, words: &[&'static str]) -> &'static str {
    words[rng.usize(..words.len())]
}

fn url(rng: &mut Rng) -> String {
    let path: String = (0..rng.usize(..4)).map(|_| format!("/{}", pick(rng, &SEGMENTS))).collect();
    let scheme = pick(rng, &["http", "HTTPS"]);
    let tail = pick(rng, &["", "/", "?q=/a?b", "#top"]);
    format!("{scheme}://{}{path}{tail}", pick(rng, &HOSTS))
}

#[test]
fn a_lines_normal_form_and_its_decorated_form_name_the_same_source() {
    let mut good = 0;
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let text = format!("{}{}", pick(rng, &PREFIXES), url(rng));
        let Ok(Some(line)) = parse_line(&text) else { continue };
        good += 1;
        assert_eq!(parse_line(&line.name).unwrap().unwrap(), line, "{text}");
        let depth = rng.u32(1..);
        let decorated = parse_line(&format!("\u{feff} {text} , {depth}\t# see a.org, 2\r")).unwrap().unwrap();
        assert_eq!((decorated.target, decorated.depth), (line.target, Some(depth)), "{text}");
    }
    assert!(good > 1500, "{good}");
}

#[test]
fn any_text_is_read_or_refused_and_shown_without_control_characters() {
    for seed in 0..5000 {
        let rng = &mut Rng::with_seed(seed);
        let debris: String = (0..rng.usize(..9)).map(|_| pick(rng, &DEBRIS)).collect();
        let text = format!("{}{debris}", pick(rng, &PREFIXES));
        let shown = parse_line(&text).ok().flatten().map_or_else(|| redact(&text), |line| line.name);
        assert!(!shown.contains(char::is_control), "{text:?}");
    }
}

#[test]
fn a_urls_parts_are_those_that_a_full_parser_finds() {
    for seed in 0..2000 {
        let text = url(&mut Rng::with_seed(seed));
        let ours = WebUrl::parse(&text).unwrap();
        let theirs = url::Url::parse(&text).unwrap();
        assert_eq!(ours.origin(), theirs.origin().ascii_serialization(), "{text}");
        assert_eq!(ours.host(), theirs.host_str().unwrap().trim_end_matches('.'), "{text}");
        assert_eq!((ours.path(), ours.query()), (theirs.path(), theirs.query()), "{text}");
        assert_eq!(WebUrl::parse(ours.as_str()).unwrap(), ours);
    }
}
