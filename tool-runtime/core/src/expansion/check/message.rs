//! Text put together in constant evaluation.

use super::super::Named;

const CAPACITY: usize = 1024;

pub struct Message {
    bytes: [u8; CAPACITY],
    length: usize,
}

/// Where in an argument a check has got to.
pub(super) enum Trail<'a> {
    Root(&'a str),
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
    EachItem(&'a Trail<'a>),
    Inside(&'a Trail<'a>, &'a Named),
}

impl Message {
    pub(super) const fn of(parts: &[&str]) -> Self {
        Self { bytes: [0; CAPACITY], length: 0 }.then(parts)
    }

    /// Starts with the path in backticks.
    pub(super) const fn about(trail: &Trail<'_>, parts: &[&str]) -> Self {
        Self::of(&["`"]).path(trail).then(&["` "]).then(parts)
    }

    /// A part that does not fit is left out whole, so the text stays valid UTF-8.
    pub(super) const fn then(mut self, parts: &[&str]) -> Self {
        each!(part in parts => {
            if self.length + part.len() <= CAPACITY {
                each!(byte in part.as_bytes() => { self.push(*byte) });
            }
        });
        self
    }

    pub(super) const fn number(mut self, number: i128) -> Self {
        if number < 0 {
            self.push(b'-');
        }
        self.digits(number.unsigned_abs());
        self
    }

    const fn digits(&mut self, number: u128) {
        if number >= 10 {
            self.digits(number / 10);
        }
        self.push(b'0' + (number % 10) as u8);
    }

    const fn push(&mut self, byte: u8) {
        if self.length < CAPACITY {
            self.bytes[self.length] = byte;
            self.length += 1;
        }
    }

    const fn path(self, trail: &Trail<'_>) -> Self {
        match *trail {
            Trail::Root(name) => self.then(&[name]),
            Trail::Key(parent, key) => self.path(parent).then(&[".", key]),
            Trail::Index(parent, at) => {
                self.path(parent).then(&["["]).number(at as i128).then(&["]"])
            }
            Trail::EachItem(parent) => self.path(parent).then(&["[]"]),
            Trail::Inside(parent, _) => self.path(parent),
        }
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
