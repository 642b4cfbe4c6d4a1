//! The cells of a table. Rulings divide them where there are any, and white space does elsewhere.

use std::ops::Range;

use super::columns::{MAX_HEAD_LINES, columns, extent};
use super::grid::{ABOVE, BELOW, places, reaches, rules_along};
use super::line::Line;
use super::order::Bounds;
use super::page::{Ruling, Word};
use super::rows::{MIN_RULED_BANDS, Piece, rows};

/// A longer cell is a column of the page.
const MAX_CELL_LINES: usize = 40;
/// In points.
const MAX_MISALIGNMENT: f32 = 0.1;
/// In ems. A head is not justified, so a narrower gap than elsewhere divides it.
const MIN_HEAD_GUTTER: f32 = 0.7;
const MIN_AXIS_LABELS: usize = 5;

/// Rows of cells, each a list of lines. No row or column is empty.
pub(super) type Table = Vec<Vec<Vec<String>>>;

/// `None` if it is rather a chart, a frame or prose with gaps.
pub(super) fn table(lines: &[Line], rulings: &[Ruling]) -> Option<Table> {
    let [first, .., last] = lines else { return None };
    let is_grid = rulings.iter().any(|ruling| !ruling.is_horizontal);
    let is_framed =
        is_grid || (rules_along(first, rulings, ABOVE).count() > 0 && rules_along(last, rulings, BELOW).count() > 0);
    // The lines around a page or a box cross each other too.
    if is_grid && !is_divided(lines, rulings) && places(rulings, true).len() <= MIN_RULED_BANDS {
        return None;
    }
    let is_own = |ruling: &Ruling| is_grid || (first.middle()..last.middle()).contains(&ruling.at);
    let own: Vec<Ruling> = rulings.iter().copied().filter(is_own).collect();
    let table = rows(pieces(lines, &own, is_framed && !is_grid), lines, is_grid);

    let filled = |row: &Vec<Vec<String>>| row.iter().filter(|cell| !cell.is_empty()).count();
    let width = table.first()?.len();
    let full_rows = table.iter().filter(|row| filled(row) > 1).count();
    let is_dense = 4 * table.iter().map(filled).sum::<usize>() > width * table.len();
    let min_rows = if is_framed && !own.is_empty() { 2 } else { 3 };
    let has_data = is_dense && full_rows >= min_rows && (is_grid || !has_stray_gaps(&table));
    // A table that is yet to be filled in has only its head and its labels, and so has one with a single column.
    let is_label = |row: &Vec<Vec<String>>| row[0].len() <= 2 && row[0].concat().contains(char::is_alphabetic);
    let has_labels = filled(&table[0]) == width && table.len() >= MIN_RULED_BANDS && table.iter().all(is_label);
    let is_form = is_framed && has_labels && (is_grid || (width > 1 && full_rows == 1));
    let has_short_cells = table.iter().flatten().all(|cell| cell.len() <= MAX_CELL_LINES);
    ((has_data || is_form) && has_short_cells && !is_chart(&table)).then_some(table)
}

/// Whether a vertical ruling has text on both sides.
fn is_divided(lines: &[Line], rulings: &[Ruling]) -> bool {
    let Bounds { left, right, .. } = Bounds::of(lines.iter().flat_map(|line| &line.words));
    rulings.iter().any(|ruling| !ruling.is_horizontal && (left..right).contains(&ruling.at))
}

fn pieces<'a>(lines: &'a [Line], rulings: &[Ruling], has_head: bool) -> Vec<Piece<'a>> {
    let xs = places(rulings, false);
    let is_divided = is_divided(lines, rulings);
    let mut rows: Vec<Vec<&[Word]>> = lines.iter().map(|line| segments(line, rulings)).collect();
    if has_head {
        rows[0] = lines[0].segments_between(MIN_HEAD_GUTTER).collect();
    }
    let columns = columns(&rows);
    let borders = borders(&columns, if is_divided { &xs } else { &[] }, &rows);
    // Rules that all miss the first column only underline something.
    let meets_labels = |rule: &Ruling| rule.is_horizontal && columns.first().is_none_or(|first| rule.from < first.end);
    let ys = if is_divided || rulings.iter().any(meets_labels) { places(rulings, true) } else { Vec::new() };
    let mut pieces = Vec::new();
    for (line, row) in rows.iter().enumerate() {
        let y = lines[line].middle();
        // A long cell can come as near to the next as two words are.
        let starts_column =
            |word: &Word| columns.iter().any(|column| (column.start - word.left).abs() < MAX_MISALIGNMENT);
        for words in row.iter().flat_map(|segment| segment.chunk_by(|_, next| is_divided || !starts_column(next))) {
            let Range { start, end } = extent(words);
            let above = rulings
                .iter()
                .filter(|ruling| ruling.is_horizontal && ruling.at < y && reaches(ruling, (start + end) / 2.0));
            let top = above.map(|ruling| ruling.at).fold(f32::MIN, f32::max);
            let spanned = (!is_divided && line < MAX_HEAD_LINES).then(|| spanned_from(words, row, rulings)).flatten();
            let left = spanned.filter(|x| borders.first().is_some_and(|first| first < x)).unwrap_or(words[0].middle());
            let mut column = borders.partition_point(|border| *border < left);
            // A cell that spans columns stands in the first. Where every other row is shaded, a missing edge is no span.
            let is_drawn =
                |x: f32| rulings.iter().any(|ruling| !ruling.is_horizontal && !ruling.is_shade && ruling.at == x);
            while column > 0 && is_drawn(borders[column - 1]) && !is_ruled_at(rulings, borders[column - 1], y) {
                if pieces.last().is_some_and(|before: &Piece| before.line == line && before.column + 1 >= column) {
                    break;
                }
                column -= 1;
            }
            pieces.push(Piece { words, line, column, band: ys.partition_point(|y| *y <= top) });
        }
    }
    pieces
}

