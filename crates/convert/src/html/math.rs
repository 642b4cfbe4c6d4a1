//! Formulas as TeX, which keeps a fraction or an exponent from reading as another number.

use std::ops::Range;

use super::dom::kind::Kind;
use super::dom::tree::Node;

const DELIMITERS: [(&str, &str); 4] = [("\\(", "\\)"), ("\\[", "\\]"), ("$$", "$$"), ("$", "$")];

/// Bounds the search for a closing delimiter.
const MAX_FORMULA_BYTES: usize = 2000;

/// The TeX, with its delimiters, of an element that is a formula.
pub(super) fn formula(node: Node) -> Option<String> {
    let is_marked = || node.has_class(&["arithmatex", "latex", "math", "math-tex", "tex"]);
    let tex = match node.kind() {
        Kind::Formula if node.name() == "script" => plain_text(node),
        Kind::Formula => stated_tex(node).unwrap_or_else(|| row(node)),
        Kind::Image if is_marked() => node.attribute("alt")?.to_owned(),
        Kind::Inline | Kind::Block if is_marked() => {
            node.only_child().map(Node::text).filter(|text| text.contains(['\\', '^', '_']))?.to_owned()
        }
        _ => return None,
    };
    let tex = tex.trim();
    let is_display = node.attribute("display") == Some("block")
        || node.attribute("type").is_some_and(|media| media.contains("display"));
    let is_delimited = DELIMITERS.iter().any(|(opener, _)| tex.starts_with(opener));
    let sign = if is_delimited || tex.is_empty() {
        ""
    } else if is_display {
        "$$"
    } else {
        "$"
    };
    Some(format!("{sign}{tex}{sign}"))
}

/// The first formula in running text, which a script would have typeset.
pub(super) fn find_tex(text: &str) -> Option<Range<usize>> {
    text.match_indices(['\\', '$']).find_map(|(start, _)| {
        let (opener, closer) = DELIMITERS.iter().find(|(opener, _)| text[start..].starts_with(opener))?;
        let rest = &text[start + opener.len()..];
        let tex = &rest[..rest[..rest.floor_char_boundary(MAX_FORMULA_BYTES)].find(closer)?];
        // Prices and shell variables have dollar signs too.
        let is_tex = *opener != "$" || tex.contains(['\\', '^', '_']) && tex.trim() == tex;
        is_tex.then_some(start..start + opener.len() + tex.len() + closer.len())
    })
}

fn stated_tex(math: Node) -> Option<String> {
    let is_tex = |node: &Node| node.name() == "annotation" && node.attribute("encoding") == Some("application/x-tex");
    let stated = math.descendants().find(is_tex).map(plain_text).or(math.attribute("alttext").map(str::to_owned));
    stated.filter(|tex| !tex.trim().is_empty())
}

fn plain_text(node: Node) -> String {
    node.descendants().map(Node::text).collect()
}

fn row(parent: Node) -> String {
    joined(parent, " ")
}

fn joined(parent: Node, separator: &str) -> String {
    parent.children().map(tex).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

fn tex(node: Node) -> String {
    let part = |index| node.elements().nth(index).map(tex).unwrap_or_default();
    let base =
        || Some(part(0)).map(|base| if base.contains(' ') { format!("{{{base}}}") } else { base }).unwrap_or_default();
    match node.name() {
        // Without the invisible operators, such as "times".
        "" => node.text().trim().replace(|c| ('\u{2061}'..='\u{2064}').contains(&c), ""),
        "annotation" | "annotation-xml" | "mphantom" => String::new(),
        "mfrac" if matches!(node.attribute("linethickness"), Some("0" | "0pt" | "0px")) => {
            format!("{{{} \\atop {}}}", part(0), part(1))
        }
        "mfrac" => format!("\\frac{{{}}}{{{}}}", part(0), part(1)),
        "msup" | "mover" => format!("{}^{{{}}}", base(), part(1)),
        "msub" | "munder" => format!("{}_{{{}}}", base(), part(1)),
        "msubsup" | "munderover" => format!("{}_{{{}}}^{{{}}}", base(), part(1), part(2)),
        "msqrt" => format!("\\sqrt{{{}}}", row(node)),
        "mroot" => format!("\\sqrt[{}]{{{}}}", part(1), part(0)),
        "mfenced" => {
            let open = node.attribute("open").unwrap_or("(");
            let close = node.attribute("close").unwrap_or(")");
            format!("{open}{}{close}", joined(node, ", "))
        }
        "mtable" => format!("\\begin{{matrix}} {} \\end{{matrix}}", joined(node, " \\\\ ")),
        "mtr" | "mlabeledtr" => joined(node, " & "),
        _ => row(node),
    }
}
