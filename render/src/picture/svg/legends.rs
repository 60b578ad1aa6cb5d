//! Legends, which take their room from the right of the marks.

use super::{FAINT_INK, LINE, SPACE, Sheet, fit, widest};
use crate::picture::labels::{shortened, width};
use crate::picture::{Entries, Legend, Paint, Point};

const SWATCH: f64 = 12.0;
const INDENT: f64 = SWATCH + SPACE;
const GRADIENT_STEPS: u8 = 64;
const GRADIENT_HEIGHT: f64 = 180.0;
/// No legend takes more of the picture's width.
const MAX_SHARE: f64 = 0.36;

impl Sheet<'_> {
    pub(super) fn legends(&mut self) {
        let (legends, most) = (&self.picture.legends, MAX_SHARE * self.room.width());
        let mut height = self.room.height();
        // Sizes cannot be squeezed, so the others get what they leave.
        for legend in legends {
            height -= LINE
                + SPACE
                + if let Entries::Sizes(sizes) = &legend.entries {
                    sizes_height(sizes)
                } else {
                    0.0
                };
        }
        let height = height.max(LINE);
        let Some(needed) =
            legends.iter().map(|legend| legend_width(legend, height)).reduce(f64::max)
        else {
            return;
        };
        let (room, mut top) = (needed.min(most), self.room.top);
        let left = self.room.right - room;
        self.room.right = left - LINE;
        for Legend { title, entries } in legends {
            let class = if matches!(entries, Entries::Sizes(_)) { "sizes" } else { "legend" };
            self.group(class, "", |sheet| {
                sheet.write(
                    [left, top + SPACE],
                    &format!("fill=\"{FAINT_INK}\""),
                    &fit(title, room + 1.0),
                );
                let corner = [left, top + LINE + 2.0];
                top += LINE
                    + 2.0 * SPACE
                    + match entries {
                        Entries::Groups(groups) => sheet.swatches(groups, corner, [room, height]),
                        Entries::Gradient { ticks, .. } => {
                            sheet.gradient(ticks, corner, (0.85 * height).min(GRADIENT_HEIGHT))
                        }
                        Entries::Sizes(sizes) => sheet.sizes(sizes, corner),
                    };
            });
        }
    }

    /// In as many columns as their height needs. Each of these three gives the height that it took.
    fn swatches(
        &mut self,
        groups: &[(Paint, String)],
        [left, top]: Point,
        [room, height]: Point,
    ) -> f64 {
        let rows = ((height / LINE) as usize).max(1);
        let columns = groups.len().div_ceil(rows).min((room / (INDENT + 24.0)) as usize).max(1);
        let shown = if groups.len() > rows * columns { rows * columns - 1 } else { groups.len() };
        let step = (room + SPACE) / columns as f64;
        let corner = |place: usize| {
            [left + (place / rows) as f64 * step, top + (place % rows) as f64 * LINE]
        };
        let names =
            shortened(groups.iter().map(|group| &group.1), step - SPACE - INDENT + 1.0, width);
        for (place, (name, (paint, _))) in names.iter().zip(groups).take(shown).enumerate() {
            let [x, y] = corner(place);
            self.rectangle([x, y], [x + SWATCH, y + SWATCH], *paint);
            self.write([x + INDENT, y + SWATCH / 2.0], "", name);
        }
        if shown < groups.len() {
            let [x, y] = corner(shown);
            self.write([x, y + SWATCH / 2.0], "", &format!("+{}", groups.len() - shown));
        }
        groups.len().min(rows) as f64 * LINE
    }

    fn gradient(&mut self, ticks: &[(f64, String)], [left, top]: Point, height: f64) -> f64 {
        let y = |place: f64| top + SPACE + (1.0 - place) * height;
        for place in (0..GRADIENT_STEPS).map(|n| f64::from(n) / f64::from(GRADIENT_STEPS)) {
            self.rectangle([left, y(1.0)], [left + SWATCH, y(place)], Paint::Shade(place));
        }
        let stride = crate::picture::scale::stride(ticks, (LINE - 3.0) / height);
        ticks
            .iter()
            .step_by(stride)
            .for_each(|(at, text)| self.write([left + INDENT, y(*at)], "", text));
        height + SPACE
    }

    fn sizes(&mut self, sizes: &[(f64, String)], [left, mut top]: Point) -> f64 {
        let largest = sizes.last().map_or(0.0, |size| size.0);
        for (radius, text) in sizes {
            let middle = top + row_height(*radius) / 2.0;
            self.circle([left + largest, middle], *radius, Paint::Grey);
            self.write([left + 2.0 * largest + SPACE, middle], "", text);
            top += row_height(*radius);
        }
        sizes_height(sizes)
    }
}

fn legend_width(Legend { title, entries }: &Legend, height: f64) -> f64 {
    width(title).max(match entries {
        Entries::Groups(groups) => {
            let columns = groups.len().div_ceil(((height / LINE) as usize).max(1)) as f64;
            columns * (INDENT + widest(groups.iter().map(|group| &group.1)).max(24.0) + SPACE)
                - SPACE
        }
        Entries::Gradient { ticks, .. } => INDENT + widest(ticks.iter().map(|tick| &tick.1)),
        Entries::Sizes(sizes) => {
            2.0 * sizes.last().map_or(0.0, |size| size.0)
                + SPACE
                + widest(sizes.iter().map(|size| &size.1))
        }
    })
}

fn row_height(radius: f64) -> f64 {
    LINE.max(2.0 * radius + 3.0)
}

fn sizes_height(sizes: &[(f64, String)]) -> f64 {
    sizes.iter().map(|size| row_height(size.0)).sum()
}
