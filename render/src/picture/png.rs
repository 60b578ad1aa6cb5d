//! A picture as pixels.

use std::sync::LazyLock;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};
use rhaisin_value::{Error, Result};
use unicode_segmentation::UnicodeSegmentation;

use super::Picture;
use super::labels::is_in_font;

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
        let tree =
            Tree::from_str(&self.svg_with(without_ligatures), &Options::default(), &resolvers)
                .map_err(fault)?;
        let [width, height] =
            [self.frame.width, self.frame.height].map(|n| (n as f32 * scale) as u32);
        let mut pixels = Pixmap::new(width, height).ok_or_else(|| fault("it has no area"))?;
        resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixels.as_mut());
        Ok(pixels)
    }
}

/// resvg mixes two fonts in a text only if both make as many glyphs of it, and it panics on spans that
/// name their own. So "fi" and the parts of an emoji, such as a flag's letters, are then kept apart.
fn without_ligatures(text: &str) -> String {
    const NON_JOINER: &str = "\u{200c}";
    if is_in_font(text) || text.graphemes(true).count() == 1 {
        return text.to_owned();
    }
    let apart = |c: char| match c {
        '\u{200d}' | '\u{fe0f}' | '\u{e0020}'..='\u{e007f}' => String::new(),
        'f' | '\u{1f000}'..='\u{1faff}' => format!("{c}{NON_JOINER}"),
        _ => c.to_string(),
    };
    let part = |part: &str| match part
        .contains(|c| matches!(c, 'f' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}'))
    {
        true => part.chars().map(apart).collect(),
        false => part.to_owned(),
    };
    text.graphemes(true).map(part).collect()
}

fn fault(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot draw the picture: {cause}"))
}
