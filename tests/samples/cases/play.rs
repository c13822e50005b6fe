//! One run of a case, from its `setup` to its `after`.

use super::case::Case;
use super::engines::{Engine, Output};
use crate::player::Player;
use crate::support::*;

pub struct Played {
    pub ran: Ran,
    /// It may fail because of what `run` did, so that is the caller's to judge.
    pub after: Ran,
    /// The secrets that the scripts wrote to `$FOUND`.
    pub found: Vec<String>,
    /// The local state before and after `run`.
    pub states: [String; 2],
}

pub fn play(sandbox: &mut Sandbox, case: &Case, engine: &Engine, player: Player) -> Played {
    let exec = match player {
        Player::Bare => "",
        Player::Tfsafe => "tfsafe exec --",
    };
    sandbox.set("TF", player.program());
    sandbox.set("EXEC", exec);
    sandbox.set("FOUND", &sandbox.path("../found").to_string_lossy());
    let copy = format!("cp -R '{}/.' .; rm case.toml", case.folder().display());
    run_strictly(sandbox, &copy).ok();
    let _cluster = case.kube.then(|| Server::start(sandbox, "kube"));
    let _cloud = case.cloud.then(|| Server::start(sandbox, "cloud"));
    let setup = run_strictly(sandbox, case.setup());
    assert_eq!(setup.code, 0, "`setup` fails: {setup:#?}");

    let earlier_state = sandbox.read("terraform.tfstate");
    let ran = match engine.output {
        Output::Pipes => sandbox.run(&case.run),
        Output::Terminal => {
            let (code, out) = sandbox.on_terminal(&case.run).finish();
            let err = String::new();
            Ran { code, out, err }
        }
    };
    let after = run_strictly(sandbox, &case.after);
    Played {
        ran,
        after,
        found: sandbox.read("../found").lines().map(Into::into).collect(),
        states: [earlier_state, sandbox.read("terraform.tfstate")],
    }
}

fn run_strictly(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.run(&format!("set -e\n{script}"))
}
