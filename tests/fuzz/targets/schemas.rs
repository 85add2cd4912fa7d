//! The walk beside the `jsonschema` crate, on a schema and a value.

#![no_main]

use serde_json::Value;
use tool_runtime::schema::Schema;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok((document, sent)) = serde_json::from_slice::<(Value, Value)>(input) else { return };
    let (schema, mut checked) = (Schema::from(document.clone()), sent.clone());
    let verdict = schema.check(&mut checked);
    if schema.verify().is_err() {
        return;
    }
    let options = jsonschema::options().offline().should_validate_formats(true);
    let Ok(other) = options.build(&document) else { return };
    match verdict {
        Ok(()) => assert!(other.is_valid(&checked), "{document} took {sent} as {checked}"),
        Err(problems) => assert!(!other.is_valid(&sent), "{document} refused {sent}: {problems:?}"),
    }
});
