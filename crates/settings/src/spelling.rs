//! Finds the name that a mistyped one was meant to be.

use std::collections::BTreeSet;

pub fn nearest<'a>(name: &str, known: &'a BTreeSet<String>) -> Option<&'a str> {
    let distances = known.iter().map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate.as_str()));
    distances.min().filter(|(distance, _)| *distance <= 2).map(|(_, candidate)| candidate)
}
