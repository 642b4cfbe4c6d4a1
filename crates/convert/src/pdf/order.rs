//! The order in which the parts of a page are read.
//!
//! The order of drawing is trusted, as it follows the columns where geometry could only guess. It is corrected where
//! something is drawn after what stands below it, or to its right.

use super::page::Word;

/// A page with more is a map, and is left as it was drawn.
pub(super) const MAX_PARTS: usize = 500;

/// From the first baseline to the last.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub left: f32,
    pub right: f32,
    pub top: f32,
    pub bottom: f32,
}

impl Bounds {
    pub(super) fn of<'a>(words: impl IntoIterator<Item = &'a Word>) -> Self {
        let empty = Self { left: f32::MAX, right: f32::MIN, top: f32::MAX, bottom: f32::MIN };
        words.into_iter().fold(empty, Self::with)
    }

    pub(super) fn with(self, word: &Word) -> Self {
        Self {
            left: self.left.min(word.left),
            right: self.right.max(word.right),
            top: self.top.min(word.baseline),
            bottom: self.bottom.max(word.baseline),
        }
    }

    fn is_above(self, other: Self) -> bool {
        self.bottom < other.top && self.left < other.right && other.left < self.right
    }

    /// What starts below the other's end belongs to a later row of the page.
    fn is_left_of(self, other: Self) -> bool {
        self.right < other.left && self.top <= other.bottom
    }
}

pub(super) fn in_order<T>(mut waiting: Vec<(Bounds, T)>, is_left_to_right: bool) -> Vec<T> {
    let is_map = waiting.len() > MAX_PARTS;
    let precedes = |one: Bounds, other| one.is_above(other) || (is_left_to_right && one.is_left_of(other));
    let mut ordered = Vec::new();
    while !waiting.is_empty() && !is_map {
        // Parts can precede each other in a circle.
        let mut is_visited = vec![false; waiting.len()];
        let mut next = 0;
        while let Some(earlier) =
            (1..waiting.len()).find(|at| !is_visited[*at] && precedes(waiting[*at].0, waiting[next].0))
        {
            is_visited[earlier] = true;
            next = earlier;
        }
        ordered.push(waiting.remove(next));
    }
    ordered.into_iter().chain(waiting).map(|(_, part)| part).collect()
}
