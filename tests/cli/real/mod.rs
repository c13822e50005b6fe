//! Against real engines. Run them with `eval "$(tests/lab/install)"; cargo test -- --ignored`.

mod backends;
mod names;
mod plan_first;
mod predictions;
mod recipes;
mod repository;
mod review;
mod runs;
mod stacks;
mod state;
mod wrappers;

use crate::support::*;

const BOTH_ENGINES: [&str; 2] = ["terraform", "tofu"];

/// Shows `var.phrase` in the open, in the plan and in the outputs.
const LEAKY: &str = r#"
resource "terraform_data" "app" {
  input = "--join ${nonsensitive(var.phrase)}"
}

output "arguments" {
  value = terraform_data.app.output
}
"#;

/// An initialised project that has `var.phrase`, [`LEAKY`] and `more`.
fn project(engine: &str, more: &str) -> Sandbox {
    let sandbox = Sandbox::with_secret().with_lab(engine);
    sandbox.write("app.tf", format!("{LEAKY}{more}"));
    sandbox.run("terraform init").ok();
    sandbox
}
