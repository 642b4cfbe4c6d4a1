//! A page as a picture for OCR. Text that can be read as it is stays out of it.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Rect};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageData, ImageDrawProps, InterpreterCache,
    InterpreterSettings, LumaData, Paint, SoftMask, TransformExt, interpret_page,
};
use pgtrawl_model::Digest;

use super::bitmap::Bitmap;
use super::canvas::Canvas;
use super::fonts::Fonts;
use super::is_illegible;
use crate::ocr::MAX_PIXELS;
use crate::text::Unconvertible;

/// In pixels to the point: 300 dpi for glyphs, and a picture's own resolution up to 450 dpi.
const GLYPH_SCALE: f64 = 300.0 / 72.0;
const MAX_SCALE: f64 = 450.0 / 72.0;

/// What pictures a page has. None is decoded.
#[derive(Default)]
pub(super) struct Survey {
    bounds: Rect,
    area: f64,
    /// In pixels to the point, of the finest.
    scale: f64,
    max_pixels: u64,
    /// The place and the hash of each.
    description: String,
}

impl Survey {
    pub(super) fn of(page: &Page) -> Self {
        let mut survey = Self { bounds: bounds(page), ..Self::default() };
        draw(page, &InterpreterCache::new(), &mut survey);
        survey
    }

    /// The share of the page that they cover.
    pub(super) fn coverage(&self) -> f64 {
        self.area / self.bounds.area()
    }

    pub(super) fn digest(&self) -> Digest {
        Digest::of(self.description.as_bytes())
    }
}

/// Names the picture of a page whose glyphs cannot be read.
pub(super) fn of_glyphs(file: Digest, number: u32) -> Digest {
    Digest::of(format!("{file} {number}").as_bytes())
}

/// The page of this number, as a PGM file.
pub(in crate::pdf) fn paint(pdf: &Pdf, number: u32) -> Result<Vec<u8>, Unconvertible> {
    let page = pdf.pages().get(number as usize - 1).ok_or(Unconvertible::Blank)?;
    let cache = InterpreterCache::new();
    let mut fonts = Fonts::new(pdf);
    let mut canvas = Canvas::new(&mut fonts, bounds(page).inflate(1.0, 1.0));
    draw(page, &cache, &mut canvas);
    let paints_glyphs = is_illegible(&canvas);

    let survey = Survey::of(page);
    let scale = if paints_glyphs { GLYPH_SCALE } else { survey.scale.min(MAX_SCALE) };
    let size = (survey.bounds.size() * scale).round();
    if survey.max_pixels > MAX_PIXELS || size.area() > MAX_PIXELS as f64 {
        return Err(Unconvertible::HugePicture);
    }
    let sheet = Bitmap::white(size.width.max(1.0) as usize, size.height.max(1.0) as usize);
    let mut painter =
        Painter { sheet, scale: Affine::scale(scale), paints_glyphs, is_in_glyph: false, has_failed: false };
    draw(page, &cache, &mut painter);
    if painter.has_failed && !paints_glyphs {
        return Err(Unconvertible::BadPdf("the picture of a page is damaged".to_owned()));
    }
    Ok(painter.sheet.into_pgm())
}

fn bounds(page: &Page) -> Rect {
    let (width, height) = page.render_dimensions();
    Rect::new(0.0, 0.0, width.into(), height.into())
}

fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, device: &mut impl Device<'a>) {
    let transform = page.initial_transform(true).to_kurbo();
    let mut context = Context::new(transform, bounds(page), cache, page.xref(), InterpreterSettings::default());
    interpret_page(page, &mut context, device);
}

/// From the unit square to the page.
fn place(image: &Image, props: &ImageDrawProps) -> Affine {
    props.transform * Affine::scale_non_uniform(image.width().into(), image.height().into())
}

impl<'a> Device<'a> for Survey {
    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let area = place(&image, &props).transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0));
        self.area += area.intersect(self.bounds).area();
        self.scale = self.scale.max(props.transform.determinant().abs().sqrt().recip());
        self.max_pixels = self.max_pixels.max(u64::from(image.width()) * u64::from(image.height()));
        let data = match &image {
            Image::Stencil(image) => Digest::of(&image.stream().raw_data()),
            Image::Raster(image) => Digest::of(&image.stream().raw_data()),
        };
        self.description += &format!("{:?} {data}\n", props.transform.as_coeffs());
    }

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}

struct Painter {
    sheet: Bitmap,
    scale: Affine,
    paints_glyphs: bool,
    /// Whether a Type 3 glyph is drawing itself. Other paths are backgrounds and rulings.
    is_in_glyph: bool,
    /// Whether a picture could not be decoded.
    has_failed: bool,
}

impl<'a> Device<'a> for Painter {
    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let place = self.scale * place(&image, &props);
        let mut is_decoded = false;
        let mut paint = |picture: Bitmap, mask: Option<LumaData>| {
            self.sheet.paint(&picture, mask.map(grey).as_ref(), place);
            is_decoded = true;
        };
        match image {
            Image::Stencil(image) => image.with_stencil(|mask, ink| paint(plain(ink), Some(mask)), None),
            Image::Raster(image) => image.with_rgba(|picture, mask| paint(without_colour(picture), mask), None),
        }
        self.has_failed |= !is_decoded;
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in if self.paints_glyphs { run.glyphs() } else { &[] } {
            match &**glyph {
                Glyph::Outline(outline) => {
                    self.sheet.fill(&(self.scale * props.transform * glyph.transform() * outline.outline()))
                }
                Glyph::Type3(drawing) => {
                    self.is_in_glyph = true;
                    drawing.interpret(self, props.transform, glyph.transform(), &props.paint);
                    self.is_in_glyph = false;
                }
            }
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        if self.is_in_glyph {
            self.sheet.fill(&(self.scale * props.transform * path));
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}

fn grey(data: LumaData) -> Bitmap {
    Bitmap { width: data.width as usize, height: data.height as usize, pixels: data.data }
}

fn without_colour(picture: ImageData) -> Bitmap {
    match picture {
        ImageData::Luma(data) => grey(data),
        ImageData::Rgb(data) => {
            let pixels =
                data.data.as_chunks().0.iter().map(|[red, green, blue]| lightness(*red, *green, *blue)).collect();
            Bitmap { width: data.width as usize, height: data.height as usize, pixels }
        }
    }
}

/// One pixel of this ink.
fn plain(ink: &Paint) -> Bitmap {
    let [red, green, blue, _] = match ink {
        Paint::Color(colour) => colour.to_rgba().to_rgba8(),
        Paint::Pattern(_) => [0; 4],
    };
    Bitmap { width: 1, height: 1, pixels: vec![lightness(red, green, blue)] }
}

fn lightness(red: u8, green: u8, blue: u8) -> u8 {
    ((3 * u16::from(red) + 6 * u16::from(green) + u16::from(blue)) / 10) as u8
}
