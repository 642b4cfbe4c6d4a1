//! Where a link to a chunk leads.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::text::Anchor;

/// What would end a link in Markdown or in a sentence.
const FRAGMENT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'#').add(b'%');

/// The fragments that lead to places other than headings, each after its offset in the text, in order.
pub(super) struct Places(Vec<(usize, String)>);

impl Places {
    pub(super) fn of(anchors: &[Anchor]) -> Self {
        let places = anchors.iter().filter_map(|anchor| match anchor {
            Anchor::Page { number, offset } => Some((*offset, format!("page={number}"))),
            Anchor::Place { id, offset } => Some((*offset, id.clone())),
            Anchor::Heading { .. } => None,
        });
        let mut places: Vec<_> = places.collect();
        places.sort_by_key(|(offset, _)| *offset);
        Self(places)
    }

    /// Whether one leads right to the text that starts at `start`.
    pub(super) fn has_one_at(&self, source: &str, start: usize) -> bool {
        self.last_until(start).is_some_and(|(offset, _)| offset >= source[..start].trim_end().len())
    }

    /// To the nearest anchor before `start`, which may be that of its `heading`.
    pub(super) fn link(&self, url: &str, start: usize, heading: Option<(usize, &str)>) -> String {
        match self.last_until(start).into_iter().chain(heading).max_by_key(|(offset, _)| *offset) {
            Some((_, fragment)) if !url.contains('#') => format!("{url}#{}", utf8_percent_encode(fragment, FRAGMENT)),
            _ => url.to_owned(),
        }
    }

    fn last_until(&self, start: usize) -> Option<(usize, &str)> {
        let before = &self.0[..self.0.partition_point(|(offset, _)| *offset <= start)];
        before.last().map(|(offset, id)| (*offset, id.as_str()))
    }
}
