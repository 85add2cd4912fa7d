//! The SQLite database behind the tools.

use std::sync::{Mutex, PoisonError};

use rusqlite::{Connection, Params, Result, Row};

pub(crate) struct Db(Mutex<Connection>);

impl Db {
    /// A database in memory, filled with sample customers and deals.
    pub(crate) fn sample() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(include_str!("seed.sql"))?;
        Ok(Self(Mutex::new(connection)))
    }

    pub(super) fn query<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        connection.prepare(sql)?.query_map(parameters, read)?.collect()
    }
}
