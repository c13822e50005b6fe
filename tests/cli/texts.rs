//! The cases of `tests/texts`, through `tfsafe mask`.

use std::fs;

use regex::Regex;

use crate::support::*;

struct Case {
    name: String,
    sandbox: Sandbox,
    options: String,
    /// What is open and what is masked, in turn.
    stretches: Vec<String>,
}

impl Case {
    fn all() -> Vec<Self> {
        let files = fs::read_dir(project_path("tests/texts")).unwrap();
        let cases: Vec<Self> = files
            .map(|file| file.unwrap().path())
            .filter(|path| path.extension().is_some_and(|end| end == "txt"))
            .map(|path| {
                Self::parse(
                    &path.display().to_string(),
                    &fs::read_to_string(&path).unwrap(),
                )
            })
            .collect();
        assert!(!cases.is_empty());
        cases
    }

    fn parse(name: &str, content: &str) -> Self {
        let (sandbox, mut options, mut stretches) = (Sandbox::new(), String::new(), Vec::new());
        for section in content.split("\n=== ").skip(1) {
            match section.split_once('\n').unwrap() {
                ("options", line) => options = line.trim().into(),
                ("text", text) => stretches = text.split(['«', '»']).map(String::from).collect(),
                (path, text) => sandbox.write(path, format!("{text}\n")),
            }
        }
        assert!(!stretches.is_empty(), "{name} has no text");
        sandbox.write("../input", stretches.concat());
        Self {
            name: name.into(),
            sandbox,
            options,
            stretches,
        }
    }

    fn mask(&self, options: &str) -> Ran {
        self.sandbox.run(&format!(
            "tfsafe {} {options} mask < ../input",
            self.options
        ))
    }
}

#[test]
fn each_text_is_masked_at_its_marks_and_nowhere_else() {
    let mut wrong = Vec::new();
    for case in Case::all() {
        let open: Vec<&str> = case
            .stretches
            .iter()
            .step_by(2)
            .map(String::as_str)
            .collect();
        let (wanted, found) = (open.join(MASK), case.mask("").ok());
        if found != wanted {
            let lines = wanted
                .lines()
                .zip(found.lines())
                .filter(|(wanted, found)| wanted != found);
            wrong.push(format!("{}: {:#?}", case.name, lines.collect::<Vec<_>>()));
        }
    }
    assert!(wrong.is_empty(), "(wanted, found) in {}", wrong.join("\n"));
}

#[test]
fn the_legend_names_options_that_show_each_place_and_tells_no_secret() {
    let place = Regex::new(r"\(sensitive value\)\[(\d+)\]").unwrap();
    let mut wrong = Vec::new();
    for case in Case::all() {
        let ran = case.mask("--explain");
        let numbers: Vec<_> = place
            .captures_iter(&ran.out)
            .map(|found| found[1].to_owned())
            .collect();
        let secrets: Vec<_> = case.stretches.iter().skip(1).step_by(2).collect();
        assert_eq!(numbers.len(), secrets.len(), "{}: {ran:#?}", case.name);
        for (index, (number, secret)) in numbers.iter().zip(secrets).enumerate() {
            let row = ran
                .err
                .lines()
                .find(|line| line.starts_with(&format!("tfsafe: [{number}] ")));
            let (_, options) = row.and_then(|row| row.split_once("; shown by: ")).unwrap();
            let before = case.stretches[2 * index].rsplit('\n').next().unwrap();
            if !case
                .mask(options)
                .out
                .contains(&format!("{before}{secret}"))
            {
                wrong.push(format!("{}: {options} does not show {secret}", case.name));
            }
            let is_ordinary = case
                .stretches
                .iter()
                .step_by(2)
                .any(|open| open.contains(secret));
            assert!(
                is_ordinary || !ran.err.contains(secret),
                "{}: {}",
                case.name,
                ran.err
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
