//! Which lines of a table make one row. Rulings tell, or the order of drawing, or how the lines start.

use std::collections::BTreeMap;

use super::line::{Line, text_of};
use super::page::Word;
use super::table::Table;

/// With this many bands between rulings, each is taken for one row.
pub(super) const MIN_RULED_BANDS: usize = 4;
/// In ems. The lines of one cell are nearer to each other.
const MAX_LEADING: f32 = 1.4;
/// The same for a line that goes on with a sentence.
const MAX_SENTENCE_LEADING: f32 = 2.0;

/// What one line has of one cell.
pub(super) struct Piece<'a> {
    pub words: &'a [Word],
    pub line: usize,
    pub column: usize,
    /// How many horizontal rulings there are down to the nearest one above it.
    pub band: usize,
}

impl Piece<'_> {
    fn is_figure(&self) -> bool {
        self.words.iter().all(Word::is_number)
    }
}

pub(super) fn rows(mut pieces: Vec<Piece>, lines: &[Line], is_grid: bool) -> Table {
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
        let is_wrapped = wrapped_lines(band, lines.len(), is_grid);
        let joins = |before: &&[Piece], line: &&[Piece]| {
            is_one_row || is_wrapped[line[0].line] || continues(before, line, lines)
        };
        for row in band_lines.chunk_by(joins) {
            let mut cells = BTreeMap::<usize, Vec<String>>::new();
            for piece in row.iter().copied().flatten() {
                let text = text_of(piece.words).trim_end_matches([' ', '…']).to_owned();
                cells.entry(piece.column).or_default().push(text);
            }
            table.push((0..used.len()).map(|column| cells.remove(&column).unwrap_or_default()).collect());
        }
    }
    table
}

/// For each of the table's lines, whether it goes on with a row. It does if it is drawn before the top of the next cell.
fn wrapped_lines(band: &[Piece], count: usize, is_grid: bool) -> Vec<bool> {
    let mut drawn: Vec<&Piece> = band.iter().collect();
    drawn.sort_by_key(|piece| piece.words[0].order);
    let mut is_wrapped = vec![false; count];
    for row in drawn.chunk_by(|piece, next| piece.column <= next.column) {
        // Some tables are drawn column by column.
        let has_figures = |cell: &[&Piece]| cell.iter().filter(|piece| piece.is_figure()).count() > 1;
        let is_most = !is_grid && 2 * row.len() > band.len();
        // A label that spans several rows is drawn with the first of them.
        let (top, bottom) =
            row.iter().fold((count, 0), |(top, bottom), piece| (piece.line.min(top), piece.line.max(bottom)));
        let is_whole = band.iter().filter(|piece| (top..=bottom).contains(&piece.line)).count() == row.len();
        if is_most || !is_whole || row.chunk_by(|a, b| a.column == b.column).any(has_figures) {
            continue;
        }
        let mut lowest = 0;
        for piece in row {
            lowest = piece.line.max(lowest);
            is_wrapped[piece.line + 1..lowest + 1].fill(true);
        }
    }
    is_wrapped
}

/// Whether a line has figures beside a label, or is nearly all figures.
fn is_record(line: &[Piece]) -> bool {
    let figures = line[1..].iter().filter(|piece| piece.is_figure()).count();
    figures > 0 && (line[0].column == 0 || figures > 2)
}

fn continues(before: &[Piece], line: &[Piece], lines: &[Line]) -> bool {
    let gap = (lines[line[0].line].baseline - lines[before[0].line].baseline) / lines[line[0].line].size;
    let runs_on = line[0].words[0].text.starts_with(|c: char| c.is_lowercase() || c == '(');
    let is_rest_of_cells = !line.iter().any(Piece::is_figure) && (line[0].column > 0 || (runs_on && line.len() == 1));
    let is_rest_of_label = runs_on && line[0].column == 0 && before.len() == 1 && before[0].column == 0;
    let leading = if runs_on && line.len() == 1 { MAX_SENTENCE_LEADING } else { MAX_LEADING };
    gap < 0.8 || (gap < leading && (is_rest_of_cells || is_rest_of_label))
}
