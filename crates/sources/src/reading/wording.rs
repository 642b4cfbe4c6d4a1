//! A hash that stays the same when a text differs only in numbers, dates, paths and the page's own names.

use std::sync::LazyLock;

use foldhash::HashSet;
use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64;

const MIN_NAME_BYTES: usize = 3;
const DATE_WORDS: &str = "january february march april may june july august september october november december \
    jan feb mar apr jun jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday \
    mon tue wed thu fri sat sun januar februar märz mai juni juli oktober dezember montag dienstag mittwoch donnerstag \
    freitag samstag sonntag janvier février mars avril juin juillet août septembre octobre novembre décembre lundi mardi \
    mercredi jeudi vendredi samedi dimanche enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre \
    diciembre lunes martes miércoles jueves viernes sábado domingo";

/// It covers the distinct pairs of neighbouring words, so a month of 30 days equals one of 31. 0 if no word is left.
pub(super) fn wording<'a>(text: &str, names: impl Iterator<Item = &'a str>) -> u64 {
    static DATES: LazyLock<HashSet<u64>> =
        LazyLock::new(|| DATE_WORDS.split(' ').map(|word| xxh3_64(word.as_bytes())).collect());
    let mut text = lower_case(text);
    for name in names.map(|name| lower_case(name.trim())).filter(|name| name.len() >= MIN_NAME_BYTES) {
        let mut from = 0;
        while let Some(at) = memmem::find(&text.as_bytes()[from..], name.as_bytes()).map(|at| from + at) {
            text.replace_range(at..at + name.len(), " ");
            from = at + 1;
        }
    }
    let mut pairs = HashSet::with_capacity_and_hasher(text.len() / 4, Default::default());
    let mut before = 0_u64;
    let mut add = |word: &str| {
        let hash = xxh3_64(word.as_bytes());
        if !word.is_empty() && !DATES.contains(&hash) {
            pairs.insert(std::mem::replace(&mut before, hash).rotate_left(1) ^ hash);
        }
    };
    for run in text.split_ascii_whitespace() {
        if run.bytes().all(|byte| byte.is_ascii_lowercase()) {
            add(run);
        } else if !is_particular(run) {
            run.split(|c: char| !c.is_alphabetic()).for_each(&mut add);
        }
    }
    pairs.into_iter().fold(0, u64::wrapping_add)
}

/// Scripts without spaces have whole sentences between them, which a digit must not take away.
fn is_particular(run: &str) -> bool {
    run.is_ascii() && run.bytes().any(|byte| byte.is_ascii_digit() || byte == b'/')
}

/// Most text has no capitals but those of ASCII, and then needs no look at Unicode's tables for each letter.
fn lower_case(text: &str) -> String {
    let has_others = !text.is_ascii() && text.chars().any(|c| !c.is_ascii() && c.is_uppercase());
    if has_others { text.to_lowercase() } else { text.to_ascii_lowercase() }
}
