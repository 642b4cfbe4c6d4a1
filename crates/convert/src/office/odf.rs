//! Spells out the raised and lowered text of OpenDocument, drops what is hidden, and gives each slide a title.

use std::collections::{HashMap, HashSet};

use quick_xml::events::{BytesStart, Event};

use super::UNTITLED;
use super::package::{attribute, events};
use super::scripts::Script;

/// A file's own styles come before its body.
#[derive(Default)]
struct Styles {
    /// The one that is being read.
    current: String,
    scripts: HashMap<String, Script>,
    hidden: HashSet<String>,
}

/// `None` if it is malformed.
pub(super) fn rewrite(xml: &str) -> Option<String> {
    let mut rewritten = String::with_capacity(xml.len());
    let mut styles = Styles::default();
    // For each open element, its script and whether it is hidden.
    let mut open: Vec<(Option<Script>, bool)> = Vec::new();
    let mut is_in_title = false;
    // Where the content of the open slide starts, while it has shown no title.
    let mut untitled_at = None;
    let mut last_character = None;
    for event in events(xml) {
        let (event, source) = event?;
        let (script, mut is_hidden) = open.last().copied().unwrap_or_default();
        let mut spelled = None;
        match &event {
            Event::Start(element) => {
                styles.read(element);
                let style = attribute(element, "style-name").unwrap_or_default();
                is_hidden |= styles.hidden.contains(&style);
                open.push((styles.scripts.get(&style).copied().or(script), is_hidden));
                match element.name().into_inner() {
                    "draw:page" if !is_hidden => untitled_at = Some(rewritten.len() + source.len()),
                    "draw:frame" => is_in_title = attribute(element, "class").as_deref() == Some("title"),
                    _ => {}
                }
            }
            Event::Empty(element) => styles.read(element),
            Event::End(element) => {
                open.pop();
                if let Some(at) = untitled_at.take_if(|_| element.name().into_inner() == "draw:page") {
                    let text = format!("<draw:text-box><text:p>{UNTITLED}</text:p></draw:text-box>");
                    rewritten.insert_str(at, &format!("<draw:frame presentation:class='title'>{text}</draw:frame>"));
                }
            }
            Event::Text(text) if !text.trim().is_empty() => {
                untitled_at.take_if(|_| is_in_title);
                spelled = script.map(|script| script.spell(text, last_character));
                last_character = text.chars().next_back();
            }
            _ => {}
        }
        if !is_hidden {
            rewritten.push_str(spelled.as_deref().unwrap_or(source));
        }
    }
    Some(rewritten)
}

impl Styles {
    fn read(&mut self, element: &BytesStart) {
        let value = |name| attribute(element, name).unwrap_or_default();
        match element.local_name().into_inner() {
            "style" | "list-style" | "default-style" => self.current = value("name"),
            "text-properties" | "drawing-page-properties" if !self.current.is_empty() => {
                let position = value("text-position");
                let position = position.split([' ', '%']).next().unwrap_or_default();
                let script = Script::named(position).or_else(|| Script::of_shift(position.parse().ok()?));
                self.scripts.extend(script.map(|script| (self.current.clone(), script)));
                if value("visibility") == "hidden" || value("display") == "none" {
                    self.hidden.insert(self.current.clone());
                }
            }
            _ => {}
        }
    }
}
