//! The tags and text of an HTML page, where the standard's tokenizer finds them.
//!
//! Reading a page is its largest cost, and needs no tree and few attributes. So this jumps from one
//! `<` to the next and allocates nothing. A test holds it to a full tokenizer.

use memchr::memmem;

use super::bytes::{find_either, first_eight, lower_case};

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
        Self::at_start_of(written, written.len())
    }

    fn at_start_of(text: &[u8], length: usize) -> Self {
        let length = if length <= 8 { length } else { 0 };
        let kept = u64::MAX.checked_shr(64 - 8 * length as u32).unwrap_or(0);
        Self { bytes: lower_case(first_eight(text) & kept).to_le_bytes(), length: length as u8 }
    }

    /// Whether its content is text. That of `noscript` and `noframes` is not: it is meant for us.
    fn holds_text(&self) -> bool {
        matches!(self.as_bytes(), b"script" | b"style" | b"title" | b"textarea" | b"iframe" | b"xmp")
    }

    /// Most tags of a page have one of these names, which say nothing to a crawler. Comparing all costs no branch.
    fn is_plain(&self) -> bool {
        const PLAIN: [&[u8; 8]; 8] = [
            b"span\0\0\0\0",
            b"code\0\0\0\0",
            b"p\0\0\0\0\0\0\0",
            b"li\0\0\0\0\0\0",
            b"td\0\0\0\0\0\0",
            b"tr\0\0\0\0\0\0",
            b"em\0\0\0\0\0\0",
            b"strong\0\0",
        ];
        PLAIN.iter().fold(false, |is_plain, plain| is_plain | (**plain == self.bytes))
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
    #[inline]
    pub(crate) fn attribute(&self, name: &str) -> Option<&'a str> {
        let mut attributes = Cursor { html: self.rest, at: 0 };
        std::iter::from_fn(|| attributes.attribute())
            .find_map(|(own, value)| own.eq_ignore_ascii_case(name).then_some(value))
    }
}

pub(crate) fn tokens(html: &str) -> impl Iterator<Item = Token<'_>> {
    scan::<false>(html, html.trim_ascii_start().starts_with("<?xml"))
}

/// In XHTML, `<script/>` is a whole element. In HTML it swallows the page up to the next `</script>`.
pub(crate) fn tokens_of(html: &str, is_xml: bool) -> impl Iterator<Item = Token<'_>> {
    scan::<false>(html, is_xml)
}

/// Every tag and all of the text, untrimmed, for a source that makes a document of it.
pub(crate) fn spaced_tokens(html: &str) -> impl Iterator<Item = Token<'_>> {
    scan::<true>(html, false)
}

/// Unless it `KEEPS_ALL`, it leaves out plain tags and the space around text.
struct Scanner<'a, const KEEPS_ALL: bool> {
    cursor: Cursor<'a>,
    is_xml: bool,
    open_drawings: usize,
}

fn scan<const KEEPS_ALL: bool>(html: &str, is_xml: bool) -> Scanner<'_, KEEPS_ALL> {
    Scanner { cursor: Cursor { html, at: 0 }, is_xml, open_drawings: 0 }
}

impl<'a, const KEEPS_ALL: bool> Iterator for Scanner<'a, KEEPS_ALL> {
    type Item = Token<'a>;

