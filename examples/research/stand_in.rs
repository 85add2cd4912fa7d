//! Plays the model when there is no key. It cannot reach the web, so its search fails the way a
//! real one can, and it quotes what the tool finds in the notes.

use tool_runtime::testing::{Request, Turn, say};
use tool_runtime::{Value, json};

pub(crate) fn next_turn(request: &Request) -> Turn {
    if request.calls().is_empty() {
        return search(request.prompt());
    }
    let latest = request.body()["messages"].as_array().and_then(|messages| messages.last());
    match latest.and_then(|message| message["content"][0]["content"].as_array()) {
        Some(found) => found.iter().fold(say("The web is out of reach. The notes say:"), quote),
        None => say("The web is out of reach, and the notes have nothing on that."),
    }
}

fn search(question: &str) -> Turn {
    // A script cannot read, so it takes the long words for the ones that matter.
    let words: Vec<_> = question.split(' ').filter(|word| word.len() > 5).collect();
    let (id, query) = ("srvtoolu_1", words.join(" "));
    let failure = json!({"type": "web_search_tool_result_error", "error_code": "unavailable"});
    Turn::new()
        .block(json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": {"query": query}}))
        .block(json!({"type": "web_search_tool_result", "tool_use_id": id, "content": failure}))
        .call("search_notes", json!({"query": query, "limit": 2}))
}

fn quote(turn: Turn, found: &Value) -> Turn {
    let text = &found["content"][0]["text"];
    let citation = json!({
        "type": "search_result_location",
        "source": found["source"],
        "title": found["title"],
        "cited_text": text,
    });
    turn.say("\n\n").block(json!({"type": "text", "text": text, "citations": [citation]}))
}
