use std::sync::Arc;

use tool_runtime::{Call, ToolErrorKind, json, tool, tools};

use crate::schema;

struct Db(&'static str);

#[derive(Clone)]
struct User(&'static str);

trait Clock: Send + Sync {
    fn now(&self) -> u8;
}

impl Clock for u8 {
    fn now(&self) -> u8 {
        *self
    }
}

/// Tell who asks.
#[tool]
async fn whoami(
    #[context] db: &Db,
    /// How to greet.
    greeting: String,
    #[context] shared: Arc<Db>,
    #[context] _also_shared: &Arc<Db>,
    #[context] user: User,
    #[context] clock: &dyn Clock,
    #[context] call: &Call,
) -> String {
    format!("{greeting} {} {} {} {} {}", db.0, shared.0, user.0, clock.now(), call.tool().name())
}

#[tokio::test]
async fn context_comes_by_type_and_stays_out_of_the_schema() {
    let tools = tools![whoami].context(Db("db")).context(Arc::new(9_u8) as Arc<dyn Clock>);
    assert_eq!(schema(&tools)["properties"].as_object().unwrap().len(), 1);
    let output = tools.call("whoami", json!({"greeting": "hi"})).context(User("dana")).await;
    assert_eq!(output.unwrap().text(), "hi db db dana 9 whoami");
}

#[tokio::test]
async fn missing_context_is_named() {
    let error = tools![whoami].call("whoami", json!({"greeting": "hi"})).await.unwrap_err();
    assert_eq!(error.kind(), ToolErrorKind::Misconfigured);
    assert!(error.message().contains("Db"), "{error}");
}

#[tokio::test]
async fn context_may_be_optional() {
    /// Name the user.
    #[tool]
    fn name(#[context] user: Option<&User>) -> &str {
        user.map_or("nobody", |user| user.0)
    }
    let tools = tools![name];
    assert_eq!(tools.call("name", json!({})).await.unwrap().text(), "nobody");
    assert_eq!(tools.call("name", json!({})).context(User("dana")).await.unwrap().text(), "dana");
}
