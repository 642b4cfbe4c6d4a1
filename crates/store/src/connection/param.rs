//! Parameters that know their SQL type, which an unnamed statement must be told.

use std::error::Error;

use bytes::BytesMut;
use pgtrawl_model::Key;
use serde::Serialize;
use tokio_postgres::Row;
use tokio_postgres::types::{IsNull, ToSql, Type, accepts, to_sql_checked};
use uuid::Uuid;

pub(crate) trait Param: Sync {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type);
}

macro_rules! params {
    ($($rust:ty => $sql:ident),* $(,)?) => {$(
        impl Param for $rust {
            fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
                (self, Type::$sql)
            }
        }
    )*};
}

params! {
    bool => BOOL,
    i32 => INT4,
    Option<i32> => INT4,
    i64 => INT8,
    &str => TEXT,
    String => TEXT,
    Option<&str> => TEXT,
    Uuid => UUID,
    Option<Uuid> => UUID,
    Vec<bool> => BOOL_ARRAY,
    Vec<i32> => INT4_ARRAY,
    Vec<i64> => INT8_ARRAY,
    Vec<Uuid> => UUID_ARRAY,
    Vec<&str> => TEXT_ARRAY,
    Vec<Option<String>> => TEXT_ARRAY,
    Vec<Option<Uuid>> => UUID_ARRAY,
    Option<Vec<String>> => TEXT_ARRAY,
    Vec<&[u8]> => BYTEA_ARRAY,
    &[u8] => BYTEA,
    Joined<'_> => BYTEA,
}

/// One string of bytes that is sent from its parts, without being put together first.
#[derive(Debug)]
pub(crate) struct Joined<'a>(pub(crate) Vec<&'a [u8]>);

impl ToSql for Joined<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        out.reserve(self.0.iter().map(|part| part.len()).sum());
        self.0.iter().for_each(|part| out.extend_from_slice(part));
        Ok(IsNull::No)
    }

    accepts!(BYTEA);
    to_sql_checked!();
}

/// A value as JSON text, for a parameter that the statement casts.
pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("these types have only string keys")
}

pub(crate) fn uuid_of(key: Key) -> Uuid {
    Uuid::from_bytes(key.0)
}

pub(crate) fn key_at(row: &Row, column: usize) -> Result<Key, tokio_postgres::Error> {
    Ok(Key(row.try_get::<_, Uuid>(column)?.into_bytes()))
}

/// Many keys come as one string of bytes, which costs a fraction of a row for each.
pub(crate) fn keys_in(bytes: &[u8]) -> impl Iterator<Item = Key> {
    bytes.as_chunks().0.iter().copied().map(Key)
}

pub(crate) fn pairs_in(bytes: &[u8]) -> impl Iterator<Item = (Key, Key)> {
    bytes.as_chunks::<16>().0.as_chunks().0.iter().map(|[first, second]| (Key(*first), Key(*second)))
}
