//! Columns that only white space divides: those of a table without lines, and those of prose that is drawn row by row.

use std::ops::Range;

use super::grid::{ABOVE, BELOW, TOLERANCE, reaches, rules_along};
use super::line::Line;
use super::page::{Ruling, Word};
use super::paragraphs::Body;

/// In ems. Rows that are further apart belong to different tables.
const MAX_ROW_GAP: f32 = 3.2;
/// Lines with one cell, such as the rest of a long one, that may follow each other in a table.
const MAX_LONE_LINES: usize = 5;
const MAX_LONE_WIDTH: f32 = 0.7;
/// In ems. A line that is indented further goes on with a row's last cells.
const MIN_HANGING_INDENT: f32 = 2.2;
/// Only this many rows are compared with each cell.
const SAMPLE_ROWS: usize = 60;
/// TeX stretches the space after a sentence up to this many times as far as others.
const MAX_STRETCH: f32 = 3.2;
const MIN_PROSE_WORDS: usize = 4;
/// A table's head has no more lines.
pub(super) const MAX_HEAD_LINES: usize = 3;
/// Comparing more with each rule would take long.
const MAX_FRAMED_LINES: usize = 100;
/// In ems, between titles that stand side by side.
const MIN_TITLE_GUTTER: f32 = 3.0;

/// How many of these lines, from the first on, look as if they stood in columns.
pub(super) fn aligned_lines(lines: &[Line], body: &Body) -> usize {
    let Some(first) = lines.first().filter(|first| is_row(first, body)) else { return 0 };
    let mut left = first.left;
    let mut right = first.right;
    let mut length = 1;
    for (at, (before, line)) in (1..).zip(lines.iter().zip(&lines[1..])) {
        let gap = (line.baseline - before.baseline) / line.size.max(before.size);
        let is_narrow = line.right - line.left <= MAX_LONE_WIDTH * (right - left);
        let hangs = gap < 1.5 && line.left > left + MIN_HANGING_INDENT * line.size;
        let runs_on = gap < 1.8 && is_narrow && line.words[0].text.starts_with(char::is_lowercase);
        if gap > MAX_ROW_GAP || line.size > 1.3 * first.size {
            break;
        } else if is_row(line, body) {
            left = left.min(line.left);
            right = right.max(line.right);
            length = at + 1;
        } else if length == at && (hangs || runs_on) {
            length += 1;
        } else if at - length >= MAX_LONE_LINES || !is_narrow {
            break;
        }
    }
    length
}

/// How many of these lines, from the first on, stand between two rules of one length, without prose, code or a caption.
pub(super) fn framed_lines(lines: &[Line], rules: &[Ruling], body: &Body) -> usize {
    let Some(top) = lines.first().and_then(|first| rules_along(first, rules, ABOVE).last()) else { return 0 };
    let is_like_top = |rule: &Ruling| (rule.from - top.from).abs() < TOLERANCE && (rule.to - top.to).abs() < TOLERANCE;
    let mut before = &lines[0];
    let mut length = 0;
    for (at, line) in lines.iter().take(MAX_FRAMED_LINES).enumerate() {
        let is_narrow = line.right - line.left < MAX_LONE_WIDTH * (top.to - top.from);
        let is_cell = (is_narrow || at == 0 || is_row(line, body)) && !line.starts_caption() && !body.is_code(line);
        let is_near = line.baseline - before.baseline < MAX_ROW_GAP * line.size && line.size < 1.15 * lines[0].size;
        if !(is_cell && is_near && reaches(top, line.left) && reaches(top, line.right)) {
            break;
        } else if rules_along(line, rules, BELOW).any(is_like_top) {
            length = at + 1;
        }
        before = line;
    }
    length
}

/// Gaps also come from a list's labels, from code, from a remark in brackets at the margin, and from justifying.
fn is_row(line: &Line, body: &Body) -> bool {
    let segments: Vec<&[Word]> = line.segments().collect();
    let is_remark = |words: &&[Word]| words[0].text.starts_with('[') && words[0].text.contains(char::is_alphabetic);
    let others = usize::from(line.starts_with_label()) + usize::from(segments.last().is_some_and(is_remark));
    // A typewriter's spaces are as wide as gutters, so only figures show its tables.
    let has_figures = || segments.iter().filter(|cell| cell[0].is_number()).count() > 2;
    segments.len() > 1 + others
        && (line.pitch().is_none() || (!body.is_code(line) && has_figures()))
        && !is_justified(line)
}

