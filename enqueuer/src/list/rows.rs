//! Cuts a list's lines into rows of cells.

use csv::{ReaderBuilder, Trim};

pub(super) struct Row<'a> {
    /// Of its first line, from 1.
    pub(super) number: usize,
    pub(super) line: &'a str,
    /// Without empty ones at the end.
    pub(super) cells: Vec<String>,
}

impl Row<'_> {
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub(super) fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#') && !is_error_value(self.cell(0))
    }

    pub(super) fn is_quoted(&self, separator: u8) -> bool {
        self.line.split(char::from(separator)).any(|cell| cell.trim_start().starts_with('"'))
    }
}

/// The rows that hold anything.
pub(super) fn split<'a>(lines: &[&'a str], separator: u8) -> Vec<Row<'a>> {
    // The reader passes over empty lines without counting them to the next row, and a comment's quotes open no cell.
    let masked = |line: &&'a str| match *line {
        "" => " ".to_owned(),
        line if line.starts_with('#') => line.replace('"', ""),
        line => line.to_owned(),
    };
    let text = lines.iter().map(masked).collect::<Vec<_>>().join("\n");
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(separator).quoting(separator != b'|');
    // A flexible reader of text in memory has no way to fail.
    let records = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let rows = records.filter_map(|record| {
        let number = record.position()?.line() as usize;
        let mut cells: Vec<String> = record.iter().map(str::to_owned).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some(Row { number, line: lines.get(number - 1)?, cells })
    });
    rows.collect()
}

/// What a spreadsheet shows for a broken formula, such as `#REF!`.
pub(super) fn is_error_value(cell: &str) -> bool {
    cell == "#N/A"
        || (cell.starts_with('#')
            && cell.ends_with(['!', '?'])
            && !cell.contains(|c: char| c.is_lowercase() || c == ' '))
}
