//! Columns of text: as views, and as codes into a dictionary.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, StringViewArray, UInt32Array};

use super::select::gather;
use super::{Column, Data, TextBuilder};
use crate::{Numbering, first_rows};

/// A view holds a text of up to this many bytes itself.
pub(crate) const INLINE_BYTES: usize = 12;

/// With more different texts than one in so many rows, a dictionary does not pay.
const MIN_ROWS_PER_ENTRY: usize = 4;
const SAMPLED_ROWS: usize = 512;

/// Longer results are better made a few rows at a time.
const MAX_MAPPED_BYTES: usize = 8 * crate::BLOCK_BYTES;

/// The view of a text that fits in one: its length, then its bytes, then zeros. Two such texts are
/// equal just if their views are.
#[inline]
pub fn short_view(text: &str) -> Option<u128> {
    let (bytes, length) = (text.as_bytes(), text.len());
    // Two reads of a fixed size overlap, which spares a call to copy.
    let content: u128 = match length {
        0 => 0,
        1..4 => {
            let at = |place: usize| u32::from(bytes[place]) << (8 * place);
            (at(0) | at(length / 2) | at(length - 1)).into()
        }
        4..8 => {
            let ends = [bytes.first_chunk()?, bytes.last_chunk()?];
            let [first, last] = ends.map(|end| u64::from(u32::from_le_bytes(*end)));
            (first | last << (8 * (length - 4))).into()
        }
        8..=INLINE_BYTES => {
            let last = u64::from(u32::from_le_bytes(*bytes.last_chunk()?)) >> (8 * (12 - length));
            u128::from(u64::from_le_bytes(*bytes.first_chunk()?)) | u128::from(last) << 64
        }
        _ => return None,
    };
    Some(content << 32 | length as u128)
}

impl Column {
    /// Gives `None` if an entry is null, or a code names none.
    pub fn from_dictionary(codes: UInt32Array, entries: Arc<StringViewArray>) -> Option<Self> {
        let is_known = |code: u32| (code as usize) < entries.len();
        let greatest = codes.values().iter().fold(0, |most, &code| most.max(code));
        let are_known = is_known(greatest) || codes.iter().flatten().all(is_known);
        (are_known && entries.null_count() == 0)
            .then(|| Self::new(Data::Dictionary { codes, entries }))
    }

    /// A row's text where it lies. It is `None` for `()`, and in any other type of column.
    #[inline]
    pub fn text(&self, row: usize) -> Option<&str> {
        match self.data() {
            Data::Texts(texts) => texts.is_valid(row).then(|| texts.value(row)),
            Data::Dictionary { codes, entries } => {
                codes.is_valid(row).then(|| entries.value(codes.value(row) as usize))
            }
            _ => None,
        }
    }

    /// Whether the column is of a type whose values are all strings, and has no `()`.
    pub fn is_all_text(&self) -> bool {
        matches!(self.data(), Data::Texts(_) | Data::Dictionary { .. } | Data::Times(..))
            && self.validity().is_none()
    }

    /// The same values, held as a dictionary if they are texts that repeat often.
    pub fn with_dictionary(&self) -> Self {
        let Data::Texts(texts) = self.data() else { return self.clone() };
        let (mut numbering, mut codes) = (Numbering::default(), Vec::with_capacity(self.len()));
        let (sampled, most) = (self.len().min(SAMPLED_ROWS), self.len() / MIN_ROWS_PER_ENTRY);
        numbering.number_all(&self.slice(0..sampled), &mut codes);
        if numbering.len() > sampled * 3 / 4 {
            return self.clone();
        }
        numbering.number_all(&self.slice(sampled..self.len()), &mut codes);
        if numbering.len() > most {
            return self.clone();
        }
        let firsts = gather(texts, &first_rows(&codes, 0).into());
        let entries = firsts.as_string_view().iter().map(Option::unwrap_or_default);
        let entries = Arc::new(StringViewArray::from_iter_values(entries).gc());
        let codes = UInt32Array::new(codes.into(), texts.nulls().cloned());
        Self::new(Data::Dictionary { codes, entries })
    }

    /// The text that `write` makes of each, with `()` left as it is. Gives `None` if it fails, and
    /// for a column that does not hold texts.
    pub fn map_texts(
        &self,
        mut write: impl FnMut(&str, &mut String) -> Option<()>,
    ) -> Option<Self> {
        self.by_entry(|texts| {
            let (mut made, mut text) = (TextBuilder::with_capacity(texts.len()), String::new());
            let mut bytes = 0;
            for own in texts {
                let Some(own) = own else {
                    made.push_null();
                    continue;
                };
                text.clear();
                write(own, &mut text)?;
                bytes += text.len();
                (bytes <= MAX_MAPPED_BYTES).then_some(())?;
                made.push(&text);
            }
            Some(made.finish())
        })
    }

    /// What `work` makes of the texts, or if those are fewer, of the entries of their dictionary.
    pub fn by_entry(&self, work: impl FnOnce(&StringViewArray) -> Option<Self>) -> Option<Self> {
        match self.data() {
            Data::Texts(texts) => work(texts),
            Data::Dictionary { codes, entries }
                if !entries.is_empty() && entries.len() <= codes.len() =>
            {
                let made = work(entries)?;
                match made.data() {
                    Data::Texts(texts) if texts.null_count() == 0 => {
                        Self::from_dictionary(codes.clone(), Arc::new(texts.clone()))
                    }
                    data => data.array().map(|_| made.gather(codes)),
                }
            }
            Data::Dictionary { .. } => self.without_dictionary().by_entry(work),
            _ => None,
        }
    }

    /// The same values, with a view for each row.
    pub fn without_dictionary(&self) -> Self {
        let Data::Dictionary { codes, entries } = self.data() else { return self.clone() };
        gather(&**entries, codes).as_string_view().clone().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_views_are_arrows() {
        let text = "abcdefghijklm";
        for length in 0..=INLINE_BYTES {
            let arrows = StringViewArray::from_iter_values([&text[..length]]).views()[0];
            assert_eq!(short_view(&text[..length]), Some(arrows));
        }
        assert_eq!(short_view(text), None);
    }

    #[test]
    fn only_texts_that_repeat_get_a_dictionary() {
        let column = |different: usize| -> Column {
            let text =
                |row: usize| (row != 7).then(|| format!("a rather long {}", row % different));
            (0..1000).map(|row| text(row).into()).collect()
        };
        let spelled = |column: &Column| Vec::from_iter(column.iter().map(|v| v.to_string()));
        let encoded = column(10).with_dictionary();
        assert!(matches!(encoded.data(), Data::Dictionary { entries, .. } if entries.len() == 11));
        assert_eq!(spelled(&encoded), spelled(&column(10)));
        assert_eq!(spelled(&encoded.without_dictionary()), spelled(&column(10)));
        assert!(matches!(column(300).with_dictionary().data(), Data::Texts(_)));
    }
}
