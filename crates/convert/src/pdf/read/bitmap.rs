//! A sheet of grey pixels, and the two things that are painted on it: pictures and the outlines of glyphs.

use hayro_interpret::kurbo::{self, Affine, BezPath, PathEl, Point, Rect};

const WHITE: u8 = 255;
/// In pixels, for the lines that stand in for a curve.
const TOLERANCE: f64 = 0.2;

pub(super) struct Bitmap {
    pub width: usize,
    pub height: usize,
    /// Row by row. 0 is black, or transparent if it is a mask.
    pub pixels: Vec<u8>,
}

impl Bitmap {
    pub(super) fn white(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![WHITE; width * height] }
    }

    pub(super) fn into_pgm(self) -> Vec<u8> {
        [format!("P5\n{} {}\n{WHITE}\n", self.width, self.height).into_bytes(), self.pixels].concat()
    }

    /// `place` leads from the unit square to this sheet.
    pub(super) fn paint(&mut self, picture: &Self, mask: Option<&Self>, place: Affine) {
        let sheet = Rect::new(0.0, 0.0, self.width as f64, self.height as f64);
        let area = place.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0)).intersect(sheet).round();
        let [a, b, c, d, e, f] = place.inverse().as_coeffs();
        for y in area.y0 as usize..area.y1 as usize {
            let down = y as f64 + 0.5;
            for x in area.x0 as usize..area.x1 as usize {
                let across = x as f64 + 0.5;
                let u = a * across + c * down + e;
                let v = b * across + d * down + f;
                if u >= 0.0 && v >= 0.0 && u.max(v) < 1.0 && mask.is_none_or(|mask| mask.at(u, v) > WHITE / 2) {
                    self.pixels[y * self.width + x] = picture.at(u, v);
                }
            }
        }
    }

    /// In black, by the rule of nonzero winding.
    pub(super) fn fill(&mut self, path: &BezPath) {
        // Where an edge crosses the middle of a row, and whether it runs down.
        let mut crossings: Vec<(usize, f64, bool)> = Vec::new();
        let mut start = Point::ZERO;
        let mut from = Point::ZERO;
        kurbo::flatten(path, TOLERANCE, |element| {
            let to = match element {
                PathEl::LineTo(to) => to,
                _ => start,
            };
            let rows = from.y.min(to.y).round() as usize..self.height.min(from.y.max(to.y).round() as usize);
            let x_at = |row: usize| from.x + (to.x - from.x) * (row as f64 + 0.5 - from.y) / (to.y - from.y);
            crossings.extend(rows.map(|row| (row, x_at(row), to.y > from.y)));
            if let PathEl::MoveTo(next) = element {
                start = next;
            }
            from = if let PathEl::LineTo(_) = element { to } else { start };
        });
        crossings.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for row in crossings.chunk_by(|a, b| a.0 == b.0) {
            let mut winding = 0;
            for (&(y, left, runs_down), &(_, right, _)) in row.iter().zip(&row[1..]) {
                winding += if runs_down { 1 } else { -1 };
                let [left, right] = [left, right].map(|x| y * self.width + self.width.min(x.round() as usize));
                if winding != 0 && left < right {
                    self.pixels[left..right].fill(0);
                }
            }
        }
    }

    fn at(&self, u: f64, v: f64) -> u8 {
        let at = (v * self.height as f64) as usize * self.width + (u * self.width as f64) as usize;
        if at < self.pixels.len() { self.pixels[at] } else { WHITE }
    }
}
