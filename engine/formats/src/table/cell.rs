//! What one cell could mean.

use crate::Decimal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Int(i64),
    Float(f64),
}

const MISSING: [&str; 5] = ["NA", "N/A", "#N/A", "null", "\\N"];

/// Among text only the usual spellings count, as `Na` is sodium and `Null` a name.
#[inline]
pub(crate) fn is_missing_text(text: &str) -> bool {
    matches!(text, "NA" | "N/A" | "n/a" | "#N/A" | "null" | "NULL" | "\\N")
}

impl Cell {
    #[inline]
    pub(crate) fn of(cell: &str) -> Self {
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

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Int(_) | Self::Number { .. })
    }
}

/// The commonest kind of cell: digits that cannot overflow, with at most a minus. The cell is the end
/// of `text` from `start` on.
#[inline(always)]
pub(crate) fn short_integer(text: &[u8], start: usize) -> Option<i64> {
    let is_negative = *text.get(start)? == b'-';
    let digits = &text[start + usize::from(is_negative)..];
    if (*digits.first()? == b'0') & (digits.len() > 1) {
        return None;
    }
    let number = match text.last_chunk() {
        Some(word) if digits.len() <= 8 => last_digits(*word, digits.len())?,
        _ if digits.len() <= 18 => digits.iter().try_fold(0, add_digit)?,
        _ => return None,
    };
    Some(if is_negative { -number } else { number })
}

#[inline(always)]
fn add_digit(number: i64, digit: &u8) -> Option<i64> {
    digit.is_ascii_digit().then(|| number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')))
}

/// The number that the last few of eight bytes spell. A loop would be mispredicted at each length.
#[inline(always)]
fn last_digits(bytes: [u8; 8], count: usize) -> Option<i64> {
    const EACH: u64 = u64::MAX / 255;
    let digits = (u64::from_le_bytes(bytes) ^ (EACH * 0x30)) & (u64::MAX << (64 - 8 * count));
    if (digits | digits.wrapping_add(EACH * 0x76)) & (EACH * 0x80) != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}

/// The next commonest: digits on both sides of a point. It gives what [`Cell::of`] would, with the
/// number.
#[inline(always)]
pub(crate) fn plain_fraction(cell: &[u8]) -> Option<(Cell, f64)> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    let (whole, fraction) = digits.split_at(digits.iter().position(|&byte| byte == b'.')?);
    let (fraction, starts_with_zero) = (&fraction[1..], *whole.first()? == b'0');
    if fraction.is_empty() || starts_with_zero && whole.len() > 1 {
        return None;
    }
    if digits.len() > POWERS.len() {
        // With so many digits, its point cannot be one that groups thousands.
        let is_plain = whole[0].is_ascii_digit() && fraction[0].is_ascii_digit();
        let number = fast_float2::parse(cell).ok().filter(|_| is_plain)?;
        return Some((Cell::Number { point: Some(Number::Float(number)), comma: None }, number));
    }
    let units = fraction.iter().try_fold(whole.iter().try_fold(0, add_digit)?, add_digit)?;
    let sign = if digits.len() < cell.len() { -1 } else { 1 };
    // Both are exact, so the quotient is rounded once.
    let number = sign as f64 * (units as f64 / POWERS[fraction.len()]);
    let may_group = fraction.len() == 3 && whole.len() <= 3 && !starts_with_zero;
    let comma = may_group.then(|| Number::Int(sign * units));
    Some((Cell::Number { point: Some(Number::Float(number)), comma }, number))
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

/// Digits that a number would not give back: `007`, or a telephone's `+4930123456`.
#[inline]
pub(crate) fn is_code(text: &str) -> bool {
    match text.as_bytes() {
        [b'0', b'0'..=b'9', ..] | [b'-' | b'+', b'0', b'0'..=b'9', ..] => true,
        [b'+', digits @ ..] => digits.len() >= 7 && digits.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

pub(crate) fn number(text: &str, decimal: Decimal) -> Option<Number> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_ways_agree_with_the_general_one() {
        let (mut rng, mut found) = (fastrand::Rng::with_seed(1), [0; 2]);
        for _ in 0..50_000 {
            let (start, alphabet) = (rng.usize(..10), b"00112345678901234567899..-/:,");
            let text: Vec<u8> = (0..start + rng.usize(..22))
                .map(|_| alphabet[rng.usize(..alphabet.len())])
                .collect();
            let general = Cell::of(str::from_utf8(&text[start..]).unwrap());
            let quick = [
                short_integer(&text, start).map(Cell::Int),
                plain_fraction(&text[start..]).map(|f| f.0),
            ];
            for (quick, found) in quick.into_iter().zip(&mut found) {
                *found += usize::from(quick.is_some());
                assert!(quick.is_none_or(|quick| quick == general), "{quick:?} is {general:?}");
            }
        }
        assert!(found.iter().all(|&count| count > 1000), "{found:?}");
    }
}
