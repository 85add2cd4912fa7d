//! The arguments that the editor and memory share.

use schemars::JsonSchema;
use serde::Deserialize;
use tool_runtime_core::ToolError;

use super::Edit;
use crate::required;

// Models send them flat beside `command`, so the schema has to leave them all optional.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Details {
    /// For `view`: the first and last line, counted from 1. A last line of -1 means the end.
    pub(crate) view_range: Option<[i64; 2]>,
    /// For `create`: the whole text of the file.
    file_text: Option<String>,
    /// For `str_replace`: the exact text to replace. It must occur once.
    old_str: Option<String>,
    /// For `str_replace`: the text to put in its place.
    new_str: Option<String>,
    /// For `insert`: the line to insert after. 0 is the top.
    insert_line: Option<usize>,
    /// For `insert`: the lines to insert.
    insert_text: Option<String>,
}

impl Details {
    pub(crate) fn create(&self) -> Result<Edit<'_>, ToolError> {
        required(self.file_text.as_deref(), "file_text").map(Edit::Create)
    }

    pub(crate) fn replace(&self) -> Result<Edit<'_>, ToolError> {
        // No `new_str` means deletion, unless the new text came under another name.
        let deletes = self.file_text.iter().chain(&self.insert_text).all(String::is_empty);
        Ok(Edit::Replace {
            old: required(self.old_str.as_deref(), "old_str")?,
            new: required(self.new_str.as_deref().or(deletes.then_some("")), "new_str")?,
        })
    }

    pub(crate) fn insert(&self) -> Result<Edit<'_>, ToolError> {
        // Earlier versions of the tool called it `new_str`, and models remember.
        let lines = self.insert_text.as_deref().or(self.new_str.as_deref());
        Ok(Edit::Insert {
            after: required(self.insert_line, "insert_line")?,
            lines: required(lines, "insert_text")?,
        })
    }
}