    /// Inlined, the caller's `match` on the token costs no second branch.
    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        let Self { cursor, is_xml, open_drawings } = self;
        let html = cursor.html;
        loop {
            if cursor.rest().first()? != &b'<' {
                let start = cursor.at;
                cursor.at += find_either(cursor.rest(), b'<', b'<').unwrap_or(cursor.rest().len());
                match html[start..cursor.at].trim_ascii() {
                    _ if KEEPS_ALL => return Some(Token::Text(&html[start..cursor.at])),
                    "" => continue,
                    text => return Some(Token::Text(text)),
                }
            }
            cursor.at += 1;
            let is_end = cursor.rest().first() == Some(&b'/');
            if !cursor.rest().get(usize::from(is_end)).is_some_and(u8::is_ascii_alphabetic) {
                match cursor.rest() {
                    [b'!', b'-', b'-', rest @ ..] => cursor.at += 3 + comment_length(rest).unwrap_or(rest.len()),
                    [b'!' | b'/' | b'?', ..] => cursor.pass(b'>')?,
                    _ if KEEPS_ALL => return Some(Token::Text("<")),
                    _ => {}
                }
                continue;
            }
            cursor.at += usize::from(is_end);
            let (name, name_end, closes_itself) = cursor.tag()?;
            if !KEEPS_ALL && name.is_plain() {
                continue;
            } else if is_end {
                *open_drawings = open_drawings.saturating_sub((name.as_bytes() == b"svg").into());
                return Some(Token::End(name));
            }
            let mut content = "";
            // Only XML and SVG honour the slash in `<title/>`.
            if name.as_bytes() == b"svg" && !closes_itself {
                *open_drawings += 1;
            } else if name.holds_text() && !(closes_itself && (*is_xml || *open_drawings > 0)) {
                content = &html[cursor.at..][..text_length(cursor.rest(), name.as_bytes())];
                cursor.at += content.len();
            }
            return Some(Token::Start(StartTag { name, rest: &html[name_end..], closes_itself, content }));
        }
    }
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

    /// Moves past the next `byte`, or else to the end of the page.
    fn pass(&mut self, byte: u8) -> Option<()> {
        let distance = find_either(self.rest(), byte, byte);
        self.at = distance.map_or(self.html.len(), |distance| self.at + distance + 1);
        distance.map(drop)
    }

    fn skip(&mut self, goes_on: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| goes_on(**byte)).count();
    }

    /// Reads from a tag's name to its end: the name, where that ends, and whether the tag closes itself. None if the page
    /// ends first.
    #[inline(always)]
    fn tag(&mut self) -> Option<(Name, usize, bool)> {
        let tag = self.rest();
        let length = name_length(tag);
        let name_end = self.at + length;
        let closes_itself = match usual_length(tag, length) {
            Some(whole) => {
                self.at += whole;
                false
            }
            None => {
                self.at = name_end;
                self.pass_attributes()?
            }
        };
        Some((Name::at_start_of(tag, length), name_end, closes_itself))
    }

    /// Moves past the end of the tag, and tells whether a slash comes before that.
    fn pass_attributes(&mut self) -> Option<bool> {
        let mut attributes_end = self.at;
        while self.attribute().is_some() {
            attributes_end = self.at;
        }
        let closes_itself = self.html.as_bytes()[attributes_end..self.at].ends_with(b"/");
        self.pass(b'>').map(|()| closes_itself)
    }

    /// None at the end of the tag or of the page.
    #[inline(always)]
    fn attribute(&mut self) -> Option<(&'a str, &'a str)> {
        if let [b' ', rest @ ..] = self.rest()
            && let length @ 1.. = letters(rest)
            && let [b'=', b'"', value @ ..] = &rest[length..]
            && let Some(value_length) = find_either(value, b'"', b'"')
        {
            let start = self.at + 1;
            self.at = start + length + value_length + 3;
            return Some((&self.html[start..start + length], &self.html[start + length + 2..self.at - 1]));
        }
        self.unusual_attribute()
    }

    fn unusual_attribute(&mut self) -> Option<(&'a str, &'a str)> {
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
        self.pass(*quote)?;
        Some((name, &self.html[start + 1..self.at - 1]))
    }
}

/// From a tag's name to after its end, if it has no attributes or ends as `">` does.
///
/// The first `>` ends a tag unless it is in a value. It is not if there is no single quote before it, and the double quote
/// before it cannot have opened one.
#[inline(always)]
fn usual_length(tag: &[u8], name_length: usize) -> Option<usize> {
    let end = find_either(tag, b'>', b'\'')?;
    let [before, last] = [2, 1].map(|back| tag[end.saturating_sub(back)]);
    let ends_value = (last == b'"') & (before > b' ') & (before != b'=');
    ((tag[end] == b'>') & ((end == name_length) | ends_value)).then_some(end + 1)
}

#[inline(always)]
fn name_length(text: &[u8]) -> usize {
    let letters = letters(text);
    letters + text[letters..].iter().take_while(|byte| !ends_name(**byte)).count()
}

/// How many of the first eight bytes have the bit that letters have, and that nothing has which ends a name.
#[inline(always)]
fn letters(text: &[u8]) -> usize {
    (!first_eight(text) & 0x4040_4040_4040_4040).trailing_zeros() as usize / 8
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
        spaced_tokens(html).filter_map(describe).collect()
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
            "<a |<a href=\"|x=\"|\">|<A\n|<a href=x>|<|>|>|/|</|=|href|HREF=|\"|'| |\t|é|x|<!--|-->|--!>|-|!|<!|<?|<script>|\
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
