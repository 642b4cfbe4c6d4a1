//! Page numbers, line numbers and running heads, which would land in the middle of sentences.

use std::collections::{HashMap, HashSet};

use super::line::{Line, lines};
use super::page::Page;

/// At the top of a page, and again at the bottom.
const MAX_LINES: usize = 3;
/// In ems, between their baselines and the body's.
const MIN_GAP: f32 = 1.7;
const MIN_REPEATS: usize = 3;
const MIN_LINE_NUMBERS: usize = 5;
const MIN_PROSE_WORDS: usize = 6;
/// If more of a document's words repeat, they are what it says, as on slides or labels. Only page numbers go then.
const MAX_SHARE: f32 = 0.035;

struct Candidate {
    page: usize,
    line: Line,
    letters: String,
    /// Its text, and its height on the page.
    key: (String, i32),
    /// By how much each number at either end exceeds the number of its page, with its height on the page.
    offsets: Vec<(i64, i32)>,
}

/// Drops page numbers, and each running head but for its first appearance.
pub(super) fn clear_margins(pages: &mut [Page], body_size: f32) {
    pages.iter_mut().for_each(drop_line_numbers);
    let candidates: Vec<Candidate> = pages
        .iter()
        .enumerate()
        .flat_map(|(at, page)| edge_lines(page).into_iter().map(move |line| Candidate::new(at, page.number, line)))
        .filter(|candidate| candidate.line.size < 1.25 * body_size)
        .collect();
    let (mut keys, mut offsets) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for candidate in &candidates {
        *keys.entry(&candidate.key).or_default() += 1;
        candidate.offsets.iter().for_each(|offset| *offsets.entry(offset).or_default() += 1);
    }
    let needed = pages.last().map_or(0, |page| page.number as usize).clamp(2, MIN_REPEATS);
    let mut seen = HashSet::new();
    let mut dropped: Vec<&Candidate> = Vec::new();
    for candidate in &candidates {
        let is_numbered = candidate.offsets.iter().any(|offset| offsets[offset] >= needed);
        let is_dropped = match &*candidate.letters {
            "" => is_numbered && candidate.line.words.len() <= 3,
            letters => (is_numbered || keys[&candidate.key] >= needed) && !seen.insert(letters),
        };
        dropped.extend(is_dropped.then_some(candidate));
    }
    let words: usize = pages.iter().map(|page| page.words.len()).sum();
    if dropped.iter().map(|candidate| candidate.line.words.len()).sum::<usize>() as f32 > MAX_SHARE * words as f32 {
        dropped.retain(|candidate| candidate.letters.is_empty());
    }
    for Candidate { page, line, .. } in dropped {
        pages[*page]
            .words
            .retain(|word| !line.words.iter().any(|own| (own.left, own.baseline) == (word.left, word.baseline)));
    }
}

/// A manuscript counts its lines in the margin. A list or a table has a stop after its numbers, or less than a line of prose.
fn drop_line_numbers(page: &mut Page) {
    let lines = lines(page.words.clone());
    let number = |line: &Line| line.words[0].text.parse::<u32>().ok();
    let margin = lines
        .iter()
        .map(|line| line.words[usize::from(number(line).is_some())..].first())
        .map(|first| first.map_or(f32::MAX, |word| word.left))
        .fold(f32::MAX, f32::min);
    let numbered: Vec<(usize, &Line)> =
        lines.iter().enumerate().filter(|(_, line)| number(line).is_some() && line.words[0].right < margin).collect();
    let counts_lines = |pair: &&[(usize, &Line)]| {
        number(pair[1].1)
            .zip(number(pair[0].1))
            .is_some_and(|(next, own)| next.checked_sub(own) == Some((pair[1].0 - pair[0].0) as u32))
    };
    let runs_on = |(_, line): &&(usize, &Line)| {
        line.words.len() > MIN_PROSE_WORDS && line.words[1].text.starts_with(char::is_lowercase)
    };
    if numbered.len() >= MIN_LINE_NUMBERS
        && 4 * numbered.windows(2).filter(counts_lines).count() >= 3 * (numbered.len() - 1)
        && 3 * numbered.iter().filter(runs_on).count() >= numbered.len()
    {
        page.words.retain(|word| word.right >= margin || word.text.parse::<u32>().is_err());
    }
}

fn edge_lines(page: &Page) -> Vec<Line> {
    let lines = lines(page.words.clone());
    let is_apart =
        |at: &usize| lines[*at].baseline - lines[at - 1].baseline > MIN_GAP * lines[*at].size.min(lines[at - 1].size);
    let head = (1..lines.len().min(MAX_LINES + 1)).rfind(is_apart).unwrap_or(0);
    let foot =
        (lines.len().saturating_sub(MAX_LINES).max(head).max(1)..lines.len()).find(is_apart).unwrap_or(lines.len());
    [&lines[..head], &lines[foot..]].concat()
}

impl Candidate {
    fn new(page: usize, number: u32, line: Line) -> Self {
        let height = (line.baseline / 4.0).round() as i32;
        let words = &line.words;
        let ends = words.iter().enumerate().filter(|(at, _)| *at < 2 || at + 3 >= words.len());
        let numbers = ends.filter_map(|(_, word)| word.text.split('/').next()?.parse::<u32>().ok());
        let offsets = numbers.map(|printed| (i64::from(printed) - i64::from(number), height)).collect();
        let letters = line.text().chars().filter(|c| c.is_alphabetic()).collect();
        Self { page, letters, key: (line.text(), height), offsets, line }
    }
}