/// Whether its gaps are stretched alike. However wide they are, those between cells are not all the same.
fn is_justified(line: &Line) -> bool {
    let mut gaps: Vec<f32> = line.words.windows(2).map(|pair| (pair[1].left - pair[0].right) / line.size).collect();
    gaps.sort_by(f32::total_cmp);
    let [narrowest, .., widest] = gaps[..] else { return false };
    let usual = gaps[gaps.len() / 4];
    let small_words = line.words.iter().filter(|word| word.text.starts_with(char::is_lowercase)).count();
    let is_even = widest < 1.1 * narrowest && 2 * small_words >= gaps.len();
    let is_full = gaps.len() > 5 && widest < MAX_STRETCH * usual && usual < 1.0;
    (is_even || is_full) && !line.words.iter().rev().take(2).all(Word::is_number)
}

/// From left to right. A cell that spans several, as a common heading does, does not join them.
pub(super) fn columns(rows: &[Vec<&[Word]>]) -> Vec<Range<f32>> {
    let rows: Vec<Vec<Range<f32>>> =
        rows.iter().filter(|row| row.len() > 1).map(|row| row.iter().map(|cell| extent(cell)).collect()).collect();
    let sample: Vec<_> = rows.iter().step_by(rows.len() / SAMPLE_ROWS + 1).collect();
    let spans = |at: usize, cell: &Range<f32>| {
        let overlaps = |other: &&Range<f32>| other.start < cell.end && cell.start < other.end;
        let divides = |row: &Vec<Range<f32>>| row.iter().filter(overlaps).count() > 1;
        let is_over_heads = at < MAX_HEAD_LINES && rows.get(at + 1).is_some_and(divides);
        is_over_heads || 5 * sample.iter().filter(|row| divides(row)).count() > sample.len()
    };
    let cells = rows.iter().enumerate().flat_map(|(at, row)| row.iter().filter(move |cell| !spans(at, cell)));
    let mut columns: Vec<Range<f32>> = cells.cloned().collect();
    columns.sort_by(|a, b| a.start.total_cmp(&b.start));
    columns.dedup_by(|cell, column| {
        let overlaps = cell.start <= column.end;
        column.end = if overlaps { column.end.max(cell.end) } else { column.end };
        overlaps
    });
    columns
}

/// The words of each column, if they are running text, or boxes with titles as on a slide.
pub(super) fn text_columns(lines: &[Line], body: &Body) -> Option<Vec<Vec<Word>>> {
    let rows: Vec<Vec<&[Word]>> = lines.iter().map(|line| line.segments().collect()).collect();
    let columns = columns(&rows);
    let mut cells = vec![Vec::new(); columns.len()];
    for cell in rows.into_iter().flatten() {
        cells.get_mut(columns.partition_point(|column| column.end < cell[0].left))?.push(cell);
    }
    let is_prose = |cells: &Vec<&[Word]>| {
        let runs_on =
            cells.iter().filter(|cell| cell[0].text.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase()));
        let words: usize = cells.iter().map(|cell| cell.len()).sum();
        words >= MIN_PROSE_WORDS * cells.len()
            && 2 * runs_on.count() >= cells.len()
            && 4 * cells.len() >= 3 * lines.len()
    };
    let is_prose = lines.len() > 1 && cells.iter().all(is_prose);
    let texts: Vec<Vec<Word>> = cells.iter().map(|cells| cells.concat()).collect();
    let are_apart = columns.windows(2).all(|pair| pair[1].start - pair[0].end > MIN_TITLE_GUTTER * lines[0].size);
    let are_titles = lines.len() < 3 && are_apart && texts.iter().all(|words| is_title(words, body));
    (texts.len() > 1 && (is_prose || are_titles || are_boxes(&texts))).then_some(texts)
}

fn is_title(words: &[Word], body: &Body) -> bool {
    words.len() > 1 && words.iter().all(|word| word.size > 1.1 * body.style.size && !word.is_number())
}

/// Whether each is drawn in one go, and has a title over smaller text.
fn are_boxes(texts: &[Vec<Word>]) -> bool {
    let is_box = |words: &Vec<Word>| {
        let [first, .., last] = &words[..] else { return false };
        let orders = words.iter().map(|word| word.order as usize);
        let drawn = orders.clone().max().unwrap_or_default() - orders.min().unwrap_or_default();
        let figures = words.iter().filter(|word| word.is_number()).count();
        drawn < words.len() + 2 && first.size > 1.1 * last.size && 4 * figures < words.len()
    };
    texts.iter().all(is_box)
}

pub(super) fn extent(words: &[Word]) -> Range<f32> {
    words[0].left..words[words.len() - 1].right
}
