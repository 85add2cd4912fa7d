use runtime::input;

#[input]
struct Edit {
    #[serde(deserialize_with = "runtime::__private::serde::Deserialize::deserialize")]
    note: Option<Option<String>>,
}

fn main() {}
