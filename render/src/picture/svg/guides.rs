//! Axes and legends. Each takes its room from that of the marks.

use super::{FAINT_INK, LINE, Sheet, fit, widest};
use crate::picture::{Axis, Entries, Legend, Paint};

const GRID: &str = "stroke=\"#e8e8e8\"";
const CENTRED: &str = "text-anchor=\"middle\"";
/// Between a mark and its text.
const SPACE: f64 = 6.0;
const SWATCH: f64 = 11.0;
const GRADIENT_STEPS: u8 = 64;

impl Sheet {
    pub(super) fn legend(&mut self, Legend { title, entries }: &Legend) {
        let width = match entries {
            Entries::Groups(groups) => widest(groups.iter().map(|group| &group.1)),
            Entries::Gradient { ticks, .. } => widest(ticks.iter().map(|tick| &tick.1)),
        };
        let indent = SWATCH + SPACE;
        let width =
            (width + indent).max(widest([title].into_iter())).min((self.right - self.left) / 4.0);
        let (left, top) = (self.right - width, self.top + LINE + SPACE);
        self.right = left - LINE;
        self.group("legend", "", |sheet| {
            sheet.write(
                [left, sheet.top + SPACE],
                &format!("fill=\"{FAINT_INK}\""),
                &fit(title, width + 1.0),
            );
            match entries {
                Entries::Groups(groups) => {
                    let step = (LINE + 3.0).min((sheet.bottom - top) / groups.len() as f64);
                    for (index, (paint, name)) in groups.iter().enumerate() {
                        let y = top + index as f64 * step;
                        sheet.rectangle([left, y], [left + SWATCH, y + SWATCH], paint.colour());
                        sheet.write(
                            [left + indent, y + SWATCH / 2.0],
                            "",
                            &fit(name, width - indent + 1.0),
                        );
                    }
                }
                Entries::Gradient { ticks, .. } => {
                    let height = ((sheet.bottom - top) * 0.8).min(180.0);
                    let y = |place: f64| top + (1.0 - place) * height;
                    for place in
                        (0..GRADIENT_STEPS).map(|n| f64::from(n) / f64::from(GRADIENT_STEPS))
                    {
                        sheet.rectangle(
                            [left, top],
                            [left + SWATCH, y(place)],
                            Paint::Shade(place).colour(),
                        );
                    }
                    ticks
                        .iter()
                        .for_each(|(at, text)| sheet.write([left + indent, y(*at)], "", text));
                }
            }
        });
    }

    pub(super) fn axes(&mut self, [x, y]: &[Axis; 2]) {
        let longest = |axis: &Axis| widest(axis.ticks.iter().map(|tick| &tick.1));
        let (title_left, title_bottom) = (self.left + SPACE, self.bottom - SPACE);
        let beside = longest(y).min((self.right - self.left) / 4.0);
        self.left += LINE + 2.0 * SPACE + beside;
        self.right -= SPACE;
        // Names that would touch are slanted. Numbers can be thinned out instead.
        let room = (self.right - self.left) / x.ticks.len() as f64;
        let are_numbers = x.ticks.iter().all(|tick| tick.1.parse::<f64>().is_ok());
        let is_slanted = x.is_discrete && !are_numbers && longest(x) + SPACE > room;
        let below = longest(x).min((self.bottom - self.top) / 3.0);
        self.bottom -=
            LINE + 2.0 * SPACE + if is_slanted { 0.7 * below + SPACE } else { LINE - SPACE };

        let needed = if is_slanted { LINE - 3.0 } else { longest(x) + SPACE };
        self.group("x", if is_slanted { "text-anchor=\"end\"" } else { CENTRED }, |sheet| {
            for (place, text) in x.spaced(needed / (sheet.right - sheet.left)) {
                let ([left, bottom], top) =
                    (sheet.pixel([*place, 0.0]), sheet.pixel([*place, 1.0]));
                if !x.is_discrete {
                    sheet.line([left, bottom], top, GRID);
                }
                let y = bottom + 2.0 * SPACE - 1.0;
                match is_slanted {
                    true => sheet.write(
                        [left, y],
                        &format!("transform=\"rotate(-45 {left:.1} {y:.1})\""),
                        &fit(text, below + 1.0),
                    ),
                    false => sheet.write([left, y], "", text),
                }
            }
        });
        self.group("y", "text-anchor=\"end\"", |sheet| {
            for (place, text) in y.spaced((LINE - 3.0) / (sheet.bottom - sheet.top)) {
                let start = sheet.pixel([0.0, *place]);
                if !y.is_discrete {
                    sheet.line(start, sheet.pixel([1.0, *place]), GRID);
                }
                sheet.write([start[0] - SPACE, start[1]], "", &fit(text, beside + 1.0));
            }
        });
        self.line(self.pixel([0.0, 0.0]), self.pixel([1.0, 0.0]), "stroke=\"#999\"");
        let [across, up] = self.pixel([0.5, 0.5]);
        self.group("titles", &format!("{CENTRED} font-size=\"12\""), |sheet| {
            sheet.write([across, title_bottom], "", &fit(&x.title, sheet.right - sheet.left));
            let turned = format!("transform=\"rotate(-90 {title_left:.1} {up:.1})\"");
            sheet.write([title_left, up], &turned, &fit(&y.title, sheet.bottom - sheet.top));
        });
    }
}
