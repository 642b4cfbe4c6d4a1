//! The document of a ticket or a wiki's page: its title, its text, and then its discussion in order.

use htmlize::escape_text;
use pgtrawl_model::WebUrl;
use serde::{Deserialize, Serialize};

use super::content::{Draft, Metadata, one_line, with};
use super::{Content, File};

/// The markup of an article's text and comments, and so of its document.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Markup {
    #[default]
    #[serde(alias = "text")]
    Markdown,
    Html,
}

#[derive(Default)]
pub(crate) struct Article {
    pub(crate) url: String,
    pub(crate) markup: Markup,
    pub(crate) title: String,
    /// Shown under the title, such as a ticket's number and status. They hold nothing that changes by itself.
    pub(crate) facts: Vec<String>,
    pub(crate) text: String,
    pub(crate) comments: Vec<Comment>,
    pub(crate) metadata: Metadata,
}

pub(crate) struct Comment {
    pub(crate) author: String,
    /// As the server writes it, beginning with the day.
    pub(crate) created: String,
    pub(crate) text: String,
    pub(crate) is_internal: bool,
}

impl Article {
    /// A file that is attached to it.
    pub(crate) fn attachment(&self, url: String, download: WebUrl, name: String) -> File {
        let mut metadata = with(&self.metadata, [("title", &name), ("attached_to", &self.url)]);
        metadata.retain(|key, _| !matches!(key.as_str(), "ticket_id" | "updated_at"));
        File { url, download, name, bytes: None, version: None, metadata }
    }

    /// Internal comments become a restricted document of their own, so that the rest stays open to all its readers.
    pub(crate) fn add_to(mut self, content: &mut Content) {
        self.comments.retain(|comment| !comment.text.trim().is_empty());
        let is_apart = |comment: &mut Comment| comment.is_internal && !content.is_restricted;
        let comments: Vec<Comment> = self.comments.extract_if(.., is_apart).collect();
        content.documents.push(self.draft());
        if !comments.is_empty() {
            self.metadata.remove("ticket_id");
            let url = format!("{}?comments=internal", self.url);
            let title = format!("{} (internal comments)", self.title);
            let mut draft = Self { url, title, text: String::new(), comments, ..self }.draft();
            draft.is_restricted = true;
            content.documents.push(draft);
        }
    }

    fn draft(&self) -> Draft {
        let title = one_line(&self.title);
        let facts: Vec<String> = self.facts.iter().map(|fact| one_line(fact)).filter(|fact| !fact.is_empty()).collect();
        let (content_type, text) = match self.markup {
            Markup::Markdown => ("text/markdown", self.markdown(&title, &facts.join(", "))),
            Markup::Html => ("text/html", self.html(&title, &facts.join(", "))),
        };
        Draft::derived(self.url.clone(), content_type, &text, with(&self.metadata, [("title", &title)]))
    }

    fn markdown(&self, title: &str, facts: &str) -> String {
        let heading = if title.is_empty() { String::new() } else { format!("# {title}") };
        let text = closed(&self.text);
        // A wiki's page often begins with its own title.
        let text = text.strip_prefix(&format!("{heading}\n")).unwrap_or(&text).trim_start_matches('\n');
        let mut parts = vec![heading.clone(), facts.to_owned(), text.to_owned()];
        for comment in &self.comments {
            parts.extend([format!("## {}", comment.heading()), closed(&comment.text)]);
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n") + "\n"
    }

    /// The class tells the converter that all of the body is content.
    fn html(&self, title: &str, facts: &str) -> String {
        let title = escape_text(title);
        let facts = escape_text(facts);
        let mut html = format!(
            "<!doctype html>\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<body class=\"pgtrawl-article\">\n\
             <h1>{title}</h1>\n<p>{facts}</p>\n<div>{}</div>\n",
            self.text
        );
        for comment in &self.comments {
            html += &format!("<h2>{}</h2>\n<div>{}</div>\n", escape_text(comment.heading()), comment.text);
        }
        html + "</body>\n"
    }
}

impl Comment {
    fn heading(&self) -> String {
        let mut heading = if self.is_internal { "Internal comment" } else { "Comment" }.to_owned();
        heading.extend((!self.author.is_empty()).then(|| format!(" by {}", self.author)));
        heading.extend(self.created.get(..10).map(|day| format!(", {day}")));
        one_line(&heading)
    }
}

/// A fence that its author left open would make code of all later comments.
fn closed(markdown: &str) -> String {
    let text = markdown.replace("\r\n", "\n");
    let mut open: Option<&str> = None;
    for line in text.lines().map(str::trim) {
        let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(['`', '~']).len());
        match open {
            Some(opening) if fence.starts_with(opening) && rest.is_empty() => open = None,
            None if fence.len() >= 3 && !rest.contains('`') => open = Some(fence),
            _ => {}
        }
    }
    let closing = open.map(|fence| format!("\n{fence}")).unwrap_or_default();
    format!("{}{closing}", text.trim_end().trim_start_matches('\n'))
}

#[cfg(test)]
mod tests {
    use super::closed;

    #[test]
    fn only_a_fence_that_is_left_open_is_closed() {
        assert_eq!(closed("````sh\r\nls\r\n```\r\n"), "````sh\nls\n```\n````");
        for whole in ["```\na\n```", "```a``` b", "~~gone~~"] {
            assert_eq!(closed(whole), whole);
        }
    }
}
