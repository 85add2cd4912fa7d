//! Agents on a real Temporal server, which `tests/temporal.sh` starts.

mod approval;
mod crashes;
mod endings;
mod limits;
mod runs;
mod setup;
mod storage;
mod support;
mod throughput;
mod upgrades;
