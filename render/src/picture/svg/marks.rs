//! The dots, lines, bars and cells of a picture, in SVG.

use super::{FONT_SIZE, INK, LINE, Sheet, fit, text_width};
use crate::picture::{Dot, Marks, Paint, Patch, Point};

/// A line through more points than this is drawn without them.
const DOTTED_POINTS: usize = 40;
const ARROW: f64 = 7.0;
/// From the rim of a dot to the middle of its label.
const SPACE_BELOW: f64 = 7.0;
/// Among more vertices, only the greatest few get a label that covers a dot.
const ALWAYS_LABELLED: usize = 50;
const LABEL_WIDTH: f64 = 140.0;

impl Sheet {
    pub(super) fn marks(&mut self, marks: &Marks) {
        match marks {
            Marks::Lines(lines) => {
                lines.iter().for_each(|(paint, points)| self.polyline(*paint, points))
            }
            Marks::Dots(dots) => self.group("dots", "fill-opacity=\"0.75\"", |sheet| {
                dots.iter().for_each(|dot| sheet.circle(dot.at, dot.radius, dot.paint));
            }),
            Marks::Bars(bars) => bars.iter().for_each(|(patch, ..)| self.patch(patch)),
            Marks::Bins(bins) => {
                self.group("bins", "stroke=\"#fff\" stroke-width=\"0.4\"", |sheet| {
                    bins.iter().for_each(|patch| sheet.patch(patch));
                })
            }
            Marks::Cells(cells) => self.cells(cells),
            Marks::Network { dots, links, has_arrows } => self.network(dots, links, *has_arrows),
        }
    }

    fn polyline(&mut self, paint: Paint, points: &[Point]) {
        let pixels = points.iter().map(|&point| self.pixel(point));
        let path = pixels.map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ");
        let width = if points.len() > 5 * DOTTED_POINTS { 1.2 } else { 2.0 };
        self.add(format_args!(
            "<polyline points=\"{path}\" fill=\"none\" stroke=\"#{:x}\" stroke-width=\"{width}\" \
             stroke-linejoin=\"round\"/>",
            paint.colour()
        ));
        if points.len() <= DOTTED_POINTS {
            points.iter().for_each(|&point| self.circle(point, 2.8, paint));
        }
    }

    fn circle(&mut self, at: Point, radius: f64, paint: Paint) {
        let ([x, y], fill) = (self.pixel(at), paint.colour());
        self.add(format_args!(
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"#{fill:x}\"/>"
        ));
    }

    fn patch(&mut self, Patch { from, to, paint }: &Patch) {
        self.rectangle(self.pixel(*from), self.pixel(*to), paint.colour());
    }

    /// The figures are written if all of them fit.
    fn cells(&mut self, cells: &[(Patch, String)]) {
        self.group("cells", "shape-rendering=\"crispEdges\"", |sheet| {
            cells.iter().for_each(|(patch, _)| sheet.patch(patch));
        });
        let fits = |(patch, figure): &(Patch, String)| {
            let ([left, bottom], [right, top]) = (self.pixel(patch.from), self.pixel(patch.to));
            text_width(figure) < right - left && LINE < bottom - top
        };
        if cells.iter().all(fits) {
            self.group("figures", "text-anchor=\"middle\" font-size=\"10\"", |sheet| {
                for (Patch { from, to, paint }, figure) in cells {
                    let ink = if let Paint::Shade(..0.6) = paint { "#fff" } else { INK };
                    let middle = sheet.pixel([0, 1].map(|side| from[side].midpoint(to[side])));
                    sheet.write(middle, &format!("fill=\"{ink}\""), figure);
                }
            });
        }
    }

