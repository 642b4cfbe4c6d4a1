//! A page's visible text, and the part of it that is not menus and margins.

use std::ops::Range;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

use super::flaws::WALL;
use super::markup::{Name, Token};
use super::wording::wording;

/// Notices and error pages are shorter, so no more of a page's content is kept word for word.
const MAX_SHORT_BYTES: usize = 6000;
const MAX_HEADING_BYTES: usize = 300;

/// A plea to turn scripts on has less text, and links to fewer browsers.
const MAX_PLEA_BYTES: usize = 400;
const MAX_PLEA_LINKS: u32 = 5;

const ODD_MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Which kinds of element are open. Counting them is enough, and survives markup that does not nest.
#[derive(Default)]
pub(super) struct Position {
    margins: u32,
    mains: u32,
    hidden: u32,
    noscripts: u32,
    noscript_links: u32,
    forms: u32,
    /// Blocks whose end tag HTML does not let a page leave out.
    blocks: u32,
    has_body: bool,
    has_ended: bool,
    is_in_link: bool,
    is_in_heading: bool,
}

impl Position {
    pub(super) fn is_content(&self) -> bool {
        self.margins == 0 && self.hidden == 0
    }

    pub(super) fn is_in_link(&self) -> bool {
        self.is_in_link
    }

    pub(super) fn is_in_noscript(&self) -> bool {
        self.noscripts > 0
    }

    /// Whether a page that stops here, with `html` as its source, was broken off.
    pub(super) fn is_cut(&self, html: &str) -> bool {
        let tail = &html[html.rfind('<').unwrap_or(html.len())..];
        let ends_with_end_tag = tail.starts_with("</") && tail.trim_ascii_end().ends_with('>');
        let is_in_tag = !tail.is_empty() && !tail.contains('>');
        !self.has_ended && (self.blocks + self.mains > 0 || is_in_tag || self.has_body && !ends_with_end_tag)
    }

    #[inline]
    pub(super) fn see(&mut self, token: &Token<'_>) {
        let (name, opens) = match token {
            Token::Start(tag) if tag.closes_itself => return,
            Token::Start(tag) => (&tag.name, true),
            Token::End(name) => (name, false),
            Token::Text(_) => return,
        };
        let step = |count: &mut u32| *count = if opens { *count + 1 } else { count.saturating_sub(1) };
        self.noscript_links += u32::from(opens && self.noscripts > 0 && name.as_bytes() == b"a");
        match name.as_bytes() {
            b"a" => self.is_in_link = opens && matches!(token, Token::Start(tag) if tag.attribute("href").is_some()),
            b"h1" | b"h2" | b"h3" => self.is_in_heading = opens,
            b"nav" | b"aside" => step(&mut self.margins),
            b"header" | b"footer" if self.mains == 0 => step(&mut self.margins),
            b"main" | b"article" => step(&mut self.mains),
            b"noscript" => [&mut self.hidden, &mut self.noscripts].into_iter().for_each(step),
            b"noframes" | b"svg" | b"select" => step(&mut self.hidden),
            b"div" | b"section" | b"table" | b"ul" | b"ol" | b"pre" => step(&mut self.blocks),
            b"html" | b"body" => *(if opens { &mut self.has_body } else { &mut self.has_ended }) = true,
            b"form" => step(&mut self.forms),
            _ => {}
        }
    }
}

#[derive(Default)]
pub(super) struct PageText {
    pub(super) position: Position,
    all: String,
    /// The parts of that which are not content.
    margins: Vec<Range<usize>>,
    /// A hash of the lengths of the content's pieces, so that the cells `1` and `23` differ from `12` and `3`.
    seams: u64,
    noscript: String,
    /// These two are counted by [`Self::finish`].
    pub(super) chars: u32,
    pub(super) content_chars: u32,
    /// The beginning of the content.
    pub(super) content: String,
    /// The beginning of the content without its links and its first heading.
    sentences: String,
    /// The length of the content without its links, as far as any rule asks.
    pub(super) prose: u32,
    /// How much of that is neither a heading nor in a form.
    pub(super) free_prose: u32,
    pub(super) title: String,
    /// The content's first heading.
    pub(super) heading: String,
    is_past_heading: bool,
}

