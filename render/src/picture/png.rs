//! A picture as pixels.

use std::sync::LazyLock;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};
use rhaisin_value::{Error, Result};

use super::Picture;

/// Each side has this many times the pixels that it is shown with, for dense screens.
const DENSITY: f32 = 2.0;

/// Our own font comes first, so that a picture is the same everywhere. The system's fonts have the
/// scripts that it lacks.
static FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| FontdbResolver::new(fonts));

fn fonts() -> fontdb::Database {
    let mut fonts = fontdb::Database::new();
    fonts.load_font_data(dejavu::sans::regular().to_vec());
    fonts.load_system_fonts();
    fonts
}

impl Picture {
    pub fn png(&self) -> Result<Vec<u8>> {
        let fault =
            |cause: &dyn std::fmt::Display| Error::new(format!("cannot draw the picture: {cause}"));
        let resolvers = Resolvers { font: &*FONTS, ..Resolvers::default() };
        let tree =
            Tree::from_str(&self.svg(), &Options::default(), &resolvers).map_err(|e| fault(&e))?;
        let [width, height] =
            [self.frame.width, self.frame.height].map(|n| (n as f32 * DENSITY) as u32);
        let mut pixels = Pixmap::new(width, height).ok_or_else(|| fault(&"it has no area"))?;
        resvg::render(&tree, Transform::from_scale(DENSITY, DENSITY), &mut pixels.as_mut());
        pixels.encode_png().map_err(|error| fault(&error))
    }
}
