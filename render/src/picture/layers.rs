//! Laying one picture over another, on axes that hold both.

use rhaisin_value::{Error, Result};

use super::scale::Scale;
use super::ticks::Labels;
use super::{Axis, Entries, Legend, Line, Marks, Paint, Panel, Patch, Picture, Point};

impl Picture {
    /// The frame is this picture's. A panel of one is repeated for each facet of the other.
    pub fn under(&self, upper: &Self) -> Result<Self> {
        let (Some(own), Some(other)) = (&self.axes, &upper.axes) else {
            return Err(Error::new(
                "a drawing of a graph has no axes to share with another picture",
            ));
        };
        let titles =
            |picture: &Self| Vec::from_iter(picture.panels.iter().map(|panel| panel.title.clone()));
        if self.is_horizontal != upper.is_horizontal {
            return Err(Error::new("one of the pictures is horizontal")
                .with_help("give both the same `horizontal`"));
        } else if [self, upper].iter().all(|own| own.panels.len() > 1)
            && titles(self) != titles(upper)
        {
            return Err(Error::new("the pictures have different facets"));
        }
        let axes = [shared(&own[0], &other[0], "x")?, shared(&own[1], &other[1], "y")?];
        let (mut both, mut upper) = (self.clone(), upper.clone());
        both.move_to(&axes);
        upper.move_to(&axes);
        both.share_colours(&mut upper, [&own[1].title, &other[1].title])?;

        let (count, notes) = (both.panels.len().max(upper.panels.len()), &mut both.frame.notes);
        both.panels = Vec::from_iter((0..count).map(|place| {
            let [below, above] =
                [&both.panels, &upper.panels].map(|panels| &panels[place % panels.len()]);
            Panel {
                title: below.title.clone().or(above.title.clone()),
                layers: [&below.layers[..], &above.layers].concat(),
            }
        }));
        notes.extend(Vec::from_iter(
            upper.frame.notes.into_iter().filter(|note| !notes.contains(note)),
        ));
        both.frame.title = both.frame.title.or(upper.frame.title);
        both.frame.height = both.frame.height.max(upper.frame.height);
        Ok(Self { axes: Some(axes), ..both })
    }

    fn move_to(&mut self, axes: &[Axis; 2]) {
        let Some(own) = self.axes.clone() else { return };
        let moved = |side: usize, place: f64| {
            let mut value = own[side].scale.value(place);
            if let (Some(old), Some(new)) = (own[side].names(), axes[side].names()) {
                let slot = (value.round().max(0.0) as usize).min(old.len().saturating_sub(1));
                value += new.iter().position(|name| Some(name) == old.get(slot)).unwrap_or(slot)
                    as f64
                    - slot as f64;
            }
            axes[side].scale.place(value)
        };
        let mut move_point = |point: &mut Point| *point = [moved(0, point[0]), moved(1, point[1])];
        for marks in self.all_marks() {
            marks.visit(&mut move_point, &mut |_| {});
            // The other picture may have the names in another order.
            let sort = |points: &mut Vec<Point>| points.sort_by(|a, b| a[0].total_cmp(&b[0]));
            match marks {
                Marks::Lines(lines) => lines.iter_mut().for_each(|line| sort(&mut line.points)),
                Marks::Areas { bands, .. } => bands
                    .iter_mut()
                    .flat_map(|band| [&mut band.top.points, &mut band.bottom])
                    .for_each(sort),
                _ => {}
            }
        }
    }

    /// Groups of one name get one colour. A picture without groups is one, named for its y.
    fn share_colours(&mut self, upper: &mut Self, titles: [&str; 2]) -> Result<()> {
        let has_gradient = |picture: &Self| {
            picture.legends.iter().any(|l| matches!(l.entries, Entries::Gradient { .. }))
        };
        if has_gradient(self) && has_gradient(upper) {
            return Err(Error::new(
                "both pictures have a gradient, and their shades would mean different things",
            ));
        } else if has_gradient(upper) {
            self.palette.stops.clone_from(&upper.palette.stops);
        }
        let ((title, mut groups), (other_title, others)) =
            (self.take_groups(titles[0]), upper.take_groups(titles[1]));
        let is_named = title.is_some() || other_title.is_some() || titles[0] != titles[1];
        let mut changes = Vec::new();
        for (paint, name) in others {
            let same = groups
                .iter()
                .find(|known| known.1 == name && other_title.is_some())
                .map(|known| known.0);
            let free = groups
                .iter()
                .filter(|known| known.0 != Paint::Grey)
                .count()
                .max(self.palette.groups.len());
            let new = same.unwrap_or(if paint == Paint::Grey { paint } else { Paint::Group(free) });
            if let (None, Paint::Group(old)) = (same, paint) {
                self.palette.groups.resize(free, None);
                self.palette.groups.push(upper.palette.groups.get(old).copied().flatten());
            }
            groups.extend(same.is_none().then_some((new, name)));
            changes.push((paint, new));
        }
        let mut repaint = |paint: &mut Paint| {
            *paint = changes.iter().find(|old| old.0 == *paint).map_or(*paint, |old| old.1)
        };
        upper.all_marks().for_each(|marks| marks.visit(&mut |_| {}, &mut repaint));
        let legend = Legend {
            title: title.or(other_title).unwrap_or_default(),
            entries: Entries::Groups(groups),
        };
        self.legends.splice(..0, is_named.then_some(legend));
        self.legends.append(&mut upper.legends);
        Ok(())
    }

