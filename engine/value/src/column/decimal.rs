//! Decimals, which a column holds exactly and a script sees as floats.

use std::sync::OnceLock;

use arrow_array::{Array, Float64Array, Int64Array, StringViewArray};

use super::{Column, Data, all_valid};

/// Floats that are the nearest to some decimals. The digits that a float lacks stay for a file.
#[derive(Debug)]
pub struct WideDecimals {
    pub digits: StringViewArray,
    floats: OnceLock<Float64Array>,
}

/// A float keeps any number of up to 15 digits.
const MAX_UNITS: u64 = 999_999_999_999_999;
/// A float holds the powers of ten up to this one exactly.
const MAX_SCALE: u8 = 22;

impl WideDecimals {
    pub(crate) fn new(digits: StringViewArray) -> Self {
        Self { digits, floats: OnceLock::new() }
    }

    pub fn floats(&self) -> &Float64Array {
        self.floats.get_or_init(|| {
            let float = |text: Option<&str>| text.and_then(|text| text.parse().ok()).unwrap_or(0.0);
            Float64Array::new(self.digits.iter().map(float).collect(), self.digits.nulls().cloned())
        })
    }
}

impl Column {
    /// Gives `None` if a float would lose a digit of one of them.
    pub fn from_decimals(units: Int64Array, scale: u8) -> Option<Self> {
        let fits = all_valid(&units, |n| n.unsigned_abs() <= MAX_UNITS);
        (fits && scale <= MAX_SCALE).then(|| Self::new(Data::Decimals { units, scale }))
    }

    pub fn from_wide_decimals(digits: StringViewArray) -> Self {
        Self::new(Data::WideDecimals(WideDecimals::new(digits)))
    }

    /// The same values, with decimals held as floats.
    pub fn without_decimals(&self) -> Self {
        match self.data() {
            Data::Decimals { units, scale } => {
                let divisor = power_of_ten(*scale);
                let floats: Float64Array = units.unary(|units| units as f64 / divisor);
                floats.into()
            }
            Data::WideDecimals(wide) => wide.floats().clone().into(),
            _ => self.clone(),
        }
    }

    /// The same values, with floats held as wide decimals, so that they can join such.
    pub(super) fn with_wide_decimals(&self) -> Self {
        match (self.data(), self.without_decimals().data()) {
            (Data::Floats(_) | Data::Decimals { .. }, Data::Floats(floats)) => {
                Self::from_wide_decimals(floats.iter().map(|x| x.map(|x| x.to_string())).collect())
            }
            _ => self.clone(),
        }
    }
}

/// The divisor of [`Data::Decimals`].
pub fn power_of_ten(scale: u8) -> f64 {
    10_u128.pow(scale.into()) as f64
}
