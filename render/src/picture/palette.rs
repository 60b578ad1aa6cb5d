//! The colours of a picture.

use colorous::{Color, TABLEAU10, VIRIDIS};
use rhaisin_value::{Error, Result};

/// Tableau's tenth colour is a grey. Each of these is as far as can be from all before it.
const FURTHER: [u32; 9] =
    [0x332288, 0x004433, 0xbb88ff, 0xaa1177, 0x00eeaa, 0x555500, 0x662200, 0x662244, 0xcccc88];
const HUES: usize = 9;
pub(super) const COLOURS: usize = HUES + FURTHER.len();

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Paint {
    Group(usize),
    /// A place on the gradient, from 0 to 1.
    Shade(f64),
    /// For what has no value, or no colour of its own.
    Grey,
}

/// The colours that a script asks for.
#[derive(Clone, Default)]
pub struct Colors {
    /// Those of the groups in their order, or the stops of a gradient.
    pub(super) listed: Vec<Color>,
    pub(super) named: Vec<(String, Color)>,
}

impl Colors {
    /// Adds a colour as CSS writes it, for the group of a name or else for the next.
    pub fn add(&mut self, name: Option<&str>, colour: &str) -> Result<()> {
        let svgtypes::Color { red: r, green: g, blue: b, .. } = colour.parse().map_err(|_| {
            Error::new(format!("there is no colour {colour:?}"))
                .with_help("a colour is written as \"teal\" or \"#008080\"")
        })?;
        match name {
            Some(name) => self.named.push((name.to_owned(), Color { r, g, b })),
            None => self.listed.push(Color { r, g, b }),
        }
        Ok(())
    }
}

#[derive(Clone, Default)]
pub(super) struct Palette {
    /// Those of the groups that do not have the usual one.
    pub(super) groups: Vec<Option<Color>>,
    pub(super) stops: Vec<Color>,
}

impl Palette {
    /// `names` has that of each group.
    pub(super) fn new(given: &Colors, names: &[&str]) -> Result<Self> {
        let mut groups = Vec::from_iter(given.listed.iter().copied().map(Some));
        groups.resize(names.len().max(1), None);
        for (name, colour) in &given.named {
            let group = names.iter().position(|known| known == name).ok_or_else(|| {
                Error::new(format!("`colors` names {name:?}, which is no group of `color`"))
            })?;
            groups[group] = Some(*colour);
        }
        let white = (given.listed.len() == 1).then_some(Color { r: 245, g: 245, b: 245 });
        Ok(Self { groups, stops: white.into_iter().chain(given.listed.iter().copied()).collect() })
    }

    pub(super) fn colour(&self, paint: Paint) -> Color {
        match paint {
            Paint::Group(index) if let Some(&Some(given)) = self.groups.get(index) => given,
            Paint::Group(index) => match index % COLOURS {
                index @ ..HUES => TABLEAU10[index],
                index => {
                    let [_, r, g, b] = FURTHER[index - HUES].to_be_bytes();
                    Color { r, g, b }
                }
            },
            Paint::Shade(place) if self.stops.is_empty() => VIRIDIS.eval_continuous(place),
            Paint::Shade(place) => {
                let place = place.clamp(0.0, 1.0) * (self.stops.len() - 1) as f64;
                let [from, to] = [place.floor(), place.ceil()]
                    .map(|stop| self.stops[stop as usize].into_array());
                let mix = |part: usize| {
                    f64::from(from[part]) * (1.0 - place.fract())
                        + f64::from(to[part]) * place.fract()
                };
                let [r, g, b] = [0, 1, 2].map(|part| mix(part).round() as u8);
                Color { r, g, b }
            }
            Paint::Grey => Color { r: 190, g: 190, b: 190 },
        }
    }

    /// Whether text on it should be white.
    pub(super) fn is_dark(&self, paint: Paint) -> bool {
        let Color { r, g, b } = self.colour(paint);
        3 * u32::from(r) + 6 * u32::from(g) + u32::from(b) < 1400
    }
}
