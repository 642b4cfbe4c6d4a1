//! Tells a table of data from one that lays out a page, and finds each cell's column.

use super::content::Content;
use super::kind::Kind;
use super::tree::Node;

/// A wider table is written cell after cell.
const MAX_COLUMNS: usize = 64;

/// Bounds how often one cell is rendered.
const MAX_SPAN: usize = 100;

/// A table of data.
pub(super) struct Grid<'a> {
    /// The caption, and anything else that is in no cell.
    pub(super) captions: Vec<Node<'a>>,
    /// A cell that spans rows is in each, so that a row can be read alone. One that spans columns is in the first.
    pub(super) rows: Vec<Vec<Option<Node<'a>>>>,
    pub(super) columns: usize,
    pub(super) has_header: bool,
}

impl<'a> Grid<'a> {
    /// `None` if the table is better read as a run of blocks.
    pub(super) fn of(table: Node<'a>, content: &Content) -> Option<Self> {
        let holds = |wanted: fn(Kind) -> bool| table.descendants().any(|node| wanted(node.kind()));
        if table.attribute("role") == Some("presentation") || holds(|k| matches!(k, Kind::Table | Kind::Heading(_))) {
            return None;
        }
        let mut grid = Self { captions: Vec::new(), rows: Vec::new(), columns: 0, has_header: false };
        let mut spans = [None; MAX_COLUMNS];
        for child in table.children().filter(|child| !content.omits(*child)) {
            if child.kind() == Kind::Row { grid.add_row(child, &mut spans)? } else { grid.captions.push(child) }
        }

        let is_heading = |cell: &Node| cell.name() == "th" || is_bold(*cell);
        grid.has_header = grid.rows.first()?.iter().flatten().all(is_heading);
        let is_data = grid.has_header || !holds(|kind| matches!(kind, Kind::Preformatted | Kind::List));
        (is_data && (grid.columns > 1 || grid.has_header) && grid.rows.len() > 1).then_some(grid)
    }

    /// `spans` has, for each column, the cell that reaches down from above and how many rows it still covers.
    fn add_row(&mut self, row: Node<'a>, spans: &mut [Option<(Option<Node<'a>>, usize)>]) -> Option<()> {
        let is_stray = |node: &Node| node.kind() != Kind::Cell;
        self.captions.extend(row.children().filter(is_stray));
        let mut column = 0;
        for cell in row.children().filter(|node| !is_stray(node)) {
            column += spans.get(column..)?.iter().position(Option::is_none)?;
            let extent =
                |name| cell.attribute(name).and_then(|count| count.trim().parse().ok()).unwrap_or(1).clamp(1, MAX_SPAN);
            for (offset, span) in spans[column..].iter_mut().take(extent("colspan")).enumerate() {
                *span = Some(((offset == 0).then_some(cell), extent("rowspan")));
            }
        }

        let width = spans.iter().rposition(|span| matches!(span, Some((Some(_), _)))).map_or(0, |last| last + 1);
        if width > 0 {
            self.rows.push(spans[..width].iter().map(|span| span.and_then(|(cell, _)| cell)).collect());
            self.columns = self.columns.max(width);
        }
        for span in spans {
            *span = span.filter(|(_, rows)| *rows > 1).map(|(cell, rows)| (cell, rows - 1));
        }
        Some(())
    }
}

/// Whether all text in `node` is bold, as in the header of a table without `th`.
fn is_bold(node: Node) -> bool {
    node.kind() == Kind::Strong || node.text().trim().is_empty() && node.children().all(is_bold)
}
