use super::Setup;
use crate::hidden::Hidden;
use crate::inventory::MirrorRule;

fn marking(address: &str, path: &[&str]) -> Setup {
    let paths = Hidden::new(vec![path.iter().map(|key| key.to_string()).collect()]);
    let marks = MirrorRule {
        address: Hidden::new(address.into()),
        paths,
        ..Default::default()
    };
    Setup {
        mirrors: vec![marks],
        ..Default::default()
    }
}

fn release(heading: &str) -> String {
    format!(
        r#"{heading}
  - resource "helm_release" "web" {{
      - metadata = {{
          - name   = "web" -> null
          - values = jsonencode(
                {{
                  - a = "«x»"
                  ~ b = «1» -> «2»
                  - c = [
                      - «true»,
                    ]
                }}
            ) -> null
        }} -> null
    }}
"#
    )
}

#[test]
fn a_sensitive_releases_mirror_keeps_its_keys_and_loses_its_values() {
    marking("helm_release.web[\"a b\"]", &["metadata", "values"])
        .masks_slowly(&release("  # helm_release.web[\"a b\"] will be destroyed"))
        .masks(&release(
            "  # helm_release.new will be updated\n  # (moved from helm_release.web[\"a b\"])",
        ));
}

#[test]
fn another_releases_mirror_stays_readable() {
    let text = release("  # helm_release.web[\"c\"] will be destroyed").replace(['«', '»'], "");
    marking("helm_release.web[\"a b\"]", &["metadata", "values"]).masks(&text);
}

#[test]
fn the_twin_of_a_hidden_value_is_masked_and_its_neighbours_are_not() {
    Setup::default().masks_slowly(
        r#"  + resource "kubernetes_manifest" "a" {
      + manifest = {
          + env  = [
              + {
                  + v = "db"
                },
              + {
                  + v = (sensitive value)
                },
            ]
          + text = (sensitive value)
        }
      + object   = {
          + env  = [
              + {
                  + v = "db"
                },
              + {
                  + v = "«x»"
                },
            ]
          + kind = "App"
          + text = <<-EOT
              - a: «b»
              + «ab=cd»
                «plain line»
            EOT
        }
    }
  + resource "kubernetes_manifest" "b" {
      + object = {
          + text = "open"
        }
    }
"#,
    );
}

#[test]
fn a_very_long_mirrored_value_is_masked_to_its_end() {
    let text = format!(
        "# terraform_data.a:\nresource \"terraform_data\" \"a\" {{\n    output = \"{}\"\n    id = \"x\"\n}}",
        "word ".repeat(60_000)
    );
    let masked = super::Stream::mask(&marking("terraform_data.a", &["output"]).redactor(), &text);
    assert!(!masked.contains("word") && masked.contains("id = \"x\""));
}
