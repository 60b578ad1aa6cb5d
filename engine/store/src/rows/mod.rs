//! Sorted rows, wherever they lie.

mod block;
mod builder;
mod edit;
mod run;
mod scratch;

pub(crate) use block::cut;
pub use block::{Block, RemoteBlock};
pub use builder::RunBuilder;
pub use edit::Edit;
pub(crate) use edit::Editable;
pub use run::Run;
pub use scratch::Scratch;