impl PageText {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        let beginning = || String::with_capacity(bytes.min(MAX_SHORT_BYTES + 8));
        Self { all: String::with_capacity(bytes), content: beginning(), sentences: beginning(), ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn see(&mut self, token: &Token<'_>) {
        match token {
            Token::Text(text) if self.position.hidden == 0 => self.add(text),
            Token::Text(text) if self.position.noscripts > 0 => self.noscript.push_str(text),
            Token::Start(tag)
                if tag.name == Name::new(b"title") && self.title.is_empty() && self.position.hidden == 0 =>
            {
                append(&mut self.title, tag.content, MAX_HEADING_BYTES);
            }
            _ => self.position.see(token),
        }
    }

    #[inline(always)]
    fn add(&mut self, text: &str) {
        let start = self.all.len();
        self.all.push_str(text);
        if !self.position.is_content() {
            match self.margins.last_mut() {
                Some(margin) if margin.end == start => margin.end = self.all.len(),
                _ => self.margins.push(start..self.all.len()),
            }
            return;
        }
        self.seams = (self.seams.rotate_left(5) ^ text.len() as u64).wrapping_mul(ODD_MIXER);
        let is_long = self.sentences.len() >= MAX_SHORT_BYTES && self.prose > WALL;
        if !is_long || !self.is_past_heading {
            self.add_to_beginning(text);
        }
    }

    fn add_to_beginning(&mut self, text: &str) {
        let position = &self.position;
        append(&mut self.content, text, MAX_SHORT_BYTES);
        if position.is_in_heading && !self.is_past_heading {
            append(&mut self.heading, text, MAX_HEADING_BYTES);
        } else if !position.is_in_link {
            append(&mut self.sentences, text, MAX_SHORT_BYTES);
        }
        self.is_past_heading |= !position.is_in_heading && !self.heading.is_empty();
        if !position.is_in_link && self.prose <= WALL {
            let chars = length(text);
            self.prose += chars;
            self.free_prose += if position.forms == 0 && !position.is_in_heading { chars } else { 0 };
        }
    }

    /// Counting the whole text at once is far cheaper than counting its many short pieces.
    pub(super) fn finish(&mut self) {
        self.chars = length(&self.all);
        let in_margins: u32 = self.margins.iter().map(|margin| length(&self.all[margin.clone()])).sum();
        self.content_chars = self.chars.saturating_sub(in_margins);
    }

    /// Whether it is an application that gives clients without scripts its text, as some forums do.
    pub(super) fn is_in_noscript(&self) -> bool {
        let is_plea = self.noscript.len() <= MAX_PLEA_BYTES && self.position.noscript_links <= MAX_PLEA_LINKS;
        !is_plea && self.noscript.len() > self.all.len()
    }

    pub(super) fn hash(&self) -> u64 {
        xxh3_64(if self.is_in_noscript() { &self.noscript } else { &self.all }.as_bytes())
    }

    pub(super) fn own_hash(&self) -> u64 {
        xxh3_64_with_seed(
            self.title.as_bytes(),
            if self.is_in_noscript() { self.hash() } else { self.hash_of_content() },
        )
    }

    fn hash_of_content(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        let mut start = 0;
        for margin in &self.margins {
            hasher.update(&self.all.as_bytes()[start..margin.start]);
            start = margin.end;
        }
        hasher.update(&self.all.as_bytes()[start..]);
        hasher.digest() ^ self.seams
    }

    /// A long page is no notice and no calendar, so its words are not looked at.
    pub(super) fn wording(&self, path: &str) -> Option<u64> {
        if self.is_in_noscript() || self.sentences.len() >= MAX_SHORT_BYTES {
            return None;
        }
        let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let names = self.title.split(['|', '–', '—', '·', ':']).flat_map(|part| part.split(" - "));
        Some(wording(&self.sentences, names.chain([self.heading.as_str(), name])))
    }

    /// The hash of a short page's content, less what changes with each request. None if little else is there.
    pub(super) fn lasting_hash(&self) -> Option<u64> {
        if self.content.is_empty() || self.is_in_noscript() || self.content.len() >= MAX_SHORT_BYTES {
            return None;
        }
        let mut lasting = String::with_capacity(self.content.len());
        lasting.extend(self.content.split_ascii_whitespace().filter(|word| !is_volatile(word)));
        (lasting.len() * 2 >= self.content.len()).then(|| xxh3_64(lasting.as_bytes()))
    }
}

/// An address, a time or an id.
fn is_volatile(word: &str) -> bool {
    let is_id = || word.len() >= 8 && word.bytes().filter(u8::is_ascii_digit).count() >= 3;
    let is_path = word.bytes().find(|byte| !matches!(byte, b'"' | b'\'' | b'(')) == Some(b'/');
    is_path || word.starts_with("http") || is_id()
}

#[inline]
fn append(to: &mut String, text: &str, most: usize) {
    if to.len() < most {
        to.push_str(&text[..text.ceil_char_boundary(most - to.len())]);
        to.push(' ');
    }
}

/// In characters, of which a run of white space is one.
pub(super) fn length(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let is_extra =
        |(before, byte): (&u8, &u8)| u8::from((*byte & 0xc0 == 0x80) | ((*byte <= b' ') & (*before <= b' ')));
    // A sum that fits a byte lets the compiler use its widest vectors.
    let blocks = bytes.chunks(128).zip(bytes.get(1..).unwrap_or_default().chunks(128));
    let extra: u32 = blocks.map(|(before, own)| u32::from(before.iter().zip(own).map(is_extra).sum::<u8>())).sum();
    bytes.len() as u32 - extra
}
