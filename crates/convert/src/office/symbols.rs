//! Fonts whose codes show other characters than they name.

/// From 0x20 and from 0xA0.
const SYMBOL_LOW: &str =
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH: &str = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑";

#[derive(Clone, Copy)]
pub(super) enum SymbolFont {
    Symbol,
    Wingdings,
    Wingdings2,
}

impl SymbolFont {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "Symbol" => Some(Self::Symbol),
            "Wingdings" => Some(Self::Wingdings),
            "Wingdings 2" => Some(Self::Wingdings2),
            _ => None,
        }
    }

    /// A file has the code itself, or the character for private use that is 0xF000 above it.
    pub(super) fn character(self, written: char) -> char {
        let (0..=0xff | 0xf000..=0xf0ff) = u32::from(written) else { return written };
        let code = u32::from(written) as usize & 0xff;
        match (self, code) {
            (_, 0..=0x20) => ' ',
            (Self::Symbol, 0x21..=0x7e) => SYMBOL_LOW.chars().nth(code - 0x20).unwrap_or(written),
            (Self::Symbol, 0xa0..) => SYMBOL_HIGH.chars().nth(code - 0xa0).unwrap_or(written),
            (Self::Symbol, _) => written,
            (Self::Wingdings, 0x6f..=0x72 | 0xa8) | (Self::Wingdings2, 0x2a | 0xa3) => '☐',
            (Self::Wingdings, 0xfe) | (Self::Wingdings2, 0x52) => '☑',
            (Self::Wingdings, 0x78 | 0xfd) | (Self::Wingdings2, 0x51 | 0x53 | 0x54) => '☒',
            (Self::Wingdings, 0xfc) | (Self::Wingdings2, 0x50) => '✓',
            (Self::Wingdings, 0xfb) | (Self::Wingdings2, 0x4f) => '✗',
            (Self::Wingdings, 0xe0 | 0xe8 | 0xf0) => '→',
            (Self::Wingdings, 0xdf | 0xe7 | 0xef) => '←',
            (Self::Wingdings, 0x4a) => '☺',
            (Self::Wingdings | Self::Wingdings2, _) => '•',
        }
    }
}
