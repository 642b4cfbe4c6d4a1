//! Tells a table of data from one that lays out a page, and finds each cell's column.

use super::code;
use super::dom::kind::Kind;
use super::dom::tree::Node;
use super::view::View;

/// A wider table is written cell after cell.
const MAX_COLUMNS: usize = 64;

/// Bounds how often one cell is rendered.
const MAX_SPAN: usize = 100;

/// A table of data.
pub(super) struct Grid<'a> {
    /// The caption, and anything else that is in no cell.
    pub(super) captions: Vec<Node<'a>>,
    rows: Vec<Node<'a>>,
    pub(super) columns: usize,
    pub(super) has_header: bool,
}

impl<'a> Grid<'a> {
    /// `None` if the table is better read as a run of blocks.
    pub(super) fn of(table: Node<'a>, view: &View) -> Option<Self> {
        let holds = |wanted: fn(Kind) -> bool| view.nodes(table).skip(1).any(|node| wanted(node.kind()));
        if table.role() == "presentation"
            || holds(|kind| matches!(kind, Kind::Table | Kind::Heading(_)))
            || code::gutter_cells(table) > 0
        {
            return None;
        }
        let mut grid = Self { captions: Vec::new(), rows: Vec::new(), columns: 0, has_header: false };
        let mut spans = Spans::default();
        let mut is_too_wide = false;
        table.walk(|node| {
            match node.kind() {
                _ if view.omits(node) => return false,
                Kind::Row => match spans.next_row(node) {
                    Some(cells) => {
                        grid.columns = grid.columns.max(cells.len());
                        grid.rows.push(node);
                    }
                    None => is_too_wide = true,
                },
                Kind::Cell if node.parent().is_some_and(|parent| parent.kind() == Kind::Row) => return false,
                _ if node.descendants().any(|inner| inner.kind() == Kind::Row) || node.kind() == Kind::RowGroup => {}
                _ => {
                    grid.captions.push(node);
                    return false;
                }
            }
            true
        });
        if is_too_wide {
            return None;
        }

        let is_in_head = |cell: Node| cell.ancestors().take(2).any(|above| above.name() == "thead");
        let is_heading =
            |cell: Node| cell.name() == "th" || cell.role() == "columnheader" || is_in_head(cell) || is_bold(cell);
        let has_header = grid.rows().next()?.flatten().all(is_heading);
        grid.has_header = has_header;
        let is_data = grid.has_header || !holds(|kind| matches!(kind, Kind::Preformatted | Kind::List));
        (is_data && (grid.columns > 1 || grid.has_header) && grid.rows().nth(1).is_some()).then_some(grid)
    }

    /// A cell that spans rows is in each, so that a row can be read alone. One that spans columns is in the first.
    pub(super) fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = Option<Node<'a>>>> {
        let mut spans = Spans::default();
        let rows = self.rows.iter().filter_map(move |row| spans.next_row(*row));
        rows.filter(|cells| !cells.is_empty()).map(Vec::into_iter)
    }
}

/// For each column, the cell that reaches down from above and how many rows it still covers.
struct Spans<'a>([Option<(Option<Node<'a>>, usize)>; MAX_COLUMNS]);

impl Default for Spans<'_> {
    fn default() -> Self {
        Self([None; MAX_COLUMNS])
    }
}

impl<'a> Spans<'a> {
    /// What stands in each column. `None` if the row is too wide.
    fn next_row(&mut self, row: Node<'a>) -> Option<Vec<Option<Node<'a>>>> {
        let spans = &mut self.0;
        let mut column = 0;
        for cell in row.children().filter(|node| node.kind() == Kind::Cell) {
            column += spans.get(column..)?.iter().position(Option::is_none)?;
            let extent =
                |name| cell.attribute(name).and_then(|count| count.trim().parse().ok()).unwrap_or(1).clamp(1, MAX_SPAN);
            for (offset, span) in spans[column..].iter_mut().take(extent("colspan")).enumerate() {
                *span = Some(((offset == 0).then_some(cell), extent("rowspan")));
            }
        }

        let width = spans.iter().rposition(|span| matches!(span, Some((Some(_), _)))).map_or(0, |last| last + 1);
        let cells = spans[..width].iter().map(|span| span.and_then(|(cell, _)| cell)).collect();
        for span in spans {
            *span = span.filter(|(_, rows)| *rows > 1).map(|(cell, rows)| (cell, rows - 1));
        }
        Some(cells)
    }
}

/// Whether all text in `node` is bold, as in the header of a table without `th`.
fn is_bold(node: Node) -> bool {
    node.kind() == Kind::Strong || node.text().trim().is_empty() && node.children().all(is_bold)
}
