//! The toolset check, the catalogue and the manifest.

mod check;
mod diff;
mod pages;
mod samples;
