//! Results that JSON cannot hold as they are.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use tool_runtime::testing::{call, say};
use tool_runtime::{Output, ToolErrorKind, json, tool, tools};

use crate::{Bench, Log, assert_has};

fn written(value: impl Serialize) -> String {
    Output::json(&value).unwrap().to_string()
}

#[derive(Serialize)]
enum Shape<T> {
    Newtype(T),
    Tuple(T, T),
    Struct { inner: T },
}

#[derive(Serialize)]
struct Newtype<T>(T);

#[derive(Serialize)]
struct Pair<T>(T, T);

/// `value` in every kind of place that serde has.
fn everywhere<T: Serialize + Copy>(value: T) -> impl Serialize {
    #[derive(Serialize)]
    struct Places<T> {
        list: Vec<Option<T>>,
        tuple: (Newtype<T>, Pair<T>),
        variants: [Shape<T>; 3],
        #[serde(flatten)]
        map: BTreeMap<&'static str, T>,
    }
    let variants =
        [Shape::Newtype(value), Shape::Tuple(value, value), Shape::Struct { inner: value }];
    let (list, map) = (vec![Some(value), None], [("entry", value)].into());
    Shape::Struct {
        inner: Places { list, tuple: (Newtype(value), Pair(value, value)), variants, map },
    }
}

#[tokio::test]
async fn the_model_reads_that_a_result_is_not_a_number() {
    /// Average no values.
    #[tool(read_only)]
    async fn average() -> f64 {
        f64::NAN
    }
    let bench = Bench::new([call("average", json!({})), say("Done")]);
    bench.deploy(tools![average]).run("Go").await.unwrap();
    assert_eq!(bench.told(), [r#""NaN (not a number)""#]);
}

#[test]
fn numbers_that_json_lacks_are_spelt_out_at_any_depth() {
    for (number, words) in [
        (f64::NAN, "NaN (not a number)"),
        (f64::INFINITY, "Infinity"),
        (f64::NEG_INFINITY, "-Infinity"),
    ] {
        let expected = serde_json::to_string(&everywhere(words)).unwrap();
        assert_eq!(written(everywhere(number)), expected);
        assert_eq!(written(everywhere(number as f32)), expected);
    }
}

#[test]
fn all_else_is_written_as_serde_json_writes_it() {
    let raw = RawValue::from_string(r#"{"z": 1.50, "a": null}"#.into()).unwrap();
    let (keyed, address) = (BTreeMap::from([(7, 'x')]), std::net::Ipv4Addr::LOCALHOST);
    let value = everywhere((u128::MAX, i128::MIN, 0.1_f32, -0.0, &*raw, &keyed, address, ()));
    assert_eq!(written(&value), serde_json::to_string(&value).unwrap());
}

#[tokio::test]
async fn a_write_whose_result_has_no_json_form_counts_as_having_run() {
    /// Book a seat.
    #[tool]
    async fn book(#[context] effects: &Log) -> BTreeMap<(u8, u8), bool> {
        effects.add("book".into());
        [((12, 3), true)].into()
    }
    let bench = Bench::new([call("book", json!({})), call("book", json!({})), say("Done")]);
    bench.deploy(tools![book]).run("Go").await.unwrap();
    assert_eq!(bench.effects.all(), ["book"]);
    assert_has(&bench.told()[0], "The tool ran, but its result has no JSON form");
    assert_has(&bench.told()[1], "Not run");

    let error = Output::json(&BTreeMap::from([((), ())])).unwrap_err();
    assert_eq!(error.kind(), ToolErrorKind::OutcomeUnknown);
}
