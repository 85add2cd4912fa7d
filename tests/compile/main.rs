//! What `cargo check` refuses, in `fail/`, and the nearest code that it accepts, in `pass/`.

mod pass {
    mod other_crate;
    mod shapes;
}

/// With no passing cases given to it, trybuild runs `cargo check` rather than `cargo build`.
#[test]
fn mistakes_are_refused() {
    trybuild::TestCases::new().compile_fail("fail/*.rs");
}
