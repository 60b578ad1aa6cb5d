//! How large a value is, and whether a table can hold it.

use arrow_array::{Array, StringViewArray};

use crate::column::{Data, Held, Mixed};
use crate::key::MAX_KEY_BYTES;
use crate::{Column, Error, Result, Shape, Text, TimeType, Value, thousands};

/// How deeply arrays and maps may nest. Every walk over a value recurses, and relies on this.
pub const MAX_DEPTH: usize = 128;

const MAX_VALUE_BYTES: usize = 32 << 20;

/// Refuses a value that a table cannot hold. Otherwise gives the memory that it points to.
#[inline]
pub fn check_value(value: &Value) -> Result<usize> {
    let mut size = Size::default();
    size.add(value, 0)?;
    if size.content >= MAX_VALUE_BYTES {
        return Err(too_large(value.type_name(), size.content));
    }
    Ok(size.heap)
}

/// [`check_value`] for a record that is held by field.
#[inline]
pub(crate) fn check_fields(shape: &Shape, values: &[Value]) -> Result<usize> {
    let mut size = Size { content: shape.name_bytes() + values.len(), ..Size::default() };
    values.iter().try_for_each(|value| size.add(value, 1))?;
    if size.content >= MAX_VALUE_BYTES {
        return Err(too_large("map", size.content));
    }
    Ok(size.heap)
}

#[cold]
fn too_large(kind: &str, bytes: usize) -> Error {
    let bytes = thousands(bytes);
    Error::new(format!("the value is too large: this {kind} takes at least {bytes} bytes"))
        .with_help("a value must be under 32 MB; spread it over several rows")
}

/// No value of a column has more content than this, or nests more deeply.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    content: usize,
    depth: usize,
}

/// The size of some values that are held one by one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    heap: usize,
    spare: usize,
    bounds: Bounds,
}

impl Mixed {
    fn extent(&self) -> &Extent {
        self.extent.get_or_init(|| Extent::of(&self.values))
    }
}

impl Extent {
    fn of(values: &[Value]) -> Self {
        let (mut size, mut content) = (Size::default(), 0);
        for value in values {
            size.content = 0;
            match value {
                Value::Str(text) => size.add_text(text),
                _ if size.add(value, 0).is_err() => size.content = MAX_VALUE_BYTES,
                _ => {}
            }
            content = content.max(size.content);
        }
        Self { heap: size.heap, spare: size.spare, bounds: Bounds { content, depth: size.depth } }
    }
}

impl Column {
    /// Whether every value is sure to pass [`check_value`].
    pub fn suits_values(&self) -> bool {
        matches!(self.bounds(), Bounds { content: ..MAX_VALUE_BYTES, depth: ..=MAX_DEPTH })
    }

    /// Whether every value is sure to pass [`crate::check_key`].
    pub fn suits_keys(&self) -> bool {
        matches!(self.bounds(), Bounds { content: ..MAX_KEY_BYTES, depth: ..=MAX_DEPTH })
    }

    /// Whether any value may have parts. The answer for a lazy column is known without reading it.
    pub fn may_have_maps(&self) -> bool {
        self.bounds().depth > 0
    }

    pub(crate) fn bounds(&self) -> Bounds {
        let of_parts = |parts: &[Column], name_bytes| {
            let whole = Bounds { content: name_bytes + parts.len(), depth: 1 };
            parts.iter().map(Self::bounds).fold(whole, |whole, part| Bounds {
                content: whole.content.saturating_add(part.content),
                depth: whole.depth.max(part.depth + 1),
            })
        };
        let scalars = |content| Bounds { content, depth: 0 };
        let data = match &self.0.held {
            Held::Ready(data) => data,
            Held::Lazy(lazy) => return lazy.bounds,
        };
        match data {
            Data::Records { shape, fields } => of_parts(fields, shape.name_bytes()),
            Data::Arrays(items) => of_parts(items, 0),
            Data::Mixed(mixed) => mixed.extent().bounds,
            Data::Lists { .. } => Bounds { content: MAX_VALUE_BYTES, depth: 1 },
            Data::Texts(texts) => scalars(longest(texts)),
            Data::Dictionary { entries, .. } => scalars(longest(entries)),
            Data::Times(..) => scalars(MAX_TIME_BYTES),
            _ => scalars(8),
        }
    }

    /// An estimate of the memory that the column holds, once it is [compact](Self::compact).
    pub fn bytes(&self) -> usize {
        let data = match &self.0.held {
            Held::Ready(data) => data,
            Held::Lazy(lazy) => return lazy.bytes,
        };
        let of_texts = |texts: &StringViewArray| match texts.data_buffers().is_empty() {
            true => 16 * texts.len(),
            false => 16 * texts.len() + texts.total_buffer_bytes_used(),
        };
        match data {
            Data::Nulls(_) => 0,
            Data::Bools(bools) => bools.len().div_ceil(8),
            Data::Ints(_) | Data::Floats(_) | Data::Times(..) | Data::Decimals { .. } => {
                8 * self.len()
            }
            Data::Texts(texts) => *self.0.text_bytes.get_or_init(|| of_texts(texts)),
            Data::WideDecimals(wide) => 8 * self.len() + of_texts(&wide.digits),
            Data::Dictionary { codes, entries } => {
                let used = || of_texts(&entries.slice(0, entries.len().min(codes.len())));
                4 * codes.len() + self.0.text_bytes.get_or_init(used)
            }
            Data::Lists { offsets, items } => {
                let ends = offsets.as_ints().map_or(0..0, |all| all[0]..all[self.len()]);
                offsets.bytes() + items.slice(ends.start as usize..ends.end as usize).bytes()
            }
            Data::Records { fields: parts, .. } | Data::Arrays(parts) => {
                parts.iter().map(Self::bytes).sum()
            }
            Data::Mixed(mixed) => size_of_val(&mixed.values[..]) + mixed.extent().heap,
        }
    }

