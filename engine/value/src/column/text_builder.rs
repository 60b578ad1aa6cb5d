//! Collecting texts as views. Arrow's builder reads each short text back just after copying it, which
//! stalls the processor.

use arrow_array::StringViewArray;
use arrow_array::builder::make_view;
use arrow_buffer::Buffer;

use super::Column;
use super::scalars::Scalars;
use super::text::INLINE_BYTES;

/// Each buffer of long texts has twice the room of the last, within these bounds.
const MIN_BUFFER_BYTES: usize = 16 << 10;
const MAX_BUFFER_BYTES: usize = 2 << 20;

pub struct TextBuilder {
    views: Scalars<u128>,
    full: Vec<Buffer>,
    buffer: Vec<u8>,
}

impl TextBuilder {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { views: Scalars::new(0, capacity), full: Vec::new(), buffer: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.views.values.len()
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        if text.len() > INLINE_BYTES {
            return self.push_long(text.as_bytes());
        }
        let row = self.views.values.len();
        self.views.values.push(text.len() as u128);
        bytemuck::bytes_of_mut(&mut self.views.values[row])[size_of::<u32>()..][..text.len()]
            .copy_from_slice(text.as_bytes());
    }

    fn push_long(&mut self, text: &[u8]) {
        assert!(u32::try_from(text.len()).is_ok());
        if text.len() > self.buffer.capacity() - self.buffer.len() {
            let room = (2 * self.buffer.capacity()).clamp(MIN_BUFFER_BYTES, MAX_BUFFER_BYTES);
            self.replace_buffer(room.max(text.len()));
        }
        self.views.values.push(make_view(text, self.full.len() as u32, self.buffer.len() as u32));
        self.buffer.extend_from_slice(text);
    }

    fn replace_buffer(&mut self, room: usize) {
        let old = std::mem::replace(&mut self.buffer, Vec::with_capacity(room));
        self.full.extend((!old.is_empty()).then(|| Buffer::from_vec(old)));
    }

    pub fn push_null(&mut self) {
        self.views.push_nulls(1);
    }

    pub fn finish(self) -> Column {
        self.into_array().into()
    }

    fn into_array(mut self) -> StringViewArray {
        self.replace_buffer(0);
        let (views, validity) = self.views.finish();
        // SAFETY: Each view was made from a whole `str`, which it holds itself or names in `full`, and
        // `validity` has a bit for each.
        #[allow(unsafe_code)]
        unsafe {
            StringViewArray::new_unchecked(views.into(), self.full.into(), validity)
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::Array;

    use super::*;

    #[test]
    fn arrow_accepts_the_views_and_reads_the_texts() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |row: usize| {
            let most = [8, 8, 16, 3000, MIN_BUFFER_BYTES][row % 5];
            let length = if row == 700 { MAX_BUFFER_BYTES + 1 } else { random.usize(..most) };
            let letters = (0..length).map(|_| ['a', '\0', 'é'][random.usize(..3)]);
            (row % 11 != 3).then(|| String::from_iter(letters))
        };
        let (texts, mut builder) =
            (Vec::from_iter((0..1000).map(&mut text)), TextBuilder::with_capacity(0));
        for text in &texts {
            match text {
                Some(text) => builder.push(text),
                None => builder.push_null(),
            }
        }
        let built = builder.into_array();
        built.to_data().validate_full().unwrap();
        assert!(built.iter().eq(texts.iter().map(Option::as_deref)));
    }
}
