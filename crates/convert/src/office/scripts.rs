//! Raised and lowered text, written so that 10⁶ does not read as 106.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Script {
    Raised,
    Lowered,
}

impl Script {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "super" | "superscript" => Some(Self::Raised),
            "sub" | "subscript" => Some(Self::Lowered),
            _ => None,
        }
    }

    pub(super) fn of_shift(shift: f32) -> Option<Self> {
        (shift != 0.0).then_some(if shift > 0.0 { Self::Raised } else { Self::Lowered })
    }

    /// `before` is the character that the text follows.
    pub(super) fn spell(self, text: &str, before: Option<char>) -> String {
        let words = text.trim();
        // H2O and 1st are how people search for them.
        let is_clear = match self {
            Self::Raised => matches!(words, "st" | "nd" | "rd" | "th" | "TM"),
            Self::Lowered => words.bytes().all(|byte| byte.is_ascii_digit()) && before.is_some_and(char::is_alphabetic),
        };
        let (sign, small) = if self == Self::Raised {
            ('^', "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
        } else {
            ('_', "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
        };
        let shrink =
            |c: char| "0123456789+-−–".chars().position(|plain| plain == c).and_then(|at| small.chars().nth(at));
        let spelled = match words.chars().map(shrink).collect::<Option<String>>() {
            _ if is_clear || words.is_empty() => return text.to_owned(),
            Some(digits) => digits,
            None if !words.contains(char::is_alphanumeric) => return text.to_owned(),
            None if words.chars().count() == 1 => format!("{sign}{words}"),
            None => format!("{sign}({words})"),
        };
        text.replacen(words, &spelled, 1)
    }
}
