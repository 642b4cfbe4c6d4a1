//! Rulings that cross each other, as those of a table do.

use std::ops::Range;

use super::line::Line;
use super::page::{Ruling, Word};
use super::rows::MIN_RULED_BANDS;

/// In points. Rulings that are this near touch, or are one.
pub(super) const TOLERANCE: f32 = 3.0;
/// A page with more has a drawing, and comparing them all would take long.
const MAX_RULINGS: usize = 1500;
/// In ems from the middle of a line, where a table's rules lie.
pub(super) const ABOVE: Range<f32> = -2.0..0.0;
pub(super) const BELOW: Range<f32> = 0.0..2.0;

pub(super) struct Grid {
    pub rulings: Vec<Ruling>,
    left: f32,
    right: f32,
    top: f32,
    bottom: f32,
}

/// Those that are drawn with lines come first, since a table's shading often follows its lines of text and not its rows.
pub(super) fn grids(rulings: &[Ruling]) -> Vec<Grid> {
    let lines = rulings.iter().copied().filter(|ruling| !ruling.is_shade).collect();
    [lines, rulings.to_vec()].into_iter().flat_map(|rulings| connected(joined(rulings))).filter_map(Grid::new).collect()
}

/// Makes one of the pieces in which a line is drawn, and of the two sides of a thin box.
pub(super) fn joined(mut rulings: Vec<Ruling>) -> Vec<Ruling> {
    rulings.sort_by(|a, b| a.is_horizontal.cmp(&b.is_horizontal).then(a.at.total_cmp(&b.at)));
    let mut whole = Vec::new();
    let mut rest = &mut rulings[..];
    while let Some(&first) = rest.first() {
        let is_in_line =
            |ruling: &Ruling| ruling.is_horizontal == first.is_horizontal && ruling.at - first.at <= TOLERANCE;
        let (pieces, after) = rest.split_at_mut(rest.partition_point(is_in_line));
        pieces.sort_by(|a, b| a.from.total_cmp(&b.from));
        let mut line: Vec<Ruling> = pieces.iter().map(|piece| Ruling { at: first.at, ..*piece }).collect();
        line.dedup_by(|piece, before| {
            let touches = piece.from <= before.to + TOLERANCE;
            before.to = if touches { before.to.max(piece.to) } else { before.to };
            touches
        });
        whole.extend(line.into_iter().filter(|ruling| ruling.to - ruling.from > 2.0 * TOLERANCE));
        rest = after;
    }
    whole
}

/// Where the rulings of one direction lie, in order.
pub(super) fn places(rulings: &[Ruling], is_horizontal: bool) -> Vec<f32> {
    let mut places: Vec<f32> =
        rulings.iter().filter(|ruling| ruling.is_horizontal == is_horizontal).map(|ruling| ruling.at).collect();
    places.sort_by(f32::total_cmp);
    places.dedup();
    places
}

pub(super) fn reaches(ruling: &Ruling, place: f32) -> bool {
    ruling.from - TOLERANCE <= place && place <= ruling.to + TOLERANCE
}

/// The horizontal rulings that run the whole length of a line, this many ems below its middle.
pub(super) fn rules_along<'a>(
    line: &'a Line,
    rulings: &'a [Ruling],
    ems: Range<f32>,
) -> impl Iterator<Item = &'a Ruling> {
    let is_near =
        move |ruling: &&Ruling| ruling.is_horizontal && ems.contains(&((ruling.at - line.middle()) / line.size));
    rulings
        .iter()
        .take(MAX_RULINGS)
        .filter(is_near)
        .filter(|ruling| reaches(ruling, line.left) && reaches(ruling, line.right))
}

fn connected(mut rest: Vec<Ruling>) -> Vec<Vec<Ruling>> {
    let mut groups = Vec::new();
    while let Some(first) = rest.pop().filter(|_| rest.len() < MAX_RULINGS) {
        let mut group = vec![first];
        let mut visited = 0;
        while let Some(&one) = group.get(visited) {
            let crosses = |other: &mut Ruling| {
                other.is_horizontal != one.is_horizontal && reaches(&one, other.at) && reaches(other, one.at)
            };
            group.extend(rest.extract_if(.., crosses));
            visited += 1;
        }
        groups.push(group);
    }
    groups
}

impl Grid {
    /// `None` for a mere frame, which has no line between two columns and few between rows.
    fn new(rulings: Vec<Ruling>) -> Option<Self> {
        let extent = |is_horizontal| {
            let along = rulings.iter().filter(|ruling| ruling.is_horizontal == is_horizontal);
            along.fold((f32::MAX, f32::MIN), |(from, to), ruling| (from.min(ruling.from), to.max(ruling.to)))
        };
        let (left, right) = extent(true);
        let (top, bottom) = extent(false);
        let is_inner = |x: &f32| left + 3.0 * TOLERANCE < *x && *x < right - 3.0 * TOLERANCE;
        let is_across = |ruling: &&Ruling| {
            ruling.is_horizontal && !ruling.is_shade && reaches(ruling, left) && reaches(ruling, right)
        };
        let is_ladder =
            places(&rulings, false).len() == 2 && rulings.iter().filter(is_across).count() > MIN_RULED_BANDS;
        let is_grid = is_ladder || (places(&rulings, false).iter().any(is_inner) && places(&rulings, true).len() > 1);
        is_grid.then_some(Self { rulings, left, right, top, bottom })
    }

    pub(super) fn contains(&self, word: &Word) -> bool {
        (self.left..self.right).contains(&word.middle())
            && (self.top..self.bottom).contains(&(word.baseline - word.size / 3.0))
    }
}
