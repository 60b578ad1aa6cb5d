//! Numbers as people write them.

use crate::Text;

/// Takes signs of currency, groups of thousands, `%`, and brackets or a last `-` for a negative amount.
pub fn parse_number(text: &str, decimal: Option<char>) -> Option<f64> {
    let is_ornament =
        |c: char| c.is_whitespace() || matches!(c, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20c0}');
    let mut text = text.trim_matches(is_ornament);
    let bracketed =
        text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or(text.strip_suffix('-'));
    let is_negative = bracketed.is_some() || text.starts_with(['-', '−']);
    text =
        bracketed.or(text.strip_prefix(['-', '−', '+'])).unwrap_or(text).trim_matches(is_ornament);
    let percent = text.strip_suffix('%').map(str::trim_end);
    let text = percent.unwrap_or(text);
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let sign = decimal.unwrap_or_else(|| likely_decimal_sign(digits));
    let (whole, fraction) = digits.split_once(sign).unwrap_or((digits, ""));
    let mut plain = Text::from(if is_negative { "-" } else { "" });
    let mut groups =
        whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).enumerate().peekable();
    while let Some((place, group)) = groups.next() {
        // In India, the groups before the last have two digits.
        let lengths = match (place, groups.peek()) {
            (0, None) => 0..=usize::MAX,
            (0, _) => 1..=3,
            (_, Some(_)) => 2..=3,
            _ => 3..=3,
        };
        lengths.contains(&group.len()).then(|| plain.push_str(group))?;
    }
    let are_digits = plain[usize::from(is_negative)..]
        .bytes()
        .chain(fraction.bytes())
        .all(|byte| byte.is_ascii_digit());
    plain.push('.');
    plain.push_str(fraction);
    // Moving the point keeps a percentage as exact as its digits.
    match exponent.parse::<i32>().ok()?.saturating_sub(if percent.is_some() { 2 } else { 0 }) {
        0 => {}
        exponent => plain.push_str(&format!("e{exponent}")),
    }
    plain.parse().ok().filter(|_| are_digits)
}

fn likely_decimal_sign(digits: &str) -> char {
    let is_repeated = |sign| digits.find(sign) != digits.rfind(sign);
    match (digits.rfind(','), digits.rfind('.')) {
        (Some(comma), Some(point)) if comma > point => ',',
        (Some(comma), None)
            if !is_repeated(',')
                && (digits.len() - comma != 4
                    || !(1..=3).contains(&comma)
                    || digits.starts_with('0')) =>
        {
            ','
        }
        (None, Some(_)) if is_repeated('.') => ',',
        _ => '.',
    }
}
