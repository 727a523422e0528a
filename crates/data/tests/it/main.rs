//! Tests of reading and encoding, through real files.

mod arrays;
mod encoding;
mod files;
mod folders;
mod levels;
mod mutations;
mod named;
mod tables;
