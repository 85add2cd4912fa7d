//! One log for the whole process, because tracing caches per call site whether anyone listens.

use std::io;
use std::sync::{Mutex, Once};

static BYTES: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Writer;

impl io::Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BYTES.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn start() {
    static START: Once = Once::new();
    START.call_once(|| tracing_subscriber::fmt().with_writer(|| Writer).init());
}

pub(crate) fn text() -> String {
    String::from_utf8(BYTES.lock().unwrap().clone()).unwrap()
}
