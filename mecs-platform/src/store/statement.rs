//! SQL with its arguments, run on the pool or in a transaction.

use mecs_platform_client::protocol::{AccountId, MatchId};
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{Any, AssertSqlSafe, FromRow, Row, SqlSafeStr, SqlStr};

use super::database::{Database, Transaction, bounded};
use crate::failure::{Failure, Result};

/// SQLite takes quadratic time to bind the arguments of one statement.
pub(crate) const ROWS_PER_STATEMENT: usize = 64;

/// Where a statement runs.
pub(crate) enum Place<'a> {
    Pool(&'a Database),
    Transaction(&'a mut Transaction),
}

impl<'a> From<&'a Database> for Place<'a> {
    fn from(database: &'a Database) -> Self {
        Self::Pool(database)
    }
}

impl<'a> From<&'a mut Transaction> for Place<'a> {
    fn from(transaction: &'a mut Transaction) -> Self {
        Self::Transaction(transaction)
    }
}

/// A statement from constant text and the values of `$1`, `$2` and so on.
macro_rules! sql {
    ($text:expr $(, $argument:expr)* $(,)?) => {
        $crate::store::Statement::new($text, vec![$($crate::store::Argument::from($argument)),*])
    };
}
pub(crate) use sql;

pub(crate) struct Statement {
    text: SqlStr,
    arguments: Vec<Argument>,
}

impl Statement {
    pub fn new(text: impl SqlSafeStr, arguments: Vec<Argument>) -> Self {
        Self {
            text: text.into_sql_str(),
            arguments,
        }
    }

    /// A statement whose text ends with `IN`, followed by these values. There must be some.
    pub fn among(self, values: impl IntoIterator<Item = impl Into<Argument>>) -> Self {
        self.values([values.into_iter().map(Into::into)])
    }

    /// A statement whose text ends with `VALUES`, followed by these rows. There must be some.
    pub fn values(
        self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Argument>>,
    ) -> Self {
        let Self {
            text,
            mut arguments,
        } = self;
        let mut lists = Vec::new();
        for row in rows {
            let first = arguments.len() + 1;
            arguments.extend(row);
            let marks = (first..=arguments.len()).map(|number| format!("${number}"));
            lists.push(format!("({})", Vec::from_iter(marks).join(", ")));
        }
        let text = format!("{} {}", text.as_str(), lists.join(", "));
        Self::new(AssertSqlSafe(text), arguments)
    }

    pub fn followed_by(self, clause: &'static str) -> Self {
        let text = format!("{} {clause}", self.text.as_str());
        Self::new(AssertSqlSafe(text), self.arguments)
    }

    /// Whether it changed any row.
    pub async fn run<'a>(self, place: impl Into<Place<'a>>) -> Result<bool> {
        self.run_in(place.into()).await
    }

    pub async fn all<'a, T: for<'r> FromRow<'r, AnyRow>>(
        self,
        place: impl Into<Place<'a>>,
    ) -> Result<Vec<T>> {
        let rows = self.rows(place.into()).await?;
        rows.iter()
            .map(|row| T::from_row(row).map_err(Failure::internal))
            .collect()
    }

    /// The first row. It reads them all, since SQLite gives a `RETURNING` row before it commits.
    pub async fn first<'a, T: for<'r> FromRow<'r, AnyRow>>(
        self,
        place: impl Into<Place<'a>>,
    ) -> Result<Option<T>> {
        Ok(self.all(place).await?.into_iter().next())
    }

    /// The only column of the first row.
    pub async fn value<'a, T>(self, place: impl Into<Place<'a>>) -> Result<Option<T>>
    where
        (T,): for<'r> FromRow<'r, AnyRow>,
    {
        Ok(self.first::<(T,)>(place).await?.map(|row| row.0))
    }

    async fn run_in(self, place: Place<'_>) -> Result<bool> {
        let query = self.bind()?;
        let result = match place {
            Place::Pool(database) => {
                let _turn = database.queue.turn().await?;
                bounded(query.execute(&database.pool)).await
            }
            Place::Transaction(transaction) => {
                bounded(query.execute(&mut *transaction.inner)).await
            }
        };
        Ok(result?.rows_affected() > 0)
    }

    async fn rows(self, place: Place<'_>) -> Result<Vec<AnyRow>> {
        let query = self.bind()?;
        match place {
            Place::Pool(database) => {
                let _turn = database.queue.turn().await?;
                bounded(query.fetch_all(&database.pool)).await
            }
            Place::Transaction(transaction) => {
                bounded(query.fetch_all(&mut *transaction.inner)).await
            }
        }
    }

    fn bind(self) -> Result<sqlx::query::Query<'static, Any, sqlx::any::AnyArguments>> {
        let query = sqlx::query(self.text);
        (self.arguments.into_iter()).try_fold(query, |query, argument| match argument {
            Argument::Text(Some(text)) if text.contains('\0') => {
                Err(Failure::invalid("text must have no NUL character"))
            }
            Argument::Text(text) => Ok(query.bind(text)),
            Argument::Number(number) => Ok(query.bind(number)),
            Argument::Bytes(bytes) => Ok(query.bind(bytes)),
        })
    }
}

/// A row's `state`, which has the name that the protocol gives it.
pub(super) fn state<T: DeserializeOwned>(row: &AnyRow) -> sqlx::Result<T> {
    let name: String = row.try_get("state")?;
    serde_json::from_value(name.into()).map_err(sqlx::Error::decode)
}

pub(crate) enum Argument {
    Number(Option<i64>),
    Text(Option<String>),
    Bytes(Vec<u8>),
}

macro_rules! arguments {
    ($($type:ty: |$value:ident| $argument:expr,)*) => {$(
        impl From<$type> for Argument {
            fn from($value: $type) -> Self {
                $argument
            }
        }
    )*};
}

arguments! {
    i64: |number| Self::Number(Some(number)),
    u32: |number| Self::Number(Some(number.into())),
    bool: |flag| Self::Number(Some(flag.into())),
    Option<i64>: |number| Self::Number(number),
    String: |text| Self::Text(Some(text)),
    &str: |text| text.to_owned().into(),
    &String: |text| text.clone().into(),
    &AccountId: |id| id.as_str().into(),
    &MatchId: |id| id.as_str().into(),
    Option<&str>: |text| Self::Text(text.map(str::to_owned)),
    Vec<u8>: |bytes| Self::Bytes(bytes),
}
