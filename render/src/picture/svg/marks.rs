//! The dots, lines, areas, bars, boxes and cells of a picture, in SVG.

use super::{CENTRED, INK, Sheet};
use crate::picture::labels::{FONT_SIZE, width};
use crate::picture::{Band, Line, Marks, Paint, Panel, Patch, Point, Spread};

/// A line through more points than this is drawn without them.
const DOTTED_POINTS: usize = 40;
const FIGURE_SIZES: [f64; 2] = [12.0, 10.0];

impl Sheet<'_> {
    pub(super) fn layers(&mut self, panel: &Panel) {
        self.group("marks", "", |sheet| panel.layers.iter().for_each(|marks| sheet.marks(marks)));
    }

    fn marks(&mut self, marks: &Marks) {
        match marks {
            Marks::Lines(lines) => lines.iter().for_each(|line| self.dotted_line(line)),
            Marks::Trends(lines) => self.group("trends", "", |sheet| {
                // A white rim lets a trend show over dots of its own colour.
                lines.iter().for_each(|line| sheet.polyline(&line.points, "#fff", 5.0));
                lines.iter().for_each(|line| sheet.stroke(line, 2.5));
            }),
            Marks::Areas { bands, overlap } => {
                let opacity =
                    if *overlap { "fill-opacity=\"0.25\"" } else { "fill-opacity=\"0.8\"" };
                self.group("areas", opacity, |sheet| {
                    bands.iter().for_each(|band| sheet.band(band))
                });
            }
            Marks::Dots(dots) => self.group("dots", "fill-opacity=\"0.75\"", |sheet| {
                dots.iter().for_each(|dot| sheet.dot(dot.at, dot.radius, dot.paint));
            }),
            Marks::Bars(bars) => bars.iter().for_each(|(patch, ..)| self.patch(patch)),
            Marks::Bins(bins) => {
                self.group("bins", "stroke=\"#fff\" stroke-width=\"0.4\"", |sheet| {
                    bins.iter().for_each(|patch| sheet.patch(patch));
                })
            }
            Marks::Cells(cells) => self.cells(cells),
            Marks::Boxes(boxes) => boxes.iter().for_each(|spread| self.spread(spread)),
            Marks::Network { dots, links, widths, has_arrows, is_layered } => {
                self.network(dots, links, widths, *has_arrows, *is_layered)
            }
        }
    }

    fn dotted_line(&mut self, line: &Line) {
        self.stroke(line, if line.points.len() > 5 * DOTTED_POINTS { 1.2 } else { 2.0 });
        if line.points.len() <= DOTTED_POINTS {
            line.points.iter().for_each(|&point| self.dot(point, 2.8, line.paint));
        }
    }

    fn stroke(&mut self, line: &Line, width: f64) {
        self.polyline(
            &line.points,
            &format!("#{:x}", self.picture.palette.colour(line.paint)),
            width,
        );
    }

    /// It breaks off where it leaves the range of y.
    fn polyline(&mut self, points: &[Point], colour: &str, width: f64) {
        let is_within = |point: &Point| (0.0..=1.0).contains(&point[1]);
        let points = with_crossings(points);
        for part in points.split(|point| !is_within(point)).filter(|part| !part.is_empty()) {
            let path = self.path(part.iter());
            self.add(format_args!(
                "<polyline points=\"{path}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\" \
                 stroke-linejoin=\"round\"/>"
            ));
        }
    }

    fn band(&mut self, Band { top, bottom }: &Band) {
        let (upper, lower) = (with_crossings(&top.points), with_crossings(bottom));
        let (path, fill) = (
            self.path(upper.iter().chain(lower.iter().rev())),
            self.picture.palette.colour(top.paint),
        );
        self.add(format_args!("<polygon points=\"{path}\" fill=\"#{fill:x}\"/>"));
        self.stroke(top, 1.5);
    }

    fn path<'a>(&self, points: impl Iterator<Item = &'a Point>) -> String {
        let pixels = points.map(|&point| self.within(point));
        Vec::from_iter(pixels.map(|[x, y]| format!("{x:.1},{y:.1}"))).join(" ")
    }

    /// The nearest pixel within the panel.
    fn within(&self, point: Point) -> Point {
        self.pixel(point.map(|place| place.clamp(0.0, 1.0)))
    }

    fn dot(&mut self, at: Point, radius: f64, paint: Paint) {
        if at.iter().all(|place| (-1e-6..=1.0 + 1e-6).contains(place)) {
            self.circle(self.pixel(at), radius, paint);
        }
    }

    fn patch(&mut self, Patch { from, to, paint }: &Patch) {
        self.rectangle(self.within(*from), self.within(*to), *paint);
    }

    fn spread(&mut self, Spread { body, median, whiskers, outliers, .. }: &Spread) {
        self.group("box", &format!("stroke=\"{INK}\""), |sheet| {
            sheet.line(sheet.within(whiskers[0]), sheet.within(whiskers[1]), "");
            sheet.patch(body);
            let quarter = (body.to[0] - body.from[0]) / 4.0;
            for ([x, y], reach, width) in
                [(*median, 2.0 * quarter, 2), (whiskers[0], quarter, 1), (whiskers[1], quarter, 1)]
            {
                if (0.0..=1.0).contains(&y) {
                    sheet.line(
                        sheet.within([x - reach, y]),
                        sheet.within([x + reach, y]),
                        &format!("stroke-width=\"{width}\""),
                    );
                }
            }
        });
        self.group("outliers", "fill-opacity=\"0.6\"", |sheet| {
            outliers.iter().for_each(|&at| sheet.dot(at, 2.2, body.paint))
        });
    }

    /// The figures are written if nearly all of them fit, in the usual size or a smaller one.
    fn cells(&mut self, cells: &[(Patch, String)]) {
        self.group("cells", "shape-rendering=\"crispEdges\"", |sheet| {
            cells.iter().for_each(|(patch, _)| sheet.patch(patch));
        });
        let fitting = |size: f64| {
            let fits = |(patch, figure): &&(Patch, String)| {
                let (from, to) = (self.pixel(patch.from), self.pixel(patch.to));
                size + 3.0 < (to[1] - from[1]).abs()
                    && width(figure) * size / FONT_SIZE + 2.0 < (to[0] - from[0]).abs()
            };
            Some((size, Vec::from_iter(cells.iter().filter(fits))))
                .filter(|own| 10 * own.1.len() >= 9 * cells.len())
        };
        let Some((size, cells)) = FIGURE_SIZES.into_iter().find_map(fitting) else { return };
        self.group("figures", &format!("{CENTRED} font-size=\"{size}\""), |sheet| {
            for (Patch { from, to, paint }, figure) in cells {
                let ink = if sheet.picture.palette.is_dark(*paint) { "#fff" } else { INK };
                let middle = sheet.pixel([0, 1].map(|side| from[side].midpoint(to[side])));
                sheet.write(middle, &format!("fill=\"{ink}\""), figure);
            }
        });
    }
}

/// The points of a line, with those at which it passes an end of the axis of y.
fn with_crossings(points: &[Point]) -> Vec<Point> {
    let mut all = Vec::from_iter(points.first().copied());
    for pair in points.windows(2) {
        let &[[x1, y1], [x2, y2]] = pair else { continue };
        let ends = if y1 < y2 { [0.0, 1.0] } else { [1.0, 0.0] };
        let passed = ends.into_iter().filter(|&end| y1.min(y2) < end && end < y1.max(y2));
        all.extend(passed.map(|end| [x1 + (x2 - x1) * (end - y1) / (y2 - y1), end]));
        all.push([x2, y2]);
    }
    all
}
