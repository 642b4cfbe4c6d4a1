//! The Markdown and the metadata of events and talks.

use super::export::{Item, Moment, Person};
use crate::collection::{Metadata, metadata, one_line, with};
use crate::reading::markup::{Token, spaced_tokens};

/// The empty name stands for the long ones, such as `blockquote`.
const BLOCKS: [&[u8]; 14] =
    [b"", b"br", b"div", b"h1", b"h2", b"h3", b"h4", b"h5", b"h6", b"ol", b"p", b"pre", b"tr", b"ul"];

/// What every document of the event has.
pub(super) fn of_event(id: u64, event: &Item) -> Metadata {
    metadata([
        ("scraper", "indico"),
        ("event_id", &id.to_string()),
        ("event_title", &event.title),
        ("event_date", event.start_date.as_ref().map_or("", |start| &start.date)),
        ("category", &event.category),
        ("keywords", &event.keywords.join(", ")),
    ])
}

/// A part of a talk has its talk's metadata as `base`, and replaces what it knows better.
pub(super) fn of_talk(base: &Metadata, talk: &Item) -> Metadata {
    with(
        base,
        [
            ("contribution_title", &talk.title),
            ("speaker", &names(&talk.speakers)),
            ("speaker_affiliation", &joined(talk.speakers.iter().map(|speaker| speaker.affiliation.clone()))),
            ("authors", &joined(talk.primaryauthors.iter().chain(&talk.coauthors).map(name))),
            ("start_time", &moment(talk.start_date.as_ref())),
            ("duration", &talk.duration.map(|minutes| minutes.to_string()).unwrap_or_default()),
            ("session", &talk.session),
            ("keywords", &talk.keywords.join(", ")),
        ],
    )
}

/// The event and its programme. A talk that has no document of its own is given in full.
pub(super) fn event(event: &Item, talks: &[(&Item, bool)]) -> String {
    let mut parts = vec![heading(1, event), facts(event, ""), flatten(&event.description), minutes(2, event)];
    parts.extend((!talks.is_empty()).then(|| "## Programme".to_owned()));
    for (talk, has_document) in talks {
        parts.extend([heading(3, talk), facts(talk, "")]);
        parts.extend((!has_document).then(|| details(4, talk)));
    }
    paragraphs(parts) + "\n"
}

pub(super) fn talk(event: &Item, talk: &Item) -> String {
    paragraphs([heading(1, talk), facts(talk, &event.title), details(2, talk)]) + "\n"
}

fn details(level: usize, talk: &Item) -> String {
    let parts = talk
        .sub_contributions
        .iter()
        .flat_map(|part| [heading(level, part), facts(part, ""), minutes(level + 1, part)]);
    paragraphs([talk.description.replace('\r', ""), minutes(level, talk)].into_iter().chain(parts))
}

fn heading(level: usize, item: &Item) -> String {
    format!("{} {}", "#".repeat(level), one_line(&item.title))
}

fn minutes(level: usize, item: &Item) -> String {
    let text = flatten(&item.note.html);
    if text.is_empty() { text } else { format!("{} Minutes\n\n{text}", "#".repeat(level)) }
}

fn facts(item: &Item, event: &str) -> String {
    let affiliated = |person: &Person| match person.affiliation.as_str() {
        "" => name(person),
        affiliation => format!("{} ({affiliation})", name(person)),
    };
    let facts = [
        ("Event", event.to_owned()),
        ("Category", item.category.clone()),
        ("Session", item.session.clone()),
        ("Start", moment(item.start_date.as_ref())),
        ("End", moment(item.end_date.as_ref())),
        ("Place", joined([item.location.clone(), item.room.clone()].into_iter())),
        ("Chairs", joined(item.chairs.iter().map(affiliated))),
        ("Speakers", joined(item.speakers.iter().map(affiliated))),
        ("Authors", joined(item.primaryauthors.iter().chain(&item.coauthors).map(name))),
        ("Keywords", item.keywords.join(", ")),
    ];
    facts
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("- {name}: {}\n", one_line(value)))
        .collect()
}

fn moment(moment: Option<&Moment>) -> String {
    moment.map(|Moment { date, time, tz }| format!("{date} {} {tz}", time.get(..5).unwrap_or(time))).unwrap_or_default()
}

fn names(people: &[Person]) -> String {
    joined(people.iter().map(name))
}

/// Indico's full name puts the last name first, with a comma that would read as two people.
fn name(person: &Person) -> String {
    let name = one_line(&format!("{} {}", person.first_name, person.last_name));
    if name.is_empty() { person.full_name.clone() } else { name }
}

fn joined(values: impl Iterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for value in values {
        if !value.is_empty() && !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    distinct.join(", ")
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<String> =
        parts.into_iter().map(|part| part.trim().to_owned()).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

/// The words of a piece of HTML, with its paragraphs, list items and links. The converter is not used, since its
/// upgrades must not change a document's bytes.
fn flatten(html: &str) -> String {
    let mut blocks = Vec::new();
    let mut text = String::new();
    let mut link = None;
    for token in spaced_tokens(html) {
        let (name, opens) = match &token {
            Token::Start(tag) => (tag.name.as_bytes(), true),
            Token::End(name) => (name.as_bytes(), false),
            Token::Text(words) => {
                text += &htmlize::unescape(*words);
                continue;
            }
        };
        match (name, &token) {
            (b"td" | b"th", _) => text.push(' '),
            (b"a", Token::Start(tag)) => {
                link = tag.attribute("href").map(|to| htmlize::unescape_attribute(to).into_owned())
            }
            (b"a", _) if let Some(to) = link.take().filter(|to| to.starts_with("http") && !text.ends_with(to)) => {
                text += &format!(" <{to}>");
            }
            (b"li", _) => blocks.push(std::mem::replace(&mut text, if opens { "- " } else { "" }.to_owned())),
            _ if BLOCKS.contains(&name) && text.trim() != "-" => blocks.push(std::mem::take(&mut text)),
            _ => {}
        }
    }
    paragraphs(blocks.iter().chain([&text]).map(|block| one_line(block)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_keeps_its_paragraphs_items_and_links() {
        let html = "<style>p{}</style><p>A &amp;\n B<ul><li><p>One<li><a href='https://a.org/'>Two</a></ul>End";
        assert_eq!(flatten(html), "A & B\n\n- One\n\n- Two <https://a.org/>\n\nEnd");
    }
}
