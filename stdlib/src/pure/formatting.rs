//! `format`, which follows Python's format specification mini-language.

use rhaisin_value::{Error, Result, Value};

use super::{as_text, expected};
use crate::{Function, Group};

/// Neither a width nor a precision may be larger.
const MAX_SIZE: usize = 1000;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::pure(Group::Text, "format", |value, given| Ok(Spec::parse(&as_text(&given[0])?)?.apply(value)?.into()))
            .takes(&["x", "spec"])
            .passes_nulls(1)
            .summary("A number or a text, written by one of Python's format specifications.")
            .example(r#"[format(1234.5, ",.2f"), format(0.256, ".1%"), format(7, "03d"), format("a", ">3")]"#, r#"["1,234.50", "25.6%", "007", "  a"]"#),
    ]
}

struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    /// Whether a negative number that rounds to zero loses its sign.
    has_plain_zero: bool,
    is_alternate: bool,
    pads_with_zeros: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
}

impl Spec {
    fn parse(text: &str) -> Result<Self> {
        fn take(rest: &mut &str, choices: &str) -> Option<char> {
            let first = rest.chars().next().filter(|&c| choices.contains(c))?;
            *rest = &rest[first.len_utf8()..];
            Some(first)
        }
        let size = |rest: &mut &str| {
            let digits = std::iter::from_fn(|| take(rest, "0123456789")?.to_digit(10));
            digits.fold(None, |size: Option<usize>, digit| {
                Some((10 * size.unwrap_or(0) + digit as usize).min(MAX_SIZE + 1))
            })
        };
        let fill =
            text.chars().next().filter(|_| text.chars().nth(1).is_some_and(|c| "<>=^".contains(c)));
        let rest = &mut &text[fill.map_or(0, char::len_utf8)..];
        let spec = Self {
            fill,
            align: take(rest, "<>=^"),
            sign: take(rest, "+- "),
            has_plain_zero: take(rest, "z").is_some(),
            is_alternate: take(rest, "#").is_some(),
            pads_with_zeros: take(rest, "0").is_some(),
            width: size(rest).unwrap_or(0),
            grouping: take(rest, ",_"),
            precision: take(rest, ".").map(|_| size(rest).unwrap_or(usize::MAX)),
            kind: take(rest, "bdeEfFgGosxX%"),
        };
        if rest.is_empty() && spec.width.max(spec.precision.unwrap_or(0)) <= MAX_SIZE {
            return Ok(spec);
        }
        Err(Error::new(format!("{text:?} is no format specification")).with_help(format!(
            "write one such as \",.2f\", \".1%\" or \">10\", with sizes up to {MAX_SIZE}; `format_time` writes times"
        )))
    }

    fn apply(&self, value: &Value) -> Result<String> {
        let (is_negative, digits) = match (value, self.kind) {
            (&Value::Int(n), None | Some('b' | 'd' | 'o' | 'x' | 'X'))
                if self.precision.is_none() =>
            {
                (n < 0, self.integer(n.unsigned_abs()))
            }
            (Value::Int(_), None)
            | (Value::Int(_) | Value::Float(_), Some('b' | 'd' | 'o' | 's' | 'x' | 'X')) => {
                return Err(expected("a value that suits the format", value)
                    .with_help("`\".0f\"` writes any number without decimals"));
            }
            _ if let Some(x) = value.as_number() => {
                let digits = self.float(x.abs());
                let is_zero = x.is_finite()
                    && !digits
                        .bytes()
                        .take_while(|byte| !b"eE".contains(byte))
                        .any(|byte| (b'1'..=b'9').contains(&byte));
                (x.is_sign_negative() && !x.is_nan() && !(self.has_plain_zero && is_zero), digits)
            }
            (Value::Str(_) | Value::Char(_) | Value::Bool(_), None | Some('s'))
                if self.sign.or(self.grouping).is_none() =>
            {
                let text =
                    as_text(value).map_or_else(|_| value.to_string(), |text| text.to_string());
                return Ok(self.pad(
                    "",
                    text.chars().take(self.precision.unwrap_or(usize::MAX)).collect(),
                    '<',
                ));
            }
            _ => return Err(expected("a number", value)),
        };
        let mut prefix = String::from_iter(if is_negative {
            Some('-')
        } else {
            self.sign.filter(|&sign| sign != '-')
        });
        let radix = self.kind.filter(|kind| "boxX".contains(*kind));
        prefix.extend(
            radix.filter(|_| self.is_alternate).map(|kind| ['0', kind]).into_iter().flatten(),
        );
        let align = if self.pads_with_zeros { '=' } else { '>' };
        let fills_digits = self.fill() == '0' && self.align.unwrap_or(align) == '=';
        let least = if fills_digits { self.width.saturating_sub(prefix.len()) } else { 0 };
        Ok(self.pad(&prefix, self.grouped(digits, radix.is_some(), least), align))
    }

