//! A page's tables and runs of prose, in the order in which they are read.
//!
//! The order of drawing is trusted, as it follows the columns where geometry could only guess. It is corrected where
//! something is drawn after what stands below it.

use super::columns::{aligned_lines, prose_columns};
use super::grid::{grids, joined};
use super::line::{Line, lines};
use super::page::{Page, Ruling, Word};
use super::table::{Table, table};

/// In ems. A longer jump up starts a new column, and a longer one down leaves room for something that is drawn later.
const MAX_JUMP_UP: f32 = 7.0;
const MAX_JUMP_DOWN: f32 = 5.0;
/// A page with more is a map, and is left as it was drawn.
const MAX_REGIONS: usize = 500;
const MAX_TABLE_WORDS: usize = 20_000;

pub(super) enum Part {
    Prose(Vec<Line>),
    Table(Table),
}

/// Words that are drawn together, or stand in one grid.
struct Region {
    words: Vec<Word>,
    table: Option<Table>,
    left: f32,
    right: f32,
    top: f32,
    bottom: f32,
}

pub(super) fn parts(page: Page) -> Vec<Part> {
    let rulings = if page.words.len() > MAX_TABLE_WORDS { Vec::new() } else { page.rulings };
    let regions = in_order(regions(page.words, &rulings));
    let rules = joined(rulings.into_iter().filter(|ruling| ruling.is_horizontal && !ruling.is_shade).collect());
    let parts = regions.into_iter().flat_map(|region| match region.table {
        Some(table) => vec![Part::Table(table)],
        None => divide(lines(region.words), &rules),
    });
    parts.collect()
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
        let candidates = if word.is_field { MAX_REGIONS } else { 1 };
        match regions.iter_mut().rev().take(candidates).find(|region| region.takes(&word)) {
            Some(region) => region.add(word),
            None => regions.push(Region::new(vec![word], None)),
        }
    }
    regions
}

impl Region {
    fn new(words: Vec<Word>, table: Option<Table>) -> Self {
        let mut region =
            Self { words: Vec::new(), table, left: f32::MAX, right: f32::MIN, top: f32::MAX, bottom: f32::MIN };
        words.into_iter().for_each(|word| region.add(word));
        region
    }

    fn add(&mut self, word: Word) {
        self.left = self.left.min(word.left);
        self.right = self.right.max(word.right);
        self.top = self.top.min(word.baseline);
        self.bottom = self.bottom.max(word.baseline);
        self.words.push(word);
    }

    fn takes(&self, word: &Word) -> bool {
        let Some(last) = self.words.last().filter(|_| self.table.is_none()) else { return false };
        let highest = if word.is_field { self.top - word.size } else { last.baseline - MAX_JUMP_UP * word.size };
        (highest..self.bottom + MAX_JUMP_DOWN * word.size).contains(&word.baseline)
    }

    fn is_above(&self, other: &Self) -> bool {
        self.bottom < other.top && self.left < other.right && other.left < self.right
    }
}

fn in_order(regions: Vec<Region>) -> Vec<Region> {
    if regions.len() > MAX_REGIONS {
        return regions;
    }
    let mut waiting = regions;
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let mut next = 0;
        while let Some(above) = waiting.iter().position(|region| region.is_above(&waiting[next])) {
            next = above;
        }
        ordered.push(waiting.remove(next));
    }
    ordered
}

/// Finds the tables that have no grid.
fn divide(region: Vec<Line>, rules: &[Ruling]) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut prose = Vec::new();
    let mut rest = &region[..];
    while !rest.is_empty() {
        let (aligned, after) = rest.split_at(aligned_lines(rest).max(1));
        let found = if aligned.len() == 1 || is_table_of_contents(aligned) {
            None
        } else if let Some(columns) = prose_columns(aligned) {
            Some(columns.into_iter().map(|words| Part::Prose(lines(words))).collect())
        } else {
            table(aligned, rules).map(|table| vec![Part::Table(table)])
        };
        match found {
            Some(found) => parts.extend([Part::Prose(std::mem::take(&mut prose))].into_iter().chain(found)),
            None => prose.extend_from_slice(aligned),
        }
        rest = after;
    }
    parts.push(Part::Prose(prose));
    parts
}

fn is_table_of_contents(lines: &[Line]) -> bool {
    let pages: Vec<u16> = lines.iter().filter_map(|line| line.words.last()?.text.parse().ok()).collect();
    let has_leaders = lines.iter().any(|line| line.text().contains('…'));
    has_leaders && 2 * pages.len() > lines.len() && pages.is_sorted()
}
