//! The engines of the lab, and which cases each of them plays.

use super::case::Case;

#[derive(Debug)]
pub struct Engine {
    /// Its program in `$LAB/bin`.
    pub name: &'static str,
    version: [u32; 2],
    pub output: Output,
    /// Whether it plays a case that has no `engine` key.
    plays: fn(&Case) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    Pipes,
    Terminal,
}

const NEWEST: &str = "terraform";

#[rustfmt::skip]
static ENGINES: [Engine; 5] = [
    Engine { name: NEWEST, version: [1, 15], output: Output::Pipes, plays: |_| true },
    Engine { name: "tofu", version: [1, 11], output: Output::Terminal, plays: depends_on_the_engine },
    Engine { name: "terraform-1.9.8", version: [1, 9], output: Output::Pipes, plays: |_| false },
    Engine { name: "terraform-1.5.7", version: [1, 5], output: Output::Pipes, plays: |case| depends_on_the_engine(case) && !case.kube },
    Engine { name: "terraform-1.3.9", version: [1, 3], output: Output::Pipes, plays: |_| false },
];

impl Engine {
    /// Whether the case was written for this engine. Another one may not have its leak.
    pub fn is_first_choice_of(&self, case: &Case) -> bool {
        self.name == case.engine.as_deref().unwrap_or(NEWEST)
    }

    fn plays(&self, case: &Case) -> bool {
        let is_asked = match &case.engine {
            Some(name) => name == self.name,
            None => (self.plays)(case),
        };
        is_asked && case.since[..] <= self.version[..]
    }
}

/// The other cases are about providers or text, which are alike on every engine.
fn depends_on_the_engine(case: &Case) -> bool {
    let kinds = ["exec-", "known-", "late-", "same-"];
    !case.cloud && kinds.iter().any(|kind| case.name.starts_with(kind))
}

/// At least one.
pub fn that_play(case: &Case) -> Result<Vec<&'static Engine>, String> {
    let engines: Vec<&Engine> = ENGINES.iter().filter(|it| it.plays(case)).collect();
    if engines.is_empty() {
        let names: Vec<&str> = ENGINES.iter().map(|it| it.name).collect();
        return Err(format!(
            "No engine plays this case. Check its `engine` and `since`: the lab has {}.",
            names.join(", ")
        ));
    }
    Ok(engines)
}

pub fn each_case_has_its_engines_or_is_an_error() {
    let players = |name: &str, source: &str| {
        let engines = that_play(&Case::parse(name, source).unwrap()).ok()?;
        let names: Vec<&str> = engines.iter().map(|it| it.name).collect();
        Some(names.join(" "))
    };
    #[rustfmt::skip]
    let rows = [
        ("form-a", "", Some("terraform")),
        ("same-a", "", Some("terraform tofu terraform-1.5.7")),
        ("exec-a", "", Some("terraform tofu terraform-1.5.7")),
        ("late-a", "since = [1, 6]", Some("terraform tofu")),
        ("late-a", "kube = true", Some("terraform tofu")),
        ("late-a", "cloud = true", Some("terraform")),
        ("late-a", "engine = 'terraform-1.9.8'", Some("terraform-1.9.8")),
        ("late-a", "engine = 'terraform-1.9.9'", None),
        ("late-a", "engine = 'tofu'\nsince = [1, 12]", None),
        ("late-a", "since = [2, 0]", None),
    ];
    for (name, source, wanted) in rows {
        assert_eq!(players(name, source).as_deref(), wanted, "{name}: {source}");
    }
}