    fn integer(&self, n: u64) -> String {
        match self.kind {
            Some('b') => format!("{n:b}"),
            Some('o') => format!("{n:o}"),
            Some('x') => format!("{n:x}"),
            Some('X') => format!("{n:X}"),
            _ => n.to_string(),
        }
    }

    fn float(&self, x: f64) -> String {
        let (decimals, is_percent) = (self.precision.unwrap_or(6), self.kind == Some('%'));
        let x = if is_percent { 100.0 * x } else { x };
        let (mut digits, exponent) = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            _ if !x.is_finite() => (if x.is_nan() { "nan" } else { "inf" }.to_owned(), None),
            Some('f' | '%') => (format!("{x:.decimals$}"), None),
            Some('e') => scientific(x, Some(decimals)),
            _ => self.general(x),
        };
        if self.is_alternate && x.is_finite() && !digits.contains('.') {
            digits.push('.');
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        digits.extend(is_percent.then_some('%'));
        if self.kind.is_some_and(|kind| kind.is_uppercase()) {
            digits.to_uppercase()
        } else {
            digits
        }
    }

    /// The kind `g`, or none. Either has an exponent only if the number is very large or small.
    fn general(&self, x: f64) -> (String, Option<i32>) {
        let significant = self.precision.or(self.kind.and(Some(6))).map(|digits| digits.max(1));
        let (mut digits, mut exponent) = scientific(x, significant.map(|digits| digits - 1));
        let end = significant.map_or(16, |digits| digits as i32 - i32::from(self.kind.is_none()));
        if let Some(power) = exponent.take_if(|power| (-4..end).contains(power)) {
            digits = significant
                .map_or(x.to_string(), |all| format!("{x:.*}", (all as i32 - 1 - power) as usize));
        }
        if digits.contains('.') && !self.is_alternate {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        if self.kind.is_none() && exponent.is_none() && !digits.contains('.') {
            digits.push_str(".0");
        }
        (digits, exponent)
    }

    /// Zeros that fill the number up to `least` characters are grouped too.
    fn grouped(&self, digits: String, has_radix: bool, least: usize) -> String {
        let length = if has_radix {
            digits.len()
        } else {
            digits.bytes().take_while(u8::is_ascii_digit).count()
        };
        let Some(separator) = self.grouping.filter(|_| length > 0) else { return digits };
        let ((whole, rest), size) = (digits.split_at(length), if has_radix { 4 } else { 3 });
        let mut reversed = String::new();
        for (place, digit) in whole.chars().rev().chain(std::iter::repeat('0')).enumerate() {
            if place >= length && reversed.len() + rest.len() >= least {
                break;
            }
            reversed.extend(
                (place > 0 && place % size == 0).then_some(separator).into_iter().chain([digit]),
            );
        }
        reversed.chars().rev().chain(rest.chars()).collect()
    }

    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.pads_with_zeros { '0' } else { ' ' })
    }

    fn pad(&self, prefix: &str, body: String, usual: char) -> String {
        let room = self.width.saturating_sub(prefix.len() + body.chars().count());
        let [before, between, after] = match self.align.unwrap_or(usual) {
            '<' => [0, 0, room],
            '^' => [room / 2, 0, room - room / 2],
            '=' => [0, room, 0],
            _ => [room, 0, 0],
        }
        .map(|count| String::from_iter(std::iter::repeat_n(self.fill(), count)));
        format!("{before}{prefix}{between}{body}{after}")
    }
}

/// The digits and the exponent. Without a number of decimals, as many are given as the float needs.
fn scientific(x: f64, decimals: Option<usize>) -> (String, Option<i32>) {
    let text = decimals.map_or_else(|| format!("{x:e}"), |decimals| format!("{x:.decimals$e}"));
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.to_owned(), exponent.parse().ok())
}
