//! `plot` and `draw`, and the picture that they give.

mod columns;
mod data;
mod documents;
mod draw;
mod plot;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_formats::Output;
use rhaisin_render::picture::Frame;
use rhaisin_value::{Error, Result};

use crate::errors::to_rhai;
use crate::registry::{Argument, Call};
use crate::rows::PRINTED_WIDTH;
use crate::{Function, Group, Parameter};

pub(crate) type Picture = Arc<rhaisin_render::picture::Picture>;

const TITLE: Parameter = Parameter::new("title", "()", "What to write above it.");
const DISCRETE: Parameter = Parameter::new(
    "discrete",
    "()",
    "Whether numbers in `color` name groups, or are shaded along a gradient. Unless this is given,
    whole numbers with up to 10 values are groups.",
);
const SIDE: &str = "In pixels, from 200 to 4,000.";
const WIDTH: Parameter = Parameter::new("width", "640", SIDE);
const SIDES: std::ops::RangeInclusive<usize> = 200..=4000;

pub(crate) fn functions() -> Vec<Function> {
    let save = Function::new(Group::Picture, "save", save)
        .takes(&["path"])
        .summary("Writes the picture as PNG or SVG, by the path's ending.")
        .details("The file is replaced atomically. A PNG has twice the picture's width in pixels.")
        .example("plot([1, 4, 9]).save(\"squares.svg\");\nread_lines(\"squares.svg\").get(0).starts_with(\"<svg\")", "true");
    [plot::function(), draw::function()]
        .into_iter()
        .chain(documents::functions())
        .chain([save])
        .collect()
}

pub(crate) fn install(module: &mut Module) {
    module.set_custom_type::<Picture>("Picture");
    documents::install(module);
    FuncRegistration::new("+").set_into_module(module, |lower: Picture, upper: Picture| {
        lower.under(&upper).map(Arc::new).map_err(|error| to_rhai(error, "+"))
    });
    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name)
            .set_into_module(module, |picture: &mut Picture| picture.text(PRINTED_WIDTH, false));
    }
}

impl Argument for Picture {
    const EXPECTED: &'static str = "a picture from `plot` or `draw`";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|picture| picture.clone())
    }
}

fn save(call: &Call) -> Result<Dynamic> {
    let (picture, path) = (call.receiver::<Picture>()?, call.get::<String>("path")?);
    let bytes = match Path::new(&path).extension().map(|ending| ending.to_ascii_lowercase()) {
        Some(ending) if ending == "png" => picture.png()?,
        Some(ending) if ending == "svg" => picture.svg().into_bytes(),
        _ => return Err(Error::new(format!("{path:?} must end in `.png` or `.svg`"))),
    };
    let mut file = Output::create(&path)?;
    file.write_all(&bytes)?;
    file.commit().map(Dynamic::from)
}

/// `height` serves where the call gives none.
fn frame(call: &Call, height: usize) -> Result<Frame> {
    let height =
        if call.dynamic("height").is_unit() { height } else { call.within("height", SIDES)? };
    Ok(Frame {
        title: call.get("title")?,
        notes: Vec::new(),
        width: call.within("width", SIDES)?,
        height,
    })
}
