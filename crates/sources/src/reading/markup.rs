//! The tags and text of an HTML page, where the standard's tokenizer finds them.
//!
//! Reading a page is its largest cost, and needs no tree and few attributes. So this jumps from one
//! `<` to the next and allocates nothing. A test holds it to a full tokenizer.

use memchr::{memchr, memmem};

/// Elements whose content is text. `noscript` and `noframes` are not among them: their content is meant for us.
const TEXT_ELEMENTS: [&[u8]; 6] = [b"script", b"style", b"title", b"textarea", b"iframe", b"xmp"];

pub(crate) enum Token<'a> {
    Start(StartTag<'a>),
    End(Name),
    /// Trimmed, not empty, and with its character references still in it.
    Text(&'a str),
}

/// An element's name in lower case. One too long for any element that matters here is empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Name {
    bytes: [u8; 8],
    length: u8,
}

impl Name {
    pub(crate) fn new(written: &[u8]) -> Self {
        let mut name = Self { bytes: [0; 8], length: 0 };
        if written.len() <= name.bytes.len() {
            name.bytes.iter_mut().zip(written).for_each(|(own, byte)| *own = byte.to_ascii_lowercase());
            name.length = written.len() as u8;
        }
        name
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

pub(crate) struct StartTag<'a> {
    pub(crate) name: Name,
    /// All from the end of the name on.
    rest: &'a str,
    pub(crate) closes_itself: bool,
    /// What a script, a title or the like holds.
    pub(crate) content: &'a str,
}

impl<'a> StartTag<'a> {
    /// The first value of that name, with its character references still in it.
    pub(crate) fn attribute(&self, name: &str) -> Option<&'a str> {
        let mut attributes = Cursor { html: self.rest, at: 0 };
        std::iter::from_fn(|| attributes.attribute())
            .find_map(|(own, value)| own.eq_ignore_ascii_case(name).then_some(value))
    }
}

pub(crate) fn tokens(html: &str) -> impl Iterator<Item = Token<'_>> {
    tokens_of(html, html.trim_ascii_start().starts_with("<?xml"))
}

/// In XHTML, `<script/>` is a whole element. In HTML it swallows the page up to the next `</script>`.
pub(crate) fn tokens_of(html: &str, is_xml: bool) -> impl Iterator<Item = Token<'_>> {
    scan::<false>(html, is_xml)
}

/// The tokens with all of the text, untrimmed, for a source that makes a document of it.
pub(crate) fn spaced_tokens(html: &str) -> impl Iterator<Item = Token<'_>> {
    scan::<true>(html, false)
}

fn scan<const KEEPS_SPACE: bool>(html: &str, is_xml: bool) -> impl Iterator<Item = Token<'_>> {
    let mut cursor = Cursor { html, at: 0 };
    let mut open_drawings = 0_usize;
    std::iter::from_fn(move || {
        loop {
            if cursor.rest().first()? != &b'<' {
                let start = cursor.at;
                cursor.at += memchr(b'<', cursor.rest()).unwrap_or(cursor.rest().len());
                match html[start..cursor.at].trim_ascii() {
                    _ if KEEPS_SPACE => return Some(Token::Text(&html[start..cursor.at])),
                    "" => continue,
                    text => return Some(Token::Text(text)),
                }
            }
            cursor.at += 1;
            match cursor.rest() {
                [first, ..] if first.is_ascii_alphabetic() => {
                    let mut tag = cursor.tag()?;
                    // Only XML and SVG honour the slash in `<title/>`.
                    if tag.name.as_bytes() == b"svg" && !tag.closes_itself {
                        open_drawings += 1;
                    } else if TEXT_ELEMENTS.contains(&tag.name.as_bytes())
                        && !(tag.closes_itself && (is_xml || open_drawings > 0))
                    {
                        tag.content = &html[cursor.at..][..text_length(cursor.rest(), tag.name.as_bytes())];
                        cursor.at += tag.content.len();
                    }
                    return Some(Token::Start(tag));
                }
                [b'/', first, ..] if first.is_ascii_alphabetic() => {
                    cursor.at += 1;
                    let name = cursor.tag()?.name;
                    open_drawings = open_drawings.saturating_sub((name.as_bytes() == b"svg").into());
                    return Some(Token::End(name));
                }
                [b'!', b'-', b'-', comment @ ..] => cursor.at += 3 + comment_length(comment)?,
                [b'!' | b'/' | b'?', ..] => cursor.pass(b'>')?,
                _ if KEEPS_SPACE => return Some(Token::Text("<")),
                _ => {}
            }
        }
    })
    .fuse()
}

