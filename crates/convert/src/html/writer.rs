//! Markdown syntax. Gaps, bullets and marks are held back until text follows, so empty elements leave no trace.

use std::mem;

use super::escape::{self, Context};

/// What separates the next text from the last. The widest that is asked for wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    #[default]
    None,
    Space,
    LineBreak,
    Line,
    Paragraph,
}

/// Headings and table cells must stay on one line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flow {
    #[default]
    Blocks,
    Heading,
    Cell,
}

/// An inline style or a link.
struct Mark {
    opener: &'static str,
    closer: String,
    is_open: bool,
}

/// A list item, a quote or a heading.
struct Container {
    /// Starts the first line.
    marker: String,
    /// How much of the marker the other lines are indented by.
    width: usize,
    has_text: bool,
}

#[derive(Default)]
pub(super) struct Writer {
    out: String,
    limit: usize,
    gap: Gap,
    flow: Flow,
    containers: Vec<Container>,
    marks: Vec<Mark>,
    /// The last closing mark and the length of `out` after it, so that `**a****b**` can become `**ab**`.
    last_closer: (&'static str, usize),
    /// The length of `out` after the last blank line between two blocks of one container.
    last_paragraph: usize,
}

impl Writer {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    /// `None` if the text outgrew the limit.
    pub(super) fn finish(mut self) -> Option<String> {
        if !self.out.is_empty() {
            self.out.push('\n');
        }
        (!self.is_full()).then_some(self.out)
    }

    pub(super) fn is_full(&self) -> bool {
        self.out.len() > self.limit
    }

    pub(super) fn position(&self) -> usize {
        self.out.len()
    }

    /// The character that the next would touch.
    pub(super) fn last_char(&self) -> Option<char> {
        self.out.chars().next_back().filter(|_| self.gap == Gap::None)
    }

    pub(super) fn flow(&self) -> Flow {
        self.flow
    }

    pub(super) fn set_flow(&mut self, flow: Flow) {
        self.flow = flow;
    }

    pub(super) fn gap(&mut self, gap: Gap) {
        let gap = if self.flow == Flow::Blocks { gap } else { gap.min(Gap::Space) };
        self.gap = match (self.gap, gap) {
            (Gap::LineBreak, Gap::LineBreak) => Gap::Paragraph,
            // The gap before a container is not for its content to widen.
            (held, _) if self.containers.last().is_some_and(|container| !container.has_text) => held,
            (held, gap) => held.max(gap),
        };
    }

    /// Narrows the gap to a new line, unless there was a blank one since `position`.
    pub(super) fn tighten_since(&mut self, position: usize) {
        if self.gap == Gap::Paragraph && position < self.out.len() && self.last_paragraph <= position {
            self.gap = Gap::Line;
        }
    }

    pub(super) fn open_container(&mut self, marker: String) {
        self.containers.push(Container { width: marker.len(), marker, has_text: false });
    }

    /// Adds a task's box to the bullet that is still to be written.
    pub(super) fn extend_marker(&mut self, addition: &str) {
        if let Some(container) = self.containers.last_mut() {
            container.marker.extend([addition, " "]);
        }
    }

    pub(super) fn close_container(&mut self) {
        self.containers.pop();
    }

    /// False, and nothing to close, if such a mark is open already.
    pub(super) fn open_mark(&mut self, opener: &'static str, closer: String) -> bool {
        let is_new = self.marks.iter().all(|mark| mark.opener != opener);
        if is_new {
            self.marks.push(Mark { opener, closer, is_open: false });
        }
        is_new
    }

    pub(super) fn close_mark(&mut self) {
        if let Some(mark) = self.marks.pop().filter(|mark| mark.is_open) {
            self.out.push_str(&mark.closer);
            self.last_closer = (if mark.closer == mark.opener { mark.opener } else { "" }, self.out.len());
        }
    }

    /// Running text, whose white space collapses.
    pub(super) fn text(&mut self, text: &str) {
        let mut words = text.split(char::is_whitespace).peekable();
        while let Some(word) = words.next() {
            let space_follows = words.peek().is_some();
            if !word.is_empty() {
                let context = Context {
                    starts_line: self.flow == Flow::Blocks && self.marks.is_empty() && self.is_at_line_start(),
                    stands_alone: self.gap != Gap::None && space_follows && self.marks.is_empty(),
                    in_link: self.marks.iter().any(|mark| mark.opener.ends_with('[')),
                    in_cell: self.flow == Flow::Cell,
                };
                self.begin_text();
                escape::push_word(&mut self.out, word, context);
            }
            if space_follows {
                self.gap(Gap::Space);
            }
        }
    }