    fn network(&mut self, dots: &[Dot], links: &[[usize; 2]], has_arrows: bool) {
        let margin = dots.iter().map(|dot| dot.radius).fold(0.0, f64::max);
        let labels = dots.iter().filter_map(|dot| dot.label.as_ref());
        let beside = margin
            .max(super::widest(labels).min(LABEL_WIDTH) / 2.0)
            .min((self.right - self.left) / 4.0);
        (self.left, self.right) = (self.left + beside, self.right - beside);
        (self.top, self.bottom) = (self.top + margin, self.bottom - margin - SPACE_BELOW);
        let opacity = (12.0 / (links.len() as f64).sqrt()).clamp(0.15, 0.8);
        let style = format!("stroke=\"#888\" fill=\"#888\" stroke-opacity=\"{opacity:.2}\"");
        self.group("edges", &style, |sheet| {
            links.iter().for_each(|&[from, to]| sheet.link(&dots[from], &dots[to], has_arrows));
        });
        let mut by_size: Vec<&Dot> = dots.iter().collect();
        by_size.sort_by(|a, b| a.radius.total_cmp(&b.radius));
        self.group("vertices", "stroke=\"#fff\"", |sheet| {
            by_size.iter().for_each(|dot| sheet.circle(dot.at, dot.radius, dot.paint));
        });
        let halo = "text-anchor=\"middle\" stroke=\"#fff\" stroke-width=\"2.5\" paint-order=\"stroke\" stroke-linejoin=\"round\"";
        self.group("labels", halo, |sheet| sheet.labels(&by_size));
    }

    fn link(&mut self, from: &Dot, to: &Dot, has_arrow: bool) {
        let (start, end) = (self.pixel(from.at), self.pixel(to.at));
        let length = (end[0] - start[0]).hypot(end[1] - start[1]);
        if length == 0.0 {
            let (radius, [x, y]) = (0.7 * to.radius, [end[0] + to.radius, end[1] - to.radius]);
            return self.add(format_args!(
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"none\"/>"
            ));
        }
        self.line(start, end, "");
        if has_arrow {
            let [x, y] = [0, 1].map(|side| (start[side] - end[side]) / length);
            let corner = |back: f64, aside: f64| {
                format!("{:.1},{:.1}", end[0] + back * x - aside * y, end[1] + back * y + aside * x)
            };
            let [left, right] =
                [-1.0, 1.0].map(|side| corner(to.radius + ARROW, side * ARROW / 2.8));
            self.add(format_args!(
                "<polygon points=\"{} {left} {right}\" stroke=\"none\"/>",
                corner(to.radius, 0.0)
            ));
        }
    }

    /// A label goes on the first side of its dot where it covers nothing, or else no other label.
    /// The dots come from the least to the greatest, which is served first.
    fn labels(&mut self, dots: &[&Dot]) {
        // Each is a middle, and half a width and height.
        let circles: Vec<_> =
            dots.iter().map(|dot| [self.pixel(dot.at), [0.8 * dot.radius; 2]]).collect();
        let mut written: Vec<[Point; 2]> = Vec::new();
        for (dot, &[[x, y], _]) in dots.iter().zip(&circles).rev() {
            let Some(label) = dot.label.as_ref().map(|label| fit(label, LABEL_WIDTH)) else {
                continue;
            };
            let half = [0.45 * text_width(&label), FONT_SIZE / 2.0];
            let [across, up] = [dot.radius + half[0] + 3.0, dot.radius + SPACE_BELOW];
            let sides = [[x, y + up], [x, y - up], [x + across, y], [x - across, y]];
            let is_clear = |of: &[[Point; 2]], at: Point| {
                of.iter().all(|[middle, reach]| {
                    (0..2).any(|i| (middle[i] - at[i]).abs() > reach[i] + half[i])
                })
            };
            let free = sides
                .into_iter()
                .filter(|&at| (self.left..=self.right).contains(&at[0]) && is_clear(&written, at));
            let is_few = dots.len() <= ALWAYS_LABELLED || written.len() < ALWAYS_LABELLED / 10;
            if let Some(at) =
                free.clone().find(|&at| is_clear(&circles, at)).or(free.clone().find(|_| is_few))
            {
                self.write(at, "", &label);
                written.push([at, half]);
            }
        }
    }
}
