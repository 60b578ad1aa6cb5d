//! Which parts of some rows a reader needs.

use crate::Text;

/// What a reader needs of some rows. The rest may be left out, which spares decoding it.
#[derive(Clone, Copy)]
pub struct Projection<'a> {
    /// Unless this is set, every key may be `()`.
    pub keys: bool,
    /// Values that are records may lack all but these fields. If the list is empty, every value
    /// may be `()`.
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

    pub fn is_all(self) -> bool {
        self.keys && self.fields.is_none()
    }
}
