//! From a file to its [`Page`]s. hayro interprets them, and draws on a [`Canvas`].

mod bitmap;
mod canvas;
mod fonts;
mod picture;
mod words;

use std::cell::LazyCell;

use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::kurbo::{Line, Point, Rect};
use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, RectExt, RenderContent, TransformExt, interpret_page,
};
use pgtrawl_model::Digest;

use super::file;
use super::page::{Page, Ruling, Word};
use crate::ocr::Scan;
use canvas::{Canvas, upright};
use fonts::Fonts;
use picture::Survey;
pub(super) use picture::paint;
use words::words;

/// How far a ruling's ends may differ across its direction.
const MAX_SLANT: f32 = 1.0;
const FIELD_SIZE: f32 = 10.0;
/// A scan may have this many typed words, such as a stamp, if its pictures cover nearly all of the page.
const MAX_STAMP_WORDS: usize = 40;
const MIN_STAMPED_COVERAGE: f64 = 0.8;
/// On a page without words, smaller pictures are logos.
const MIN_COVERAGE: f64 = 0.05;
/// With this many glyphs of unknown meaning, and a third of all, a page is read as a picture.
const MIN_UNKNOWN_GLYPHS: usize = 20;

#[derive(Default)]
pub(super) struct Printed {
    pub pages: Vec<Page>,
    pub scans: Vec<Scan>,
    /// Whether there are glyphs at all, even if nothing says what they stand for.
    pub has_glyphs: bool,
}

pub(super) fn read(pdf: &Pdf, bytes: &[u8]) -> Printed {
    let cache = InterpreterCache::new();
    let mut fonts = Fonts::new(pdf);
    let mut printed = Printed::default();
    let whole = LazyCell::new(|| Digest::of(bytes));
    for (page, number) in pdf.pages().iter().zip(1..) {
        let transform = page.initial_transform(true).to_kurbo();
        let (width, height) = page.render_dimensions();
        let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        let mut canvas = Canvas::new(&mut fonts, bounds.inflate(1.0, 1.0));
        for render_content in [RenderContent::PAGE, RenderContent::ANNOTATIONS] {
            canvas.draws_fields = render_content == RenderContent::ANNOTATIONS;
            let settings = InterpreterSettings { render_content, ..InterpreterSettings::default() };
            interpret_page(page, &mut Context::new(transform, bounds, &cache, pdf.xref(), settings), &mut canvas);
        }
        printed.has_glyphs |= canvas.glyphs.iter().any(|glyphs| !glyphs.is_empty());
        if is_illegible(&canvas) {
            printed.scans.push(Scan {
                picture: picture::of_glyphs(*whole, number),
                page: number,
                attachments: Vec::new(),
            });
            continue;
        }

        let mut frames = canvas.glyphs.map(words);
        let fields = file::undrawn_fields(page).into_iter();
        frames[0]
            .extend(fields.filter_map(|(value, place)| field(&value, transform.transform_rect_bbox(place.to_kurbo()))));
        let mut frames: Vec<_> = frames.into_iter().enumerate().filter(|(_, words)| !words.is_empty()).collect();
        let typed: usize = frames.iter().map(|(_, words)| words.len()).sum();
        if canvas.has_image && !canvas.has_text_layer && typed <= MAX_STAMP_WORDS {
            let survey = Survey::of(page);
            if survey.coverage() >= if typed == 0 { MIN_COVERAGE } else { MIN_STAMPED_COVERAGE } {
                printed.scans.push(Scan { picture: survey.digest(), page: number, attachments: Vec::new() });
            }
        }
        frames.sort_by_key(|(_, words)| std::cmp::Reverse(words.len()));
        printed.pages.extend(frames.into_iter().map(|(quarters, words)| {
            let rulings =
                canvas.lines.iter().filter_map(|&(line, is_shade)| ruling(line, is_shade, quarters)).collect();
            Page { number, words, rulings }
        }));
    }
    printed
}

fn is_illegible(canvas: &Canvas) -> bool {
    let glyphs: usize = canvas.glyphs.iter().map(Vec::len).sum();
    canvas.unknown_glyphs >= MIN_UNKNOWN_GLYPHS && 3 * canvas.unknown_glyphs >= glyphs
}

fn field(value: &str, place: Rect) -> Option<Word> {
    let text = value.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let text = text.collect::<Vec<_>>().join(" ");
    let (left, top) = upright(Point::new(place.x0, place.y0), 0);
    let baseline = top + (place.height() as f32).min(2.0 * FIELD_SIZE) * 0.75;
    let word =
        Word { text, left, right: place.x1 as f32, baseline, size: FIELD_SIZE, is_field: true, ..Word::default() };
    Some(word).filter(|word| !word.text.is_empty() && place.is_finite())
}

fn ruling(line: Line, is_shade: bool, quarters: usize) -> Option<Ruling> {
    let (x0, y0) = upright(line.p0, quarters);
    let (x1, y1) = upright(line.p1, quarters);
    let width = (x1 - x0).abs();
    let height = (y1 - y0).abs();
    let is_horizontal = width > height;
    let (at, from, to) = if is_horizontal { (y0, x0, x1) } else { (x0, y0, y1) };
    let is_straight = width.min(height) < MAX_SLANT && width.max(height) > MAX_SLANT;
    (is_straight && (at + from + to).is_finite()).then(|| Ruling {
        is_horizontal,
        at,
        from: from.min(to),
        to: from.max(to),
        is_shade,
    })
}
