//! A payload that says which run it belongs to, so that it can be stored with that run.

use serde::Serialize;
use serde::de::DeserializeOwned;
use temporalio_common::data_converters::{
    PayloadConversionError, SerializationContext, TemporalDeserializable, TemporalSerializable,
};
use temporalio_common::protos::temporal::api::common::v1::Payload;

const RUN: &str = "tool-runtime-run";

/// A value as JSON, with the run's id in the payload's metadata.
pub(crate) struct Parcel<T> {
    pub(crate) run: String,
    pub(crate) value: T,
}

impl<T> Parcel<T> {
    pub(crate) fn new(run: &str, value: T) -> Self {
        Self { run: run.to_owned(), value }
    }
}

pub(super) fn pack(run: &str, value: &impl Serialize) -> serde_json::Result<Payload> {
    let metadata = [("encoding".into(), "json/plain".into()), (RUN.into(), run.into())].into();
    Ok(Payload { metadata, data: serde_json::to_vec(value)?, ..Payload::default() })
}

pub(super) fn run_of(payload: &Payload) -> Option<String> {
    String::from_utf8(payload.metadata.get(RUN)?.clone()).ok()
}

pub(super) fn conversion(error: impl Into<super::BoxError>) -> PayloadConversionError {
    PayloadConversionError::EncodingError(error.into())
}

impl<T: Serialize> TemporalSerializable for Parcel<T> {
    fn to_payload(&self, _: &SerializationContext<'_>) -> Result<Payload, PayloadConversionError> {
        pack(&self.run, &self.value).map_err(conversion)
    }
}

impl<T: DeserializeOwned> TemporalDeserializable for Parcel<T> {
    fn from_payload(
        _: &SerializationContext<'_>,
        payload: Payload,
    ) -> Result<Self, PayloadConversionError> {
        let value = serde_json::from_slice(&payload.data).map_err(conversion)?;
        Ok(Self { run: run_of(&payload).unwrap_or_default(), value })
    }
}
