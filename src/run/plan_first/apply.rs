//! `--plan-first`: an apply in two steps, to learn what its data sources read before it shows them.

use std::ffi::OsString;
use std::iter;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::approval::{self, destroys};
use super::private_plan::{folder_with_file, plan_path};
use crate::locking::lock;
use crate::policy::{Gap, GapKind};
use crate::run::context::RunContext;
use crate::run::gaps::RunStage;
use crate::run::hold::SecretSource;
use crate::run::launch::{Launch, StdoutUse, open_engine_session};
use crate::run::rewording::{PlanningOutput, Rewording};
use crate::sources::{SavedFile, Sources};
use crate::terraform::{Engine, Flag, Invocation, ShownJson, json_in, product};

/// Flags of `apply` that `plan` does not take.
const ONLY_FOR_APPLY: &[&str] = &[
    "auto-approve",
    "backup",
    "json-into",
    "state-out",
    "suppress-forget-errors",
];
/// Flags that `plan` takes and `apply` rejects.
const ONLY_FOR_PLAN: &[&str] = &["detailed-exitcode", "generate-config-out", "out"];
/// Flags that still mean something when a saved plan is applied.
#[rustfmt::skip]
const FOR_BOTH: &[&str] = &[
    "allow-deferral", "compact-warnings", "concise", "consolidate-errors", "consolidate-warnings",
    "deprecation", "ignore-remote-version", "input", "json", "lock", "lock-timeout", "no-color",
    "parallelism", "show-sensitive", "state",
];
/// From these versions on, the engine takes variables beside a saved plan. OpenTofu then holds
/// them against the plan's, with or without the flags.
const TERRAFORM_TAKES_VARIABLES: (u32, u32) = (1, 10);
const TOFU_TAKES_VARIABLES: (u32, u32) = (1, 11);

/// Whether the run would plan without saving the plan. What the engine rejects is left to it.
pub fn applies_to(sources: &Sources) -> Result<bool> {
    let (invocation, backend) = (&sources.invocation, &sources.project.backend);
    let has_other_mode = invocation.has("destroy") || invocation.has("refresh-only");
    let is_rejected = invocation.has("json") && !invocation.has("auto-approve")
        || ONLY_FOR_PLAN
            .iter()
            .any(|flag| invocation.switch(flag).is_some())
        || invocation.is(&["destroy"]) && has_other_mode
        || !sources.project.has_files && !destroys(invocation);
    let plans = invocation.operands.iter().all(|operand| operand.is_empty())
        && !invocation.is_malformed
        && (invocation.is(&["plan"]) && invocation.switch("out").is_none()
            || invocation.is(&["apply", "destroy"]) && !is_rejected);
    ensure!(
        !plans || !backend.runs_remotely(),
        "--plan-first needs a local plan file, which the {} backend does not provide; nothing was run",
        backend.kind
    );
    Ok(plans)
}

pub fn apply(engine: &Engine, context: &Arc<RunContext>) -> Result<u8> {
    let invocation = &context.sources.invocation;
    if context.can_read_plans_directly() {
        context.require_state_unless_remote()?
    } else {
        context.require_state()?
    }
    let (folder, _file) = folder_with_file(engine)?;
    let (file, said) = (plan_path(&folder), Arc::<Mutex<PlanningOutput>>::default());
    let mut session = open_engine_session(StdoutUse::Masked, Some(folder.path()))?;

    let more: Vec<OsString> = iter::once(Flag::argument("out", &file))
        .chain(invocation.is(&["destroy"]).then(|| "-destroy".into()))
        .collect();
    let mut plan = invocation.derive(
        engine,
        "plan",
        |flag| !ONLY_FOR_APPLY.contains(&&*flag.name),
        &more,
    );
    // This leaves out the advice on how to apply the saved plan.
    plan.env("TF_IN_AUTOMATION", "1");
    let planning = Launch {
        rewording: Rewording::AsPlanning(Arc::clone(&said)),
        ..Launch::new(context, SecretSource::plan_in(file.clone(), true))
    };
    let code = planning.run(&mut session, plan)?;
    let saved = planning.finish_plan(&mut session);
    if code != 0 {
        return Ok(code);
    }
    ensure!(
        !session.is_interrupted(),
        "interrupted; nothing was applied"
    );

    // The plan itself says whether there is something to approve: a wrapper may change exit codes.
    let summary = match saved.and_then(|saved| Ok(PlanSummary::of(&saved, invocation)?)) {
        Ok(summary) => summary,
        Err(error) => {
            context.meet(
                &Gap::new(GapKind::Record, error),
                RunStage::CanRefuse("nothing was applied"),
            )?;
            PlanSummary::default()
        }
    };
    ensure!(!summary.has_failed, "the plan failed; nothing was applied");
    if !summary.is_idle && !invocation.has("auto-approve") {
        let product = product(engine.is_tofu() || lock(&said).names_tofu);
        if !approval::ask(product, invocation, &mut session) {
            return Ok(1);
        }
        // After a question, the engine too repeats the warnings of checks.
        lock(&said)
            .warnings
            .retain(|warning| !warning.contains_str("Check block"));
    }

    let project = &context.sources.project;
    let repeats_variables = project.reads_variables_early
        || match summary.version {
            Some(version) if engine.is_tofu() => version >= TOFU_TAKES_VARIABLES,
            Some(version) => {
                version >= TERRAFORM_TAKES_VARIABLES
                    && (project.repeats_variables || summary.is_tofus)
            }
            None => project.repeats_variables,
        };
    let keeps = |flag: &Flag| {
        ONLY_FOR_APPLY.contains(&&*flag.name)
            || FOR_BOTH.contains(&&*flag.name)
            || repeats_variables && flag.is_variable()
    };
    let rewording = Rewording::AsApplying {
        said,
        is_destroy: invocation.is(&["destroy"]),
    };
    let applying = Launch {
        rewording,
        ..Launch::new(context, SecretSource::NewState)
    };
    applying.run(
        &mut session,
        invocation.derive(engine, "apply", keeps, &[file.into()]),
    )
}

/// What a saved plan says of its apply. By default it is not known, so the user is asked.
#[derive(Default)]
struct PlanSummary {
    is_idle: bool,
    has_failed: bool,
    version: Option<(u32, u32)>,
    /// OpenTofu wrote it, under whatever name it was started.
    is_tofus: bool,
}

impl PlanSummary {
    fn of(saved: &SavedFile, invocation: &Invocation) -> Result<Self> {
        Ok(match saved {
            SavedFile::Plan(plan) => Self {
                is_idle: plan.is_idle()?,
                has_failed: plan.has_failed(),
                version: Some(plan.engine_version()),
                is_tofus: !plan.is_flagged(),
            },
            SavedFile::Shown(text) => {
                let shown = ShownJson::parse(json_in(text.expose()))?;
                let is_idle =
                    shown.is_idle() && !(invocation.has("refresh-only") && shown.has_drift());
                Self {
                    is_idle,
                    has_failed: shown.errored,
                    ..Self::default()
                }
            }
            SavedFile::State(_) => Self::default(),
        })
    }
}
