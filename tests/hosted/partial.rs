use tool_runtime::testing::say;
use tool_runtime::{PartialArguments, tools};

use crate::*;

/// Save a text.
#[tool]
async fn save(
    /// The text.
    text: &str,
) -> usize {
    text.len()
}

#[test]
fn wherever_the_text_is_cut_the_view_is_a_start_of_the_arguments() {
    let whole = r#"{"id": 18446744073709551615, "list": [true, {"x": -1.5e3}], "text": "雪\n\"\u00e9\ud83d\ude00!"}"#;
    let expected: Value = serde_json::from_str(whole).unwrap();
    let (mut arguments, mut shown) = (PartialArguments::new(), 0);
    for character in whole.chars() {
        arguments.push(&character.to_string());
        let view = arguments.view().unwrap_or_else(|| panic!("no view of {arguments:?}"));
        let text = view["text"].as_str().unwrap_or_default();
        assert!(expected["text"].as_str().unwrap().starts_with(text), "{view}");
        shown += usize::from(!text.is_empty());
    }
    assert_eq!(arguments.view(), Some(expected));
    assert!(shown > 5);
}

#[test]
fn all_views_together_are_linear_in_the_size() {
    for size in [10_000, 100_000] {
        let mut arguments = PartialArguments::new();
        arguments.push(r#"{"text": ""#);
        let views = (0..size / 10).filter_map(|_| arguments.push("0123456789"));
        let sizes: Vec<_> = views.map(|view| view["text"].as_str().unwrap().len()).collect();
        assert!(sizes.iter().sum::<usize>() <= 65 * size);
        assert!(*sizes.last().unwrap() >= size - size / 60);
    }
}

#[test]
fn text_that_is_no_object_has_no_view() {
    for text in ["", "[1, 2", "nonsense", &r#"{"a":"#.repeat(100_000)] {
        let view = PartialArguments::new().push(text);
        assert!(view.is_none_or(|view| view.is_object() && text.starts_with('{')));
    }
}

#[tokio::test]
async fn eager_arguments_are_shown_as_they_come_and_never_run_unfinished() {
    let cut = Turn::new().call_raw("save", r#"{"text": "Dear Ann"#).fragments(6);
    let model = scripted([cut, say("Sorry")]).await;
    let agent = Agent::new(provider(&model).eager_input_streaming(), tools![save]);
    let mut arguments = PartialArguments::new();
    let views = events(agent.run("Write")).await.into_iter().filter_map(|event| match event {
        Event::CallArguments { fragment, .. } => arguments.push(&fragment),
        _ => None,
    });
    assert_eq!(
        Vec::from_iter(views),
        [json!({}), json!({"text": "De"}), json!({"text": "Dear Ann"})]
    );
    assert_eq!(sent(&model, 0)["tools"][0]["eager_input_streaming"], true);
    assert!(model.calls()[0].is_error && model.calls()[0].result.contains("did not run"));
}
