//! `--markdown` at GitHub's limit for a comment.

use serde_json::{Map, json};

use crate::support::*;

#[test]
fn past_the_limit_of_a_comment_it_is_cut_between_lines_and_says_so() {
    let sandbox = Sandbox::with_secret();
    let entries =
        |value: &str| Map::from_iter((0..4000).map(|at| (format!("entry_{at}"), json!(value))));
    let after = json!({"body": entries("10.0.0.0/8"), "tags": entries(SECRET)});
    let change = json!({"actions": ["create"], "after": after, "after_sensitive": {"body": true}});
    let plan = json!({"terraform_version": "1.15.5", "resource_changes": [{"address": "acme_app.a", "change": change}]});
    sandbox.write("saved", "sealed");
    sandbox.write("shown", plan.to_string());
    sandbox.engine("cat shown");
    for command in ["diff", "audit"] {
        let ran = sandbox.run(&format!("tfsafe {command} --markdown saved"));
        assert!(
            (60_000..=65_536).contains(&ran.out.len()),
            "{}",
            ran.out.len()
        );
        // The notice is bold, so no code block is left open.
        let (text, kinds) = rendered(&ran.out);
        assert!(
            kinds.contains("Strong")
                && text.ends_with(&format!("left out. tfsafe {command} prints them all."))
        );
        sandbox
            .run(&format!("tfsafe {command} --markdown --json saved"))
            .refused(1, &["--json or --markdown"]);
    }
}
