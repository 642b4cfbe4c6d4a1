//! A pass over RTF before anydoc: hidden and deleted text goes, and exponents and symbols are spelled out.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::scripts::Script;
use super::symbols::SymbolFont;

/// A Unicode character takes the stand-in for old readers with it.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xs-u) \\u (?<unicode>-?\d+) \x20? (?: \\'.. | \? )?
                          | \\' (?<byte>[[:xdigit:]]{2})
                          | \\ (?<word>[[:alpha:]]+) (?<number>-?\d+)? \x20?
                          | (?<text>[^\\{}\r\n]+)
                          | \\. | .";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A group starts with the format of the one around it.
#[derive(Clone, Copy, Default)]
struct Format {
    font: Option<i32>,
    script: Option<Script>,
    is_hidden: bool,
    is_deleted: bool,
    is_font_table: bool,
}

#[derive(Default)]
struct Pass {
    format: Format,
    outer: Vec<Format>,
    symbol_fonts: HashMap<Option<i32>, SymbolFont>,
    last_character: Option<char>,
    written: Vec<u8>,
}

pub(super) fn rewrite(body: &[u8]) -> Vec<u8> {
    let mut pass = Pass::default();
    let mut at = 0;
    while let Some(token) = TOKEN.captures_at(body, at) {
        let is_binary = token.name("word").is_some_and(|word| word.as_bytes() == b"bin");
        let binary = number(&token, "number", 10).filter(|_| is_binary).and_then(|length| length.try_into().ok());
        let end = body.len().min(at + token[0].len() + binary.unwrap_or(0_usize));
        match characters(&token) {
            Some(text) => pass.text(&text, &token),
            None => pass.control(&token, &body[at..end]),
        }
        at = end;
    }
    pass.written
}

fn number(token: &Captures, name: &str, radix: u32) -> Option<i32> {
    i32::from_str_radix(str::from_utf8(token.name(name)?.as_bytes()).ok()?, radix).ok()
}

/// The codes of a token that is text. Those above ASCII are in the font's own encoding, unless they are Unicode.
fn characters(token: &Captures) -> Option<String> {
    if let Some(text) = token.name("text") {
        return Some(text.as_bytes().iter().copied().map(char::from).collect());
    }
    let code = number(token, "byte", 16).or_else(|| number(token, "unicode", 10))?;
    Some(char::from_u32(code.cast_unsigned() & 0xffff).unwrap_or(char::REPLACEMENT_CHARACTER).to_string())
}

impl Pass {
    fn is_shown(&self) -> bool {
        !self.format.is_hidden && !self.format.is_deleted
    }

    fn control(&mut self, token: &Captures, source: &[u8]) {
        let number = number(token, "number", 10);
        let is_shown = self.is_shown();
        let format = &mut self.format;
        match token.name("word").map_or(source, |word| word.as_bytes()) {
            b"{" => self.outer.push(*format),
            b"}" => *format = self.outer.pop().unwrap_or_default(),
            b"plain" => *format = Format::default(),
            // What follows these is a name, a field's code or a picture's bytes, which no font changes.
            br"\*" | b"fldinst" | b"pict" => (format.font, format.script, format.is_font_table) = (None, None, false),
            b"fonttbl" => format.is_font_table = true,
            b"f" => format.font = number,
            b"v" => format.is_hidden = number != Some(0),
            b"deleted" => format.is_deleted = number != Some(0),
            b"super" => format.script = Some(Script::Raised),
            b"sub" => format.script = Some(Script::Lowered),
            b"nosupersub" => format.script = None,
            br"\\" | br"\{" | br"\}" | br"\~" | br"\_" | b"bullet" | b"emdash" | b"endash" | b"lquote" | b"rquote"
            | b"ldblquote" | b"rdblquote"
                if !is_shown =>
            {
                return self.written.extend(b"{}");
            }
            _ => {}
        }
        self.written.extend(source);
    }

    fn text(&mut self, text: &str, token: &Captures) {
        if self.format.is_font_table {
            let font = SymbolFont::named(text.trim().trim_end_matches(';'));
            self.symbol_fonts.extend(font.map(|font| (self.format.font, font)));
            return self.written.extend(&token[0]);
        }
        if !self.is_shown() {
            // The empty group keeps the next text from joining the control word before this one.
            return self.written.extend(b"{}");
        }
        let font = self.symbol_fonts.get(&self.format.font).copied();
        let mut shown: String = text.chars().map(|c| font.map_or(c, |font| font.character(c))).collect();
        if let Some(script) = self.format.script.filter(|_| font.is_some() || text.is_ascii()) {
            shown = script.spell(&shown, self.last_character);
        }
        self.last_character = shown.chars().next_back();
        if shown == text {
            return self.written.extend(&token[0]);
        }
        let units: String = shown.encode_utf16().map(|unit| format!(r"\u{}", unit.cast_signed())).collect();
        self.written.extend(format!(r"{{\uc0{units}}}").bytes());
    }
}

#[cfg(test)]
mod tests {
    use crate::office::convert;

    #[test]
    fn an_rtf_file_reads_as_it_is_shown() {
        let fonts = r"{\fonttbl{\f0 Times;}{\f3\fcharset2{\*\panose 0505}Symbol;}}";
        for (paragraph, wanted) in [
            (r"10{\super -6} on the 1\super st\nosupersub  of H{\sub 2}O", "10⁻⁶ on the 1st of H2O"),
            (r"5 {\f3 m}g {\f3\u-3917\'b3} caf\'e9 \u8364?", "5 μg ≥ café €"),
            (r"A {\v secret \'e9\u8364?\{\emdash}\v also\v0 B", "A B"),
            (r"Valve-{\deleted\revauthdel1 A}{\revised B}", "Valve-B"),
            (r#"10{\super{\field{\*\fldinst HYPERLINK "http://a.test/"}{\fldrslt 6}}}"#, "10[⁶](http://a.test/)"),
            (r"{\*\data\bin3 }\v}Shown", "Shown"),
        ] {
            let file = format!(r"{{\rtf1\ansi{fonts}\f0 {paragraph}\par}}");
            assert_eq!(convert(file.as_bytes(), "rtf").unwrap().markdown.trim(), wanted);
        }
    }
}
