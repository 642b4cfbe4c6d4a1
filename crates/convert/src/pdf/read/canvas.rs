//! A page as hayro draws it: each glyph with its place, and each straight line.

use hayro_interpret::font::{Glyph, GlyphRun, PositionedGlyph};
use hayro_interpret::hayro_cmap::WritingMode;
use hayro_interpret::hayro_syntax::object::Dict;
use hayro_interpret::kurbo::{Affine, BezPath, Line, PathEl, PathSeg, Point, Rect, Shape, Vec2};
use hayro_interpret::{BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask};

use super::fonts::Fonts;
use crate::pdf::file;
use crate::pdf::page::Word;

/// Glyphs are measured in thousandths of an em.
const EM: f64 = 1000.0;
const MAX_KERN: f64 = 0.2 * EM;
/// A page with more is a map or a plot.
const MAX_LINES: usize = 20_000;
const MAX_LINE_WIDTH: f64 = 3.5;
const SOFT_HYPHEN: char = '\u{ad}';

pub(super) struct Canvas<'f, 'a> {
    fonts: &'f mut Fonts<'a>,
    /// What a viewer shows.
    bounds: Rect,
    /// For each open span of marked content, the text that replaces its glyphs. The first of them takes it.
    replacements: Vec<Option<String>>,
    pub draws_fields: bool,
    /// By the number of quarters that the text is turned clockwise, each in its own upright frame.
    pub glyphs: [Vec<Word>; 4],
    /// Each with whether it is the edge of a shaded area.
    pub lines: Vec<(Line, bool)>,
    pub has_image: bool,
    /// Whether it has text that is not drawn, as a scan has after OCR.
    pub has_text_layer: bool,
    /// How many glyphs stand for nothing that is known.
    pub unknown_glyphs: usize,
}

impl<'f, 'a> Canvas<'f, 'a> {
    pub(super) fn new(fonts: &'f mut Fonts<'a>, bounds: Rect) -> Self {
        let (replacements, glyphs, lines) = Default::default();
        Self {
            fonts,
            bounds,
            replacements,
            draws_fields: false,
            glyphs,
            lines,
            has_image: false,
            has_text_layer: false,
            unknown_glyphs: 0,
        }
    }
}

/// Where a point lies for a reader of text that is turned clockwise by so many quarters.
pub(super) fn upright(Point { x, y }: Point, quarters: usize) -> (f32, f32) {
    let (x, y) = [(x, y), (y, -x), (-x, -y), (-y, x)][quarters];
    (x as f32, y as f32)
}

fn width(glyph: &Glyph) -> f64 {
    let stated = match glyph {
        Glyph::Outline(glyph) => glyph.advance_width(),
        Glyph::Type3(glyph) => glyph.advance_width(),
    };
    stated.map_or(EM / 2.0, f64::from)
}

/// Along the baseline and across it.
fn scales(transform: Affine) -> (f64, f64) {
    let [x, y, ..] = transform.as_coeffs();
    (x.hypot(y), transform.determinant().abs() / x.hypot(y))
}

/// Whether hayro has stretched a substitute's glyphs to the widths of a font that the file lacks.
///
/// Text that the file itself stretches looks the same, but its glyphs then lie further apart.
fn is_stretched(glyphs: &[PositionedGlyph]) -> bool {
    let misfit = |scale: fn((f64, f64)) -> f64| -> f64 {
        let misfits = glyphs.iter().zip(&glyphs[1..]).map(|(glyph, next)| {
            let step = (next.transform().translation() - glyph.transform().translation()).length();
            let scales = scales(glyph.transform());
            ((step - width(glyph) * scale(scales)).abs() / scales.1).min(MAX_KERN)
        });
        misfits.sum()
    };
    match glyphs {
        [] => false,
        [only] => matches!(&**only, Glyph::Outline(glyph) if glyph.font_data().is_none()),
        _ => misfit(|(_, across)| across) < misfit(|(along, _)| along),
    }
}

impl<'a> Device<'a> for Canvas<'_, 'a> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        self.has_text_layer |= matches!(mode, DrawMode::Invisible);
        self.fonts.look_at(run.glyphs());
        let is_stretched = is_stretched(run.glyphs());
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let width = width(glyph);
            let (scale_along, scale_across) = scales(glyph.transform());
            let stretch = if is_stretched { scale_along / scale_across } else { 1.0 };
            let (start, advance) = match run.writing_mode() {
                WritingMode::Vertical => (Point::new(0.0, EM), Vec2::new(0.0, -EM)),
                WritingMode::Horizontal => (Point::ZERO, Vec2::new(width / stretch, 0.0)),
            };
            let origin = transform * start;
            let end = transform * (start + advance);
            let size = scales(transform).1 * EM;
            if !self.bounds.contains(origin) || !size.is_normal() || !end.is_finite() {
                continue;
            }
            let angle = (transform * (start + if width > 0.0 { advance } else { Vec2::new(EM, 0.0) }) - origin).angle();
            let quarters = (angle / std::f64::consts::FRAC_PI_2).round().rem_euclid(4.0) as usize % 4;
            let (left, baseline) = upright(origin, quarters);
            let (right, _) = upright(end, quarters);
            let replacement = self.replacements.iter_mut().flatten().next().map(std::mem::take);
            let is_replaced = replacement.is_some();
            let text = match replacement {
                // A soft hyphen that stands for anything but a printed hyphen only marks where a word may break.
                Some(text) if text.contains(SOFT_HYPHEN) => match self.fonts.text(glyph) {
                    own if own.starts_with(['-', '‐']) => own,
                    _ => text.replace(SOFT_HYPHEN, ""),
                },
                Some(text) => text,
                None => self.fonts.text(glyph),
            };
            let is_unknown =
                |c: char| matches!(c, '\0'..='\u{8}' | '\u{e}'..='\u{1f}' | '\u{e000}'..='\u{f8ff}' | '\u{fffd}');
            self.unknown_glyphs += usize::from(!is_replaced && text.chars().all(is_unknown));
            let weight = if text.starts_with(char::is_alphabetic) { self.fonts.weight(glyph) } else { 0.0 };
            let size = size as f32;
            let pitch = width.round() as u16;
            let is_field = self.draws_fields;
            self.glyphs[quarters].push(Word { text, left, right, baseline, size, weight, pitch, is_field, order: 0 });
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let is_white_or_clear = |rgba: [u8; 4]| matches!(rgba, [255, 255, 255, _] | [.., 0]);
        let is_unseen = matches!(&props.paint, Paint::Color(color) if is_white_or_clear(color.to_rgba().to_rgba8()));
        if is_unseen || self.draws_fields || self.lines.len() > MAX_LINES {
            return;
        }
        for figure in path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
            let extent = props.transform.transform_rect_bbox(figure.bounding_box()).size();
            let is_shade = matches!(mode, DrawMode::Fill(_)) && extent.min_side() > MAX_LINE_WIDTH;
            self.lines.extend(figure.path_segments(1.0).filter_map(|segment| match segment {
                PathSeg::Line(line) => Some((props.transform * line, is_shade)),
                PathSeg::Quad(_) | PathSeg::Cubic(_) => None,
            }));
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_image = true;
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.replacements.push(properties.and_then(|properties| file::string(properties, "ActualText")));
    }

    fn end_marked_content(&mut self) {
        self.replacements.pop();
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
