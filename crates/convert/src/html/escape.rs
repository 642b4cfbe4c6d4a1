//! Backslashes where Markdown would misread text, and nowhere else: these files are read more than rendered.

/// Where a word stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    pub(super) starts_line: bool,
    /// White space precedes and follows.
    pub(super) stands_alone: bool,
    pub(super) in_link: bool,
    pub(super) in_cell: bool,
}

pub(super) fn push_word(out: &mut String, word: &str, context: Context) {
    let bytes = word.as_bytes();
    let block_marker = if context.starts_line { block_marker(word) } else { None };
    let is_alphanumeric = |at: usize| bytes.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte > 0x7f);
    let mut copied = 0;
    for (at, byte) in bytes.iter().enumerate() {
        let next = bytes.get(at + 1);
        let misread = match byte {
            b'`' => true,
            b'*' => !(context.stands_alone && word.len() == 1),
            b'_' => !(at > 0 && is_alphanumeric(at - 1) && is_alphanumeric(at + 1)),
            b'\\' => next.is_none_or(u8::is_ascii_punctuation),
            b'<' => match next {
                Some(next) => next.is_ascii_alphabetic() || matches!(next, b'/' | b'!' | b'?'),
                None => !context.stands_alone,
            },
            b'[' => context.in_link,
            b']' => context.in_link || next == Some(&b'(') || context.starts_line && next == Some(&b':'),
            b'&' => looks_like_an_entity(&bytes[at + 1..]),
            b'~' => next == Some(&b'~'),
            b'|' => context.in_cell,
            _ => false,
        };
        if misread || block_marker == Some(at) {
            out.extend([&word[copied..at], "\\"]);
            copied = at;
        }
    }
    out.push_str(&word[copied..]);
}

/// The position of the character that would make a line starting with `word` a heading, a list, a quote or a rule.
fn block_marker(word: &str) -> Option<usize> {
    let is_run_of = |sign| word.bytes().all(|byte| byte == sign);
    if word.starts_with('>') || word == "+" || word == "*" || b"#-=".iter().copied().any(is_run_of) {
        return Some(0);
    }
    let number = word.strip_suffix(['.', ')'])?;
    (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(number.len())
}

fn looks_like_an_entity(after_ampersand: &[u8]) -> bool {
    let name = after_ampersand.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'#').count();
    name > 1 && after_ampersand.get(name) == Some(&b';')
}

/// A formula on one line. TeX ignores spaces, so they can keep it from starting a tag or a link.
pub(super) fn tex(tex: &str, in_cell: bool) -> String {
    let spaced = tex.replace('<', "< ").replace("](", "] (").replace("]:", "] :").replace('`', "\\`");
    let line = spaced.split_whitespace().collect::<Vec<_>>().join(" ");
    if in_cell { line.replace("\\|", "\\Vert ").replace('|', "\\|") } else { line }
}

/// A run of backticks that is longer than any in `code`.
pub(super) fn fence_for(code: &str, at_least: usize) -> String {
    let longest = if code.contains('`') { code.split(|c| c != '`').map(str::len).max().unwrap_or(0) } else { 0 };
    "`".repeat(at_least.max(longest + 1))
}

/// A URL as it can stand between the parentheses of a link.
pub(super) fn destination(url: String) -> String {
    const ESCAPES: [(char, &str); 5] = [(' ', "%20"), ('(', "%28"), (')', "%29"), ('|', "%7C"), ('\\', "%5C")];
    ESCAPES
        .into_iter()
        .fold(url, |url, (sign, escape)| if url.contains(sign) { url.replace(sign, escape) } else { url })
}
