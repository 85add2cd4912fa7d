//! The tool whose definition is weighed.

#![expect(unused_variables, reason = "it is never called")]

use std::collections::HashMap;

workload::argument_types!(#[derive(serde::Deserialize, schemars::JsonSchema)]);

/// Search customers.
#[rig::rig_tool]
pub async fn search(
    /// Name, email or id to look for.
    query: String,
    /// Only customers with this status.
    status: Status,
    /// The area to search in.
    shape: Shape,
    /// Labels that must match.
    tags: HashMap<String, String>,
    /// How many to return.
    limit: Option<u32>,
    /// Further conditions.
    filter: Option<Filter>,
) -> Result<String, rig::tool::ToolExecutionError> {
    Ok(query)
}
