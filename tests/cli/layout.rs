//! The source tree itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;

use crate::support::*;

type Imports = BTreeMap<String, BTreeSet<String>>;

/// The modules that each module names, its tests apart.
fn imports() -> Imports {
    let files = Sandbox::new()
        .run(&format!(
            "cd '{}'; find . -name '*.rs' | grep -v tests",
            project_path("src").display()
        ))
        .ok();
    let name = |file: &str| {
        file[2..]
            .trim_end_matches(".rs")
            .trim_end_matches("/mod")
            .replace('/', "::")
    };
    let modules: BTreeSet<String> = files.lines().map(name).collect();
    let path = Regex::new(r"\b(crate|super)((?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();
    let named = |file: &str| {
        let (own, text) = (
            name(file),
            fs::read_to_string(project_path("src").join(file)).unwrap(),
        );
        let parent = own.rsplit_once("::").map_or("", |(parent, _)| parent);
        let mut named = BTreeSet::new();
        for found in path.captures_iter(text.split("#[cfg(test)]\nmod tests").next().unwrap()) {
            let root = if &found[1] == "super" { parent } else { "" };
            for item in found.get(3).map_or("", |items| items.as_str()).split(',') {
                let full = format!("{root}{}::{}::", &found[2], item.trim());
                let is_within = |module: &&String| {
                    full.trim_start_matches(':')
                        .starts_with(&format!("{module}::"))
                };
                named.extend(modules.iter().rfind(is_within).cloned());
            }
        }
        (own, named)
    };
    files.lines().map(named).collect()
}

/// What is left once every module that imports nothing left has been taken away.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let left: BTreeSet<String> = imports.keys().cloned().collect();
        imports.retain(|own, named| {
            named.retain(|module| module != own && left.contains(module));
            !named.is_empty()
        });
        if imports.len() == left.len() {
            return imports;
        }
    }
}

#[test]
fn no_module_or_folder_imports_one_that_imports_it() {
    let imports = imports();
    assert!(imports["run::console"].contains("run::parse") && imports["run"].contains("terraform"));
    for depth in [1, 2, 3] {
        let cut = |module: &String| {
            module
                .split("::")
                .take(depth)
                .collect::<Vec<_>>()
                .join("::")
        };
        let mut folders = Imports::new();
        for (own, named) in &imports {
            folders
                .entry(cut(own))
                .or_default()
                .extend(named.iter().map(cut));
        }
        assert_eq!(circles(folders), Imports::new(), "at depth {depth}");
    }
}

#[test]
fn each_folder_says_what_it_is_for_and_keeps_its_modules_private() {
    let list = format!(
        "find '{}' -mindepth 1 -type d",
        project_path("src").display()
    );
    for folder in Sandbox::new().run(&list).ok().lines() {
        let text = fs::read_to_string(format!("{folder}/mod.rs")).unwrap();
        assert!(text.starts_with("//! "), "{folder}");
        assert!(!text.contains("pub mod "), "{folder}");
    }
}
