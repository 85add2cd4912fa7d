//! Sessions, conversations and claims, in the shop's database. All of them survive a restart.

use std::error::Error;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use rusqlite::params;
use tool_runtime::{ClaimStore, Conversation};

use crate::shop::{Customer, Db};

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, customer TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS claims (key TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS chats (
        id TEXT PRIMARY KEY,
        customer TEXT NOT NULL,
        revision INTEGER NOT NULL,
        conversation TEXT NOT NULL
    );";

#[derive(Clone)]
pub(crate) struct Store(Db);

/// A conversation's row, as one request found it.
pub(crate) struct Slot {
    db: Db,
    revision: AtomicU32,
}

impl Store {
    pub(crate) fn new(db: Db) -> Result<Self> {
        db.connection().execute_batch(TABLES)?;
        Ok(Self(db))
    }

    /// A token for a new session. This is where a real service checks a password.
    pub(crate) fn sign_in(&self, name: &str) -> Result<Option<String>> {
        let sql = "INSERT INTO sessions SELECT hex(randomblob(16)), name FROM customers
                   WHERE name = ? RETURNING token";
        Ok(self.0.query(sql, [name], |row| row.get(0))?.pop())
    }

    pub(crate) fn customer(&self, token: &str) -> Result<Option<Customer>> {
        let sql = "SELECT customer FROM sessions WHERE token = ?";
        Ok(self.0.query(sql, [token], |row| row.get(0).map(Customer))?.pop())
    }

    pub(crate) fn create(&self, customer: &Customer) -> Result<Conversation> {
        let conversation = Conversation::new();
        let row = params![conversation.id(), customer.0, serde_json::to_string(&conversation)?];
        self.0.execute("INSERT INTO chats VALUES (?, ?, 0, ?)", row)?;
        Ok(conversation)
    }

    /// The ids of a customer's conversations, newest first.
    pub(crate) fn list(&self, customer: &Customer) -> Result<Vec<String>> {
        let sql = "SELECT id FROM chats WHERE customer = ? ORDER BY rowid DESC";
        Ok(self.0.query(sql, [&customer.0], |row| row.get(0))?)
    }

    /// The only way to a conversation, so nobody reaches another customer's.
    pub(crate) fn load(
        &self,
        customer: &Customer,
        id: &str,
    ) -> Result<Option<(Conversation, Slot)>> {
        let sql = "SELECT conversation, revision FROM chats WHERE id = ? AND customer = ?";
        let rows = self.0.query(sql, [id, &customer.0], |row| <(String, u32)>::try_from(row));
        let Some((saved, revision)) = rows?.pop() else { return Ok(None) };
        let slot = Slot { db: self.0.clone(), revision: revision.into() };
        Ok(Some((serde_json::from_str(&saved)?, slot)))
    }
}

impl Slot {
    /// Fails if another request has saved in the meantime, whose progress would be lost.
    pub(crate) fn save(&self, conversation: &Conversation) -> Result<()> {
        let sql = "UPDATE chats SET conversation = ?, revision = revision + 1
                   WHERE id = ? AND revision = ?";
        let saved = serde_json::to_string(conversation)?;
        let row = params![saved, conversation.id(), self.revision.load(Relaxed)];
        ensure!(self.db.execute(sql, row)?, "the conversation has moved on in another window");
        self.revision.fetch_add(1, Relaxed);
        Ok(())
    }
}

impl ClaimStore for Store {
    async fn claim(&self, key: &str) -> Result<bool, Box<dyn Error + Send + Sync>> {
        Ok(self.0.execute("INSERT OR IGNORE INTO claims VALUES (?)", [key])?)
    }
}
