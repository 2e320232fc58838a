//! The source keeps to the table of folders in `docs/architecture.md`, and its files use each other one way.

use std::collections::{BTreeMap, BTreeSet};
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

/// Returns the names that follow `prefix`, as `store` in `crate::store::Db` and both in `crate::{api, web::router}`.
fn names_after(prefix: &str, code: &str) -> Vec<String> {
    let is_in_name = |letter: &char| letter.is_alphanumeric() || *letter == '_';
    let first_word = |path: &str| path.trim_start().chars().take_while(is_in_name).collect();
    let mut used = Vec::new();
    for path in code.split(prefix).skip(1) {
        match path.strip_prefix('{') {
            Some(group) => used.extend(group.split(['}', '{']).next().unwrap().split(',').map(first_word)),
            None => used.push(first_word(path)),
        }
    }
    used
}

/// Returns each file under `root`, but for `mod.rs` and `main.rs`, with the files of its own folder that it uses.
/// It sees `super::file`, the same path from `crate`, and an item that the folder's `mod.rs` passes on.
fn siblings_used(root: &Path) -> BTreeMap<PathBuf, BTreeSet<PathBuf>> {
    let files: BTreeMap<PathBuf, String> = sources(root).into_iter().collect();
    let name_of = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let children = || files.keys().filter(|path| !["mod", "main"].contains(&name_of(path).as_str()));

    let mut used = BTreeMap::new();
    for path in children() {
        let folder = path.parent().unwrap();
        let from_crate = Path::new("crate").join(folder.strip_prefix(root).unwrap()).join("");
        let from_crate = from_crate.to_str().unwrap().replace('/', "::");
        // In a file's own tests, `super` is the file itself.
        let code = files[path].split("#[cfg(test)]\nmod tests {").next().unwrap();
        let names = [names_after("super::", code), names_after(&from_crate, code)].concat();

        let parent = files.get(&folder.join("mod.rs")).map_or("", String::as_str);
        let is_named = |sibling: &&PathBuf| {
            let passed_on = names_after(&format!("use {}::", name_of(sibling)), parent);
            names.iter().any(|name| *name == name_of(sibling) || passed_on.contains(name))
        };
        let siblings = children().filter(|other| other.parent() == Some(folder) && *other != path);
        used.insert(path.clone(), siblings.filter(is_named).cloned().collect());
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
                for used in names_after("crate::", &code) {
                    assert!(used == *folder || above.contains(&used), "{} uses {used}", path.display());
                }
            }
        }
    }
}

#[test]
fn sql_stays_in_the_store_and_the_inner_layers_know_nothing_of_flags() {
    let source = Path::new(ROOT).join("src");
    for folder in layers().concat() {
        let mut forbidden = Vec::new();
        if folder != "store" {
            forbidden.extend(["sqlx::query", "raw_sql", "begin_with", "QueryBuilder"]);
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

#[test]
fn no_two_files_of_a_folder_use_each_other() {
    let short = |path: &Path| path.strip_prefix(ROOT).unwrap().display().to_string();
    let mut pairs = Vec::new();
    for root in ["src", "benches/rig", "benches/speed", "benches/torture"] {
        let used = siblings_used(&Path::new(ROOT).join(root));
        for (file, siblings) in &used {
            for sibling in siblings.iter().filter(|sibling| file < *sibling && used[*sibling].contains(file)) {
                pairs.push(format!("{} and {}", short(file), short(sibling)));
            }
        }
    }
    assert!(pairs.is_empty(), "{pairs:#?}");
}
