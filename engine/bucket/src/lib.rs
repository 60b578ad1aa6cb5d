//! Objects in S3, and in the stores that speak its protocol. Every call blocks, and all but a
//! conditional put can be interrupted.

mod client;
mod location;
mod requests;
mod settings;

pub use location::{Location, Object};
pub use requests::Expected;
