//! Reading Arrow's files and streams a batch at a time, and only the columns that are needed.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_footer_length, read_record_batch};
use arrow_ipc::{root_as_footer, root_as_message};
use arrow_schema::{Fields, SchemaRef};
use bytes::Bytes;
use rhaisin_value::{BLOCK_ROWS, Column, Error, Result, Shape};

use crate::guard::{damaged, guarded};
use crate::shared_file::SharedFile;
use crate::stated::{Scan, TypedFile};
use crate::{Format, Morsel, Morsels, Predicate};

pub(crate) struct ArrowFile {
    file: SharedFile,
    schema: SchemaRef,
    /// Each batch comes after its dictionaries.
    messages: Vec<Message>,
}

struct Message {
    header: Bytes,
    /// Where its body starts, and how long that is.
    body: (u64, usize),
    /// A dictionary has none.
    rows: Option<usize>,
}

/// A batch that states more rows than this for each of its bytes is damaged.
const MAX_ROWS_PER_BYTE: u64 = 1 << 20;

type Dictionaries = HashMap<i64, ArrayRef>;

fn broken(cause: impl std::fmt::Display) -> Error {
    damaged(Format::Arrow, cause)
}

fn read_schema(schema: arrow_ipc::Schema) -> Result<arrow_schema::Schema> {
    let read = guarded(Format::Arrow, || Ok::<_, Error>(try_fb_to_schema(schema)))?;
    read.map_err(|error| Error::new(format!("a column has a type that cannot be read: {error}")))
}

impl ArrowFile {
    pub(crate) fn open(file: SharedFile) -> Result<Self> {
        let read = |offset, length| file.bytes(offset, length).map_err(broken);
        let (schema, messages) = if read(0, 6)? == "ARROW1" {
            let end = file.length.checked_sub(10).ok_or_else(|| broken("it is cut short"))?;
            let length = read_footer_length(read(end, 10)?[..].try_into().map_err(broken)?)
                .map_err(broken)?;
            let footer = read(end.saturating_sub(length as u64), length)?;
            let footer = root_as_footer(&footer).map_err(broken)?;
            let blocks = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
            let message = |block: &arrow_ipc::Block| {
                Message::at(&file, block.offset() as u64)?
                    .ok_or_else(|| broken("a batch is missing"))
            };
            (
                footer.schema().map(|schema| read_schema(schema)),
                blocks.map(message).collect::<Result<_>>()?,
            )
        } else {
            let (mut messages, mut offset) = (Vec::new(), 0);
            while offset < file.length
                && let Some(message) = Message::at(&file, offset)?
            {
                offset = message.body.0 + message.body.1 as u64;
                messages.push(message);
            }
            let first = (!messages.is_empty()).then(|| messages.remove(0).header);
            let schema =
                first.as_ref().and_then(|first| root_as_message(first).ok()?.header_as_schema());
            (schema.map(|schema| read_schema(schema)), messages)
        };
        Ok(Self {
            schema: schema.ok_or_else(|| broken("it has no schema"))??.into(),
            file,
            messages,
        })
    }

    fn body(&self, message: &Message) -> Result<Buffer> {
        self.file.bytes(message.body.0, message.body.1).map(Buffer::from).map_err(broken)
    }

    fn add_dictionary(&self, message: &Message, dictionaries: &mut Dictionaries) -> Result<()> {
        let (header, body) =
            (root_as_message(&message.header).map_err(broken)?, self.body(message)?);
        let batch = header
            .header_as_dictionary_batch()
            .ok_or_else(|| broken("a message is of no known kind"))?;
        batch.data().map_or(Ok(()), |data| check_expansion(&data, &body))?;
        guarded(Format::Arrow, || {
            read_dictionary(&body, batch, &self.schema, dictionaries, &header.version())
        })
    }

    fn arrays(
        &self,
        message: &Message,
        dictionaries: &Dictionaries,
        columns: &[usize],
    ) -> Result<Vec<ArrayRef>> {
        if columns.is_empty() {
            return Ok(Vec::new());
        }
        let (header, body) =
            (root_as_message(&message.header).map_err(broken)?, self.body(message)?);
        let batch = header.header_as_record_batch().ok_or_else(|| broken("a batch is missing"))?;
        check_expansion(&batch, &body)?;
        let read = || {
            read_record_batch(
                &body,
                batch,
                self.schema.clone(),
                dictionaries,
                Some(columns),
                &header.version(),
            )
        };
        Ok(guarded(Format::Arrow, read)?.columns().to_vec())
    }
}

