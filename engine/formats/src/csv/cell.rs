//! What one cell could mean.

use super::Decimal;

#[derive(Clone, Copy)]
pub(super) enum Cell {
    Empty,
    /// `NA` and its like: missing among numbers, and text among text.
    Missing,
    Bool(bool),
    Int(i64),
    /// Has a point, a comma or an exponent. At least one reading is there.
    Number {
        point: Option<Number>,
        comma: Option<Number>,
    },
    Text,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Number {
    Int(i64),
    Float(f64),
}

const MISSING: [&str; 5] = ["NA", "N/A", "#N/A", "null", "\\N"];

impl Cell {
    #[inline]
    pub(super) fn of(cell: &str) -> Self {
        let text = cell.trim_ascii();
        match text.parse() {
            Ok(_) if is_code(text) => Self::Text,
            Ok(n) => Self::Int(n),
            Err(_) if text.is_empty() => Self::Empty,
            Err(_) => Self::of_other(text),
        }
    }

    fn of_other(text: &str) -> Self {
        if let Some(plain) = untypeset(text) {
            return match Self::of(&plain) {
                number if number.is_number() => number,
                _ => Self::Text,
            };
        }
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        if is("true") || is("false") {
            return Self::Bool(is("true"));
        } else if MISSING.into_iter().any(is) {
            return Self::Missing;
        } else if is_code(text) {
            return Self::Text;
        }
        match (number(text, Decimal::Point), number(text, Decimal::Comma)) {
            (None, None) => Self::Text,
            (point, comma) => Self::Number { point, comma },
        }
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self, Self::Int(_) | Self::Number { .. })
    }
}

/// The commonest kind of cell: digits that cannot overflow, with at most a minus.
#[inline(always)]
pub(super) fn short_integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if !(1..=18).contains(&digits.len()) || digits[0] == b'0' && digits.len() > 1 {
        return None;
    }
    let add =
        |n: i64, &digit: &u8| digit.is_ascii_digit().then(|| 10 * n + i64::from(digit - b'0'));
    digits.iter().try_fold(0, add).map(|n| if digits.len() < text.len() { -n } else { n })
}

/// The signs that group thousands whatever starts the fraction. A plain space is none, as it also
/// groups telephone numbers.
const GROUP_SIGNS: [char; 3] = ['\u{a0}', '\u{202f}', '’'];

/// The text without a typesetter's minus and groups, if it has any.
fn untypeset(text: &str) -> Option<String> {
    if text.is_ascii() {
        return None;
    }
    let signed = text.strip_prefix('−').map_or_else(|| text.to_owned(), |rest| format!("-{rest}"));
    let whole = signed.split(['.', ',']).next()?;
    let sign =
        GROUP_SIGNS.into_iter().find(|&sign| whole.contains(sign) && is_grouped(whole, sign));
    Some(signed.replace(sign.as_slice(), "")).filter(|plain| plain.is_ascii())
}

/// Whether text is a number with a currency, a percent sign or an accountant's minus.
pub(super) fn is_dressed_number(text: &str) -> bool {
    let bare = text.trim_matches(['$', '€', '£', '¥', '%', '(', ')', '-', ' ', '\u{a0}']);
    bare.len() < text.trim().len() && Cell::of(bare).is_number()
}

/// Digits that a number would not give back: `007`, or a telephone's `+4930123456`.
#[inline]
pub(super) fn is_code(text: &str) -> bool {
    match text.as_bytes() {
        [b'0', b'0'..=b'9', ..] | [b'-' | b'+', b'0', b'0'..=b'9', ..] => true,
        [b'+', digits @ ..] => digits.len() >= 7 && digits.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

pub(super) fn number(text: &str, decimal: Decimal) -> Option<Number> {
    let (point, group) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    if decimal == Decimal::Point && !text.contains(group) {
        return plain_number(text);
    }
    let (whole, fraction) = text.split_at(text.find(point).unwrap_or(text.len()));
    if fraction.contains(group) || whole.contains(group) && !is_grouped(whole, group) {
        return None;
    }
    plain_number(&(whole.replace(group, "") + &fraction.replace(point, ".")))
}

/// Whole numbers that are too large are none, as a float would lose their last digits.
fn plain_number(text: &str) -> Option<Number> {
    match text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit()) {
        true => text.parse().ok().map(Number::Int),
        false => text.parse().ok().map(Number::Float),
    }
}

fn is_grouped(whole: &str, sign: char) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+']).split(sign);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
}
