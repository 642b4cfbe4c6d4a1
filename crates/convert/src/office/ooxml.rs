//! Spells out what Word, PowerPoint and Excel show only through a run's format or an element of its own.
//!
//! All three have runs `r`, with their properties in `rPr` and their text in `t`.

use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};

use super::UNTITLED;
use super::package::{attribute, events};
use super::scripts::Script;
use super::styles::{Styles, is_on};
use super::symbols::SymbolFont;

pub(super) struct Part {
    pub xml: String,
    /// Whether it is a slide that the show skips. It is then left empty.
    pub is_hidden: bool,
    /// The ids of the parts that it embeds. A [`placeholder`] stands for each.
    pub embedded: Vec<String>,
}

#[derive(Default)]
struct Run {
    script: Option<Script>,
    font: Option<SymbolFont>,
    /// PowerPoint's font for the characters for private use alone.
    private_font: Option<SymbolFont>,
    is_hidden: bool,
}

#[derive(Default)]
struct Slide {
    /// Where its shapes start in the rewritten XML.
    shapes_at: Option<usize>,
    is_in_title: bool,
    has_title: bool,
    has_text: bool,
}

#[derive(Default)]
struct Rewriter {
    xml: String,
    /// The names of the open elements, without their prefixes.
    open: Vec<String>,
    run: Run,
    /// Whether the style of the open paragraph hides its text.
    is_paragraph_hidden: bool,
    /// The escaped content of the open `t`.
    text: String,
    last_character: Option<char>,
    /// Whether the form field that is open is a box, and a ticked one.
    checkbox: Option<bool>,
    slide: Slide,
    is_hidden: bool,
    embedded: Vec<String>,
}

pub(super) fn placeholder(id: &str) -> String {
    format!("EmbeddedPart{}End", hex::encode(id))
}

/// `None` if it is malformed.
pub(super) fn rewrite(xml: &str, styles: &Styles) -> Option<Part> {
    let mut rewriter = Rewriter::default();
    for event in events(xml) {
        rewriter.read(event?, styles)?;
    }
    let Rewriter { mut xml, slide, is_hidden, embedded, .. } = rewriter;
    if let Slide { shapes_at: Some(at), has_title: false, has_text: true, .. } = slide {
        xml.insert_str(at, &title_shape());
    }
    Some(Part { xml, is_hidden, embedded })
}

impl Rewriter {
    fn read(&mut self, (event, source): (Event, &str), styles: &Styles) -> Option<()> {
        let is_in_text = self.open.last().is_some_and(|name| name == "t");
        match event {
            Event::Text(_) | Event::GeneralRef(_) if is_in_text => self.text.push_str(source),
            Event::Start(element) => {
                self.write(source);
                self.note(&element, styles);
                self.open.push(element.local_name().into_inner().to_owned());
            }
            Event::Empty(element) => {
                self.write(source);
                self.note(&element, styles);
                self.spell_out(&element);
            }
            Event::End(_) => {
                match &*self.open.pop()? {
                    "t" => self.end_text()?,
                    "r" => self.run = Run::default(),
                    "p" | "si" => self.last_character = None,
                    "sp" => self.slide.is_in_title = false,
                    _ => {}
                }
                self.write(source);
            }
            _ => self.write(source),
        }
        Some(())
    }

    fn write(&mut self, source: &str) {
        if !(self.is_hidden && self.open.iter().any(|name| name == "spTree")) {
            self.xml.push_str(source);
        }
    }

