//! What holds for every argument type, on values made from its schemas by a seeded generator.

mod judges;
mod laws;
mod schemas;
mod values;
mod zoo;
