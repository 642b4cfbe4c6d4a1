//! A page's tables and runs of prose.

use super::columns::{aligned_lines, framed_lines, text_columns};
use super::grid::{grids, joined};
use super::line::{Line, lines};
use super::order::{Bounds, MAX_PARTS, in_order};
use super::page::{Page, Ruling, Word, is_right_to_left};
use super::paragraphs::Body;
use super::table::{Table, table};

/// In ems. A longer jump up starts a new column, and a longer one down leaves room for something that is drawn later.
const MAX_JUMP_UP: f32 = 7.0;
const MAX_JUMP_DOWN: f32 = 5.0;
const MAX_TABLE_WORDS: usize = 20_000;

pub(super) enum Part {
    Prose(Vec<Line>),
    Table(Table),
}

/// Words that are drawn together, or stand in one grid.
struct Region {
    words: Vec<Word>,
    table: Option<Table>,
    bounds: Bounds,
}

/// In the order in which they are read.
pub(super) fn parts(mut page: Page, body: &Body) -> Vec<Part> {
    page.words.iter_mut().zip(0..).for_each(|(word, order)| word.order = order);
    let is_left_to_right = !page.words.iter().any(|word| word.text.contains(is_right_to_left));
    let rulings = if page.words.len() > MAX_TABLE_WORDS { Vec::new() } else { page.rulings };
    let regions = regions(page.words, &rulings);
    let rules = joined(rulings.into_iter().filter(|ruling| ruling.is_horizontal && !ruling.is_shade).collect());
    let parts = regions.into_iter().flat_map(|region| match region.table {
        Some(table) => vec![(region.bounds, Part::Table(table))],
        None => divide(&lines(region.words), &rules, body),
    });
    in_order(parts.collect(), is_left_to_right)
}

fn regions(words: Vec<Word>, rulings: &[Ruling]) -> Vec<Region> {
    let mut owners: Vec<Option<usize>> = vec![None; words.len()];
    let mut tables = Vec::new();
    for grid in grids(rulings) {
        let inside: Vec<usize> = (0..words.len()).filter(|at| grid.contains(&words[*at])).collect();
        let own: Vec<Word> = inside.iter().map(|at| words[*at].clone()).collect();
        if inside.iter().all(|at| owners[*at].is_none())
            && let Some(table) = table(&lines(own.clone()), &grid.rulings)
        {
            inside.iter().for_each(|at| owners[*at] = Some(tables.len()));
            tables.push(Some(Region::new(own, Some(table))));
        }
    }

    let mut regions: Vec<Region> = Vec::new();
    for (word, owner) in words.into_iter().zip(owners) {
        if let Some(owner) = owner {
            regions.extend(tables[owner].take());
            continue;
        }
        let candidates = if word.is_field { MAX_PARTS } else { 1 };
        match regions.iter_mut().rev().take(candidates).find(|region| region.takes(&word)) {
            Some(region) => region.add(word),
            None => regions.push(Region::new(vec![word], None)),
        }
    }
    regions
}

impl Region {
    fn new(words: Vec<Word>, table: Option<Table>) -> Self {
        Self { bounds: Bounds::of(&words), words, table }
    }

    fn add(&mut self, word: Word) {
        self.bounds = self.bounds.with(&word);
        self.words.push(word);
    }

    fn takes(&self, word: &Word) -> bool {
        let Some(last) = self.words.last().filter(|_| self.table.is_none()) else { return false };
        let highest = if word.is_field {
            self.bounds.top - word.size
        } else {
            last.baseline - MAX_JUMP_UP * word.size.min(last.size)
        };
        (highest..self.bounds.bottom + MAX_JUMP_DOWN * word.size).contains(&word.baseline)
    }
}

/// Finds the columns of text, and the tables that have no grid.
fn divide(region: &[Line], rules: &[Ruling], body: &Body) -> Vec<(Bounds, Part)> {
    let bounds = |lines: &[Line]| Bounds::of(lines.iter().flat_map(|line| &line.words));
    let prose = |lines: Vec<Line>| (!lines.is_empty()).then(|| (bounds(&lines), Part::Prose(lines)));
    let parts_of = |block: &[Line]| -> Option<Vec<(Bounds, Part)>> {
        if block.is_empty() || is_table_of_contents(block) {
            None
        } else if let Some(columns) = text_columns(block, body) {
            Some(columns.into_iter().map(lines).filter_map(prose).collect())
        } else {
            table(block, rules).map(|table| vec![(bounds(block), Part::Table(table))])
        }
    };
    let mut parts = Vec::new();
    let mut start = 0;
    let mut at = 0;
    while at < region.len() {
        let rest = &region[at..];
        let aligned = aligned_lines(rest, body);
        let framed = Some(framed_lines(rest, rules, body)).filter(|framed| *framed > aligned);
        match framed.into_iter().chain([aligned]).find_map(|length| Some((length, parts_of(&rest[..length])?))) {
            Some((length, found)) => {
                parts.extend(prose(region[start..at].to_vec()).into_iter().chain(found));
                at += length;
                start = at;
            }
            None => at += aligned.max(1),
        }
    }
    parts.extend(prose(region[start..].to_vec()));
    parts
}

fn is_table_of_contents(lines: &[Line]) -> bool {
    let pages: Vec<u16> = lines.iter().filter_map(|line| line.words.last()?.text.parse().ok()).collect();
    let has_leaders = lines.iter().any(|line| line.text().contains('…'));
    has_leaders && 2 * pages.len() > lines.len() && pages.is_sorted()
}