/// A place in the first of the columns that a head spans, if a rule that lies under it alone shows them.
fn spanned_from(head: &[Word], row: &[&[Word]], rulings: &[Ruling]) -> Option<f32> {
    let Word { left, baseline, size, .. } = head[0];
    let mut below =
        rulings.iter().filter(|rule| rule.is_horizontal && (baseline..baseline + 1.2 * size).contains(&rule.at));
    let own = below
        .find(|rule| row.iter().filter(|cell| reaches(rule, cell[0].middle())).map(|cell| cell[0].left).eq([left]));
    own.map(|rule| rule.from + size)
}

/// Whether most cells count down in equal steps, as the labels of an axis do.
fn is_chart(table: &Table) -> bool {
    let mut labels = 0;
    for column in 0..table[0].len() {
        let cells = table.iter().flat_map(|row| &row[column]);
        let values: Vec<f32> = cells.filter_map(|text| text.replace([',', '%'], "").parse().ok()).collect();
        let is_step = |three: &[f32]| {
            three[0] > three[1] && (three[0] + three[2] - 2.0 * three[1]).abs() < 0.01 * (three[0] - three[1])
        };
        if values.len() >= MIN_AXIS_LABELS && values.windows(3).all(is_step) {
            labels += values.len();
        }
    }
    2 * labels > table.iter().flatten().map(Vec::len).sum()
}

/// Whether a narrow table has no two columns that half of its rows fill, as with justified lines or numbered headings.
fn has_stray_gaps(table: &Table) -> bool {
    let width = table[0].len();
    let shared = |(a, b): (usize, usize)| table.iter().filter(|row| !row[a].is_empty() && !row[b].is_empty()).count();
    let mut pairs = (0..width).flat_map(|a| (0..a).map(move |b| (a, b)));
    width <= 3 && pairs.all(|pair| 2 * shared(pair) < table.len())
}

fn is_ruled_at(rulings: &[Ruling], x: f32, y: f32) -> bool {
    rulings.iter().any(|ruling| !ruling.is_horizontal && ruling.at == x && reaches(ruling, y))
}

fn segments<'a>(line: &'a Line, rulings: &[Ruling]) -> Vec<&'a [Word]> {
    let y = line.middle();
    let xs: Vec<f32> =
        rulings.iter().filter(|ruling| !ruling.is_horizontal && reaches(ruling, y)).map(|ruling| ruling.at).collect();
    let is_one_cell = |word: &Word, next: &Word| !xs.iter().any(|x| word.middle() < *x && *x < next.middle());
    line.segments().flat_map(|segment| segment.chunk_by(is_one_cell)).collect()
}

/// Between rulings, white space divides only columns of figures, and not the gaps in a cell's justified text.
fn borders(columns: &[Range<f32>], xs: &[f32], rows: &[Vec<&[Word]>]) -> Vec<f32> {
    let divides_figures = |gutter: &Range<f32>| {
        let pairs = rows.iter().flat_map(|row| row.iter().zip(row.iter().skip(1)));
        let across = pairs.filter(|(cell, next)| extent(cell).end <= gutter.start && gutter.end <= next[0].left);
        let unruled = across.filter(|(cell, next)| !xs.iter().any(|x| (cell[0].left..next[0].middle()).contains(x)));
        unruled.filter(|(cell, next)| next[0].is_number() && cell[0].text != "$").count() > 2
    };
    let gutters = columns.windows(2).map(|pair| pair[0].end..pair[1].start);
    let gutters = gutters.filter(|gutter| xs.is_empty() || divides_figures(gutter));
    let mut borders: Vec<f32> = gutters.map(|gutter| gutter.start + 0.1).chain(xs.iter().copied()).collect();
    borders.sort_by(f32::total_cmp);
    borders
}
