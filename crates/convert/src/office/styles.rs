//! The styles of a Word file, as far as they hide, raise or lower text.

use std::collections::HashMap;

use quick_xml::events::BytesStart;

use super::package::{attribute, elements};
use super::scripts::Script;

/// Bounds a chain of styles that is a circle.
const MAX_ANCESTORS: usize = 16;

/// What a style says itself. None leaves it to the style that it is based on.
#[derive(Default)]
struct Style {
    based_on: Option<String>,
    is_hidden: Option<bool>,
    script: Option<Option<Script>>,
}

/// By their ids.
#[derive(Default)]
pub(super) struct Styles(HashMap<String, Style>);

impl Styles {
    pub(super) fn read(xml: &str) -> Self {
        let mut styles = Vec::<(String, Style)>::new();
        for element in elements(xml) {
            let value = || attribute(&element, "val");
            match (element.local_name().into_inner(), styles.last_mut()) {
                ("style", _) => styles.push((attribute(&element, "styleId").unwrap_or_default(), Style::default())),
                ("basedOn", Some((_, style))) => style.based_on = value(),
                ("vanish", Some((_, style))) => style.is_hidden = Some(is_on(&element)),
                ("vertAlign", Some((_, style))) => style.script = Some(value().as_deref().and_then(Script::named)),
                _ => {}
            }
        }
        Self(styles.into_iter().collect())
    }

    pub(super) fn hides(&self, id: &str) -> bool {
        self.lineage(id).find_map(|style| style.is_hidden).unwrap_or(false)
    }

    pub(super) fn script(&self, id: &str) -> Option<Script> {
        self.lineage(id).find_map(|style| style.script).flatten()
    }

    fn lineage(&self, id: &str) -> impl Iterator<Item = &Style> {
        std::iter::successors(self.0.get(id), |style| self.0.get(style.based_on.as_ref()?)).take(MAX_ANCESTORS)
    }
}

/// Whether a property that is a switch is on.
pub(super) fn is_on(element: &BytesStart) -> bool {
    !matches!(attribute(element, "val").as_deref(), Some("0" | "false" | "off"))
}
