//! From glyphs to words. Many PDFs have no spaces, only gaps. Distances are in ems.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::pdf::page::{Word, is_right_to_left};

/// Kerning stays below it, and the tightest space above.
const MIN_SPACE: f32 = 0.15;
const MAX_LETTER_GAP: f32 = 0.4;
/// A superscript or subscript is nearer to the baseline than this.
const MAX_SHIFT: f32 = 0.55;
const MIN_RISE: f32 = 0.2;
const MAX_SCRIPT_SIZE: f32 = 0.85;
/// Text that is printed again within this distance only looks bold, or has a shadow.
const MAX_OVERPRINT: f32 = 0.12;
/// A font whose glyphs are wider than this has no true size.
const MAX_ADVANCE: f32 = 5.0;

const ACCENTS: [(&str, char); 13] = [
    ("`", '\u{300}'),
    ("´", '\u{301}'),
    ("ˆ", '\u{302}'),
    ("˜", '\u{303}'),
    ("¯", '\u{304}'),
    ("˘", '\u{306}'),
    ("˙", '\u{307}'),
    ("¨", '\u{308}'),
    ("˚", '\u{30a}'),
    ("˝", '\u{30b}'),
    ("ˇ", '\u{30c}'),
    ("¸", '\u{327}'),
    ("˛", '\u{328}'),
];

pub(super) fn words(mut glyphs: Vec<Word>) -> Vec<Word> {
    size_bitmap_fonts(&mut glyphs);
    glyphs.dedup_by(|glyph, before| is_overprint(glyph, before) || put_accent(glyph, before));
    shrink_initials(&mut glyphs);
    close_letter_spacing(&mut glyphs);
    let mut words = Vec::new();
    for unspaced in glyphs.split(|glyph| !glyph.text.is_empty() && glyph.text.trim().is_empty()) {
        let mut rest = unspaced;
        while let [first, others @ ..] = rest {
            let mut extent = (first.left, first.right);
            let length =
                others.iter().zip(rest).take_while(|(glyph, before)| extend(&mut extent, glyph, before)).count();
            let (word, after) = rest.split_at(length + 1);
            words.extend(Some(join(word)).filter(|word| !word.text.is_empty()));
            rest = after;
        }
    }
    let mut printed = HashMap::<(String, i32), Vec<Word>>::new();
    words.retain(|word| {
        let near = printed.entry((word.text.clone(), (word.baseline / word.size / 8.0) as i32)).or_default();
        let is_new = !near.iter().any(|other| is_overprint(word, other));
        near.push(word.clone());
        is_new
    });
    words
}

/// Ghostscript sets TeX's bitmap fonts in the size of one pixel.
fn size_bitmap_fonts(glyphs: &mut [Word]) {
    let is_unsized = |glyph: &Word| glyph.right - glyph.left > MAX_ADVANCE * glyph.size;
    let widths: Vec<f32> =
        glyphs.iter().filter(|glyph| is_unsized(glyph)).map(|glyph| glyph.right - glyph.left).collect();
    let size = (2.0 * widths.iter().sum::<f32>() / widths.len() as f32).round().max(1.0);
    glyphs.iter_mut().filter(|glyph| is_unsized(glyph)).for_each(|glyph| glyph.size = size);
}

/// A capital that drops through several lines belongs to the first of them.
fn shrink_initials(glyphs: &mut [Word]) {
    for at in 1..glyphs.len() {
        let Word { left, baseline, size, .. } = glyphs[at];
        let initial = &mut glyphs[at - 1];
        let drops = initial.size > 2.0 * size && (0.8 * size..initial.size).contains(&(initial.baseline - baseline));
        if drops
            && initial.text.starts_with(char::is_uppercase)
            && (left - initial.right).abs() < MIN_SPACE * initial.size
        {
            initial.right = left;
            initial.baseline = baseline;
            initial.size = size;
        }
    }
}

/// Headings are often set with gaps between their letters that are as wide as a space.
fn close_letter_spacing(glyphs: &mut [Word]) {
    let gap = |glyph: &Word, next: &Word| (next.left - glyph.right) / glyph.size;
    let is_letter = |glyph: &Word| glyph.text.starts_with(|c: char| c.is_uppercase() || c.is_lowercase());
    let follows =
        |glyph: &Word, next: &Word| is_letter(glyph) && is_letter(next) && gap(glyph, next).abs() < MAX_LETTER_GAP;
    for letters in glyphs.chunk_by_mut(follows).filter(|letters| letters.len() > 2) {
        let spaced = letters.windows(2).filter(|pair| gap(&pair[0], &pair[1]) > MIN_SPACE * 0.8).count();
        let is_word = letters.len() > 5 || letters.iter().all(|letter| letter.text.starts_with(char::is_uppercase));
        if is_word && 4 * spaced >= 3 * (letters.len() - 1) {
            (1..letters.len()).for_each(|at| letters[at - 1].right = letters[at].left);
        }
    }
}

