//! From a file to its [`Page`]s. hayro interprets them, and draws on a [`Canvas`].

use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::kurbo::{Line, Point, Rect};
use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, RectExt, RenderContent, TransformExt, interpret_page,
};

use super::canvas::{Canvas, upright};
use super::file;
use super::fonts::Fonts;
use super::page::{Page, Ruling, Word};
use super::words::words;

/// How far a ruling's ends may differ across its direction.
const MAX_SLANT: f32 = 1.0;
const FIELD_SIZE: f32 = 10.0;

#[derive(Default)]
pub(super) struct Printed {
    pub pages: Vec<Page>,
    /// The numbers of the pages that have a picture and no word.
    pub scanned: Vec<u32>,
    /// Whether there are glyphs at all, even if nothing says what they stand for.
    pub has_glyphs: bool,
}

pub(super) fn read(pdf: &Pdf) -> Printed {
    let (cache, mut fonts, mut printed) = (InterpreterCache::new(), Fonts::new(pdf), Printed::default());
    for (page, number) in pdf.pages().iter().zip(1..) {
        let (transform, (width, height)) = (page.initial_transform(true).to_kurbo(), page.render_dimensions());
        let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        let mut canvas = Canvas::new(&mut fonts, bounds.inflate(1.0, 1.0));
        for render_content in [RenderContent::PAGE, RenderContent::ANNOTATIONS] {
            canvas.draws_fields = render_content == RenderContent::ANNOTATIONS;
            let settings = InterpreterSettings { render_content, ..InterpreterSettings::default() };
            interpret_page(page, &mut Context::new(transform, bounds, &cache, pdf.xref(), settings), &mut canvas);
        }
        printed.has_glyphs |= canvas.glyphs.iter().any(|glyphs| !glyphs.is_empty());

        let mut frames = canvas.glyphs.map(words);
        let fields = file::undrawn_fields(page).into_iter();
        frames[0]
            .extend(fields.filter_map(|(value, place)| field(&value, transform.transform_rect_bbox(place.to_kurbo()))));
        let mut frames: Vec<_> = frames.into_iter().enumerate().filter(|(_, words)| !words.is_empty()).collect();
        printed.scanned.extend((frames.is_empty() && canvas.has_image).then_some(number));
        frames.sort_by_key(|(_, words)| std::cmp::Reverse(words.len()));
        printed.pages.extend(frames.into_iter().map(|(quarters, words)| {
            let rulings =
                canvas.lines.iter().filter_map(|&(line, is_shade)| ruling(line, is_shade, quarters)).collect();
            Page { number, words, rulings }
        }));
    }
    printed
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
    let ((x0, y0), (x1, y1)) = (upright(line.p0, quarters), upright(line.p1, quarters));
    let (width, height) = ((x1 - x0).abs(), (y1 - y0).abs());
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
