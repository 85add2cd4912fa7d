//! The test kit: its scripts, its faults and its copy of the API's rules.

mod delivery;
mod rules;
