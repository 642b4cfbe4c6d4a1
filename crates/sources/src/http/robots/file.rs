//! The syntax and matching of robots.txt (RFC 9309, section 2.2).
//!
//! Written here because `texting_robots` applies rules that stand outside any group, compares escapes literally, and
//! rejects a whole file for one long rule.

use std::fmt::Write;

use pgtrawl_model::WebUrl;

/// The RFC asks for at least 500 KiB.
const MAX_BYTES: usize = 512 << 10;

/// What a robots.txt says to one crawler.
#[derive(Debug, Default)]
pub(crate) struct RobotsFile {
    rules: Vec<Rule>,
    pub(crate) crawl_delay_ms: Option<u64>,
    pub(crate) sitemaps: Vec<String>,
}

#[derive(Clone, Debug)]
struct Rule {
    pattern: String,
    allows: bool,
}

#[derive(Default)]
struct Group {
    is_named: bool,
    /// Whether the lines being read belong to it.
    is_open: bool,
    rules: Vec<Rule>,
    crawl_delay_ms: Option<u64>,
}

impl RobotsFile {
    pub(crate) fn parse(bytes: &[u8], user_agent: &str) -> Self {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let ours = product_token(user_agent.as_bytes());
        let mut own = Group::default();
        let mut wildcard = Group::default();
        let mut sitemaps = Vec::new();
        let mut after_rule = false;
        let mut after_delay = false;
        // Only a rule ends a run of user-agent lines, but a delay binds just the agents named since the last one.
        let mut delay_binds = [false; 2];
        for (name, value) in bytes[..bytes.len().min(MAX_BYTES)].split(|b| matches!(b, b'\n' | b'\r')).filter_map(field)
        {
            let groups = [&mut own, &mut wildcard];
            match name.as_str() {
                "user-agent" => {
                    let is_wildcard = value.split(u8::is_ascii_whitespace).next() == Some(b"*");
                    let names = [!ours.is_empty() && product_token(value).eq_ignore_ascii_case(ours), is_wildcard];
                    for ((group, named), binds) in groups.into_iter().zip(names).zip(&mut delay_binds) {
                        group.is_open = named || (group.is_open && !after_rule);
                        group.is_named |= named;
                        *binds = named || (*binds && !after_rule && !after_delay);
                    }
                    (after_rule, after_delay) = (false, false);
                }
                "allow" | "disallow" => {
                    after_rule = true;
                    for group in groups.into_iter().filter(|group| group.is_open && !value.is_empty()) {
                        group.rules.push(Rule { pattern: pattern(value), allows: name == "allow" });
                    }
                }
                "crawl-delay" => {
                    after_delay = true;
                    for (group, _) in groups.into_iter().zip(delay_binds).filter(|(_, binds)| *binds) {
                        group.crawl_delay_ms = group.crawl_delay_ms.max(milliseconds(value));
                    }
                }
                "sitemap" => sitemaps.push(String::from_utf8_lossy(value).into_owned()),
                _ => {}
            }
        }
        let Group { rules, crawl_delay_ms, .. } = if own.is_named { own } else { wildcard };
        Self { rules, crawl_delay_ms, sitemaps }
    }

    /// The longest matching rule decides, and `Allow` wins a tie.
    pub(crate) fn allows(&self, url: &WebUrl) -> bool {
        let target = &url.as_str()[url.origin().len()..];
        if self.rules.is_empty() || target == "/robots.txt" {
            return true;
        }
        let mut target = normalise(target.as_bytes());
        if target.contains(['*', '$']) {
            target = target.replace('*', "%2A").replace('$', "%24");
        }
        let matching = self.rules.iter().filter(|rule| matches(&rule.pattern, &target));
        matching.max_by_key(|rule| (rule.pattern.len(), rule.allows)).is_none_or(|rule| rule.allows)
    }
}

fn field(line: &[u8]) -> Option<(String, &[u8])> {
    let line = line.split(|b| *b == b'#').next()?.trim_ascii();
    let at = line.iter().position(|b| *b == b':').or_else(|| line.iter().position(u8::is_ascii_whitespace))?;
    Some((String::from_utf8_lossy(line[..at].trim_ascii()).to_ascii_lowercase(), line[at + 1..].trim_ascii()))
}

