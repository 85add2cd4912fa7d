//! The tools that run in the app's process.

#[cfg(unix)]
mod agent;
#[cfg(target_os = "linux")]
mod bash;
mod computer;
#[cfg(unix)]
mod confinement;
mod editing;
mod encodings;
mod memory;
#[cfg(target_os = "linux")]
mod properties;
#[cfg(target_os = "linux")]
mod scale;
mod support;
mod undo;
mod viewing;
