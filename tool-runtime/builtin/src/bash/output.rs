//! The two ends of a command's output.

use std::collections::VecDeque;

pub(super) struct Ends {
    limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: u64,
}

impl Ends {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, head: Vec::new(), tail: VecDeque::new(), left_out: 0 }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.limit / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.limit.div_ceil(2));
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    /// The text so far, which is then forgotten.
    pub(super) fn take(&mut self) -> String {
        let Self { mut head, mut tail, mut left_out, .. } =
            std::mem::replace(self, Self::new(self.limit));
        if left_out > 0 {
            // Neither cut may leave a part of a character.
            let broken_end = head.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            let broken_start = tail.iter().take(3).take_while(|&byte| byte & 0xC0 == 0x80).count();
            head.truncate(head.len() - broken_end);
            tail.drain(..broken_start);
            left_out += (broken_end + broken_start) as u64;
            head.extend(format!("\n[Output truncated: {left_out} bytes left out.]\n").bytes());
        }
        head.extend(tail);
        String::from_utf8_lossy(&head).into_owned()
    }
}
