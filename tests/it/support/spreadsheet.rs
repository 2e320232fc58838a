//! Reading an exported CSV.

use std::collections::HashMap;

/// Returns each row's cells by their columns' names.
pub fn csv_rows(file: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b';').from_reader(file.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}
