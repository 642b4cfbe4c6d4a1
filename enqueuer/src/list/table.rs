//! A list that is a table: which column holds the addresses, and which the depths.

use std::cmp::Reverse;

use pgtrawl_sources::{BadLine, Line, has_prefix, parse_line};

use super::doubt::{Doubt, without_comment};
use super::rows::{self, Row};
use super::written::{self, Reading};

const ADDRESS_HEADINGS: [&str; 6] = ["url", "uri", "link", "address", "source", "seed"];
/// Enough rows to tell what a column holds.
const SAMPLE: usize = 200;
/// Larger numbers are ids or counts.
const MAX_GUESSED_DEPTH: u32 = 99;

struct Table<'a> {
    delimiter: u8,
    /// Titles and headings.
    head: Vec<Row<'a>>,
    body: Vec<Row<'a>>,
    addresses: usize,
}

/// The sources by line number, or None if `lines` are no table. `is_sheet` says that the file is named as one.
pub(super) fn read(lines: &[&str], is_sheet: bool) -> Option<Vec<(usize, Reading)>> {
    let has_tabs = |line: &&str| without_comment(line).trim().contains('\t') && parse_line(line).is_err();
    let table = if lines.iter().any(has_tabs) {
        Table::cut(lines, b'\t')?
    } else if lines.iter().any(|line| line.starts_with('|')) {
        Table::cut(lines, b'|')?
    } else if is_sheet {
        [b',', b';']
            .into_iter()
            .filter_map(|delimiter| Table::cut(lines, delimiter))
            .filter(Table::is_sheet)
            .max_by_key(Table::fit)?
    } else {
        return None;
    };
    Some(table.readings())
}

impl<'a> Table<'a> {
    fn cut(lines: &[&'a str], delimiter: u8) -> Option<Self> {
        let mut head = rows::split(lines, delimiter);
        let mut sample: Vec<&Row<'_>> = head.iter().take(SAMPLE).collect();
        // Plain lines among the rows say nothing about the columns.
        if sample.iter().any(|row| row.cells.len() > 1 && !row.is_comment() && has_whole_address(row)) {
            sample.retain(|row| row.cells.len() > 1 || !has_whole_address(row));
        }
        let columns = sample.iter().map(|row| row.cells.len()).max()?;
        let rank = |column: usize| {
            let cells = || sample.iter().filter(|row| !row.is_comment()).map(|row| row.cell(column));
            let count = cells().filter(|cell| is_address(cell)).count();
            let whole = cells().filter(|cell| is_whole_address(cell)).count();
            let heading = cells().take_while(|cell| !is_address(cell)).filter_map(heading_rank).min();
            (count > 0).then_some((
                heading.filter(|rank| whole > 0 || *rank == 0).map(Reverse),
                whole,
                count,
                Reverse(column),
            ))
        };
        let (.., Reverse(addresses)) = (0..columns).filter_map(rank).max()?;
        let is_data = |row: &Row<'_>| {
            !row.is_comment() && (is_address(row.cell(addresses)) || row.cell(addresses).contains(":/"))
        };
        let first = head.iter().position(is_data)?;
        let heading = head[..first].iter().rposition(|row| heading_rank(row.cell(addresses)).is_some());
        let body = head.split_off(heading.map_or(first, |heading| heading + 1));
        Some(Self { delimiter, head, body, addresses })
    }

