//! Statements whose parameters have names, so that two of them cannot be swapped unseen.

/// `named!(sqlx::query, "SELECT {id}::uuid", id = delivery_id)` numbers the parameters and binds each value.
/// A name that is missing from the statement or from the list does not compile.
macro_rules! named {
    ($query:path, $sql:expr, $($name:ident = $value:expr),+ $(,)?) => {{
        static SQL: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            let mut numbers = (1..).map(|number: u32| format!("${number}"));
            format!($sql, $($name = numbers.next().unwrap_or_default()),+)
        });
        $query(SQL.as_str())$(.bind($value))+
    }};
}
pub(super) use named;
