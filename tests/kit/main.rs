//! The test kit: its scripts, its faults and its copy of the API's rules.

mod delivery;
mod evaluation;
mod recording;
mod rules;
mod scripts;