    fn data(&self) -> impl Iterator<Item = &Row<'a>> {
        self.body.iter().filter(|row| !row.is_comment())
    }

    /// How many cells the widest heading has, if there is any.
    fn header_width(&self) -> Option<usize> {
        let is_heading = |row: &&Row<'_>| !row.is_comment() || heading_rank(row.cell(self.addresses)).is_some();
        self.head.iter().filter(is_heading).map(|row| row.cells.len()).max()
    }

    fn is_sheet(&self) -> bool {
        self.header_width().is_some()
            || self.data().any(|row| row.is_quoted(self.delimiter))
            || self.numbers().is_some()
    }

    /// How well its delimiter suits the text. Where both do, as with `2,0` between semicolons, a semicolon wins.
    fn fit(&self) -> (bool, usize, bool) {
        let has_heading =
            self.head.iter().any(|row| row.cells.len() > 1 && heading_rank(row.cell(self.addresses)).is_some());
        let cut_rows = self.data().filter(|row| row.cells.len() > 1 && is_address(row.cell(self.addresses))).count();
        let has_columns = has_heading || self.header_width() != Some(1);
        (has_heading, if has_columns { cut_rows } else { 0 }, (self.delimiter == b';') == (has_columns && cut_rows > 0))
    }

    /// The first column after the addresses that holds only small whole numbers.
    fn numbers(&self) -> Option<usize> {
        let rows = || self.data().filter(|row| row.cells.len() > self.addresses + 1);
        let columns = rows().map(|row| row.cells.len()).min()?;
        let is_small = |cell: &str| depth_of(cell).is_some_and(|depth| depth <= MAX_GUESSED_DEPTH);
        (self.addresses + 1..columns).find(|column| {
            let mut cells = rows().map(|row| row.cell(*column)).filter(|cell| !cell.is_empty()).peekable();
            cells.peek().is_some() && cells.all(is_small)
        })
    }

    /// The column of depths, and any doubt about that choice.
    fn depths(&self) -> (Option<usize>, Option<Doubt>) {
        let says_depth = |cell: &String| words(cell).iter().any(|word| word.ends_with("depth") || word == "levels");
        let headed = self
            .head
            .iter()
            .rev()
            .filter(|row| row.cells.len() > 1)
            .find_map(|row| row.cells.iter().position(says_depth));
        let is_a_line =
            |column| self.delimiter == b',' && (self.addresses, column, self.header_width()) == (0, 1, Some(2));
        match (headed.filter(|column| *column != self.addresses), self.numbers()) {
            (Some(column), _) => (Some(column), None),
            (None, Some(column)) if self.header_width().is_none() => {
                // What lies between may be the rest of an address that has a comma.
                (Some(column), (column > self.addresses + 1).then_some(Doubt::IgnoredCells))
            }
            (None, Some(column)) if is_a_line(column) => (Some(column), Some(Doubt::AssumedDepths)),
            (None, numbers) => (None, numbers.filter(|_| self.header_width() > Some(1)).map(|_| Doubt::IgnoredNumbers)),
        }
    }

    fn readings(&self) -> Vec<(usize, Reading)> {
        let (depths, mut doubt) = self.depths();
        let width = self.header_width();
        // Bullets may stand above a Markdown table, and no address above a header is passed over in silence.
        let above = self.head.iter().filter(|row| !row.is_comment()).filter_map(|row| {
            if self.is_plain_line(row, None) {
                Some((
                    row.number,
                    written::read(row.line).into_iter().filter(|reading| reading.meaning.is_ok()).collect(),
                ))
            } else {
                has_whole_address(row).then(|| (row.number, vec![Reading::bad(row.line, BadLine::NoAddress)]))
            }
        });
        let rows = self.data().map(|row| {
            (
                row.number,
                if self.is_plain_line(row, width) { written::read(row.line) } else { self.read_row(row, depths) },
            )
        });
        let mut all: Vec<_> = above
            .chain(rows)
            .flat_map(|(number, readings): (_, Vec<_>)| readings.into_iter().map(move |reading| (number, reading)))
            .collect();
        if let Some((_, first)) = all.iter_mut().find(|(_, reading)| reading.meaning.is_ok() && reading.doubt.is_none())
        {
            first.doubt = doubt.take();
        }
        all
    }

    /// Whether it is a line of an ordinary list: one without cells, or one whose address has an unquoted delimiter.
    fn is_plain_line(&self, row: &Row<'_>, width: Option<usize>) -> bool {
        let overflows = self.addresses == 0 && width.is_some_and(|width| width <= 2 && row.cells.len() > width);
        let is_undivided = !row.line.contains(char::from(self.delimiter));
        !row.is_quoted(self.delimiter) && (is_undivided || (overflows && self.delimiter == b','))
    }

    fn read_row(&self, row: &Row<'_>, depths: Option<usize>) -> Vec<Reading> {
        let address = row.cell(self.addresses);
        if address.is_empty() || rows::is_error_value(address) {
            return vec![Reading::bad(row.line, BadLine::NoAddress)];
        }
        let depth = depths.map(|column| row.cell(column)).filter(|cell| !cell.is_empty()).map(depth_of);
        let is_next_row = |line: &str| line.contains("://") && line.contains(char::from(self.delimiter));
        let runs_on = row.cells.iter().any(|cell| cell.lines().skip(1).any(is_next_row));
        let with_depth = |reading: Reading| match (reading.meaning, depth) {
            (Ok(_), Some(None)) => Reading::bad(row.line, BadLine::Depth),
            (meaning, _) => Reading {
                meaning: meaning.map(|line| Line { depth: depth.flatten().or(line.depth), ..line }),
                doubt: runs_on.then_some(Doubt::OpenQuote).or(reading.doubt),
                text: reading.text,
            },
        };
        address.lines().flat_map(written::read).map(with_depth).collect()
    }
}

fn has_whole_address(row: &Row<'_>) -> bool {
    row.cells.iter().any(|cell| is_whole_address(cell))
}

/// Without a scheme or a prefix, it may be a title such as `Node.js`.
fn is_whole_address(cell: &str) -> bool {
    (cell.contains("://") || has_prefix(cell)) && is_address(cell)
}

/// A bare number would pass for an IPv4 address.
fn is_address(cell: &str) -> bool {
    let could_be = cell.contains(char::is_alphabetic) && cell.parse::<f32>().is_err();
    could_be && cell.lines().flat_map(written::read).any(|reading| reading.meaning.is_ok())
}

/// How surely a heading names the addresses, the surest being 0.
fn heading_rank(cell: &str) -> Option<usize> {
    let words = Some(words(cell)).filter(|words| words.len() <= 2 && !cell.contains(['/', ',', ';']))?;
    ADDRESS_HEADINGS
        .iter()
        .position(|heading| words.iter().any(|word| word == heading || word.strip_suffix('s') == Some(heading)))
}

fn words(cell: &str) -> Vec<String> {
    cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Spreadsheets also write 2 as `2.0`, `2,0` or `2E+00`.
fn depth_of(cell: &str) -> Option<u32> {
    let number: f64 = without_comment(cell).trim().replace(',', ".").parse().ok()?;
    (number.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(&number)).then_some(number as u32)
}