/// It stops only at ASCII, and so never inside a character.
struct Cursor<'a> {
    html: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.html.as_bytes()[self.at..]
    }

    fn pass(&mut self, byte: u8) -> Option<()> {
        memchr(byte, self.rest()).map(|distance| self.at += distance + 1)
    }

    fn skip(&mut self, goes_on: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| goes_on(**byte)).count();
    }

    /// Reads from a tag's name to its end. None if the page ends first.
    fn tag(&mut self) -> Option<StartTag<'a>> {
        let start = self.at;
        self.skip(|byte| !ends_name(byte));
        let name = Name::new(&self.html.as_bytes()[start..self.at]);
        let rest = &self.html[self.at..];
        let mut attributes_end = self.at;
        while self.attribute().is_some() {
            attributes_end = self.at;
        }
        let closes_itself = self.html.as_bytes()[attributes_end..self.at].ends_with(b"/");
        self.rest().starts_with(b">").then(|| self.at += 1).map(|()| StartTag {
            name,
            rest,
            closes_itself,
            content: "",
        })
    }

    /// None at the end of the tag or of the page.
    fn attribute(&mut self) -> Option<(&'a str, &'a str)> {
        self.skip(|byte| byte.is_ascii_whitespace() || byte == b'/');
        let start = self.at;
        // A name may begin with an equals sign.
        self.at += usize::from(*self.rest().first().filter(|first| **first != b'>')? == b'=');
        self.skip(|byte| !ends_name(byte) && byte != b'=');
        let name = &self.html[start..self.at];
        self.skip(|byte| byte.is_ascii_whitespace());
        if !self.rest().starts_with(b"=") {
            return Some((name, ""));
        }
        self.at += 1;
        self.skip(|byte| byte.is_ascii_whitespace());
        let start = self.at;
        let [quote @ (b'"' | b'\''), ..] = self.rest() else {
            self.skip(|byte| !byte.is_ascii_whitespace() && byte != b'>');
            return Some((name, &self.html[start..self.at]));
        };
        self.at += 1;
        if self.pass(*quote).is_none() {
            self.at = self.html.len();
            return None;
        }
        Some((name, &self.html[start + 1..self.at - 1]))
    }
}

fn ends_name(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b'/' | b'>')
}

/// From after `<!--` to after its end.
fn comment_length(comment: &[u8]) -> Option<usize> {
    let is_end = |at: &usize| matches!(comment[..*at], [] | [b'-'] | [.., b'-', b'-'] | [.., b'-', b'-', b'!']);
    memchr::memchr_iter(b'>', comment).find(is_end).map(|at| at + 1)
}

/// Up to the end tag of the text element `name`, or to the end of the page.
///
/// In a script, `<!-- <script>` begins a stretch in which `</script>` ends only that stretch.
fn text_length(text: &[u8], name: &[u8]) -> usize {
    let is_named = |after: &[u8]| {
        after.split_at_checked(name.len()).is_some_and(|(own, rest)| {
            own.eq_ignore_ascii_case(name) && rest.first().is_some_and(|byte| ends_name(*byte))
        })
    };
    let is_script = name.eq_ignore_ascii_case(b"script");
    let mut comment_end = 0;
    let mut is_nested = false;
    for at in memchr::memchr_iter(b'<', text) {
        let is_in_comment = at < comment_end;
        is_nested &= is_in_comment;
        match &text[at + 1..] {
            [b'/', after @ ..] if is_named(after) && !is_nested => return at,
            [b'/', after @ ..] if is_named(after) => is_nested = false,
            [b'!', after @ ..] if is_script && !is_in_comment && after.starts_with(b"--") => {
                comment_end = at + 2 + memmem::find(after, b"-->").unwrap_or(after.len());
            }
            after => is_nested |= is_in_comment && is_named(after),
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use html5gum::{State, Token, Tokenizer};

    use super::*;

    fn name(name: Name) -> String {
        String::from_utf8_lossy(name.as_bytes()).into_owned()
    }

    fn described(html: &str) -> Vec<(String, Option<String>)> {
        let describe = |token| match token {
            super::Token::Start(tag) => Some((name(tag.name), tag.attribute("href").map(str::to_owned))),
            _ => None,
        };
        tokens(html).filter_map(describe).collect()
    }

    fn by_a_full_tokenizer(html: &str) -> Vec<(String, Option<String>)> {
        let mut tokenizer = Tokenizer::new(html);
        let mut tags = Vec::new();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        while let Some(Ok(token)) = tokenizer.next() {
            let Token::StartTag(tag) = token else { continue };
            match tag.name.as_slice() {
                b"script" => tokenizer.set_state(State::ScriptData),
                b"title" | b"textarea" => tokenizer.set_state(State::RcData),
                b"style" | b"iframe" | b"xmp" => tokenizer.set_state(State::RawText),
                _ => {}
            }
            tags.push((name(Name::new(&tag.name)), tag.attributes.get(b"href".as_slice()).map(|value| text(value))));
        }
        tags
    }

    #[test]
    fn random_markup_gives_the_tags_that_a_full_tokenizer_finds() {
        let pieces: Vec<&str> =
            "<a |<A\n|<a href=x>|<|>|>|/|</|=|href|HREF=|\"|'| |\t|é|x|<!--|-->|--!>|-|!|<!|<?|<script>|\
             </script>|</SCRIPT |<script|<title/>|</title>|<style>|</style|<!DOCTYPE |<![CDATA[|]]>"
                .split('|')
                .collect();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20_000 {
            let html: String = (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(described(&html), by_a_full_tokenizer(&html), "{html}");
        }
    }

    #[test]
    fn an_empty_title_in_a_drawing_does_not_swallow_the_page() {
        assert_eq!(described("<svg><title/></svg><a href=x>").len(), 3);
        assert_eq!(described("<svg></svg><title/><a href=x>").len(), 2);
    }
}
