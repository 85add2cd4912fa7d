//! What a tool adds to its function's page in rustdoc.

use syn::{Attribute, parse_quote};

use crate::parse::arg::{Bound, Fallback};
use crate::parse::function::{Parameter, Tool};
use crate::parse::options::{Example, Timeout};
use crate::types;

pub(super) fn section(tool: &Tool) -> Attribute {
    let text = markdown(tool);
    parse_quote!(#[doc = #text])
}

fn markdown(tool: &Tool) -> String {
    let mut text = format!("\n# Tool\n\nA model calls this function as `{}`.\n", tool.name.text);
    if tool.parameters().next().is_some() {
        text += "\n| Parameter | Type | Rules | Description |\n|---|---|---|---|\n";
        text.extend(tool.parameters().map(row));
    }
    let effects = effects(tool);
    if !effects.is_empty() {
        text.push('\n');
        text.extend(effects.iter().map(|effect| format!("- {effect}\n")));
    }
    if !tool.options.examples.is_empty() {
        text += "\nExample calls:\n\n````text\n";
        text.extend(tool.options.examples.iter().map(|example| call(tool, example)));
        text += "````\n";
    }
    text
}

fn row(Parameter { name, ty, docs, arg }: &Parameter) -> String {
    let default = arg.default.iter().map(|default| match default {
        Fallback::OfType(_) => "default".to_owned(),
        Fallback::Written(literal) => format!("default = {}", literal.original),
    });
    let flatten = arg.flatten.iter().map(ToString::to_string);
    let rules = flatten.chain(default).chain(arg.bounds.iter().map(Bound::text));
    let rules: Vec<_> = rules.map(code).collect();
    let cells =
        [code(name.text.clone()), code(types::display(ty)), rules.join(", "), docs.one_line()];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|").replace('\n', " ")).join(" | "))
}

fn code(text: String) -> String {
    if text.contains('`') { format!("`` {text} ``") } else { format!("`{text}`") }
}

fn effects(tool: &Tool) -> Vec<String> {
    let sentences = tool.options.effects.iter().map(|effect| match effect.to_string().as_str() {
        "read_only" => "Read-only: it changes nothing.",
        "idempotent" => "Idempotent: it is safe to repeat.",
        "concurrent" => "Concurrent: it may overlap other calls.",
        "confirm" => "Needs confirmation: each call waits for approval.",
        "deferred" => "Deferred: the model has to search for it.",
        _ => "Programmatic: code that the provider runs may call it.",
    });
    let loose =
        (!tool.options.strict).then_some("Not strict: only the runtime checks its arguments.");
    let timeout = tool.options.timeout.iter().map(|timeout| match timeout {
        Timeout::Written(duration) => format!("Times out after {duration:?}."),
        Timeout::Computed(_) => "Has a timeout of its own.".to_owned(),
    });
    sentences.chain(loose).map(str::to_owned).chain(timeout).collect()
}

fn call(tool: &Tool, example: &Example) -> String {
    let arguments =
        example.entries.iter().map(|e| format!("{} = {}", e.key.text, e.literal.original));
    format!("{}({})\n", tool.name.text, arguments.collect::<Vec<_>>().join(", "))
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;
    use crate::parse::function::Function;

    #[test]
    fn the_page_has_the_wire_name_parameters_effects_and_examples() {
        let function: Function = parse_quote! {
            /// Search.
            async fn search(
                #[context] db: &Db,
                /// This | that,
                /// or both.
                query: &str,
                #[arg(undocumented, rename = "n", default = 10, max = 20)] limit: Option<u32>,
            ) {}
        };
        let options =
            quote!(name = "find", read_only, programmatic, timeout = "2s", example(query = "tea"));
        let tool = Tool::parse(options, &function.attributes, &function.signature).unwrap();
        let expected = r#"
# Tool

A model calls this function as `find`.

| Parameter | Type | Rules | Description |
|---|---|---|---|
| `query` | `&str` |  | This \| that, or both. |
| `n` | `Option<u32>` | `default = 10`, `max = 20` |  |

- Read-only: it changes nothing.
- Programmatic: code that the provider runs may call it.
- Times out after 2s.

Example calls:

````text
find(query = "tea")
````
"#;
        assert_eq!(markdown(&tool), expected);
    }
}
