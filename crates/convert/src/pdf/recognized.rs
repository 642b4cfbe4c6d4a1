//! From tesseract's table to a [`Page`], as if its words had been typed: upright, level, and in sizes of type.

use super::line::typical;
use super::page::{Page, Word, is_right_to_left};

/// Of tesseract's 100, as a mean over a line. Specks and photographs read as lines with less.
const MIN_CONFIDENCE: f32 = 40.0;
/// In ems: the height of capitals and ascenders, and the space that ink leaves on each side of a word.
const ASCENT: f32 = 0.7;
const BEARING: f32 = 0.04;
/// A line's height is measured only roughly. Up to this factor it is taken for the body's.
const MAX_BODY_SIZE: f32 = 1.22;

/// A row of the table, in pixels.
struct Boxed<'a> {
    /// Of its block, paragraph and line.
    line: [&'a str; 3],
    x: f32,
    y: f32,
    width: f32,
    height: f32,
    confidence: f32,
    text: &'a str,
}

/// The page is scaled so that most of its text has `body_size`.
pub(super) fn page(table: &str, number: u32, body_size: f32) -> Page {
    let boxes: Vec<Boxed> = table.lines().filter_map(boxed).collect();
    let is_text =
        |line: &&[Boxed]| line.iter().map(|word| word.confidence).sum::<f32>() >= MIN_CONFIDENCE * line.len() as f32;
    let lines: Vec<&[Boxed]> = boxes.chunk_by(|word, next| word.line == next.line).filter(is_text).collect();
    let angle = angle(&lines);
    let mut words: Vec<Word> = lines.into_iter().flat_map(|line| levelled(line, angle)).collect();

    let typical = typical(&words, |word| word.size).max(1.0);
    let scale = body_size / typical;
    for word in &mut words {
        let size = word.size / typical;
        word.size = if size < MAX_BODY_SIZE { body_size } else { body_size * (size * 4.0).round() / 4.0 };
        word.left = word.left * scale - BEARING * word.size;
        word.right = word.right * scale + BEARING * word.size;
        word.baseline *= scale;
    }
    Page { number, words, rulings: Vec::new() }
}

fn boxed(row: &str) -> Option<Boxed<'_>> {
    let fields: [&str; 12] = row.split('\t').collect::<Vec<_>>().try_into().ok()?;
    let ["5", _, block, paragraph, line, _, left, top, width, height, confidence, text] = fields else { return None };
    let width: f32 = width.parse().ok()?;
    let height: f32 = height.parse().ok()?;
    let x = left.parse::<f32>().ok()? + width / 2.0;
    let y = top.parse::<f32>().ok()? + height / 2.0;
    let word = Boxed {
        line: [block, paragraph, line],
        x,
        y,
        width,
        height,
        confidence: confidence.parse().ok()?,
        text: text.trim(),
    };
    Some(word).filter(|word| !word.text.is_empty())
}

/// The direction in which the lines run, clockwise from the right. It holds both the turn of the sheet and its skew.
fn angle(lines: &[&[Boxed]]) -> f32 {
    let ends = lines.iter().filter_map(|line| line.first().zip(line.last()));
    let runs = ends.map(|(first, last)| {
        let sign = if first.text.starts_with(is_right_to_left) { -1.0 } else { 1.0 };
        (sign * (last.x - first.x), sign * (last.y - first.y))
    });
    let (x, y) = runs.fold((0.0, 0.0), |(x, y), run| (x + run.0, y + run.1));
    y.atan2(x)
}

fn levelled(line: &[Boxed], angle: f32) -> Vec<Word> {
    let (sin, cos) = angle.sin_cos();
    let mut words = Vec::new();
    let mut tops = Vec::new();
    for word in line {
        let (width, height) = if cos.abs() > sin.abs() { (word.width, word.height) } else { (word.height, word.width) };
        // The box of a skewed word is higher than the word.
        let height = (height - width * sin.abs().min(cos.abs())).max(height / 2.0);
        let x = word.x * cos + word.y * sin;
        let y = word.y * cos - word.x * sin;
        let is_backwards = word.text.contains(is_right_to_left);
        let text = if is_backwards { word.text.chars().rev().collect() } else { word.text.to_owned() };
        words.push(Word {
            text,
            left: x - width / 2.0,
            right: x + width / 2.0,
            baseline: y + height / 2.0,
            ..Word::default()
        });
        tops.push(y - height / 2.0);
    }
    // Some words have descenders, and some lack ascenders.
    let baseline = lower_third(words.iter().map(|word| word.baseline).collect());
    let size = (baseline - lower_third(tops)) / ASCENT;
    words.into_iter().map(|word| Word { baseline, size, ..word }).collect()
}

fn lower_third(mut values: Vec<f32>) -> f32 {
    values.sort_by(f32::total_cmp);
    values[values.len() / 3]
}
