//! The cells of a table. Rulings divide them where there are any, and white space does elsewhere.

use std::collections::BTreeMap;
use std::ops::Range;

use super::columns::{columns, extent};
use super::grid::{places, reaches};
use super::line::{Line, text_of};
use super::page::{Ruling, Word};

/// With this many bands between rulings, each is taken for one row.
const MIN_RULED_BANDS: usize = 4;
/// A longer cell is a column of the page.
const MAX_CELL_LINES: usize = 40;
/// In ems. The lines of one cell are nearer to each other.
const MAX_LEADING: f32 = 1.4;
/// In points.
const MAX_MISALIGNMENT: f32 = 0.1;

/// Rows of cells, each a list of lines. No row or column is empty.
pub(super) type Table = Vec<Vec<Vec<String>>>;

/// What one line has of one cell.
struct Piece<'a> {
    words: &'a [Word],
    line: usize,
    column: usize,
    /// How many horizontal rulings there are down to the nearest one above it.
    band: usize,
}

/// `None` if it is rather a chart, a frame or prose with gaps.
pub(super) fn table(lines: &[Line], rulings: &[Ruling]) -> Option<Table> {
    let xs = places(rulings, false);
    let ys = places(rulings, true);
    let rows: Vec<Vec<&[Word]>> = lines.iter().map(|line| segments(line, rulings)).collect();
    let columns = columns(&rows);
    let borders = borders(&columns, &xs, &rows);
    let mut pieces = Vec::new();
    for (line, row) in rows.iter().enumerate() {
        let y = lines[line].baseline - lines[line].size / 3.0;
        // A long cell can come as near to the next as two words are.
        let starts_column =
            |word: &Word| columns.iter().any(|column| (column.start - word.left).abs() < MAX_MISALIGNMENT);
        for words in row.iter().flat_map(|segment| segment.chunk_by(|_, next| !(xs.is_empty() && starts_column(next))))
        {
            let Range { start, end } = extent(words);
            let above = rulings
                .iter()
                .filter(|ruling| ruling.is_horizontal && ruling.at < y && reaches(ruling, (start + end) / 2.0));
            let top = above.map(|ruling| ruling.at).fold(f32::MIN, f32::max);
            let mut column = borders.partition_point(|border| *border < words[0].middle());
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
    let table = cells(pieces, lines, !xs.is_empty());
    let filled = |row: &Vec<Vec<String>>| row.iter().filter(|cell| !cell.is_empty()).count();
    let width = table.first()?.len();
    let full_rows = table.iter().filter(|row| filled(row) > 1).count();
    let is_dense = 4 * table.iter().map(filled).sum::<usize>() > width * table.len();
    let has_enough_rows = full_rows >= if xs.is_empty() { 3 } else { 2 };
    let is_prose = xs.is_empty() && has_stray_gaps(&table);
    (is_dense && has_enough_rows && !is_prose && table.iter().flatten().all(|cell| cell.len() <= MAX_CELL_LINES))
        .then_some(table)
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
    let y = line.baseline - line.size / 3.0;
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

fn cells(mut pieces: Vec<Piece>, lines: &[Line], is_grid: bool) -> Table {
    let mut used: Vec<usize> = pieces.iter().map(|piece| piece.column).collect();
    used.sort_unstable();
    used.dedup();
    pieces.iter_mut().for_each(|piece| piece.column = used.partition_point(|column| *column < piece.column));
    pieces.sort_by_key(|piece| piece.band);
    let bands: Vec<&[Piece]> = pieces.chunk_by(|a, b| a.band == b.band).collect();

    let mut table = Table::new();
    for (at, band) in bands.iter().enumerate() {
        let band_lines: Vec<&[Piece]> = band.chunk_by(|a, b| a.line == b.line).collect();
        let records = band_lines.iter().filter(|line| is_record(line)).count();
        let is_head = at == 0 && bands.len() > 1 && band_lines.len() < 6;
        let is_short = is_grid && band_lines.iter().filter(|line| line[0].column == 0 && line.len() > 1).count() < 4;
        let is_one_row = records < 2 && (is_head || is_short || bands.len() >= MIN_RULED_BANDS);
        for row in band_lines.chunk_by(|before, line| is_one_row || continues(before, line, lines)) {
            let mut cells = BTreeMap::<usize, Vec<String>>::new();
            for piece in row.iter().copied().flatten() {
                cells
                    .entry(piece.column)
                    .or_default()
                    .push(text_of(piece.words).trim_end_matches([' ', '…']).to_owned());
            }
            table.push((0..used.len()).map(|column| cells.remove(&column).unwrap_or_default()).collect());
        }
    }
    table
}

/// Whether a line has figures beside a label, or is nearly all figures.
fn is_record(line: &[Piece]) -> bool {
    let figures = line[1..].iter().filter(|piece| piece.words.iter().all(Word::is_number)).count();
    figures > 0 && (line[0].column == 0 || figures > 2)
}

fn continues(before: &[Piece], line: &[Piece], lines: &[Line]) -> bool {
    let gap = (lines[line[0].line].baseline - lines[before[0].line].baseline) / lines[line[0].line].size;
    let runs_on = line[0].words[0].text.starts_with(|c: char| c.is_lowercase() || c == '(');
    let has_figures = line.iter().any(|piece| piece.words.iter().all(Word::is_number));
    let is_rest_of_cells = !has_figures && (line[0].column > 0 || (runs_on && line.len() == 1));
    let is_rest_of_label = runs_on && line[0].column == 0 && before.len() == 1 && before[0].column == 0;
    gap < 0.8 || (gap < MAX_LEADING && (is_rest_of_cells || is_rest_of_label))
}
