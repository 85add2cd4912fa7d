//! Values that the app supplies to tools by type.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// The values behind `#[context]` parameters, one per type. The model never sees them.
#[derive(Clone, Default)]
pub struct Context(Option<Arc<Layer>>);

/// Holds an `Arc<T>`, since `Any` cannot be cast to an unsized `T` itself.
type Value = Arc<dyn Any + Send + Sync>;

/// A value on top of the earlier ones, so that a run adds to its agent's without copying them.
struct Layer {
    value: Value,
    below: Context,
}

impl Context {
    pub(crate) fn insert<T: Send + Sync + 'static>(&mut self, value: T) {
        self.insert_shared(Arc::new(value));
    }

    pub(crate) fn insert_shared<T: Send + Sync + 'static>(&mut self, value: Arc<T>) {
        // Once to serve for an `Arc<T>`, and once for a `T`.
        for value in [Arc::new(Arc::new(Arc::clone(&value))), Arc::new(value) as Value] {
            let below = Self(self.0.take());
            self.0 = Some(Arc::new(Layer { value, below }));
        }
    }

    /// These values on top of those of `base`.
    #[cfg(feature = "agent")]
    pub(crate) fn over(&self, base: &Self) -> Self {
        let Some(top) = &self.0 else { return base.clone() };
        Self(Some(Arc::new(Layer { value: Arc::clone(&top.value), below: top.below.over(base) })))
    }

    /// The value that was supplied last as a `T` or an `Arc<T>`. An `Arc<U>` is also found where a
    /// plain `U` was supplied.
    pub fn get<T: ?Sized + 'static>(&self) -> Option<&T> {
        self.values().find_map(|value| match value.downcast_ref::<Arc<T>>() {
            Some(value) => Some(&**value),
            None => value.downcast_ref::<Arc<Arc<T>>>().map(|shared| &***shared),
        })
    }

    pub(crate) fn has<T: ?Sized + 'static>(&self) -> bool {
        self.get::<T>().is_some()
    }

    fn values(&self) -> impl Iterator<Item = &dyn Any> {
        let layers = std::iter::successors(self.0.as_deref(), |layer| layer.below.0.as_deref());
        layers.map(|layer| &*layer.value as &dyn Any)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}
