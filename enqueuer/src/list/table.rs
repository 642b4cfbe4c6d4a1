//! A list that is a table: what separates its cells, which column holds the addresses, and which the depths.

use std::cmp::Reverse;

use pgtrawl_sources::{BadLine, Line, has_prefix, parse_line};

use super::doubt::{Doubt, without_comment};
use super::rows::{self, Row};
use super::written::{self, Reading};

/// Headings of the column of addresses, the surest first.
const ADDRESS_HEADINGS: [&str; 6] = ["url", "uri", "link", "address", "source", "seed"];
/// Enough rows to tell what a column holds.
const SAMPLE: usize = 200;
/// Without a heading, larger numbers are ids or counts.
const MAX_UNHEADED_DEPTH: u32 = 99;

struct Table<'a> {
    separator: u8,
    /// The rows above the first address: titles and the header.
    head: Vec<Row<'a>>,
    body: Vec<Row<'a>>,
    address_column: usize,
}

/// The sources by line number, or None if `lines` are no table. Only a spreadsheet's file is cut at commas.
pub(super) fn read(lines: &[&str], is_spreadsheet: bool) -> Option<Vec<(usize, Reading)>> {
    let is_possible = |separator: &u8| match separator {
        b'\t' => lines.iter().any(|line| without_comment(line).trim().contains('\t') && parse_line(line).is_err()),
        b'|' => lines.iter().any(|line| line.starts_with('|')),
        _ => is_spreadsheet,
    };
    let tables = (*b";,|\t").into_iter().filter(is_possible).filter_map(|separator| Table::cut(lines, separator));
    tables.max_by_key(Table::fit).filter(Table::has_columns).map(|table| table.readings())
}

impl<'a> Table<'a> {
    fn cut(lines: &[&'a str], separator: u8) -> Option<Self> {
        let mut head = rows::split(lines, separator);
        let address_column = address_column(&head[..head.len().min(SAMPLE)])?;
        let is_data = |row: &Row<'_>| !row.is_comment() && is_address(row.cell(address_column));
        let first = head.iter().position(is_data)?;
        let header = head[..first].iter().rposition(|row| heading_rank(row.cell(address_column)).is_some());
        let body = head.split_off(header.map_or(first, |header| header + 1));
        Some(Self { separator, head, body, address_column })
    }

    fn data(&self) -> impl Iterator<Item = &Row<'a>> {
        self.body.iter().filter(|row| !row.is_comment())
    }

