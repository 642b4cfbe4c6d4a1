//! What each element means for the text.

/// The classes of node that rendering tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    /// Holds nothing that a reader sees as text.
    Unseen,
    Title,
    /// MathML, or a script that holds TeX.
    Formula,

    Block,
    /// A tab's label, which has been moved before its panel.
    Tab,
    /// What a tab shows.
    Panel,
    Paragraph,
    Heading(u8),
    Preformatted,
    Quote,
    Rule,
    List,
    Item,
    Definitions,
    Term,
    Definition,
    Table,
    RowGroup,
    Row,
    Cell,

    Inline,
    Strong,
    Emphasis,
    Struck,
    Superscript,
    Subscript,
    Code,
    Link,
    Image,
    Break,
}

impl Kind {
    pub(crate) fn of(name: &str) -> Self {
        match name {
            "a" => Self::Link,
            "p" => Self::Paragraph,
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => Self::Heading(name.as_bytes()[1] - b'0'),
            "pre" | "listing" | "xmp" | "plaintext" => Self::Preformatted,
            "blockquote" => Self::Quote,
            "hr" => Self::Rule,
            "ul" | "ol" | "menu" | "dir" => Self::List,
            "li" => Self::Item,
            "dl" => Self::Definitions,
            "dt" => Self::Term,
            "dd" => Self::Definition,
            "table" => Self::Table,
            "thead" | "tbody" | "tfoot" => Self::RowGroup,
            "tr" => Self::Row,
            "td" | "th" => Self::Cell,
            "b" | "strong" => Self::Strong,
            "i" | "em" | "var" | "dfn" | "cite" => Self::Emphasis,
            "s" | "del" | "strike" => Self::Struck,
            "sup" => Self::Superscript,
            "sub" => Self::Subscript,
            "math" => Self::Formula,
            "code" | "tt" | "kbd" | "samp" => Self::Code,
            "img" => Self::Image,
            "br" => Self::Break,
            "title" => Self::Title,
            "address" | "article" | "aside" | "body" | "caption" | "center" | "details" | "dialog" | "div"
            | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "header" | "hgroup" | "html" | "legend"
            | "main" | "nav" | "noscript" | "search" | "section" | "summary" => Self::Block,
            "audio" | "canvas" | "datalist" | "iframe" | "noembed" | "rp" | "rt" | "rtc" | "script" | "select"
            | "style" | "svg" | "template" | "textarea" | "video" => Self::Unseen,
            _ => Self::Inline,
        }
    }

    /// The part of a table that an ARIA role makes of a plain element.
    pub(crate) fn of_role(role: &str) -> Option<Self> {
        match role {
            "table" | "grid" | "treegrid" => Some(Self::Table),
            "rowgroup" => Some(Self::RowGroup),
            "row" => Some(Self::Row),
            "cell" | "gridcell" | "columnheader" | "rowheader" => Some(Self::Cell),
            _ => None,
        }
    }

    pub(crate) fn is_heading(self) -> bool {
        matches!(self, Self::Heading(_))
    }

    pub(crate) fn is_block(self) -> bool {
        use Kind::*;
        matches!(self, Block | Tab | Panel | Paragraph | Heading(_) | Preformatted | Quote | Rule)
            || matches!(self, List | Item | Definitions | Term | Definition | Table | RowGroup | Row | Cell)
    }
}
