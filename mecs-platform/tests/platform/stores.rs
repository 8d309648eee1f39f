//! The test's own way into the stores.

use mecs_platform::Stores;
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

/// An empty Redis database and an empty Postgres schema, on the servers of `.ci/services`.
pub fn fresh() -> Stores {
    let read = |name| {
        std::env::var(name).unwrap_or_else(|_| panic!("`{name}` is not set: run .ci/services"))
    };
    let (redis, postgres) = (read("MECS_TEST_REDIS"), read("MECS_TEST_POSTGRES"));
    let number: u32 = redis_command(&redis, &["INCR", "tests"]);
    rows(&postgres, &format!("CREATE SCHEMA test_{number}"));
    Stores::External {
        redis: format!("{redis}/{number}"),
        postgres: format!("{postgres}?options=-csearch_path%3Dtest_{number}&sslmode=disable"),
    }
}

/// An empty database on the same server, for a test that dumps all of one.
pub fn own_database(url: &str) -> String {
    let name = format!("test_{}", fastrand::u64(..));
    rows(url, &format!("CREATE DATABASE {name}"));
    let server = url.split('?').next().unwrap().rsplit_once('/').unwrap().0;
    format!("{server}/{name}?sslmode=disable")
}

pub fn redis_command<T: redis::FromRedisValue>(url: &str, words: &[&str]) -> T {
    let mut connection = redis::Client::open(url).unwrap().get_connection().unwrap();
    redis::cmd(words[0])
        .arg(&words[1..])
        .query(&mut connection)
        .unwrap()
}

/// The first column of a query, which is text, as an analyst's own connection gets it.
pub fn select(stores: &Stores, query: &str) -> Vec<String> {
    rows(&database_url(stores), query)
}

/// Changes the database behind the platform's back.
pub fn execute(stores: &Stores, statement: &str) {
    rows(&database_url(stores), statement);
}

fn database_url(stores: &Stores) -> String {
    match stores {
        Stores::Embedded(folder) => format!("sqlite://{}/platform.sqlite", folder.display()),
        Stores::External { postgres, .. } => postgres.clone(),
        _ => unreachable!("the tests use no other stores"),
    }
}

/// Does something while another connection holds the locks that `statements` take.
pub fn holding<T>(stores: &Stores, statements: &str, work: impl FnOnce() -> T) -> T {
    connected(&database_url(stores), async |connection| {
        sqlx::raw_sql(AssertSqlSafe(statements))
            .execute(connection)
            .await
            .unwrap();
        work()
    })
}

fn rows(url: &str, query: &str) -> Vec<String> {
    connected(url, async |connection| {
        let rows = sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(connection);
        rows.await.unwrap()
    })
}

fn connected<T>(url: &str, work: impl AsyncFnOnce(&mut AnyConnection) -> T) -> T {
    sqlx::any::install_default_drivers();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.unwrap().block_on(async {
        let mut connection = AnyConnection::connect(url).await.unwrap();
        let result = work(&mut connection).await;
        connection.close().await.unwrap();
        result
    })
}
