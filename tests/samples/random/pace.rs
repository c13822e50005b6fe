//! Makes an apply take seconds before it first writes its state, as a real one does.
//!
//! A quick apply saves its state while tfsafe still holds its plan back. tfsafe then learns the
//! secrets from that state, and hides by luck what it would show in a real run.
//!
//! Terraform writes a local state as soon as any one resource is done, so all of them must wait.
//! They depend on `first`, which holds up the first apply when it is created. `last` depends on them
//! all, and so holds up a later apply when it is destroyed to be replaced.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

use crate::support::*;

static RESOURCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^resource "(\w+)" "(\w+)" \{$"#).unwrap());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Quick,
    Slow { seconds: u8 },
}

impl Pace {
    pub fn draw(dice: &mut Rng) -> Self {
        if dice.bool() {
            let seconds = dice.u8(2..=3);
            Self::Slow { seconds }
        } else {
            Self::Quick
        }
    }

    /// Writes `blocks` as `main.tf`, and the two resources that set their pace beside it.
    pub fn write(self, sandbox: &Sandbox, blocks: &str) {
        let waiting = RESOURCE.replace_all(blocks, "$0\ndepends_on = [terraform_data.first]");
        sandbox.write("main.tf", &*waiting);

        let addresses: Vec<String> = RESOURCE
            .captures_iter(blocks)
            .map(|found| format!("{}.{}", &found[1], &found[2]))
            .collect();
        let addresses = addresses.join(", ");
        let on_create = self.provisioner("create");
        let on_destroy = self.provisioner("destroy");
        let gates = format!(
            r#"
resource "terraform_data" "first" {{
  {on_create}
}}

resource "terraform_data" "last" {{
  triggers_replace = terraform_data.stage.input
  depends_on       = [{addresses}]
  {on_destroy}
}}
"#
        );
        sandbox.write("pace.tf", gates);
        sandbox.write("../earlier-state", sandbox.read("terraform.tfstate"));
    }

    /// It fails the apply if the state was written all the same, as the test would then prove less than it says.
    fn provisioner(self, when: &str) -> String {
        match self {
            Self::Quick => String::new(),
            Self::Slow { seconds } => format!(
                r#"provisioner "local-exec" {{
    when    = {when}
    command = "sleep {seconds}; cmp terraform.tfstate ../earlier-state"
  }}"#
            ),
        }
    }
}
