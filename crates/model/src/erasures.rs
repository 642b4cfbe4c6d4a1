//! What `erase` keeps out of every run, known by its hashes alone.

use std::collections::HashSet;

use crate::{BodyRef, Key, Reply};

#[derive(Clone, Debug, Default)]
pub struct Erasures {
    pub urls: HashSet<Key>,
    /// The first half of each body's hash.
    pub bodies: HashSet<Key>,
    /// The hashes that the readings of web pages had.
    pub texts: HashSet<u64>,
}

impl Erasures {
    pub fn has_url(&self, url: &str) -> bool {
        !self.urls.is_empty() && self.urls.contains(&Key::of(url))
    }

    pub fn has_body(&self, body: BodyRef) -> bool {
        self.bodies.contains(&Key(std::array::from_fn(|at| body.sha256.0[at])))
    }

    /// Whether a reply has erased bytes, or erased text.
    pub fn has_content(&self, reply: &Reply) -> bool {
        reply.body.is_some_and(|body| self.has_body(body))
            || reply
                .reading
                .iter()
                .flat_map(|reading| [reading.text, reading.own_text])
                .any(|text| self.texts.contains(&text))
    }
}
