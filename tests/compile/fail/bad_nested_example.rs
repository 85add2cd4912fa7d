use runtime::{input, tool};

#[input]
#[serde(rename_all = "snake_case")]
enum Speed {
    Slow,
    NextDay,
}

#[input]
#[serde(tag = "by", rename_all = "snake_case")]
enum Payment {
    Cash,
    Card {
        #[arg(min = 1, max = 12)]
        month: u8,
    },
}

#[input]
struct Order {
    #[schemars(range(max = 2.5))]
    kilos: f64,
    speed: Option<Speed>,
    #[serde(flatten)]
    payment: Payment,
}

macro_rules! ship {
    ($name:ident, $($example:tt)*) => {
        /// Ship.
        #[tool(example(orders = $($example)*))]
        async fn $name(#[arg(undocumented)] _orders: Vec<Order>) {}
    };
}

ship!(unknown_field, [{ kilos: 1, by: "cash", sped: "slow" }]);
ship!(missing_field, [{ by: "cash" }]);
ship!(out_of_range, [{ kilos: 3, by: "cash" }]);
ship!(unknown_variant, [{ kilos: 1, by: "cash", speed: "NextDay" }]);
ship!(unknown_tag, [{ kilos: 1, by: "cheque" }]);
ship!(missing_in_variant, [{ kilos: 1, by: "card" }]);
ship!(wrong_in_variant, [{ kilos: 1, by: "card", month: "May" }]);
ship!(out_of_bounds_in_variant, [{ kilos: 1, by: "card", month: 13 }]);
ship!(field_of_another_variant, [{ kilos: 1, by: "cash", month: 5 }]);

fn main() {}
