//! Puts payloads into the store under their hash, and leaves a ticket in their place.

use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use backon::{ExponentialBuilder, Retryable};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use prost::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;
use temporalio_common::data_converters::{
    DataConverter, PayloadCodec, PayloadConversionError, SerializationContextData as Context,
};
use temporalio_common::protos::temporal::api::common::v1::{Payload, Payloads};
use tool_runtime_core::ClaimStore;

use super::parcel::{conversion, pack, run_of};
use super::{BoxError, DynStore, Store};

/// Far below Temporal's 2 MB a payload, since its 4 MB a message has to hold many at once.
pub(crate) const MAX_INLINE_BYTES: usize = 16_000;
const TICKET: &[u8] = b"tool-runtime/stored";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// The store, behind the app's own codec, so that what is encrypted for Temporal is here too.
#[derive(Clone)]
pub(crate) struct PayloadStore {
    store: Arc<dyn DynStore>,
    converter: DataConverter,
}

impl PayloadStore {
    pub(crate) fn new(store: impl Store, converter: DataConverter) -> Self {
        Self { store: Arc::new(store), converter }
    }

    /// Returns the key to [`take`](Self::take) it by.
    pub(super) async fn put(&self, run: &str, value: &impl Serialize) -> Result<String, BoxError> {
        self.put_payload(&Context::None, run, pack(run, value)?).await
    }

    pub(super) async fn take<T: DeserializeOwned>(&self, key: &str) -> Result<T, BoxError> {
        let payload = self.take_payloads(&Context::None, key).await?.pop().unwrap_or_default();
        Ok(serde_json::from_slice(&payload.data)?)
    }

    async fn put_payload(
        &self,
        context: &Context,
        run: &str,
        payload: Payload,
    ) -> Result<String, BoxError> {
        let payloads = self.converter.codec().encode(context, vec![payload]).await?;
        let bytes = Payloads { payloads }.encode_to_vec();
        // A replay encodes its payloads again, and so finds them already there.
        let key = format!("runs/{}/{}", utf8_percent_encode(run, ESCAPED), hash(&bytes));
        patiently(|| self.store.create(&key, &bytes)).await?;
        Ok(key)
    }

    async fn take_payloads(&self, context: &Context, key: &str) -> Result<Vec<Payload>, BoxError> {
        let bytes = patiently(|| self.store.read(key)).await?;
        if !key.ends_with(&hash(&bytes)) {
            return Err(format!("the stored object {key} is damaged").into());
        }
        Ok(self.converter.codec().decode(context, Payloads::decode(&*bytes)?.payloads).await?)
    }

    async fn check_in(
        &self,
        context: &Context,
        payload: Payload,
    ) -> Result<Vec<Payload>, BoxError> {
        let Some(run) = run_of(&payload).filter(|_| payload.data.len() > MAX_INLINE_BYTES) else {
            return Ok(self.converter.codec().encode(context, vec![payload]).await?);
        };
        let data = self.put_payload(context, &run, payload).await?.into_bytes();
        let metadata = [("encoding".into(), TICKET.into())].into();
        Ok(vec![Payload { metadata, data, ..Payload::default() }])
    }

    async fn check_out(
        &self,
        context: &Context,
        payload: Payload,
    ) -> Result<Vec<Payload>, BoxError> {
        match payload.metadata.get("encoding").is_some_and(|encoding| encoding == TICKET) {
            true => self.take_payloads(context, str::from_utf8(&payload.data)?).await,
            false => Ok(self.converter.codec().decode(context, vec![payload]).await?),
        }
    }
}

type Coded = BoxFuture<'static, Result<Vec<Payload>, PayloadConversionError>>;

impl PayloadCodec for PayloadStore {
    fn encode(&self, context: &Context, payloads: Vec<Payload>) -> Coded {
        let (store, context) = (self.clone(), context.clone());
        Box::pin(async move { each(payloads, |one| store.check_in(&context, one).boxed()).await })
    }

    fn decode(&self, context: &Context, payloads: Vec<Payload>) -> Coded {
        let (store, context) = (self.clone(), context.clone());
        Box::pin(async move { each(payloads, |one| store.check_out(&context, one).boxed()).await })
    }
}

async fn each<'a>(
    payloads: Vec<Payload>,
    convert: impl Fn(Payload) -> BoxFuture<'a, Result<Vec<Payload>, BoxError>>,
) -> Result<Vec<Payload>, PayloadConversionError> {
    let mut converted = Vec::new();
    for payload in payloads {
        converted.extend(convert(payload).await.map_err(conversion)?);
    }
    Ok(converted)
}

impl ClaimStore for PayloadStore {
    async fn claim(&self, key: &str) -> Result<bool, BoxError> {
        let key = format!("claims/{}", hash(key.as_bytes()));
        patiently(|| self.store.create(&key, &[])).await
    }
}

/// Rides out a short outage, which would otherwise lose the result of a call that ran.
async fn patiently<'a, T>(
    attempt: impl FnMut() -> BoxFuture<'a, Result<T, BoxError>>,
) -> Result<T, BoxError> {
    let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(100));
    attempt.retry(pauses.with_max_times(4)).sleep(tokio::time::sleep).await
}

fn hash(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
