use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tool_runtime::{Toolset, json, tool, tools, toolset};

use crate::{call, names, schema};

#[derive(Default)]
struct Counter(AtomicU32);

#[toolset]
impl Counter {
    /// Add to the count.
    #[tool(example(amount = 2))]
    async fn add(
        &self,
        /// How much.
        amount: u32,
    ) -> u32 {
        self.0.fetch_add(amount, Ordering::SeqCst) + amount
    }

    fn count(&self) -> u32 {
        self.0.load(Ordering::SeqCst)
    }
}

#[tokio::test]
async fn each_value_keeps_its_own_state_and_the_app_can_share_it() {
    let shared = Arc::new(Counter::default());
    let (first, second) = (tools![].with(Arc::clone(&shared)), tools![].with(Counter::default()));
    assert_eq!(schema(&first)["required"], json!(["amount"]));
    call(&first, json!({"amount": 2})).await.unwrap();
    assert_eq!(call(&second, json!({"amount": 5})).await.unwrap(), "5");
    assert_eq!(shared.count(), 2);
}

trait Store {
    type Key: serde::de::DeserializeOwned + schemars::JsonSchema + Send;
    fn find(&self, key: Self::Key) -> String;
}

struct Real;
struct Fake;

impl Store for Real {
    type Key = u8;
    fn find(&self, key: u8) -> String {
        format!("real {key}")
    }
}

impl Store for Fake {
    type Key = bool;
    fn find(&self, key: bool) -> String {
        format!("fake {key}")
    }
}

struct Shop<S>(S);

#[toolset]
impl<S: Store> Shop<S>
where
    S: Send + Sync,
{
    /// Find an item.
    #[tool]
    async fn find(&self, #[arg(undocumented)] key: S::Key) -> String {
        self.0.find(key)
    }
}

#[tokio::test]
async fn a_generic_toolset_dispatches_to_each_instance() {
    assert_eq!(call(&Shop(Real).into(), json!({"key": 1})).await.unwrap(), "real 1");
    assert_eq!(call(&Shop(Fake).into(), json!({"key": true})).await.unwrap(), "fake true");
}

struct Library(String);

#[toolset]
impl Library {
    /// Lend the name.
    #[tool]
    fn borrowed(&self) -> &str {
        &self.0
    }

    /// Take a share.
    #[tool]
    async fn shared(self: Arc<Self>) -> String {
        self.0.clone()
    }

    /// Need no value.
    #[cfg(test)]
    #[tool_runtime::tool]
    async fn associated() -> &'static str {
        "name"
    }

    /// Be left out.
    #[cfg(not(test))]
    #[tool]
    async fn associated(&self, #[arg(undocumented)] value: NoSuchType) {}
}

#[tokio::test]
async fn methods_of_every_kind_are_tools() {
    let tools = Toolset::from(Library("name".into()));
    assert_eq!(names(&tools), ["borrowed", "shared", "associated"]);
    for name in names(&tools) {
        assert_eq!(tools.call(name, json!({})).await.unwrap().text(), "name");
    }
}
