//! A fresh clone of a large repository: 300 stacks that share ten modules, in 5,800 files and about 24 MB.
//! Every tenth stack has a secret in its code.

use crate::input;
use crate::scratch::Scratch;

const STACKS: usize = 300;
const MODULES: usize = 10;
/// Of each stack and module.
const CODE_FILES: usize = 12;
const OTHER_FILES: usize = 6;

pub fn write(at: &Scratch) {
    at.write("README.md", "# Environments\n");
    for module in 0..MODULES {
        let folder = format!("modules/m{module}");
        write_code(at, &folder);
        at.write(&format!("{folder}/store.tf"), STORE);
    }
    for (stack, secret) in input::secrets(STACKS).iter().enumerate() {
        let folder = format!("environments/app{stack}");
        write_code(at, &folder);
        let word = if stack % 10 == 0 {
            secret
        } else {
            "replace in console"
        };
        at.write(&format!("{folder}/main.tf"), calls(stack, word));
        for file in 0..OTHER_FILES {
            at.write(
                &format!("{folder}/scripts/s{file}.py"),
                script(stack + file),
            );
        }
    }
}

const STORE: &str = r#"
variable "entries" { type = map(object({ value = string, description = optional(string, "") })) }
resource "aws_ssm_parameter" "entry" {
  for_each = var.entries
  name     = "/${terraform.workspace}/${each.key}"
  type     = "SecureString"
  value    = each.value.value
}
"#;

fn calls(stack: usize, word: &str) -> String {
    let module = stack % MODULES;
    format!(
        r#"locals {{
  tags = {{ application = "app{stack}", environment = terraform.workspace }}
}}
module "parameters" {{
  source = "../../modules/m{module}"
  entries = {{
    db_password = {{ value = "{word}" }}
    db_user     = {{ value = "app{stack}_owner" }}
  }}
}}
"#
    )
}

fn write_code(at: &Scratch, folder: &str) {
    for file in 0..CODE_FILES {
        let resources = (0..7).map(|number| resource(&format!("r{file}_{number}")));
        let text = format!("# {folder}\n{}", String::from_iter(resources));
        at.write(&format!("{folder}/part{file}.tf"), text);
    }
}

fn resource(name: &str) -> String {
    format!(
        r#"
resource "aws_ecs_service" "{name}" {{
  count         = terraform.workspace == "production" ? 2 : 1
  name          = "${{local.tags.application}}-{name}"
  kms_key_id    = aws_kms_key.main.arn
  secret_arn    = aws_secretsmanager_secret.{name}.arn
  network_configuration {{
    security_groups = [aws_security_group.{name}.id]
    subnets         = data.aws_subnets.private.ids
  }}
  tags = merge(local.tags, {{ Name = "{name}" }})
}}
"#
    )
}

fn script(number: usize) -> String {
    let function = |step: usize| {
        format!(
            "def rotate_{number}_{step}(client, name, fresh):\n    \"\"\"Stores the next password, and waits for it.\"\"\"\n    \
             reply = client.get_secret_value(SecretId=name, VersionStage=\"AWSCURRENT\")\n    \
             return connect(host=reply[\"host\"], password=fresh, timeout={step})\n\n"
        )
    };
    (0..28).map(function).collect()
}
