//! A hash that stays the same when a text differs only in numbers, dates, paths and the page's own names.

use std::sync::LazyLock;

use foldhash::HashSet;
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
    let mut text = text.to_lowercase();
    for name in names.map(|name| name.trim().to_lowercase()).filter(|name| name.len() >= MIN_NAME_BYTES) {
        if text.contains(&name) {
            text = text.replace(&name, " ");
        }
    }
    // Scripts without spaces have whole sentences between them, which a digit must not take away.
    let is_particular = |run: &str| run.is_ascii() && run.bytes().any(|byte| byte.is_ascii_digit() || byte == b'/');
    let words = text
        .split_ascii_whitespace()
        .filter(|run| !is_particular(run))
        .flat_map(|run| run.split(|c: char| !c.is_alphabetic()));
    let hashes =
        words.filter(|word| !word.is_empty()).map(|word| xxh3_64(word.as_bytes())).filter(|word| !DATES.contains(word));
    let mut pairs: Vec<u64> =
        hashes.scan(0_u64, |before, word| Some(std::mem::replace(before, word).rotate_left(1) ^ word)).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into_iter().fold(0, u64::wrapping_add)
}