    fn header(&self) -> Option<&Row<'a>> {
        // A Markdown table has a rule of dashes below its header.
        let worded = self.head.iter().filter(|row| row.line.contains(char::is_alphabetic));
        let is_headed = |row: &Row<'_>| heading_rank(row.cell(self.address_column)).is_some();
        let last = worded.rev().find(|row| !row.is_comment() || (row.cells.len() > 1 && is_headed(row)))?;
        (last.cells.len() > 1 || is_headed(last)).then_some(last)
    }

    /// How well the separator suits the text. The right one divides the header, and leaves nothing of the other cells
    /// in the addresses, so that they are shortest.
    fn fit(&self) -> (bool, usize, Reverse<usize>) {
        let is_headed = |row: &Row<'_>| row.cells.len() > 1 && heading_rank(row.cell(self.address_column)).is_some();
        let divided = self.data().take(SAMPLE).filter(|row| row.cells.len() > 1);
        let addresses = || self.data().take(SAMPLE).map(|row| row.cell(self.address_column));
        let count = divided.filter(|row| is_address(row.cell(self.address_column))).count();
        (self.header().is_some_and(is_headed), count, Reverse(addresses().map(str::len).sum()))
    }

    /// False for plain lines, in which a comma or a semicolon is part of an address.
    fn has_columns(&self) -> bool {
        matches!(self.separator, b'\t' | b'|')
            || self.header().is_some()
            || self.address_column > 0
            || self.data().any(|row| row.is_quoted(self.separator))
            || self.number_column().is_some()
    }

    /// The first column after the addresses that holds only small whole numbers.
    fn number_column(&self) -> Option<usize> {
        let rows = || self.data().filter(|row| row.cells.len() > self.address_column + 1);
        let is_small = |cell: &str| depth_of(cell).is_some_and(|depth| depth <= MAX_UNHEADED_DEPTH);
        (self.address_column + 1..rows().map(|row| row.cells.len()).min()?).find(|column| {
            let mut cells = rows().map(|row| row.cell(*column)).filter(|cell| !cell.is_empty()).peekable();
            cells.peek().is_some() && cells.all(is_small)
        })
    }

    /// The column of depths, and any doubt about that choice.
    fn depth_column(&self) -> (Option<usize>, Option<Doubt>) {
        let numbers = self.number_column();
        let Some(header) = self.header().filter(|header| header.cells.len() > 1) else {
            return (numbers, (numbers > Some(self.address_column + 1)).then_some(Doubt::IgnoredCells));
        };
        let says_depth = |cell: &String| words(cell).iter().any(|word| word.ends_with("depth") || word == "levels");
        let headed = header.cells.iter().position(says_depth).filter(|column| *column != self.address_column);
        let is_ignored = headed.is_none() && numbers.is_some_and(|column| column < header.cells.len());
        (headed, is_ignored.then_some(Doubt::IgnoredNumbers))
    }

    fn readings(&self) -> Vec<(usize, Reading)> {
        let (depth_column, doubt) = self.depth_column();
        // Titles are passed over, but no address is: bullets may stand above a Markdown table.
        let above = self.head.iter().filter(|row| !row.is_comment() && row.line.contains("://"));
        let mut all = Vec::new();
        for row in above.chain(self.data()) {
            let readings =
                if self.is_line(row) { written::read_row(row.line) } else { self.read_row(row, depth_column) };
            all.extend(readings.into_iter().map(|reading| (row.number, reading)));
        }
        if let Some((_, first)) = all.iter_mut().find(|(_, reading)| reading.meaning.is_ok() && reading.doubt.is_none())
        {
            first.doubt = doubt;
        }
        all
    }

    /// Whether the row is a line of a plain list: it has one cell, or its address has an unquoted comma.
    fn is_line(&self, row: &Row<'_>) -> bool {
        let overflows = |header: &Row<'_>| match (self.separator, header.cells.len()) {
            (b',' | b';', width @ 1) | (b',', width @ 2) => row.cells.len() > width,
            _ => false,
        };
        let is_cut_address = self.address_column == 0 && self.header().is_some_and(overflows);
        !row.is_quoted(self.separator) && (is_cut_address || !row.line.contains(char::from(self.separator)))
    }

    fn read_row(&self, row: &Row<'_>, depth_column: Option<usize>) -> Vec<Reading> {
        let address = row.cell(self.address_column);
        if address.is_empty() || rows::is_error_value(address) {
            return vec![Reading::bad(row.line, BadLine::NoAddress)];
        }
        let depth = match depth_column.map(|column| row.cell(column)).filter(|cell| !cell.is_empty()).map(depth_of) {
            Some(None) => return vec![Reading::bad(row.line, BadLine::Depth)],
            depth => depth.flatten(),
        };
        let is_next_row = |line: &str| line.contains("://") && line.contains(char::from(self.separator));
        let runs_on = row.cells.iter().any(|cell| cell.lines().skip(1).any(is_next_row));
        let with_depth = |reading: Reading| Reading {
            meaning: reading.meaning.map(|line| Line { depth: depth.or(line.depth), ..line }),
            doubt: runs_on.then_some(Doubt::OpenQuote).or(reading.doubt),
            text: reading.text,
        };
        address.lines().flat_map(written::read).map(with_depth).collect()
    }
}

/// The column under the surest heading, or else the one with the most addresses.
fn address_column(rows: &[Row<'_>]) -> Option<usize> {
    let mut rows: Vec<&Row<'_>> = rows.iter().filter(|row| !row.is_comment()).collect();
    // Plain lines among a table's rows say nothing about its columns.
    if rows.iter().any(|row| row.cells.len() > 1 && row.line.contains("://")) {
        rows.retain(|row| row.cells.len() > 1 || !row.line.contains("://"));
    }
    let rank = |column: usize| {
        let cells = || rows.iter().map(|row| row.cell(column));
        let count = cells().filter(|cell| is_address(cell)).count();
        // A name without a scheme or a prefix may be a title, such as `Node.js`.
        let sure = cells().filter(|cell| (cell.contains("://") || has_prefix(cell)) && is_address(cell)).count();
        let heading = cells().take_while(|cell| !is_address(cell)).filter_map(heading_rank).min();
        let heading = heading.filter(|rank| sure > 0 || *rank == 0);
        (count > 0).then_some((heading.map(Reverse), sure, count, Reverse(column)))
    };
    let (.., Reverse(column)) = (0..rows.iter().map(|row| row.cells.len()).max()?).filter_map(rank).max()?;
    Some(column)
}

/// A number is none, although it would pass for an IPv4 address.
fn is_address(cell: &str) -> bool {
    let could_be = cell.contains(char::is_alphabetic) && cell.parse::<f32>().is_err();
    could_be && cell.lines().flat_map(written::read).any(|reading| reading.meaning.is_ok())
}

/// How surely a heading names the addresses, the surest being 0.
fn heading_rank(cell: &str) -> Option<usize> {
    let words = Some(words(cell)).filter(|words| words.len() <= 2 && !cell.contains(['/', ',', ';', '\t']))?;
    ADDRESS_HEADINGS
        .iter()
        .position(|heading| words.iter().any(|word| word.trim_end_matches('s') == heading.trim_end_matches('s')))
}

fn words(cell: &str) -> Vec<String> {
    cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Spreadsheets also write 2 as `2.0`, `2,0` or `2E+00`.
fn depth_of(cell: &str) -> Option<u32> {
    let number: f64 = without_comment(cell).trim().replace(',', ".").parse().ok()?;
    (number.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(&number)).then_some(number as u32)
}
