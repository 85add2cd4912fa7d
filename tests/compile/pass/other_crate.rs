use library::{Order, Shop, search};
use runtime::{json, tool, tools};

#[tokio::test]
async fn tools_and_inputs_cross_crates() {
    /// Sort.
    #[tool(example(order = Order::Newest))]
    async fn sort(#[arg(undocumented)] _order: Order) {}

    let tools = tools![search, library::write, sort].with(Shop(3)).context(Shop(4));
    tools.verify().unwrap();
    assert_eq!(tools.call("search", json!({"query": "tea"})).await.unwrap().text(), "4 tea 10");
    assert_eq!(tools.call("stock", json!({})).await.unwrap().text(), "[3,false]");
}
