//! Columns for a terminal.

use pgtrawl_model::printable;

/// A line for the headings and one for each row. Columns of numbers are set to the right.
pub(crate) fn lines(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let mut table: Vec<Vec<String>> = vec![headings.iter().map(|heading| printable(heading)).collect()];
    table.extend(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect()));
    let shape = |column: usize| {
        let width = table.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
        let mut filled = table[1..].iter().map(|row| &row[column]).filter(|cell| !cell.is_empty()).peekable();
        (width, filled.peek().is_some() && filled.all(|cell| cell.parse::<f64>().is_ok()))
    };
    let shapes: Vec<(usize, bool)> = (0..headings.len()).map(shape).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&shapes).map(|(cell, (width, is_numeric))| {
            let padding = " ".repeat(width - cell.chars().count());
            if *is_numeric { padding + cell } else { cell.clone() + &padding }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    table.iter().map(line).collect()
}
