//! Distances on the Earth.

use rhaisin_value::{Result, Value};

use super::expected;
use crate::{Function, Group};

/// The mean radius, as the International Union of Geodesy and Geophysics gives it.
const EARTH_KM: f64 = 6371.0088;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::pure(Group::Numbers, "haversine", |a, b| {
            Ok(haversine(point(a)?, point(&b[0])?).into())
        })
        .takes(&["a", "b"])
        .passes_nulls(2)
        .summary("The kilometres between two points `[lon, lat]`.")
        .details("It takes the Earth for a sphere, which is right to about 0.5%.")
        .example("haversine([10.75, 59.91], [-0.13, 51.51]).round()", "1153"),
    ]
}

fn haversine([lon_a, lat_a]: [f64; 2], [lon_b, lat_b]: [f64; 2]) -> f64 {
    let half_versine = |angle: f64| (angle / 2.0).sin().powi(2);
    let share =
        half_versine(lat_b - lat_a) + lat_a.cos() * lat_b.cos() * half_versine(lon_b - lon_a);
    2.0 * EARTH_KM * share.sqrt().clamp(0.0, 1.0).asin()
}

/// In radians.
fn point(value: &Value) -> Result<[f64; 2]> {
    let degrees = value.as_pair().and_then(|(lon, lat)| lon.as_number().zip(lat.as_number()));
    match degrees {
        Some((_, lat)) if lat.abs() > 90.0 => Err(expected("a latitude from -90 to 90", value)
            .with_help("a point is `[lon, lat]`, longitude first")),
        Some((lon, lat)) => Ok([lon.to_radians(), lat.to_radians()]),
        None => Err(expected("a point `[lon, lat]`", value)),
    }
}
