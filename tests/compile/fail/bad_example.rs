use runtime::tool;

macro_rules! search {
    ($name:ident, $($example:tt)*) => {
        /// Search.
        #[tool($($example)*)]
        async fn $name(
            #[arg(undocumented, min_length = 2)] _query: &str,
            #[arg(undocumented, default = 10, max = 20)] _limit: u8,
            #[arg(undocumented, max_items = 2)] _tags: Option<Vec<String>>,
        ) {
        }
    };
}

search!(unknown_key, example(qeury = "tea"));
search!(repeated_key, example(query = "tea", query = "coffee"));
search!(missing_key, example(limit = 5));
search!(wrong_type, example(query = "tea", limit = "5"));
search!(wrong_item, example(query = "tea", tags = ["hot", 5]));
search!(null, example(query = null));
search!(above_max, example(query = "tea", limit = 21));
search!(beyond_type, example(query = "tea", limit = -1));
search!(too_short, example(query = "茶"));
search!(too_many, example(query = "tea", tags = ["a", "b", "c"]));

fn main() {}
