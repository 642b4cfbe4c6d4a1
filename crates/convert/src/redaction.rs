//! A text without the keys and tokens that it holds.

use std::borrow::Cow;

use pgtrawl_model::{REDACTED, secrets_in, without_secrets};

use crate::text::{Anchor, Text};

impl Text {
    /// The key in the metadata that counts the redactions, if there are any.
    pub const REDACTIONS: &str = "redactions";

    /// Replaces each private key and access token. Anchors keep their places.
    pub fn redact(&mut self) {
        for stated in self.metadata.values_mut().chain([&mut self.title]) {
            redact(stated);
        }
        let secrets = secrets_in(&self.markdown);
        if secrets.is_empty() {
            return;
        }
        redact(&mut self.markdown);
        self.metadata.insert(Self::REDACTIONS.to_owned(), secrets.len().to_string());

        let mut removed = vec![0];
        for secret in &secrets {
            removed.push(removed[removed.len() - 1] + secret.len());
        }
        for anchor in &mut self.anchors {
            // A heading's id is often made from its text.
            if let Anchor::Heading { text, id } = anchor
                && redact(text)
            {
                *id = None;
            }
            if let Some(offset) = anchor.offset_mut() {
                let before = secrets.partition_point(|secret| secret.end <= *offset);
                let outside = secrets.get(before).map_or(*offset, |next| next.start.min(*offset));
                *offset = outside - removed[before] + before * REDACTED.len();
            }
        }
    }
}

/// True if there was anything to redact.
fn redact(text: &mut String) -> bool {
    let Cow::Owned(redacted) = without_secrets(text) else { return false };
    *text = redacted;
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_leaves_the_title_and_the_text_and_pages_keep_their_places() {
        let token = format!("ghp_{}", "a1B2".repeat(9));
        let markdown = format!("Use {token}.\n\nSecond page.\n");
        let anchors = vec![Anchor::Page { number: 2, offset: markdown.find("Second").unwrap() }];
        let mut text = Text { title: token, markdown, anchors, ..Text::default() };
        text.redact();
        assert_eq!((&*text.title, &*text.markdown), ("[redacted]", "Use [redacted].\n\nSecond page.\n"));
        assert_eq!(text.anchors, [Anchor::Page { number: 2, offset: text.markdown.find("Second").unwrap() }]);
    }
}
