//! Argument types, each behind a tool that returns what it was given.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZero;
use std::ops::{Bound, Range};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use tool_runtime::__private::fallbacks::*;
use tool_runtime::__private::{Shape, shape};
use tool_runtime::{Toolset, input, tool, tools};

macro_rules! inputs {
    ($($item:item)*) => { $(#[input] #[derive(Serialize)] $item)* };
}

fn seven() -> Option<u8> {
    Some(7)
}

fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Option<u8>>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

/// Variants with the same fields are written alike, so this shows that one passed its bound.
fn at_most_three<S: Serializer>(amount: &u8, out: S) -> Result<S::Ok, S::Error> {
    assert!(*amount <= 3);
    amount.serialize(out)
}

macro_rules! foreign {
    ($($item:item)*) => { $(#[derive(Deserialize, JsonSchema, Serialize)] $item)* };
}

foreign! {
    struct Plain { a: u8, #[serde(default = "seven")] b: Option<u8>, #[serde(flatten)] at: Point }
    struct PlainPatch {
        #[serde(skip_serializing_if = "Option::is_none")] bare: Option<Option<bool>>,
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")] usual: Option<Option<u8>>,
    }
    #[serde(untagged, deny_unknown_fields)]
    enum Closed { All { table: String }, Matching { table: String, filter: String } }
    #[serde(untagged)]
    enum OneOrMany { One(Plain), Many(Vec<Plain>), Count(u8), Large(u64) }
}

inputs! {
    #[serde(untagged)]
    enum Overlapping { All { table: String }, Matching { table: String, filter: String }, Some { table: String, #[arg(default = 2)] limit: u8 } }
    #[serde(untagged)]
    enum Amount {
        Small { #[arg(max = 3)] #[serde(serialize_with = "at_most_three")] amount: u8 },
        Signed { amount: u8, manager: String },
        Large { amount: u16 },
        Bare(#[arg(max = 3)] #[serde(serialize_with = "at_most_three")] u8),
        Wide(u16),
    }
    #[serde(untagged)]
    enum Nested { Inner(Overlapping), At(Point), Pair(Vec<i16>), Both { table: String, x: i16 } }
    struct FlatUntagged { id: u8, #[serde(flatten)] what: Overlapping, #[serde(flatten)] at: Point }
    #[serde(tag = "do")]
    enum Holding { Delete { what: Overlapping }, Pay(Patch) }
    #[serde(untagged)]
    enum Sum { Number(u8), Plus { left: Box<Sum>, plus: u8 }, Minus { left: Box<Sum>, minus: u8 } }
    struct Patch {
        #[serde(skip_serializing_if = "Option::is_none")] bare: Option<Option<bool>>,
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")] usual: Option<Option<u8>>,
    }
    struct FlatPatch { id: u8, #[serde(flatten)] patch: Patch }
    struct Aliased { #[serde(alias = "a")] first: Option<u8>, #[serde(alias = "first_name")] name: String }
    struct Later { at: NaiveTime, note: Option<String> }
    struct Mail { to: String, #[serde(flatten)] later: Option<Later> }
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Colour { Red, Green }
    enum Documented { /** First. */ One, Two, /** Third. */ #[serde(rename = "3")] Three }
    enum Single { Only }
    #[serde(rename_all = "SCREAMING-KEBAB-CASE")]
    enum Renamed { FirstOne, #[serde(skip)] #[expect(dead_code)] Hidden }
    enum External { Unit, /** Documented. */ Other, Wraps(u8), Fields { a: bool, b: Option<i8> } }
    #[serde(tag = "kind")]
    enum Internal { Unit, Wraps(Point), Fields { a: Colour, #[arg(default = 2)] b: u8 } }
    #[serde(tag = "t", content = "c")]
    enum Adjacent { Unit, Wraps(Option<u8>), List(Vec<Colour>), Fields { a: Option<Point> } }
    #[serde(untagged)]
    enum Untagged { Number(u8), Word(Colour), Many(Vec<u8>), At(Point), Named { name: String, n: Option<u8> } }
    #[serde(tag = "outer")]
    enum Stacked { In(Internal), Plain }
    struct Point { x: i16, y: Option<i16> }
    struct Empty {}
    struct Unit;
    struct Id(u32);
    struct MaybeId(Option<u32>);
    #[serde(transparent)]
    struct Clear { inner: Vec<Id> }
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Cased { first_name: String, r#type: Colour, #[serde(rename = "a/b~c")] odd: Option<u8> }
    struct Keywords { properties: u8, required: Option<bool>, items: Vec<u8>, #[serde(rename = "$ref")] to: String, title: Point, #[serde(rename = "propertyOrder")] order: Option<u8> }
    struct Defaults { #[serde(default)] a: u8, #[serde(default = "seven")] b: Option<u8>, #[arg(default = "Red")] c: Colour, #[serde(default)] d: Vec<Point> }
    #[derive(Default)]
    #[serde(default)]
    struct AllDefault { a: u8, b: String, c: Option<bool> }
    struct Bounded { #[arg(min = 2, max = 5)] a: u8, #[arg(min = -1.5, max = 0.5)] b: Option<f64>, #[arg(min_length = 1, max_length = 2)] c: Option<String>, #[arg(min_items = 1, max_items = 2)] d: Option<Vec<bool>>, #[arg(max = 4)] e: Option<Id> }
    struct Flat { id: u8, #[serde(flatten)] at: Point }
    struct FlatEnum { id: u8, #[serde(flatten)] what: Internal }
    enum Target { User(u8), Group { name: String } }
    struct FlatTwice { #[serde(flatten)] what: Internal, #[serde(flatten)] whom: Target }
    struct FlatOption { id: u8, #[serde(flatten)] at: Option<Point> }
    struct FlatOptionalEnum { id: u8, #[serde(flatten)] whom: Option<Target> }
    struct Page<T> { items: Vec<T>, next: Option<T> }
    struct Patterned { #[arg(pattern = "^[a-z]+$")] word: String }
    struct FlatMap { id: u8, #[serde(flatten)] rest: BTreeMap<String, bool> }
    struct Pair(u8, Colour);
    struct Tree { label: u8, children: Vec<Tree> }
    struct Chain { next: Option<Box<Chain>> }
    #[serde(tag = "op")]
    enum Expression { Number { n: u8 }, Not { of: Box<Expression> }, All(Group) }
    struct Group { of: Vec<Expression> }
}

/// How much of a type is known before its own parser runs.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Known {
    /// The compiler and the schema both know all that it takes.
    ToCompiler,
    /// The schema does. The compiler lets some examples pass that the runtime then refuses.
    ToSchema,
    /// The schema does, and the type has its own way to write a value: a set sorts its items.
    ButRewritten,
    /// Its parser refuses some of what its schema allows, as a decimal does with 40 digits.
    ToParser,
}

pub(crate) struct Animal {
    pub(crate) name: &'static str,
    pub(crate) known: Known,
    /// What the compiler sees of it.
    pub(crate) shape: &'static Shape,
    /// Holds the tool `take`.
    pub(crate) tools: Toolset,
}

macro_rules! zoo {
    ($($known:ident: $($ty:ty),+;)+) => {
        vec![$($({
            /// Takes a value.
            #[tool(strict = false)]
            async fn take(
                /// The value.
                value: $ty,
            ) -> Value {
                json!({"value": value})
            }
            Animal { name: stringify!($ty), known: Known::$known, shape: shape!($ty), tools: tools![take] }
        }),+),+]
    };
}

pub(crate) fn all() -> Vec<Animal> {
    zoo! {
        ToCompiler:
            bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, u128, i128, f64, char, (),
            NonZero<u8>, NonZero<u64>, String, PathBuf, Cow<'static, str>, Box<Point>,
            Option<u8>, Option<()>, Option<Colour>, Option<Documented>,
            Option<Single>, Option<External>, Option<Internal>, Option<Untagged>,
            Vec<u8>, Vec<Option<Colour>>, Vec<Vec<f64>>, VecDeque<Internal>, [u8; 2], [Point; 0],
            Colour, Documented, Single, Renamed, External, Internal, Untagged, Stacked,
            Point, Empty, Unit, Id, Clear, Cased, Keywords, Defaults, AllDefault, Bounded,
            Flat, FlatEnum, FlatTwice, Page<External>, Page<Page<Defaults>>, Value,
            Overlapping, Amount, Nested, Aliased;
        ToSchema:
            f32, NonZero<i32>, Adjacent, MaybeId, FlatOption, FlatOptionalEnum, Patterned,
            (u8, String), Pair, HashMap<String, Point>, FlatMap, Page<BTreeMap<String, u8>>,
            Tree, Option<Chain>, Expression, Range<u8>, Bound<u8>, Result<u8, String>,
            jiff::civil::Date, NaiveDate, Ipv4Addr, FlatUntagged, Holding, Sum, Patch, FlatPatch,
            Option<Option<bool>>, Plain, PlainPatch, Closed, OneOrMany;
        ButRewritten:
            BTreeSet<Colour>, BTreeMap<Colour, Option<u8>>, uuid::Uuid, Option<uuid::Uuid>, Ipv6Addr;
        ToParser:
            url::Url, rust_decimal::Decimal, jiff::Timestamp, jiff::civil::DateTime,
            jiff::civil::Time, jiff::SignedDuration, IpAddr, Duration, BTreeMap<u8, bool>,
            NaiveTime, NaiveDateTime, DateTime<Utc>, Mail;
    }
}
