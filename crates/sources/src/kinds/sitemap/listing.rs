//! Reads one sitemap file: XML, an index, text, llms.txt, RSS or Atom, gzipped or not.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use pgtrawl_model::{decode, printable};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

/// The protocol's limit is 50 MB.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Listing {
    /// Whether the items are further sitemaps.
    pub(crate) is_index: bool,
    /// RSS or Atom, which lists only the latest.
    pub(crate) is_feed: bool,
    pub(crate) items: Vec<Item>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Item {
    pub(crate) location: String,
    pub(crate) lastmod: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadListing {
    #[error("its gzip data is broken or unpacks to over 64 MiB")]
    Gzip,
    #[error("its XML is broken ({0})")]
    Xml(#[from] quick_xml::Error),
    #[error("its XML ends early")]
    Truncated,
    #[error("its root element is <{0}>")]
    Root(String),
    #[error("it is neither XML nor a list of URLs or Markdown links")]
    Text,
}

impl Listing {
    pub(crate) fn parse(mut bytes: Vec<u8>) -> Result<Self, BadListing> {
        if bytes.starts_with(&[0x1f, 0x8b]) {
            let mut unpacked = Vec::new();
            let read = MultiGzDecoder::new(bytes.as_slice()).take(MAX_BYTES).read_to_end(&mut unpacked);
            bytes = read.is_ok_and(|size| (size as u64) < MAX_BYTES).then_some(unpacked).ok_or(BadListing::Gzip)?;
        }
        let text = decode(&bytes, "application/xml");
        let text = text.trim_start();
        // Some generators put a note for the model, or a comment, above the title of an llms.txt.
        let is_markdown = ["<SYSTEM>", "<!--"].iter().any(|opening| text.starts_with(opening)) && text.contains("\n# ");
        match text.starts_with('<').then(|| from_xml(text)) {
            Some(Err(_)) if is_markdown => from_lines(text),
            Some(listing) => listing,
            None => from_lines(text),
        }
    }
}

fn from_lines(text: &str) -> Result<Listing, BadListing> {
    let is_url = |line: &&str| line.get(..4).is_some_and(|scheme| scheme.eq_ignore_ascii_case("http"));
    let urls = text.split(['\n', '\r']).map(str::trim).filter(is_url);
    let bulleted = text.lines().filter_map(|line| line.trim().strip_prefix(['-', '*'])?.split_whitespace().next());
    let mut locations: Vec<String> = urls.map(str::to_owned).collect();
    // A page of prose with a link in it is no list, so an llms.txt must have its title or its bullets.
    if text.lines().any(|line| ["# ", "- [", "* ["].iter().any(|opening| line.starts_with(opening))) {
        locations
            .extend(crate::markdown_links(text).into_iter().filter(|link| !link.is_empty() && !link.starts_with('#')));
        locations.extend(bulleted.filter(is_url).map(|url| url.trim_end_matches(':').to_owned()));
    }
    let items: Vec<Item> = locations.into_iter().map(|location| Item { location, ..Item::default() }).collect();
    if items.is_empty() { Err(BadListing::Text) } else { Ok(Listing { items, ..Listing::default() }) }
}

/// Namespaces are ignored, since sites get them wrong. Only an item's own children count, which keeps out the
/// `loc` of an image or a video.
fn from_xml(text: &str) -> Result<Listing, BadListing> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    let mut listing = Listing::default();
    let mut item = Item::default();
    let mut value = String::new();
    let mut depth = 0_usize;
    let mut item_depth = 2;
    loop {
        match reader.read_event()? {
            Event::Start(element) => {
                depth += 1;
                value.clear();
                match (depth, element.local_name().as_ref()) {
                    (1, "sitemapindex") => listing.is_index = true,
                    (1, "rss") => (item_depth, listing.is_feed) = (3, true),
                    (1, "feed" | "RDF") => listing.is_feed = true,
                    (1, "urlset") => {}
                    (1, other) => return Err(BadListing::Root(printable(other))),
                    (_, "link") if depth == item_depth + 1 && item.location.is_empty() => {
                        item.location = alternate_href(&element).unwrap_or_default();
                    }
                    _ => {}
                }
            }
            Event::Text(text) => value.push_str(&text.xml10_content()),
            Event::CData(text) => value.push_str(&text.xml10_content()),
            Event::GeneralRef(name) => value.push_str(&htmlize::unescape(format!("&{};", name.xml10_content()))),
            Event::End(element) => {
                match (depth.checked_sub(item_depth), element.local_name().as_ref()) {
                    (Some(1), "loc" | "link") if item.location.is_empty() => {
                        value.trim().clone_into(&mut item.location)
                    }
                    (Some(1), "lastmod" | "updated") if !value.trim().is_empty() && value.len() < 256 => {
                        item.lastmod = Some(printable(value.trim()));
                    }
                    (Some(0), "url" | "sitemap" | "item" | "entry") if !item.location.is_empty() => {
                        listing.items.push(std::mem::take(&mut item));
                    }
                    (Some(0), _) => item = Item::default(),
                    _ if depth <= 1 => return Ok(listing),
                    _ => {}
                }
                depth -= 1;
            }
            Event::Eof => return Err(BadListing::Truncated),
            _ => {}
        }
    }
}

/// Where an Atom link leads, if it is to the entry's own page.
fn alternate_href(link: &BytesStart<'_>) -> Option<String> {
    let attribute = |name| Some(htmlize::unescape_attribute(link.try_get_attribute(name).ok()??.value).into_owned());
    let is_translation = link.name().as_ref().starts_with("xhtml:") || attribute("hreflang").is_some();
    attribute("href").filter(|_| !is_translation && attribute("rel").is_none_or(|rel| rel == "alternate"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn locations(bytes: impl Into<Vec<u8>>) -> Vec<String> {
        Listing::parse(bytes.into()).unwrap().items.into_iter().map(|item| item.location).collect()
    }

    #[test]
    fn every_format_lists_its_pages() {
        let forms = [
            "\u{feff}\n<?xml version='1.0'?><urlset><url><loc>\n http://a/?x&amp;y </loc></url></urlset>",
            "<s:urlset xmlns:s='odd'><s:url><s:loc><![CDATA[http://a/?x&y]]></s:loc></s:url></s:urlset>",
            "<urlset><url><image:image><image:loc>i</image:loc></image:image>\
             <xhtml:link rel='alternate' hreflang='de' href='de'/><loc>http://a/?x&y</loc></url></urlset>",
            "<rss><channel><link>home</link><image><link>i</link></image>\
             <item><link>http://a/?x&#38;y</link></item></channel></rss>",
            "<feed><link href='home'/><entry><link rel='edit' href='e'/><link href='http://a/?x&amp;y'/></entry></feed>",
            "# pages\r\nhttp://a/?x&y\r\n\r\n",
            "# Tool\n\n> ![logo](l.png) `[a](b)`\n\n## Docs\n\n- [A [1]](http://a/?x&y \"title\"): see [below](#b)\n",
            "<SYSTEM>For models</SYSTEM>\n\n# Tool\n- http://a/?x&y: the page\n",
        ];
        for form in forms {
            assert_eq!(locations(form), ["http://a/?x&y"], "{form}");
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(form.as_bytes()).unwrap();
            assert_eq!(locations(gzip.finish().unwrap()), ["http://a/?x&y"], "gzipped {form}");
        }
    }

    #[test]
    fn a_random_sitemap_gives_its_locations_whole_and_none_when_cut_short() {
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut word = || (0..8).filter_map(|_| rng.choice(['a', '/', '&', '<', '"', 'é', '%', ';'])).collect();
            let wanted: Vec<String> = (0..seed % 7).map(|_| word()).collect();
            let item = |location: &String| {
                let text =
                    if rng.bool() { htmlize::escape_text(location).into() } else { format!("<![CDATA[{location}]]>") };
                let space = ["", "\r\n\t", "<!-- <loc>x</loc> -->"][rng.usize(..3)];
                format!("<url>{space}<loc>{space}{text}{space}</loc></url>")
            };
            let xml = format!("<urlset>{}</urlset>", wanted.iter().map(item).collect::<String>());
            assert_eq!(locations(xml.as_str()), wanted, "{xml}");
            assert!(Listing::parse(xml.as_bytes()[..rng.usize(..xml.len())].to_vec()).is_err(), "{xml}");
        }
    }

    #[test]
    fn half_a_file_or_an_error_page_is_no_sitemap() {
        for text in ["<urlset><url><loc>http://a/</loc></url>", "<!doctype html><html>Sorry</html>", "Sorry", ""] {
            assert!(Listing::parse(text.into()).is_err(), "{text}");
        }
    }
}