    /// A link that shows its own address.
    pub(super) fn autolink(&mut self, url: &str) {
        self.begin_text();
        self.out.extend(["<", url, ">"]);
    }

    /// Punctuation that Markdown does not misread where it touches text.
    pub(super) fn sign(&mut self, sign: &str) {
        if sign == " " {
            self.gap(Gap::Space);
        } else if !sign.is_empty() {
            self.begin_text();
            self.out.push_str(sign);
        }
    }

    pub(super) fn formula(&mut self, tex: &str) {
        self.sign(&escape::tex(tex, self.flow == Flow::Cell));
    }

    /// Code in a cell, where only a tag can break a line.
    pub(super) fn code_lines(&mut self, code: &str) {
        for (index, line) in code.lines().filter(|line| !line.trim().is_empty()).enumerate() {
            self.sign(if index > 0 { "<br>" } else { "" });
            self.code(line.trim_end());
        }
    }

    pub(super) fn code_span(&mut self, code: &str) {
        if code.starts_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
        self.code(&code.split_whitespace().collect::<Vec<_>>().join(" "));
        if code.ends_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
    }

    fn code(&mut self, code: &str) {
        let words = if self.flow == Flow::Cell { code.replace('|', "\\|") } else { code.to_owned() };
        if words.contains('`') {
            let fence = escape::fence_for(&words, 1);
            self.begin_text();
            self.out.extend([&fence, " ", &words, " ", &fence]);
        } else if !words.is_empty() {
            self.begin_text();
            self.push_opener("`");
            self.out.extend([&words, "`"]);
            self.last_closer = ("`", self.out.len());
        }
    }

    pub(super) fn code_block(&mut self, language: &str, code: &str) {
        let code = code.trim_end();
        let blank_lines = code[..code.len() - code.trim_start().len()].rfind('\n').map_or(0, |last| last + 1);
        if code.is_empty() {
            return;
        }
        let fence = escape::fence_for(code, 3);
        self.syntax(&format!("{fence}{language}"));
        for line in code[blank_lines..].lines().chain([fence.as_str()]) {
            if self.is_full() {
                break;
            }
            self.new_line(line.is_empty());
            self.out.push_str(line);
        }
    }

    /// Markdown that belongs to no mark, such as the bars of a table.
    pub(super) fn syntax(&mut self, markdown: &str) {
        self.suspend_marks();
        self.write_gap();
        self.out.push_str(markdown);
    }

    fn is_at_line_start(&self) -> bool {
        self.gap > Gap::Space || self.out.is_empty()
    }

    fn begin_text(&mut self) {
        self.write_gap();
        for at in 0..self.marks.len() {
            if !mem::replace(&mut self.marks[at].is_open, true) {
                self.push_opener(self.marks[at].opener);
            }
        }
    }

    fn push_opener(&mut self, opener: &'static str) {
        if mem::take(&mut self.last_closer) == (opener, self.out.len()) {
            self.out.truncate(self.out.len() - opener.len());
        } else {
            self.out.push_str(opener);
        }
    }

    /// No mark may span two blocks, so each is closed here and opened again by the next text.
    fn suspend_marks(&mut self) {
        for mark in self.marks.iter_mut().rev() {
            if mem::take(&mut mark.is_open) {
                self.out.push_str(&mark.closer);
            }
        }
    }

    fn write_gap(&mut self) {
        match mem::take(&mut self.gap) {
            _ if self.out.is_empty() => self.write_margin(),
            Gap::None => {}
            Gap::Space => self.out.push(' '),
            gap => {
                self.suspend_marks();
                if gap == Gap::LineBreak {
                    self.out.push_str("  ");
                } else if gap == Gap::Paragraph {
                    self.new_line(true);
                    let starts_a_container = self.containers.iter().any(|container| !container.has_text);
                    if !starts_a_container {
                        self.last_paragraph = self.out.len();
                    }
                }
                self.new_line(false);
            }
        }
    }

    fn new_line(&mut self, is_blank: bool) {
        self.out.push('\n');
        if is_blank {
            self.containers.iter().take_while(|container| container.has_text).for_each(|c| c.indent(&mut self.out));
            self.out.truncate(self.out.trim_end_matches(' ').len());
        } else {
            self.write_margin();
        }
    }

    fn write_margin(&mut self) {
        for container in &mut self.containers {
            if mem::replace(&mut container.has_text, true) {
                container.indent(&mut self.out);
            } else {
                self.out.push_str(&container.marker);
            }
        }
    }
}

impl Container {
    /// Starts a line after the first.
    fn indent(&self, out: &mut String) {
        out.extend(self.marker[..self.width].chars().map(|sign| if sign == '>' { sign } else { ' ' }));
    }
}
