//! The source keeps to the table of folders in `docs/architecture.md`.

use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Returns the table's rows from the top, each as the folders that it names.
fn layers() -> Vec<Vec<String>> {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let table = page.split_once("| Under `src/` |").unwrap().1.split("\n\n").next().unwrap();
    let folders = |row: &str| {
        let first_cell = row.split('|').nth(1).unwrap();
        first_cell.split(',').map(|name| name.trim_matches([' ', '`', '/']).to_owned()).collect()
    };
    table.lines().skip(2).map(folders).collect()
}

/// Returns each Rust file under a folder, with its code less the comments.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(sources(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            found.push((path, code.join("\n")));
        }
    }
    found
}

/// Returns the top-level modules that the code names, as in `crate::store::Db` and `crate::{api, web::router}`.
fn folders_used(code: &str) -> Vec<String> {
    let first_word = |path: &str| path.trim_start().chars().take_while(|letter| letter.is_alphanumeric()).collect();
    let mut used = Vec::new();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{') {
            Some(group) => used.extend(group.split(['}', '{']).next().unwrap().split(',').map(first_word)),
            None => used.push(first_word(path)),
        }
    }
    used
}

#[test]
fn a_folder_uses_only_those_above_it() {
    let layers = layers();
    let source = Path::new(ROOT).join("src");
    let folders = std::fs::read_dir(&source).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(folders.count(), layers.concat().len(), "the table must name every folder");

    for (row, folders) in layers.iter().enumerate() {
        let above = layers[..row].concat();
        for folder in folders {
            for (path, code) in sources(&source.join(folder)) {
                for used in folders_used(&code) {
                    assert!(used == *folder || above.contains(&used), "{} uses {used}", path.display());
                }
            }
        }
    }
}

#[test]
fn sql_stays_in_the_store_and_the_inner_layers_know_nothing_of_flags_or_replies() {
    let source = Path::new(ROOT).join("src");
    for folder in layers().concat() {
        let mut forbidden = Vec::new();
        if folder != "store" {
            forbidden.extend(["sqlx::query", "raw_sql", "begin_with", "QueryBuilder"]);
        }
        if folder == "store" {
            forbidden.push("utoipa");
        }
        if ["model", "dialect", "store", "dispatch"].contains(&folder.as_str()) {
            forbidden.push("clap");
        }
        for (path, code) in sources(&source.join(&folder)) {
            for word in &forbidden {
                assert!(!code.contains(word), "{} has {word}", path.display());
            }
        }
    }
}
