//! Columns that only white space divides: those of a table without lines, and those of prose that is drawn row by row.

use std::ops::Range;

use super::line::Line;
use super::page::Word;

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

/// How many of these lines, from the first on, look as if they stood in columns.
pub(super) fn aligned_lines(lines: &[Line]) -> usize {
    let Some(first) = lines.first().filter(|first| is_row(first)) else { return 0 };
    let mut left = first.left;
    let mut right = first.right;
    let mut length = 1;
    for (at, (before, line)) in (1..).zip(lines.iter().zip(&lines[1..])) {
        let gap = (line.baseline - before.baseline) / line.size;
        if gap > MAX_ROW_GAP || line.size > 1.3 * first.size {
            break;
        } else if is_row(line) {
            left = left.min(line.left);
            right = right.max(line.right);
            length = at + 1;
        } else if length == at && gap < 1.5 && line.left > left + MIN_HANGING_INDENT * line.size {
            length += 1;
        } else if at - length >= MAX_LONE_LINES || line.right - line.left > MAX_LONE_WIDTH * (right - left) {
            break;
        }
    }
    length
}

/// Gaps also come from a list's labels, from code, from a remark in brackets at the margin, and from justifying.
fn is_row(line: &Line) -> bool {
    let segments: Vec<&[Word]> = line.segments().collect();
    let is_remark = |words: &&[Word]| words[0].text.starts_with('[') && words[0].text.contains(char::is_alphabetic);
    let others = usize::from(line.starts_with_label()) + usize::from(segments.last().is_some_and(is_remark));
    let mut gaps: Vec<f32> = line.words.windows(2).map(|pair| (pair[1].left - pair[0].right) / line.size).collect();
    gaps.sort_by(f32::total_cmp);
    let is_justified = gaps.len() > 5
        && gaps[gaps.len() - 1] < MAX_STRETCH * gaps[gaps.len() / 4]
        && gaps[gaps.len() / 4] < 1.0
        && !line.words.iter().rev().take(2).all(Word::is_number);
    segments.len() > 1 + others && line.pitch().is_none() && !is_justified
}

/// From left to right. A cell that spans several, as a common heading does, does not join them.
pub(super) fn columns(rows: &[Vec<&[Word]>]) -> Vec<Range<f32>> {
    let rows: Vec<Vec<Range<f32>>> =
        rows.iter().filter(|row| row.len() > 1).map(|row| row.iter().map(|cell| extent(cell)).collect()).collect();
    let sample: Vec<_> = rows.iter().step_by(rows.len() / SAMPLE_ROWS + 1).collect();
    let spans = |cell: &Range<f32>| {
        let overlaps = |other: &&Range<f32>| other.start < cell.end && cell.start < other.end;
        let divided = sample.iter().filter(|row| row.iter().filter(overlaps).count() > 1).count();
        5 * divided > sample.len()
    };
    let mut columns: Vec<Range<f32>> = rows.iter().flatten().filter(|cell| !spans(cell)).cloned().collect();
    columns.sort_by(|a, b| a.start.total_cmp(&b.start));
    columns.dedup_by(|cell, column| {
        let overlaps = cell.start <= column.end;
        column.end = if overlaps { column.end.max(cell.end) } else { column.end };
        overlaps
    });
    columns
}

/// The words of each column, if all are running text.
pub(super) fn prose_columns(lines: &[Line]) -> Option<Vec<Vec<Word>>> {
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
    (lines.len() > 1 && cells.len() > 1 && cells.iter().all(is_prose))
        .then(|| cells.iter().map(|cells| cells.concat()).collect())
}

pub(super) fn extent(words: &[Word]) -> Range<f32> {
    words[0].left..words[words.len() - 1].right
}
