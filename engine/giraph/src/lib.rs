//! Apps and formats that were written for Apache Giraph, run from their jars.
//!
//! `java/` has classes under Giraph's and Hadoop's names, and a host that drives a user's classes
//! with them. Each request starts a JVM, and a graph crosses to it in columns.

mod app;
mod changes;
mod columns;
mod formats;
mod jdk;
mod jvm;
mod wire;

pub use app::Choice;
pub use jdk::class_path;
pub use jvm::Java;