fn is_overprint(word: &Word, other: &Word) -> bool {
    let reach = (MAX_OVERPRINT * word.size).min((word.right - word.left) / 3.0);
    word.text == other.text && (word.left - other.left).abs() < reach && (word.baseline - other.baseline).abs() < reach
}

/// TeX draws an accent as a glyph of its own, over the letter. This makes `before` both.
fn put_accent(glyph: &mut Word, before: &mut Word) -> bool {
    let mark = |accent: &Word, letter: &Word| {
        let middle = (accent.left + accent.right) / 2.0;
        let is_over =
            letter.left < middle && middle < letter.right && (accent.baseline - letter.baseline).abs() < letter.size;
        ACCENTS.iter().find(|(spacing, _)| is_over && *spacing == accent.text).map(|(_, mark)| *mark)
    };
    if mark(before, glyph).is_some() {
        std::mem::swap(glyph, before);
    }
    mark(glyph, before).map(|mark| before.text = format!("{}{mark}", before.text.replace('ı', "i"))).is_some()
}

/// Adds a glyph to a word's extent if it touches either end, since some scripts are drawn from right to left.
fn extend((left, right): &mut (f32, f32), glyph: &Word, before: &Word) -> bool {
    let size = glyph.size.max(before.size);
    let gap = (glyph.left - *right).max(*left - glyph.right);
    let touches = gap < MIN_SPACE * size && (glyph.baseline - before.baseline).abs() < MAX_SHIFT * size;
    let starts_again =
        glyph.left < *left + MAX_OVERPRINT * size && glyph.right > *left + MIN_RISE * size && *right - *left > size;
    *left = left.min(glyph.left);
    *right = right.max(glyph.right);
    touches && !starts_again
}

fn join(glyphs: &[Word]) -> Word {
    let main =
        glyphs.iter().reduce(|main, glyph| if glyph.size > main.size { glyph } else { main }).unwrap_or(&glyphs[0]);
    let mut ordered: Vec<&Word> = glyphs.iter().collect();
    if glyphs.iter().any(|glyph| glyph.text.chars().any(is_right_to_left)) {
        ordered.sort_by(|a, b| a.left.total_cmp(&b.left));
    }
    let mut text = String::new();
    for glyph in ordered {
        let is_raised =
            glyph.size < MAX_SCRIPT_SIZE * main.size && main.baseline - glyph.baseline > MIN_RISE * main.size;
        let characters = glyph.text.chars().filter(|c| !c.is_control() && *c != '\u{feff}');
        // A soft hyphen that is printed is a hyphen.
        let characters = characters.map(|c| if c == '\u{ad}' { '-' } else { c });
        let mut own: Vec<char> = characters.flat_map(|c| spelled(if is_raised { superscript(c) } else { c })).collect();
        if own.iter().copied().any(is_right_to_left) {
            own.reverse();
        }
        text.extend(own);
    }
    // Manual pages set the hyphens of options as minus signs.
    if text.contains('−') && text.contains(char::is_alphabetic) {
        text = text.replace('−', "-");
    }
    let weights: Vec<f32> = glyphs.iter().map(|glyph| glyph.weight).filter(|weight| *weight > 0.0).collect();
    Word {
        text: if text.is_ascii() { text } else { text.nfc().collect() },
        left: glyphs.iter().map(|glyph| glyph.left).fold(f32::MAX, f32::min),
        right: glyphs.iter().map(|glyph| glyph.right).fold(f32::MIN, f32::max),
        weight: weights.iter().sum::<f32>() / weights.len().max(1) as f32,
        pitch: if glyphs.iter().all(|glyph| glyph.pitch == main.pitch) { main.pitch } else { 0 },
        ..*main
    }
}

/// Ligatures, the shaped forms of Arabic and the radicals that stand for Chinese characters would all miss a search.
fn spelled(c: char) -> impl Iterator<Item = char> {
    let is_variant = matches!(c, '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefe}');
    let plain = is_variant.then(|| [c].into_iter().nfkc()).into_iter().flatten();
    plain.chain((!is_variant).then_some(c))
}

/// Without it, 10 to the 6th would read as 106.
fn superscript(c: char) -> char {
    let at = "0123456789+-−".chars().position(|plain| plain == c);
    at.and_then(|at| "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻".chars().nth(at)).unwrap_or(c)
}
