//! Requests. The tools and the history are already JSON, so they are only copied.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Map, Value, json};

use super::errors::FORCING_ADVICE;
use super::{Anthropic, Cache};
use crate::conversation::{ErrorKind, Role};
use crate::provider::{Request, Thinking, ToolChoice, add_header};

/// Leaves room for thinking, and is within every model's cap.
const MAX_TOKENS: u32 = 32_000;

impl Anthropic {
    pub(super) fn encode_request(
        &self,
        request: &Request<'_>,
    ) -> Result<reqwest::Request, ErrorKind> {
        let endpoint = self.endpoint.as_ref().map_err(ErrorKind::clone)?;
        let mut betas: BTreeSet<&str> =
            self.betas.iter().chain(&request.tools.betas).map(String::as_str).collect();
        if request.messages.iter().any(|message| message.role() == Role::System) {
            betas.insert("inline-tools-2026-09-15");
        }
        let settings = self.settings(request, &mut betas)?;

        let mut http = reqwest::Request::new(Method::POST, endpoint.messages.clone());
        *http.headers_mut() = endpoint.headers.clone();
        betas
            .into_iter()
            .try_for_each(|beta| add_header(http.headers_mut(), "anthropic-beta", beta))?;
        *http.body_mut() = Some(self.body(request, settings).into());
        Ok(http)
    }

    /// The small fields of the body.
    fn settings(
        &self,
        request: &Request<'_>,
        betas: &mut BTreeSet<&str>,
    ) -> Result<Map<String, Value>, ErrorKind> {
        let options = request.options;
        let mut thinking = options.thinking.map(thinking);
        if request.stale_thinking
            && self.facts.binds_thinking
            && options.thinking != Some(Thinking::Disabled)
        {
            betas.insert("thinking-binding-controls-2026-08-01");
            thinking.get_or_insert(json!({"type": "adaptive"}))["block_binding"] =
                json!({"prefix_mismatch_behavior": "drop_block"});
        }
        let stop_sequences = Some(&options.stop_sequences).filter(|stops| !stops.is_empty());
        let fields = [
            ("model", Some(self.model.as_str().into())),
            ("max_tokens", Some(options.max_tokens.unwrap_or(MAX_TOKENS).into())),
            ("thinking", thinking),
            ("output_config", options.effort.map(|effort| json!({"effort": effort}))),
            ("stop_sequences", stop_sequences.map(|stops| json!(stops))),
            ("tool_choice", self.tool_choice(request)?),
            ("container", request.state.get("container").cloned()),
        ];
        let mut settings =
            fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
        options.add_body_fields(
            &mut settings,
            &["cache_control", "messages", "stream", "system", "tools"],
        )?;
        Ok(settings)
    }

    fn tool_choice(&self, request: &Request<'_>) -> Result<Option<Value>, ErrorKind> {
        let one_at_a_time = request.options.disable_parallel_tool_use;
        if request.tool_choice.is_forced() {
            if self.facts.refuses_forcing {
                return Err(ErrorKind::Config(format!(
                    "{} refuses a forced `tool_choice`. {FORCING_ADVICE}",
                    self.model
                )));
            }
            if matches!(request.options.thinking, Some(Thinking::Budget(_))) {
                let why =
                    "a forced `tool_choice` does not go with `Thinking::Budget`; drop one of them";
                return Err(ErrorKind::Config(why.into()));
            }
        }
        let mut choice = match request.tool_choice {
            _ if request.tools.tools.is_empty() => return Ok(None),
            ToolChoice::Auto if !one_at_a_time => return Ok(None),
            ToolChoice::None => return Ok(Some(json!({"type": "none"}))),
            ToolChoice::Auto => json!({"type": "auto"}),
            ToolChoice::Any => json!({"type": "any"}),
            ToolChoice::Tool(name) => json!({"type": "tool", "name": name}),
        };
        if one_at_a_time {
            choice["disable_parallel_tool_use"] = true.into();
        }
        Ok(Some(choice))
    }

    /// One cache marker follows the history. Another ends the tools and system prompt, which new
    /// conversations share.
    fn body(&self, request: &Request<'_>, mut settings: Map<String, Value>) -> String {
        let marker = match self.cache {
            Cache::Off => "",
            Cache::FiveMinutes => r#","cache_control":{"type":"ephemeral"}"#,
            Cache::OneHour => r#","cache_control":{"type":"ephemeral","ttl":"1h"}"#,
        };
        let copied =
            request.tools.entries().chain(request.messages.iter().map(|message| message.json()));
        let size =
            copied.map(|json| json.len() + 32).sum::<usize>() + request.system.map_or(0, str::len);
        let mut body = String::with_capacity(size + 1024);
        body.extend([r#"{"stream":true"#, marker]);

        if let Some(format) = request.answer.and_then(|answer| self.answer_format(answer)) {
            body.extend([
                r#","output_config":{"format":{"type":"json_schema","schema":"#,
                &format.json,
                "}",
            ]);
            if let Some(Value::Object(mut config)) = settings.remove("output_config") {
                config.remove("format");
                write_fields(&mut body, config);
            }
            body.push('}');
        }
        write_fields(&mut body, settings);

        if !request.tools.tools.is_empty() {
            let can_mark = |json: &str| {
                !json.contains(r#""defer_loading":true"#) && !json.contains(r#""cache_control":{"#)
            };
            let marked = request
                .tools
                .tools
                .iter()
                .rposition(|tool| can_mark(&tool.json))
                .filter(|_| request.system.is_none());
            for (index, json) in request.tools.entries().enumerate() {
                body.push_str(if index == 0 { r#","tools":["# } else { "," });
                match json.strip_suffix('}').filter(|_| marked == Some(index)) {
                    Some(open) => body.extend([open, marker, "}"]),
                    None => body.push_str(json),
                }
            }
            body.push(']');
        }
        if let Some(system) = request.system {
            body.extend([
                r#","system":[{"type":"text","text":"#,
                &Value::from(system).to_string(),
                marker,
                "}]",
            ]);
        }

        body.push_str(r#","messages":["#);
        for (index, message) in request.messages.iter().enumerate() {
            let role = match message.role() {
                Role::User => "user",
                Role::Assistant => "assistant",
                Role::System => "system",
            };
            let comma = if index == 0 { "" } else { "," };
            body.extend([comma, r#"{"role":""#, role, r#"","content":"#, message.json(), "}"]);
        }
        body + "]}"
    }
}

fn write_fields(body: &mut String, fields: Map<String, Value>) {
    let object = Value::Object(fields).to_string();
    if let Some(inner) = object.get(1..object.len() - 1).filter(|inner| !inner.is_empty()) {
        body.extend([",", inner]);
    }
}

fn thinking(thinking: Thinking) -> Value {
    match thinking {
        Thinking::Adaptive => json!({"type": "adaptive"}),
        Thinking::Summarized => json!({"type": "adaptive", "display": "summarized"}),
        Thinking::BetweenTools => json!({"type": "between_tools"}),
        Thinking::Budget(tokens) => json!({"type": "enabled", "budget_tokens": tokens}),
        Thinking::Disabled => json!({"type": "disabled"}),
    }
}
