//! The vertices, edges and labels of a graph's drawing, in SVG.

use super::{Sheet, fit};
use crate::picture::labels::{FONT_SIZE, width};
use crate::picture::{Dot, Point};

const ARROW: f64 = 7.0;
/// How far the middle of a bent link lies from the straight one, as a share of its length and at most.
const BEND: [f64; 2] = [0.12, 32.0];
/// From the rim of a dot to the middle of its label.
const SPACE_BELOW: f64 = 7.0;
/// Among more vertices, only the greatest few get a label that covers a dot.
const ALWAYS_LABELLED: usize = 50;
const LABEL_WIDTH: f64 = 140.0;
const LABEL_SIZE: f64 = 12.0;

impl Sheet<'_> {
    pub(super) fn network(
        &mut self,
        dots: &[Dot],
        links: &[[usize; 2]],
        widths: &[f64],
        has_arrows: bool,
        is_layered: bool,
    ) {
        let margin = dots.iter().map(|dot| dot.radius).fold(0.0, f64::max);
        let labels = dots.iter().filter_map(|dot| dot.label.as_ref());
        let beside = margin
            .max(super::widest(labels).min(LABEL_WIDTH) / 2.0)
            .min((self.room.right - self.room.left) / 4.0);
        (self.room.left, self.room.right) = (self.room.left + beside, self.room.right - beside);
        (self.room.top, self.room.bottom) =
            (self.room.top + margin, self.room.bottom - margin - SPACE_BELOW);
        let opacity = (12.0 / (links.len() as f64).sqrt()).clamp(0.15, 0.8);
        let style = format!("stroke=\"#888\" fill=\"#888\" stroke-opacity=\"{opacity:.2}\"");
        self.group("edges", &style, |sheet| {
            for (link, &[from, to]) in links.iter().enumerate() {
                let is_crossed = |other: usize| {
                    other != from
                        && other != to
                        && sheet.crosses([&dots[from], &dots[to]], &dots[other])
                };
                // Of two opposite links, the wider would hide the other.
                let is_bent = (is_layered && (0..dots.len()).any(is_crossed))
                    || (has_arrows && !widths.is_empty() && links.contains(&[to, from]));
                sheet.link(
                    [&dots[from], &dots[to]],
                    widths.get(link).copied(),
                    has_arrows,
                    is_bent,
                );
            }
        });
        let mut by_size: Vec<&Dot> = dots.iter().collect();
        by_size.sort_by(|a, b| a.radius.total_cmp(&b.radius));
        self.group("vertices", "stroke=\"#fff\"", |sheet| {
            by_size.iter().for_each(|dot| sheet.circle(sheet.pixel(dot.at), dot.radius, dot.paint));
        });
        let halo = &format!(
            "font-size=\"{LABEL_SIZE}\" text-anchor=\"middle\" stroke=\"#fff\" stroke-width=\"2.5\" paint-order=\"stroke\" stroke-linejoin=\"round\""
        );
        self.group("labels", halo, |sheet| sheet.labels(&by_size));
    }

    fn crosses(&self, ends: [&Dot; 2], dot: &Dot) -> bool {
        let [start, end, at] = [ends[0], ends[1], dot].map(|dot| self.pixel(dot.at));
        let [[x, y], [u, v]] = [end, at].map(|point| [0, 1].map(|side| point[side] - start[side]));
        let length = x.hypot(y);
        (0.0..length * length).contains(&(x * u + y * v))
            && (x * v - y * u).abs() < dot.radius * length
    }

    fn link(&mut self, [from, to]: [&Dot; 2], width: Option<f64>, has_arrow: bool, is_bent: bool) {
        let stroke = width.map_or(String::new(), |width| format!("stroke-width=\"{width:.1}\""));
        let arrow = ARROW + 2.5 * (width.unwrap_or(1.0) - 1.0).max(0.0);
        let (start, end) = (self.pixel(from.at), self.pixel(to.at));
        let length = (end[0] - start[0]).hypot(end[1] - start[1]);
        if length == 0.0 {
            let (radius, [x, y]) = (0.7 * to.radius, [end[0] + to.radius, end[1] - to.radius]);
            return self.add(format_args!(
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"none\"{}/>",
                width.map_or(String::new(), |_| format!(" {stroke}"))
            ));
        }
        let mut behind = start;
        if is_bent {
            // A quadratic curve reaches half-way to its control point.
            let aside = 2.0 * (BEND[0] * length).max(1.5 * to.radius).min(BEND[1]) / length;
            let ([x1, y1], [x2, y2]) = (start, end);
            let [x, y] = [(x1 + x2) / 2.0 + aside * (y2 - y1), (y1 + y2) / 2.0 - aside * (x2 - x1)];
            self.add(format_args!(
                "<path d=\"M{x1:.1},{y1:.1}Q{x:.1},{y:.1} {x2:.1},{y2:.1}\" fill=\"none\" {stroke}/>"
            ));
            behind = [x, y];
        } else {
            self.line(start, end, &stroke);
        }
        if has_arrow {
            let length = (end[0] - behind[0]).hypot(end[1] - behind[1]);
            let [x, y] = [0, 1].map(|side| (behind[side] - end[side]) / length);
            let corner = |back: f64, aside: f64| {
                format!("{:.1},{:.1}", end[0] + back * x - aside * y, end[1] + back * y + aside * x)
            };
            let [left, right] =
                [-1.0, 1.0].map(|side| corner(to.radius + arrow, side * arrow / 2.8));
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
            let half = [0.5 * width(&label) * LABEL_SIZE / FONT_SIZE, LABEL_SIZE / 2.0];
            let [across, up] = [dot.radius + half[0] + 3.0, dot.radius + SPACE_BELOW];
            let sides = [[x, y + up], [x, y - up], [x + across, y], [x - across, y]];
            let is_clear = |of: &[[Point; 2]], at: Point| {
                of.iter().all(|[middle, reach]| {
                    (0..2).any(|i| (middle[i] - at[i]).abs() > reach[i] + half[i])
                })
            };
            let free = sides.into_iter().filter(|&at| {
                (self.room.left..=self.room.right).contains(&at[0]) && is_clear(&written, at)
            });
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
