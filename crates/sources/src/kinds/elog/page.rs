//! Reads the cells of the page that shows one entry.

use pgtrawl_model::printable;

use crate::reading::markup::{StartTag, Token, spaced_tokens};

/// The empty name stands for the long ones, such as `blockquote`.
const BLOCKS: [&str; 18] =
    ["", "dd", "div", "dt", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p", "pre", "table", "tr", "ul"];

/// What an entry's page says.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct EntryPage {
    /// The time and the attributes, as named on the page. None is empty.
    pub(super) fields: Vec<(String, String)>,
    /// Where the head links to: the entry's replies, and what it replies to.
    pub(super) thread: Vec<String>,
    /// None where the page has no cell for it.
    pub(super) message: Option<String>,
    /// The server's notice, such as that the entry is deleted.
    pub(super) notice: Option<String>,
    pub(super) is_draft: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Head,
    Name,
    /// A cell among the attributes, whose class a `Format` setting chose. It is a name if it ends in a colon.
    Label,
    Value,
    Message,
    Notice,
}

/// The cell being read.
struct Cell {
    purpose: Purpose,
    text: String,
    /// Tables opened within it, whose cells do not end it.
    tables: u32,
    is_preformatted: bool,
}

#[derive(Default)]
struct Reader {
    page: EntryPage,
    cell: Option<Cell>,
    /// An attribute that awaits its value.
    name: Option<String>,
    is_past_head: bool,
}

impl EntryPage {
    pub(super) fn parse(html: &str) -> Self {
        let mut reader = Reader::default();
        for token in spaced_tokens(&html.replace("\r\n", "\n").replace('\r', "\n")) {
            match token {
                Token::Start(tag) => reader.open(&tag),
                Token::End(name) => reader.close(&String::from_utf8_lossy(name.as_bytes())),
                Token::Text(text) => reader.cell.iter_mut().for_each(|cell| cell.write(&htmlize::unescape(text))),
            }
        }
        reader.end_cell();
        reader.page
    }

    pub(super) fn shows_an_entry(&self) -> bool {
        self.message.is_some() || !self.fields.is_empty()
    }

    fn add_field(&mut self, name: &str, value: &str) {
        let one_line = |text: &str| printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
        let name = one_line(name.trim_end_matches(':'));
        let value = one_line(value);
        if !name.is_empty() && !value.is_empty() {
            self.fields.push((name, value));
        }
    }
}

impl Reader {
    fn open(&mut self, tag: &StartTag<'_>) {
        let name = String::from_utf8_lossy(tag.name.as_bytes());
        let attribute = |name: &str| tag.attribute(name).map(htmlize::unescape_attribute);
        match (&mut self.cell, &*name) {
            (None | Some(Cell { tables: 0, .. }), "td") => {
                self.end_cell();
                self.cell = self.purpose_of(&attribute("class").unwrap_or_default()).map(Cell::new);
            }
            (Some(Cell { purpose: Purpose::Label, .. }), "table") => self.cell = None,
            // In any language, the notice above a draft is the one with a button.
            (Some(Cell { purpose: Purpose::Notice, .. }), "input") => self.page.is_draft = true,
            (Some(Cell { purpose: Purpose::Head, .. }), "a") => {
                self.page.thread.extend(attribute("href").map(Into::into))
            }
            (Some(cell @ Cell { purpose: Purpose::Value, .. }), "input") => {
                cell.write(if attribute("checked").is_some() { "yes" } else { "no" });
            }
            (Some(cell @ Cell { purpose: Purpose::Value, .. }), "img") => {
                cell.write(&attribute("alt").unwrap_or_default())
            }
            (Some(cell), name) => cell.mark(name, true),
            (None, _) => {}
        }
    }

    fn close(&mut self, name: &str) {
        match (&mut self.cell, name) {
            (Some(Cell { tables: 0, .. }), "td" | "tr" | "table") => self.end_cell(),
            // The head is a run of `Name: <b>value</b>`.
            (Some(cell @ Cell { purpose: Purpose::Head, .. }), "b") => cell.end_line(),
            (Some(cell), name) => cell.mark(name, false),
            (None, _) => {}
        }
    }

