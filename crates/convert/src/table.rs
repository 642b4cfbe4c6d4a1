//! CSV files and sheets as people save them: with a title above the header, empty rows and empty columns.

use std::collections::BTreeMap;

use crate::markdown::{BlockKind, blocks, inert_line};
use crate::text::{Unconvertible, reason};

/// At a tie the later wins, since a comma is the likeliest to be part of a value.
const SEPARATORS: [u8; 4] = *b",|;\t";
/// The rows that show a table's separator and width.
const SAMPLE_ROWS: usize = 50;
const MAX_TITLE_ROWS: usize = 20;
const MAX_PADDED_WIDTH: usize = 64;

/// Rows of cells, in Markdown.
type Rows = Vec<Vec<String>>;

pub(crate) fn from_csv(text: &str) -> Result<String, Unconvertible> {
    // Excel reads the separator from a first line such as `sep=;`.
    let (separator, text) =
        match text.split_once('\n').map(|(first, rest)| (first.trim_end_matches('\r').as_bytes(), rest)) {
            Some(([b's', b'e', b'p', b'=', separator], rest)) => (*separator, rest),
            _ => (SEPARATORS.into_iter().max_by_key(|separator| regularity(text, *separator)).unwrap_or(b','), text),
        };
    // People type a space after the separator, and the reader would then not see that a value is in quotes.
    let [tight, spaced] = ["", " "].map(|gap| format!("{}{gap}\"", char::from(separator)));
    let tightened = (text.contains(&spaced) && !text.contains(&tight)).then(|| text.replace(&spaced, &tight));
    let rows =
        records(tightened.as_deref().unwrap_or(text), separator).map(|record| Ok(record?.iter().map(cell).collect()));
    rows.collect::<Result<_, csv::Error>>().map(write).map_err(|error| Unconvertible::Malformed(reason(error)))
}

/// Writes each table of a workbook's Markdown as if it had been a CSV file.
pub(crate) fn tidy_sheets(markdown: &str) -> String {
    let mut tidy = String::with_capacity(markdown.len());
    let mut from = 0;
    for table in blocks(markdown).into_iter().filter(|block| block.kind == BlockKind::Table) {
        let lines = markdown[table.range.clone()].lines().enumerate().filter(|(at, _)| *at != 1);
        let rows = lines.filter_map(|(_, line)| line.strip_prefix("| ")?.strip_suffix(" |"));
        tidy.push_str(&markdown[from..table.range.start]);
        tidy.push_str(&write(rows.map(|row| row.split(" | ").map(str::to_owned).collect()).collect()));
        from = table.range.end;
    }
    tidy + &markdown[from..]
}

fn records(text: &str, separator: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    // A quote that opens a value and is never closed is a part of the value. It would swallow all later rows.
    let before_last_quote = text.rsplit_once('"').map(|(before, _)| before.as_bytes());
    let is_unclosed = before_last_quote.is_some_and(|before| {
        before.last().is_none_or(|last| [separator, b'\n'].contains(last))
            && before.iter().filter(|byte| **byte == b'"').count() % 2 == 0
    });
    let mut reader = csv::ReaderBuilder::new();
    reader.quoting(!is_unclosed);
    reader.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes()).into_records()
}

/// How many of the first rows the separator divides into equally many cells.
fn regularity(text: &str, separator: u8) -> usize {
    let widths = records(text, separator).flatten().take(SAMPLE_ROWS).map(|record| record.len());
    commonest(widths.filter(|width| *width > 1)).map_or(0, |(count, _)| count)
}

/// The highest count, and the value that has it.
fn commonest(values: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::<usize, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().map(|(value, count)| (count, value)).max()
}

fn cell(value: &str) -> String {
    let lines = value.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let lines = lines.filter(|line| !line.is_empty()).map(|line| line.replace('|', "\\|").replace('<', "\\<"));
    lines.collect::<Vec<_>>().join("<br>")
}

fn write(mut rows: Rows) -> String {
    let mut markdown = String::new();
    rows.retain(|row| extent(row) > 0);
    drop_empty_columns(&mut rows);
    for title in rows.drain(..title_rows(&rows)) {
        let words: Vec<String> = title.into_iter().filter(|cell| !cell.is_empty()).collect();
        markdown.extend([&inert_line(&words.join(" ")), "\n\n"]);
    }
    drop_empty_columns(&mut rows);
    let Some(width) = rows.iter().map(|row| extent(row)).max() else { return markdown };
    let has_header = rows[0].iter().any(|cell| cell.contains(char::is_alphabetic));
    if !has_header {
        rows.insert(0, Vec::new());
    }
    rows.insert(1, vec!["---".to_owned(); width]);
    for (at, mut row) in rows.into_iter().enumerate() {
        // Only the header must be full, and one very wide row must not make all the others long.
        row.resize(if at == 0 { width } else { extent(&row).max(width.min(MAX_PADDED_WIDTH)) }, String::new());
        markdown.extend(["| ", &row.join(" | "), " |\n"]);
    }
    markdown
}