    fn note(&mut self, element: &BytesStart, styles: &Styles) {
        let value = |name| attribute(element, name).unwrap_or_default();
        let is_of_run = matches!(&self.open[..], [.., run, properties] if run == "r" && properties == "rPr");
        match element.local_name().into_inner() {
            "p" => self.is_paragraph_hidden = false,
            "pStyle" if matches!(&self.open[..], [.., paragraph, _] if paragraph == "p") => {
                self.is_paragraph_hidden = styles.hides(&value("val"));
            }
            "r" => self.run = Run { is_hidden: self.is_paragraph_hidden, ..Run::default() },
            "rStyle" if is_of_run => {
                self.run.is_hidden |= styles.hides(&value("val"));
                self.run.script = styles.script(&value("val"));
            }
            "rPr" if self.open.last().is_some_and(|name| name == "r") => {
                self.run.script = value("baseline").trim_end_matches('%').parse().ok().and_then(Script::of_shift);
            }
            "vertAlign" if is_of_run => self.run.script = Script::named(&value("val")),
            "vanish" if is_of_run => self.run.is_hidden = is_on(element),
            "rFonts" if is_of_run => self.run.font = SymbolFont::named(&value("ascii")),
            "rFont" if is_of_run => self.run.font = SymbolFont::named(&value("val")),
            "latin" if is_of_run => self.run.font = SymbolFont::named(&value("typeface")),
            "sym" if is_of_run => self.run.private_font = SymbolFont::named(&value("typeface")),
            "checkBox" => self.checkbox = Some(false),
            "default" | "checked" if self.open.last().is_some_and(|name| name == "checkBox") => {
                self.checkbox = Some(is_on(element))
            }
            "sld" => self.is_hidden = matches!(&*value("show"), "0" | "false"),
            "spTree" if self.open.first().is_some_and(|name| name == "sld") => {
                self.slide.shapes_at = Some(self.xml.len())
            }
            "ph" => self.slide.is_in_title = matches!(&*value("type"), "title" | "ctrTitle"),
            "altChunk" => self.embedded.push(value("id")),
            _ => {}
        }
    }

    /// Adds the text that an empty element stands for.
    fn spell_out(&mut self, element: &BytesStart) {
        let name = element.name().into_inner();
        let prefix = name.strip_suffix(element.local_name().into_inner()).unwrap_or_default();
        let value = |name| attribute(element, name).unwrap_or_default();
        let character = match element.local_name().into_inner() {
            "noBreakHyphen" => Some('-'),
            "sym" => u32::from_str_radix(&value("char"), 16)
                .ok()
                .and_then(char::from_u32)
                .map(|code| SymbolFont::named(&value("font")).map_or(code, |font| font.character(code))),
            "fldChar" if value("fldCharType") == "end" => {
                self.checkbox.take().map(|is_ticked| if is_ticked { '☒' } else { '☐' })
            }
            "altChunk" => {
                let text = placeholder(&value("id"));
                return self
                    .write(&format!("<{prefix}p><{prefix}r><{prefix}t>{text}</{prefix}t></{prefix}r></{prefix}p>"));
            }
            _ => None,
        };
        if let Some(character) = character.filter(|_| !self.run.is_hidden) {
            self.write(&format!("<{prefix}t>{}</{prefix}t>", escape(character.to_string())));
        }
    }

    fn end_text(&mut self) -> Option<()> {
        let escaped = std::mem::take(&mut self.text);
        if self.run.is_hidden || self.is_hidden {
            return Some(());
        }
        let Run { script, font, private_font, .. } = self.run;
        let font_of = |c: char| font.or(private_font.filter(|_| c >= '\u{f000}'));
        let text: String =
            unescape(&escaped).ok()?.chars().map(|c| font_of(c).map_or(c, |font| font.character(c))).collect();
        let text = script.map(|script| script.spell(&text, self.last_character)).unwrap_or(text);
        self.last_character = text.chars().next_back().or(self.last_character);
        if !text.trim().is_empty() {
            self.slide.has_text = true;
            self.slide.has_title |= self.slide.is_in_title;
        }
        self.write(&escape(text));
        Some(())
    }
}

fn title_shape() -> String {
    format!(
        "<p:sp xmlns:p='http://schemas.openxmlformats.org/presentationml/2006/main' \
         xmlns:a='http://schemas.openxmlformats.org/drawingml/2006/main'>\
         <p:nvSpPr><p:nvPr><p:ph type='title'/></p:nvPr></p:nvSpPr>\
         <p:txBody><a:p><a:r><a:t>{UNTITLED}</a:t></a:r></a:p></p:txBody></p:sp>"
    )
}