    fn purpose_of(&self, classes: &str) -> Option<Purpose> {
        // What follows the message, in cells of the same classes, is its attachments.
        if self.page.message.is_some() {
            return None;
        }
        let by_class = classes.split_whitespace().find_map(|class| match class {
            "attribhead" => Some(Purpose::Head),
            "attribname" => Some(Purpose::Name),
            "messageframe" => Some(Purpose::Message),
            "errormsg" => Some(Purpose::Notice),
            _ => None,
        });
        match self.name {
            Some(_) if self.is_past_head || by_class.is_none() => Some(Purpose::Value),
            _ => by_class.or(self.is_past_head.then_some(Purpose::Label)),
        }
    }

    fn end_cell(&mut self) {
        let Some(Cell { purpose, text, .. }) = self.cell.take() else { return };
        let name = self.name.take();
        let text = text.trim_end().trim_start_matches('\n');
        match purpose {
            Purpose::Head => {
                self.is_past_head = true;
                text.lines()
                    .filter_map(|line| line.split_once(':'))
                    .for_each(|(name, value)| self.page.add_field(name, value));
            }
            Purpose::Name => self.name = Some(text.to_owned()),
            Purpose::Label => self.name = text.ends_with(':').then(|| text.to_owned()),
            Purpose::Value => self.page.add_field(&name.unwrap_or_default(), text),
            Purpose::Message => self.page.message = Some(text.to_owned()),
            Purpose::Notice => self.page.notice = Some(text.chars().take(200).collect()),
        }
    }
}

impl Cell {
    fn new(purpose: Purpose) -> Self {
        Self { purpose, text: String::new(), tables: 0, is_preformatted: false }
    }

    fn mark(&mut self, tag: &str, opens: bool) {
        match tag {
            "table" => self.tables = if opens { self.tables + 1 } else { self.tables - 1 },
            "pre" => self.is_preformatted = opens,
            "td" | "th" => self.write(" "),
            "br" => self.text.push('\n'),
            _ => {}
        }
        if BLOCKS.contains(&tag) {
            self.end_line();
        }
    }

    fn write(&mut self, text: &str) {
        for c in text.chars() {
            if self.is_preformatted || !c.is_whitespace() {
                self.text.push(c);
            } else if self.text.ends_with(|last: char| !last.is_whitespace()) {
                self.text.push(' ');
            }
        }
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        if !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(html: &str) -> String {
        EntryPage::parse(&format!("<table><tr><td class=messageframe>{html}</td></tr></table>footer")).message.unwrap()
    }

    #[test]
    fn the_time_the_attributes_and_the_thread_are_read_and_attachments_are_not_attributes() {
        let page = EntryPage::parse(
            "<table><tr><td class=attribhead><input type=hidden value=x>Entry time:&nbsp;<b>1 May 09:30</b>\n\
             &nbsp;Reply to this:&nbsp;<b><a href=8>8</a>\n<a href=9>9</a></b></td></tr><tr><td><table><tr>\
             <td class=attribname>Author:<td class=attribvalue>\nA &amp; B&nbsp;<td class=attribname>Fixed:</td>\
             <td class=attribvalue><input type=checkbox checked></td><tr><td class=attribname>Type:<td>&nbsp;</table>\
             <tr><td class=messageframe>Text<tr><td class=attribname>Attachment 1:<td>a.txt<td class=messageframe>More",
        );
        let fields: Vec<String> = page.fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(fields, ["Entry time=1 May 09:30", "Reply to this=8 9", "Author=A & B", "Fixed=yes"]);
        assert_eq!((page.thread, page.message.unwrap()), (vec!["8".to_owned(), "9".to_owned()], "Text".to_owned()));
    }

    #[test]
    fn plain_html_and_elcode_messages_all_become_text() {
        assert_eq!(message("<pre class=messagepre>  a &lt; b\n\n  c</pre>"), "  a < b\n\n  c");
        assert_eq!(
            message("<p>One\n two</p><script>x()</script><table><tr><td>a<td>b</table>end"),
            "One two\na b\nend"
        );
        assert_eq!(message("<b>bold</b> word<br />\nnext"), "bold word\nnext");
    }

    #[test]
    fn a_deleted_entry_has_a_notice_and_nothing_else() {
        let page = EntryPage::parse("<table><tr><td class=errormsg>This entry has been deleted</table>");
        assert!(!page.shows_an_entry() && page.notice.is_some());
    }
}