/// How many cells a row has, up to its last value.
fn extent(row: &[String]) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

fn drop_empty_columns(rows: &mut Rows) {
    let mut is_used = vec![false; rows.iter().map(Vec::len).max().unwrap_or_default()];
    for row in rows.iter() {
        row.iter().zip(&mut is_used).for_each(|(cell, is_used)| *is_used |= !cell.is_empty());
    }
    for row in rows {
        let mut is_used = is_used.iter();
        row.retain(|_| is_used.next() == Some(&true));
    }
}

/// The header is the first row that is about as wide and as full as the data.
fn title_rows(rows: &Rows) -> usize {
    let extents = rows.iter().take(SAMPLE_ROWS).map(|row| extent(row));
    let Some((_, width)) = commonest(extents.filter(|extent| *extent > 1)) else { return 0 };
    let is_header = |row: &Vec<String>| {
        let filled = row.iter().filter(|cell| !cell.is_empty()).count();
        (extent(row) >= width && 2 * filled > width) || (width > 3 && filled + 1 >= width)
    };
    let has_number = |row: &Vec<String>| row.iter().any(|cell| cell.parse::<f64>().is_ok());
    // A header may leave out the name of one column.
    let is_short_header = |row: &Vec<String>| extent(row) > 1 && extent(row) + 1 == width && !has_number(row);
    match rows.iter().take(MAX_TITLE_ROWS).position(is_header).unwrap_or(0) {
        at if at > 0 && has_number(&rows[at]) && is_short_header(&rows[at - 1]) => at - 1,
        at => at,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: &str = "| Room | Area | Note |\n| --- | --- | --- |\n| A1 | 2,5 | a \\| b |\n| A2 | 3,5 | c<br>d |\n";

    #[test]
    fn a_table_reads_alike_however_it_was_saved() {
        for csv in [
            "Room,Area,Note\nA1,\"2,5\",a | b\nA2,\"3,5\",\"c\nd\"\n",
            "Room;Area;Note\r\n\r\nA1;2,5;a | b\r\n;;\r\nA2;3,5;\"c\r\nd\"",
            "sep=;\n;Room;Area;Note;\n;A1; 2,5 ;a | b;\n;A2;3,5;\"c\nd\";\n",
            "Room, Area, Note\nA1, \"2,5\", a | b\nA2, \"3,5\", \"c\nd\"\n",
            "Room\tArea\tNote\nA1\t2,5\ta | b\nA2\t3,5\t\"c\nd\"\n",
        ] {
            assert_eq!(from_csv(csv).unwrap(), TABLE, "{csv:?}");
        }
    }

    #[test]
    fn a_stray_quote_and_a_short_header_move_no_cell() {
        let rows = |csv: &str| from_csv(csv).unwrap().replace("| --- | --- | --- |\n", "");
        assert_eq!(rows("A\tB\tC\nd\t\"3 inch\te\nf\t5\tg\n"), "| A | B | C |\n| d | \"3 inch | e |\n| f | 5 | g |\n");
        assert_eq!(rows("Room,Key\nA1,7,new\nA2,8,old\n"), "| Room | Key |  |\n| A1 | 7 | new |\n| A2 | 8 | old |\n");
    }

    #[test]
    fn a_title_above_the_header_is_a_paragraph() {
        let csv = "Rooms, north\nAs of;2024\n\nRoom;Area;Note\nA1;2,5;a | b\nA2;3,5;\"c\nd\"\n";
        assert_eq!(from_csv(csv).unwrap(), format!("Rooms, north\n\nAs of 2024\n\n{TABLE}"));
        let rows = TABLE.replace("| --- | --- | --- |\n", "");
        let sheet = format!("## A\n\n|  |  |  |\n| --- | --- | --- |\n| Rooms |  |  |\n|  |  |  |\n{rows}");
        assert_eq!(tidy_sheets(&sheet), format!("## A\n\nRooms\n\n{TABLE}"));
    }
}
