//! The keywords that the tree has no form for go to the `jsonschema` crate. Without it, a schema
//! that has one is refused, never half checked.

use serde_json::Value;

use super::Problem;
use crate::schema::Data;

#[cfg(not(feature = "json-schema"))]
#[derive(Debug)]
pub(in crate::schema) enum General {}

#[cfg(not(feature = "json-schema"))]
impl General {
    pub(in crate::schema) fn new(_: &Value, keyword: &str) -> Result<Self, Problem> {
        let fix = "turn on tool-runtime's feature `json-schema`, or do without it";
        Err(Problem::new("", format!("has a `{keyword}` that needs a general validator; {fix}")))
    }

    pub(in crate::schema) fn problems(&self, _: &Data) -> Vec<Problem> {
        match *self {}
    }
}

#[cfg(feature = "json-schema")]
#[derive(Debug)]
pub(in crate::schema) struct General(jsonschema::Validator);

#[cfg(feature = "json-schema")]
impl General {
    pub(in crate::schema) fn new(document: &Value, _: &str) -> Result<Self, Problem> {
        let options = jsonschema::options().offline().should_validate_formats(true);
        options.build(document).map(Self).map_err(|error| {
            let at = error.instance_path();
            Problem::new("", format!("is not valid JSON Schema at `#{at}`: {error}"))
        })
    }

    pub(in crate::schema) fn problems(&self, value: &Data) -> Vec<Problem> {
        use jsonschema::paths::LocationSegment;

        use super::explain::shorten;

        let problem = |error: jsonschema::ValidationError<'_>| {
            let path =
                error.instance_path().segments().fold(String::new(), |path, step| match step {
                    LocationSegment::Index(index) => format!("{path}[{index}]"),
                    LocationSegment::Property(name) => {
                        crate::schema::tree::join(&path, &shorten(&name))
                    }
                });
            let excerpt = shorten(&error.instance().to_string());
            Problem::new(path, format!("is wrong: {}", error.masked_with(excerpt)))
        };
        let value = value.to_value();
        if self.0.is_valid(&value) {
            Vec::new()
        } else {
            self.0.iter_errors(&value).map(problem).collect()
        }
    }
}