/// The decoder sets aside the room that a compressed buffer asks for, and a failure to get that is fatal.
fn check_expansion(batch: &arrow_ipc::RecordBatch, body: &[u8]) -> Result<()> {
    /// Zstandard shrinks nothing by more.
    const MAX_RATIO: i64 = 1 << 15;
    let is_sound = |buffer: &arrow_ipc::Buffer| {
        let stated = body
            .get(buffer.offset() as usize..)
            .and_then(|rest| rest.first_chunk())
            .map(|&bytes| i64::from_le_bytes(bytes));
        buffer.length() == 0
            || stated.is_some_and(|bytes| {
                bytes <= buffer.length().clamp(0, body.len() as i64).saturating_mul(MAX_RATIO)
            })
    };
    match batch.compression().is_none() || batch.buffers().into_iter().flatten().all(is_sound) {
        true => Ok(()),
        false => Err(broken("a buffer states a size that it cannot have")),
    }
}

impl Message {
    /// Gives `None` for the mark that ends a stream.
    fn at(file: &SharedFile, offset: u64) -> Result<Option<Self>> {
        let word = |offset| {
            Ok::<_, Error>(i32::from_le_bytes(
                file.bytes(offset, 4).map_err(broken)?[..].try_into().map_err(broken)?,
            ))
        };
        // Old writers put no mark before the length.
        let (start, length) = match word(offset)? {
            -1 => (offset + 8, word(offset + 4)?),
            length => (offset + 4, length),
        };
        if length == 0 {
            return Ok(None);
        }
        let header = file.bytes(start, length as u32 as usize).map_err(broken)?;
        let parsed = root_as_message(&header).map_err(broken)?;
        let (body, rows) = (
            (start + header.len() as u64, parsed.bodyLength() as usize),
            parsed.header_as_record_batch().map(|batch| batch.length() as usize),
        );
        let most =
            MAX_ROWS_PER_BYTE.saturating_mul((header.len() as u64).saturating_add(body.1 as u64));
        if body.0.saturating_add(body.1 as u64) > file.length
            || rows.is_some_and(|rows| rows as u64 > most)
        {
            return Err(broken("it is cut short"));
        }
        Ok(Some(Self { header, body, rows }))
    }
}

impl TypedFile for ArrowFile {
    fn fields(&self) -> &Fields {
        self.schema.fields()
    }

    fn rows(&self) -> usize {
        self.messages.iter().filter_map(|message| message.rows).sum()
    }

    fn row_groups(&self, _: &[&dyn Predicate]) -> Result<Vec<(usize, bool)>> {
        Ok(self.messages.iter().filter_map(|message| Some((message.rows?, true))).collect())
    }

    fn morsels(
        self: Box<Self>,
        Scan { columns, rows: wanted, stage, .. }: Scan,
    ) -> Result<Morsels<'static>> {
        let names: Shape = self.fields().iter().map(|field| field.name().as_str()).collect();
        let count = self.messages.len();
        let (file, mut dictionaries, mut start) =
            (Arc::new(*self), Arc::<Dictionaries>::default(), 0);
        let morsel = move |index: usize| -> Option<Result<Morsel>> {
            let message = &file.messages[index];
            stage.finish(message.body.1);
            let Some(count) = message.rows else {
                return file
                    .add_dictionary(message, Arc::make_mut(&mut dictionaries))
                    .err()
                    .map(Err);
            };
            let rows =
                wanted.start.saturating_sub(start)..wanted.end.saturating_sub(start).min(count);
            start += count;
            (!rows.is_empty() && !names.is_empty()).then_some(())?;
            let (file, dictionaries, names, mut columns) =
                (file.clone(), dictionaries.clone(), names.clone(), columns.clone());
            let mut arrays = None;
            let size = rows.len().div_ceil(rows.len().div_ceil(BLOCK_ROWS));
            Some(Ok(Box::new(rows.clone().step_by(size).map(move |first| {
                let (places, length) = (
                    Vec::from_iter(columns.iter().map(|column| column.0)),
                    size.min(rows.end - first),
                );
                let arrays: &Vec<_> = match &mut arrays {
                    Some(arrays) => arrays,
                    none => {
                        none.insert(file.arrays(&file.messages[index], &dictionaries, &places)?)
                    }
                };
                let mut fields = vec![Column::nulls(length); names.len()];
                for ((place, converter), array) in columns.iter_mut().zip(arrays) {
                    let column = converter.column(&array.slice(first, length));
                    fields[*place] =
                        super::kinds::within(file.schema.field(*place).name(), column)?;
                }
                Ok(Column::from_fields(names.clone(), fields))
            }))))
        };
        Ok(Box::new((0..count).filter_map(morsel)))
    }
}