    /// With the title of their legend, if they have one.
    fn take_groups(&mut self, name: &str) -> (Option<String>, Vec<(Paint, String)>) {
        match self.legends.first().cloned() {
            Some(Legend { title, entries: Entries::Groups(groups) }) => {
                self.legends.remove(0);
                (Some(title), groups)
            }
            Some(Legend { entries: Entries::Gradient { .. }, .. }) => (None, Vec::new()),
            _ => (None, vec![(Paint::Group(0), name.to_owned())]),
        }
    }

    fn all_marks(&mut self) -> impl Iterator<Item = &mut Marks> {
        self.panels.iter_mut().flat_map(|panel| &mut panel.layers)
    }
}

fn shared(own: &Axis, other: &Axis, side: &str) -> Result<Axis> {
    let title = match own.title.split(", ").any(|part| part.ends_with(&other.title)) {
        true => own.title.clone(),
        false if other.title.ends_with(&own.title) => own.title.clone(),
        false => format!("{}, {}", own.title, other.title),
    };
    let labels = match (&own.labels, &other.labels) {
        (Labels::Names(names), Labels::Names(more)) => {
            let more = more.iter().filter(|name| !names.contains(name));
            return Ok(Axis::of_names(&title, names.iter().chain(more).cloned().collect()));
        }
        _ if own.scale.is_logarithmic != other.scale.is_logarithmic => {
            return Err(Error::new(format!("only one of the pictures has a logarithmic `{side}`")));
        }
        (Labels::Numbers { are_whole: a }, Labels::Numbers { are_whole: b }) => {
            Labels::Numbers { are_whole: *a && *b }
        }
        (Labels::Times(_), Labels::Times(_))
        | (Labels::Percentages, Labels::Percentages | Labels::Numbers { .. }) => own.labels.clone(),
        _ => {
            return Err(Error::new(format!(
                "the pictures have different kinds of values along `{side}`"
            ))
            .with_help(
                "both must have numbers, times or names; bars and boxes take each value for a name",
            ));
        }
    };
    let scale =
        Scale::tight([own.scale.range(), other.scale.range()].concat(), own.scale.is_logarithmic);
    Ok(Axis { title, scale, labels })
}

impl Marks {
    fn visit(&mut self, point: &mut impl FnMut(&mut Point), paint: &mut impl FnMut(&mut Paint)) {
        let mut mark = |points: &mut dyn Iterator<Item = &mut Point>, own: &mut Paint| {
            points.for_each(&mut *point);
            paint(own);
        };
        let mut patch =
            |Patch { from, to, paint }: &mut Patch| mark(&mut [from, to].into_iter(), paint);
        match self {
            Self::Bars(bars) => bars.iter_mut().for_each(|bar| patch(&mut bar.0)),
            Self::Bins(bins) => bins.iter_mut().for_each(patch),
            Self::Cells(cells) => cells.iter_mut().for_each(|cell| patch(&mut cell.0)),
            Self::Lines(lines) | Self::Trends(lines) => {
                lines
                    .iter_mut()
                    .for_each(|Line { points, paint }| mark(&mut points.iter_mut(), paint));
            }
            Self::Areas { bands, .. } => bands.iter_mut().for_each(|band| {
                mark(&mut band.top.points.iter_mut().chain(&mut band.bottom), &mut band.top.paint);
            }),
            Self::Dots(dots) | Self::Network { dots, .. } => {
                dots.iter_mut()
                    .for_each(|dot| mark(&mut [&mut dot.at].into_iter(), &mut dot.paint));
            }
            Self::Boxes(boxes) => boxes.iter_mut().for_each(|own| {
                let points = [&mut own.body.from, &mut own.body.to, &mut own.median].into_iter();
                mark(
                    &mut points.chain(&mut own.whiskers).chain(&mut own.outliers),
                    &mut own.body.paint,
                );
            }),
        }
    }
}
