//! What is printed on a page. Lengths are in points; x grows to the right and y downwards, as the text reads.

/// The text that runs in one direction. A page with a turned table or a stamp in its margin has several.
#[derive(Debug, Default)]
pub(super) struct Page {
    /// From 1.
    pub number: u32,
    /// In the order in which they are drawn, which is mostly the order in which they are read.
    pub words: Vec<Word>,
    pub rulings: Vec<Ruling>,
}

/// One glyph, or several without a gap between them.
#[derive(Clone, Debug, Default)]
pub(super) struct Word {
    /// From left to right, whatever the script.
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    /// The mean thickness of its letters' strokes in thousandths of an em, or 0. Many fonts do not say if they are bold.
    pub weight: f32,
    /// The width of each of its characters in thousandths of an em if they are all the same, else 0.
    pub pitch: u16,
    /// Whether it was typed into a form, and so is drawn after the rest.
    pub is_field: bool,
    /// How many words of its page are drawn before it. The layout counts them.
    pub order: u32,
}

/// A horizontal or vertical line, or the edge of a filled box.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ruling {
    pub is_horizontal: bool,
    /// Its y if it is horizontal, else its x.
    pub at: f32,
    pub from: f32,
    pub to: f32,
    /// Whether it is only the edge of a shaded area.
    pub is_shade: bool,
}

impl Word {
    pub(super) fn middle(&self) -> f32 {
        (self.left + self.right) / 2.0
    }

    /// Whether it is a figure, or a sign that stands for a missing one.
    pub(super) fn is_number(&self) -> bool {
        let count = |class: fn(char) -> bool| self.text.chars().filter(|c| class(*c)).count();
        count(char::is_numeric) > count(char::is_alphabetic) || matches!(&*self.text, "-" | "–" | "—" | "†" | "‡" | "#")
    }
}

pub(super) fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefe}') && !c.is_numeric()
}
