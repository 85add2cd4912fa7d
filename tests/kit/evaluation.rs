use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use tool_runtime::testing::{Case, Evaluation, Grade, Scorecard, ScriptedModel, Turn, call, say};
use tool_runtime::{Agent, Decision, Tool};

/// Also checks that no tool runs, however eager the agent is.
async fn evaluate(cases: Vec<(Case, Turn)>) -> Scorecard {
    let schema = json!({ "type": "object", "required": ["city"], "properties": {
        "city": { "type": "string" },
        "days": { "type": "integer" },
        "budget": { "type": "number" },
        "stops": { "type": "array", "items": { "type": "string" } },
        "room": { "type": "object" },
    } });
    let ran = Arc::new(AtomicBool::new(false));
    let flag = ran.clone();
    let handler = move |_| {
        flag.store(true, Ordering::SeqCst);
        async {}
    };
    let tool = Tool::new("book", "Books a trip.", schema, handler).read_only();
    let (cases, turns): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let model = ScriptedModel::start(turns).await;
    let agent = Agent::new(model.anthropic("claude-sonnet-5-6"), tool)
        .start_calls_early()
        .approver(|_| async { Decision::Approve });
    let report = Evaluation::new().cases(&agent, cases).run().await;
    assert!(!ran.load(Ordering::SeqCst));
    assert_eq!(model.requests().len(), report.cases.len());
    report
}

#[tokio::test]
async fn arguments_are_matched_by_the_leaderboards_rule() {
    let with_city = |mut fields: Value| {
        fields["city"] = "Oslo".into();
        fields
    };
    let mut rows = vec![
        (json!({ "city": ["NYC", "New York, NY"] }), json!({ "city": "new-york ny" }), true),
        (json!({ "city": "L'Aquila" }), json!({ "city": "l\"aquila" }), true),
        (json!({ "city": ["Oslo"] }), json!({ "city": "Bergen" }), false),
        (json!({ "city": ["Oslo", ""] }), json!({}), false),
    ];
    let beside_city = [
        (json!({ "days": [3, ""] }), json!({}), true),
        (json!({ "days": [3] }), json!({}), false),
        (json!({ "days": [3, ""] }), json!({ "days": "" }), false),
        (json!({ "days": [3] }), json!({ "days": "3" }), false),
        (json!({ "days": [3] }), json!({ "days": 3.0 }), false),
        (
            json!({ "days": [9_007_199_254_740_993_u64] }),
            json!({ "days": 9_007_199_254_740_992_u64 }),
            false,
        ),
        (json!({}), json!({ "days": 3 }), false),
        (json!({ "made_up": [1] }), json!({ "made_up": 1 }), false),
        (json!({ "budget": [5.0] }), json!({ "budget": 5 }), true),
        (json!({ "stops": [["A", "B"]] }), json!({ "stops": ["a", "b"] }), true),
        (json!({ "stops": [["A", "B"]] }), json!({ "stops": ["B", "A"] }), false),
        (
            json!({ "room": [{ "beds": [2], "view": ["", "sea"] }] }),
            json!({ "room": { "beds": 2 } }),
            true,
        ),
        (
            json!({ "room": [{ "beds": [2] }] }),
            json!({ "room": { "beds": 2, "view": "sea" } }),
            false,
        ),
    ];
    rows.extend(
        beside_city.map(|(accepted, given, right)| (with_city(accepted), with_city(given), right)),
    );

    let case = |(accepted, given, _): &(Value, Value, bool)| {
        (Case::new("Book it").expect("book", accepted.clone()), call("book", given.clone()))
    };
    let report = evaluate(rows.iter().map(case).collect()).await;
    for (row, result) in rows.iter().zip(report.cases) {
        assert_eq!(result.grade == Grade::Right, row.2, "{row:?}: {:?}", result.grade);
    }
}

#[tokio::test]
async fn each_expected_call_needs_its_own_call_in_any_order() {
    let (oslo, rome) = (json!({ "city": "Oslo" }), json!({ "city": "Rome" }));
    // The first expectation must leave Oslo to the second.
    let either = json!({ "city": ["Oslo", "Rome"] });
    let both = Case::new("Two trips").expect("book", either).expect("book", oslo.clone());
    let report = evaluate(vec![
        (both.clone(), call("book", oslo.clone()).call("book", rome.clone())),
        (both.clone(), call("book", rome.clone()).call("book", rome)),
        (both.clone(), call("book", oslo.clone())),
        (both, call("book", oslo.clone()).call("fly", oslo)),
    ]);
    let grades: Vec<_> = report.await.cases.into_iter().map(|case| case.grade).collect();
    let wrong = |why: &str| Grade::Wrong(why.into());
    assert_eq!(
        grades,
        [
            Grade::Right,
            wrong(r#"`book`: `city` is "Rome", not one of "Oslo""#),
            wrong("expected 2 call(s), got 1"),
            wrong("expected `book`, got `fly`"),
        ]
    );
}

#[tokio::test]
async fn the_report_tells_wrong_replies_from_failed_requests() {
    let oslo = json!({ "city": "Oslo" });
    let book = Case::new("Book Oslo").expect("book", oslo.clone());
    let report = evaluate(vec![
        (Case::new("Hello"), say("Hi").usage(100, 7).cached(20, 0)),
        (Case::new("Hello again"), say("I").stop("max_tokens").usage(0, 3)),
        (book.clone(), Turn::status(401)),
        (book, call("\x1b[2J", oslo).usage(0, 0)),
    ])
    .await;
    assert_eq!((report.right(), report.failed(), report.accuracy()), (1, 1, 0.25));
    assert_eq!(Some(report.latency(100)), report.cases.iter().map(|case| case.latency).max());
    let shown = report.to_string();
    assert!(shown.contains("accuracy 1 of 4 (25.0%); 1 got no reply"), "{shown}");
    assert!(shown.ends_with("tokens   120 in, 10 out") && !shown.contains('\x1b'), "{shown}");
}

#[tokio::test]
async fn an_empty_evaluation_has_a_report() {
    assert!(Evaluation::new().run().await.to_string().starts_with("accuracy 0 of 0 (0.0%)"));
}
