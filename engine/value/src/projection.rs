//! Which parts of some rows a reader needs.

use crate::{Batch, Column, Text};

/// What a reader needs of some rows. The rest may be left out, which spares decoding it.
#[derive(Clone, Copy)]
pub struct Projection<'a> {
    /// Unless this is set, every key may be `()`.
    pub keys: bool,
    /// In values that are records, any other field may be `()`. It keeps its name, so that joins
    /// and messages need not know of this. If the list is empty, every value may be `()`.
    pub fields: Option<&'a [Text]>,
}

impl<'a> Projection<'a> {
    pub const ALL: Self = Self::keys_and(None);
    pub const KEYS: Self = Self::keys_and(Some(&[]));
    pub const VALUES: Self = Self::only(None);

    pub const fn keys_and(fields: Option<&'a [Text]>) -> Self {
        Self { keys: true, fields }
    }

    pub const fn only(fields: Option<&'a [Text]>) -> Self {
        Self { keys: false, fields }
    }

    /// Lets go of what is not needed of a batch in memory, so that it is not copied from there on.
    pub fn apply(self, batch: Batch) -> Batch {
        let unread = || Column::nulls(batch.len());
        let values = match (self.fields, batch.values.as_fields()) {
            (Some(wanted), Some((shape, fields))) => {
                let (unread, fields) = (unread(), shape.names().zip(fields));
                let fields =
                    fields.map(|(name, all)| if wanted.contains(name) { all } else { &unread });
                Column::from_fields(shape.clone(), fields.cloned().collect())
            }
            _ => batch.values.clone(),
        };
        Batch { keys: if self.keys { batch.keys } else { unread() }, values }
    }

    pub fn is_all(self) -> bool {
        self.keys && self.fields.is_none()
    }
}