    /// What a [compact](Self::compact) column holds beyond [`Self::bytes`]. It depends on how the
    /// values were built, so no result may.
    pub fn spare_bytes(&self) -> usize {
        match &self.0.held {
            Held::Ready(Data::Records { fields: parts, .. } | Data::Arrays(parts)) => {
                parts.iter().map(Self::spare_bytes).sum()
            }
            Held::Ready(Data::Mixed(mixed)) => mixed.extent().spare,
            Held::Ready(data) => data.array().and_then(|array| self.excess(array)).unwrap_or(0),
            Held::Lazy(lazy) => lazy.spare_bytes,
        }
    }

    /// The sum of what [`check_value`] gives for the values, however they are held.
    pub(crate) fn heap_bytes(&self) -> usize {
        match self.data() {
            Data::Records { fields: parts, .. } | Data::Arrays(parts) => {
                let own = ALLOCATION_HEADER + parts.len() * size_of::<Value>();
                self.len() * own + parts.iter().map(Self::heap_bytes).sum::<usize>()
            }
            Data::Mixed(mixed) => mixed.extent().heap,
            Data::Texts(_) | Data::Dictionary { .. }
                if self.bounds().content > Text::INLINE_LIMIT =>
            {
                (0..self.len()).filter_map(|row| self.text(row)).map(|t| heap_of(t.len())).sum()
            }
            Data::Times(_, TimeType::Date) => 0,
            Data::Times(..) | Data::Lists { .. } => Extent::of(&Vec::from_iter(self.iter())).heap,
            _ => 0,
        }
    }
}

const MAX_TIME_BYTES: usize = "2000-01-01T00:00:00.123456789+00:00:00".len();

/// No text is longer than this.
fn longest(texts: &StringViewArray) -> usize {
    match texts.data_buffers().is_empty() {
        true => 12,
        false => texts.lengths().max().unwrap_or(0) as usize,
    }
}

/// The memory behind a string or a blob.
#[inline]
fn heap_of(bytes: usize) -> usize {
    if bytes > Text::INLINE_LIMIT { ALLOCATION_HEADER + bytes } else { 0 }
}

#[derive(Default)]
pub(crate) struct Size {
    /// The bytes of information: what the limits on keys and values count.
    pub(crate) content: usize,
    /// An estimate of the memory behind the value's own three words.
    pub(crate) heap: usize,
    /// The room that strings and arrays have left to grow in.
    spare: usize,
    depth: usize,
}

impl Size {
    #[inline(always)]
    pub(crate) fn add(&mut self, value: &Value, depth: usize) -> Result<()> {
        match value {
            Value::Unit | Value::Bool(_) => self.content += 1,
            Value::Char(c) => self.content += c.len_utf8(),
            Value::Int(_) | Value::Float(_) => self.content += 8,
            Value::Str(text) => self.add_text(text),
            Value::Blob(bytes) => self.add_bytes(bytes.len()),
            Value::Array(items) => {
                self.spare += (items.capacity() - items.len()) * size_of::<Value>();
                self.add_items(items, depth)?;
            }
            Value::Record(record) => {
                self.content += record.shape().name_bytes();
                self.add_items(record.values(), depth)?;
            }
            Value::Opaque(opaque) => return Err(not_plain(opaque.type_name())),
        }
        Ok(())
    }

    #[inline]
    fn add_text(&mut self, text: &Text) {
        self.add_bytes(text.len());
        if !text.is_inline() {
            self.spare += text.capacity() - text.len();
        }
    }

    #[inline]
    fn add_bytes(&mut self, bytes: usize) {
        self.content += bytes;
        self.heap += heap_of(bytes);
    }

    /// This is the call that recurses, so that a scalar costs none.
    #[inline(never)]
    fn add_items(&mut self, items: &[Value], depth: usize) -> Result<()> {
        if depth >= MAX_DEPTH {
            return Err(Error::new(format!("the value nests more than {MAX_DEPTH} levels deep")));
        }
        // Arrays that share their items can stand for more values than could ever be counted.
        if self.content >= MAX_VALUE_BYTES {
            return Ok(());
        }
        self.depth = self.depth.max(depth + 1);
        self.content += items.len();
        self.heap += ALLOCATION_HEADER + size_of_val(items);
        for item in items {
            self.add(item, depth + 1)?;
        }
        Ok(())
    }
}

const ALLOCATION_HEADER: usize = 16;

#[cold]
fn not_plain(type_name: &str) -> Error {
    Error::new(format!("a value of type {type_name} cannot be stored")).with_help(
        "rows hold plain data: (), booleans, numbers, characters, strings, blobs, arrays and maps",
    )
}
