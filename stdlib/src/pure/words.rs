//! Cutting a text into words.

use rhaisin_value::{Text, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::text::GoesOn;

const MASKED_BYTES: usize = u64::BITS as usize;

/// No word spans a space, and most of what lies between two is plainly one. A mask of the other bytes
/// spares a loop for each word, whose end could not be predicted.
pub(super) fn words(text: &str, goes_on: GoesOn) -> Value {
    let (mut text, mut words) = (text.to_lowercase(), Vec::with_capacity(text.len() / 6));
    text.push(' ');
    let (mut start, mut is_plain) = (0, true);
    for (number, chunk) in
        text.as_bytes().chunks(MASKED_BYTES).enumerate().take_while(|_| goes_on())
    {
        let mut others = not_alphanumeric(chunk);
        while others != 0 {
            let end = number * MASKED_BYTES + others.trailing_zeros() as usize;
            others &= others - 1;
            if !text.as_bytes()[end].is_ascii_whitespace() {
                is_plain = false;
                continue;
            } else if !is_plain {
                let found = text[start..end].unicode_words();
                words.extend(found.take_while(|_| goes_on()).map(Value::from));
            } else if end > start {
                push_start(&mut words, &text[start..], end - start);
            }
            (start, is_plain) = (end + 1, true);
        }
    }
    words.into()
}

/// A bit for each byte, the first lowest. The product gathers eight flags in its top byte.
#[inline]
fn not_alphanumeric(chunk: &[u8]) -> u64 {
    let mut flags = [0; MASKED_BYTES];
    flags
        .iter_mut()
        .zip(chunk)
        .for_each(|(flag, byte)| *flag = (!byte.is_ascii_alphanumeric()).into());
    let bits =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |mask, flags| mask << 8 | bits(flags))
}

/// Copying a fixed length and cutting it short is quicker than copying just the word.
#[inline]
fn push_start(words: &mut Vec<Value>, text: &str, length: usize) {
    let Some(longer) = text.get(..Text::INLINE_LIMIT).filter(|longer| length <= longer.len())
    else {
        return words.push(text[..length].into());
    };
    if let Value::Str(word) = words.push_mut(Value::Str(Text::inline(longer))) {
        word.truncate(length);
    }
}