fn product_token(agent: &[u8]) -> &[u8] {
    agent.split(|b| !(b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_'))).next().unwrap_or_default()
}

fn milliseconds(seconds: &[u8]) -> Option<u64> {
    let seconds: f64 = std::str::from_utf8(seconds).ok()?.parse().ok()?;
    (seconds > 0.0).then(|| (seconds.min(1e7) * 1000.0) as u64)
}

/// A `$` is special only at the end. A literal `*` or `$` is compared in its escaped form.
fn pattern(value: &[u8]) -> String {
    let (literal, end) = value.strip_suffix(b"$").map_or((value, ""), |literal| (literal, "$"));
    normalise(literal).replace('$', "%24") + end
}

/// One spelling for each octet: unreserved ones plain, those that a URL must escape in upper-case hex.
fn normalise(mut bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    while let [first, rest @ ..] = bytes {
        let digit = |at: usize| rest.get(at).and_then(|b| char::from(*b).to_digit(16));
        let escaped = digit(0).zip(digit(1)).filter(|_| *first == b'%').map(|(high, low)| (high * 16 + low) as u8);
        let is_plain = match escaped {
            Some(octet) => octet.is_ascii_alphanumeric() || b"-._~".contains(&octet),
            None => first.is_ascii_graphic() && !b"\"'<>`{}".contains(first),
        };
        let octet = escaped.unwrap_or(*first);
        let _ = if is_plain { text.write_char(octet.into()) } else { write!(text, "%{octet:02X}") };
        bytes = if escaped.is_some() { &rest[2..] } else { rest };
    }
    text
}

/// `*` is any run of octets, and a final `$` is the end. Leftmost matching needs no backtracking.
fn matches(pattern: &str, target: &str) -> bool {
    let (pattern, anchored) = pattern.strip_suffix('$').map_or((pattern, false), |pattern| (pattern, true));
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| target.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return !anchored || rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| rest.find(piece).map(|at| &rest[at + piece.len()..]));
    rest.is_some_and(|rest| if anchored { rest.ends_with(last) } else { rest.contains(last) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed<const N: usize>(file: &str, paths: [&str; N]) -> [bool; N] {
        let file = RobotsFile::parse(file.as_bytes(), "pgtrawl/1.0 (ops@a.org)");
        paths.map(|path| file.allows(&WebUrl::parse(&format!("http://a.org{path}")).unwrap()))
    }

    #[test]
    fn our_own_groups_merge_and_replace_the_wildcard() {
        let file = "\u{feff}Disallow: /stray\nUser-agent: *\nDisallow: /\n\nUser-agent: x\nUser-Agent: PGTRAWL/2\r\
            Disallow: /a # why\nUser-agent: other\nDisallow: /b\nUser-agent: pgtrawl\nDisallow: /c";
        assert_eq!(allowed(file, ["/a", "/b", "/c", "/stray"]), [false, true, false, true]);
    }

    #[test]
    fn the_longest_rule_wins_and_allow_wins_a_tie() {
        let file = "User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /t\nAllow: /t\nDisallow: /*.pdf$\nDisallow:";
        assert_eq!(allowed(file, ["/a/c", "/a/b", "/t", "/x.pdf", "/x.pdf?y"]), [false, true, true, false, true]);
    }

    #[test]
    fn escapes_are_compared_by_meaning() {
        let file = "User-agent: *\nDisallow: /café\nDisallow: /%7eme\nDisallow: /a%2fb";
        assert_eq!(allowed(file, ["/caf%c3%a9", "/~me", "/a%2Fb", "/a/b"]), [false, false, false, true]);
    }

    #[test]
    fn an_escaped_star_or_dollar_is_that_character_and_no_wildcard() {
        let file = "User-agent: *\nDisallow: /a-%2a.html\nDisallow: /b-%24\nDisallow: /c$d";
        assert_eq!(allowed(file, ["/a-*.html", "/a-%2A.html", "/b-$x", "/c$d", "/c%24d"]), [false; 5]);
        assert_eq!(allowed(file, ["/a-x.html", "/b-", "/c"]), [true; 3]);
    }

    #[test]
    fn a_crawl_delay_binds_only_the_agents_it_follows() {
        let delay = |file: &str| RobotsFile::parse(file.as_bytes(), "pgtrawl").crawl_delay_ms;
        assert_eq!(delay("User-agent: *\nCrawl-delay: 0.5\nUser-agent: x\nCrawl-delay: 60"), Some(500));
        assert_eq!(delay("User-agent: *\nDisallow: /a\nCrawl-delay: 2"), Some(2000));
        assert_eq!(delay("User-agent: *\nCrawl-delay: NaN"), None);
    }
}
