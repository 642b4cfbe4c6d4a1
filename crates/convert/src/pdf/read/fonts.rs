//! What a glyph stands for, and how heavy it is.

use std::cell::OnceCell;
use std::collections::HashMap;

use hayro_interpret::font::{Glyph, PositionedGlyph};
use hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro_interpret::kurbo::Shape;

pub(super) struct Fonts<'a> {
    pdf: &'a Pdf,
    collection: OnceCell<Option<Collection>>,
    weights: HashMap<u128, f32>,
    has_cyrillic_bitmaps: bool,
}

/// One of Adobe's character collections for Chinese, Japanese and Korean, which a font may use without a table.
struct Collection {
    encoding: CMap,
    to_unicode: CMap,
}

impl<'a> Fonts<'a> {
    pub(super) fn new(pdf: &'a Pdf) -> Self {
        Self { pdf, collection: OnceCell::new(), weights: HashMap::new(), has_cyrillic_bitmaps: false }
    }

    /// Latin words never have four accented letters in a row, so such codes in a bitmap font are Cyrillic.
    pub(super) fn look_at(&mut self, glyphs: &[PositionedGlyph]) {
        let is_high = |glyph: &PositionedGlyph| matches!(**glyph, Glyph::Type3(_)) && glyph.char_code() >= 192;
        self.has_cyrillic_bitmaps |= glyphs.windows(4).any(|four| four.iter().all(is_high));
    }

    /// Empty if nothing says what the glyph is.
    pub(super) fn text(&self, glyph: &Glyph) -> String {
        let unmapped = || match glyph {
            Glyph::Type3(_) => tex_character(glyph.char_code(), self.has_cyrillic_bitmaps).map(BfString::Char),
            Glyph::Outline(outline) if outline.font_data().is_some() => {
                let Collection { encoding, to_unicode } =
                    self.collection.get_or_init(|| collection(self.pdf)).as_ref()?;
                let cid = [2, 1].into_iter().find_map(|bytes| encoding.lookup_cid_code(glyph.char_code(), bytes))?;
                to_unicode.lookup_bf_string(cid)
            }
            Glyph::Outline(_) => None,
        };
        match glyph.as_unicode().or_else(unmapped) {
            Some(BfString::Char(character)) => character.into(),
            Some(BfString::String(text)) => text,
            None => String::new(),
        }
    }

    /// The mean thickness of its strokes, in thousandths of an em.
    pub(super) fn weight(&mut self, glyph: &Glyph) -> f32 {
        let Glyph::Outline(glyph) = glyph else { return 0.0 };
        *self.weights.entry(glyph.identifier().cache_key()).or_insert_with(|| {
            let outline = glyph.outline();
            (2.0 * outline.area().abs() / outline.perimeter(1.0).max(1.0)) as f32
        })
    }
}

/// A glyph does not tell its font, so this is the collection of the first font that needs one.
fn collection(pdf: &Pdf) -> Option<Collection> {
    let load = |name: CMapName| CMap::parse(load_embedded(name)?, load_embedded);
    let fonts = pdf.objects().into_iter().filter_map(Object::into_dict);
    fonts.filter(|font| !font.contains_key("ToUnicode")).find_map(|font| {
        let system: Dict = font.get::<Array>("DescendantFonts")?.iter::<Dict>().next()?.get("CIDSystemInfo")?;
        let family = CidFamily::from_registry_ordering(b"Adobe", system.get::<object::String>("Ordering")?.as_bytes());
        let encoding = font.get::<Name>("Encoding").and_then(|name| load(CMapName::from_bytes(name.as_ref())));
        Some(Collection { encoding: encoding.unwrap_or_else(CMap::identity_h), to_unicode: load(family.ucs2_cmap()?)? })
    })
}

/// TeX's bitmap fonts say nothing of their characters. This reads its encodings T1 and T2A, and OT1's ligatures.
fn tex_character(code: u32, is_cyrillic: bool) -> Option<char> {
    let from = |first: u32, characters: &str| characters.chars().nth((code - first) as usize);
    match code {
        11..=22 => from(11, "ﬀﬁﬂﬃﬄ“”„«»–—"),
        27..=31 => from(27, "ﬀﬁﬂﬃﬄ"),
        136 => Some('•'),
        192..=255 if is_cyrillic => char::from_u32(u32::from('А') + code - 192),
        255 => Some('ß'),
        32..=126 | 192..=254 => char::from_u32(code),
        _ => None,
    }
}
