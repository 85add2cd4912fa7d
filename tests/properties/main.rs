//! What holds for every argument type, on values made from its schemas by a seeded generator.

mod laws;
mod values;
mod zoo;
