use runtime::tools;

async fn weather() {}

struct Shop;

fn main() {
    let _ = tools![weather];
    let _ = tools![Shop::new()];
    let _ = tools![].with(Shop);
}
