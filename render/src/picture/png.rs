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
        self.pixmap(DENSITY)?.encode_png().map_err(fault)
    }

    /// The red, green, blue and alpha of each pixel at about so many to a row, and just how many.
    pub fn pixels(&self, width: usize) -> Result<(Vec<u8>, usize)> {
        let pixels = self.pixmap(width as f32 / self.frame.width as f32)?;
        Ok((pixels.data().to_vec(), pixels.width() as usize))
    }

    fn pixmap(&self, scale: f32) -> Result<Pixmap> {
        let resolvers = Resolvers { font: &*FONTS, ..Resolvers::default() };
        let tree = Tree::from_str(&self.svg(), &Options::default(), &resolvers).map_err(fault)?;
        let [width, height] =
            [self.frame.width, self.frame.height].map(|n| (n as f32 * scale) as u32);
        let mut pixels = Pixmap::new(width, height).ok_or_else(|| fault("it has no area"))?;
        resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixels.as_mut());
        Ok(pixels)
    }
}

fn fault(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot draw the picture: {cause}"))
}
