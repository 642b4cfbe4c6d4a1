//! Columns for a terminal.

use comfy_table::{CellAlignment, Table, presets};
use pgtrawl_model::printable;

/// A line for the headings and one for each row. Columns of numbers are set to the right.
pub(crate) fn lines(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows.into_iter().collect();
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_row(headings.iter().map(|heading| printable(heading)));
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        let mut filled = rows.iter().map(|row| &row[at]).filter(|cell| !cell.is_empty()).peekable();
        if filled.peek().is_some() && filled.all(|cell| cell.parse::<f64>().is_ok()) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}
