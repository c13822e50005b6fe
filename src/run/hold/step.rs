//! Whether text is passed on, held or suspected. Nothing here reads a clock, a file or a byte.
//!
//! It fails closed: until what is awaited has been read, no text goes out as `Treatment::Plain`,
//! unless it is known to hold nothing new.

use std::time::{Duration, Instant};

/// How long text waits for the plan or the apply's end before it goes out suspected.
pub const PATIENCE: Duration = Duration::from_secs(1);
/// A plan holds the state that it starts from, so only a slower one has that pulled.
pub const BEFORE_PULL: Duration = Duration::from_secs(3);
/// How long a progress line waits if suspecting it would cost its id.
pub const PATIENCE_FOR_ID: Duration = Duration::from_secs(5);
/// How long the output of Terragrunt's helpers waits for the engine to say what is sensitive.
pub const BEFORE_ENGINE: Duration = Duration::from_secs(3);
/// How long the backend is waited for once the engine has failed.
pub const AFTER_FAILURE: Duration = Duration::from_secs(3);

/// Where the secrets will be that are not known yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Awaited {
    Nothing,
    PriorState,
    NewState,
    /// The state that `import` leaves, which tells what is secret in the id that it was given.
    ImportedState,
    /// The engine that Terragrunt is about to start.
    InnerRun,
    /// The state of the folder in which `exec` runs a program.
    OwnState,
    /// If it `is_needed`, nothing of it is shown without it.
    Plan {
        is_needed: bool,
    },
}

/// Held text counts as the greatest of its pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Content {
    #[default]
    Valueless,
    /// A diagnostic, or text that is not recognised.
    Message,
    /// It shows that the engine is still at work.
    Progress,
    /// A rendered plan or state, or the errors and outputs that end an apply.
    Body,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// With whether it has a value that no state or plan has shown so far.
    Text(Content, bool),
    Tick,
    /// The engine has been silent for a while.
    Idle,
    /// The last text is a question.
    Prompt,
    /// No more can be held.
    Full,
    Ended {
        has_failed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReadStatus {
    NotAsked,
    Running,
    Done,
    /// It failed, but might not if a credential helper could ask the user.
    Refused,
    Failed,
}

#[derive(Clone, Copy, Debug)]
pub struct Reads {
    pub prior_state: ReadStatus,
    pub awaited: ReadStatus,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordKind {
    PriorState,
    PriorStateWithPrompts,
    NewState,
    Plan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Treatment {
    /// The secrets that were awaited are known.
    Plain,
    /// It is suspected where those secrets can get to.
    SuspectReached,
    SuspectAll,
    /// Only its diagnostics are shown, suspected.
    Withhold,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Keep,
    /// Start this read, and give the same input again.
    Ask(RecordKind),
    /// Give the same input again shortly, and take no more text meanwhile.
    Wait,
    Release(Treatment),
    /// The held text needs what can't be had. That is a gap, whose response gives the treatment.
    GiveUp(RecordKind),
}

#[derive(Clone, Copy)]
pub struct Phase {
    pub awaited: Awaited,
    pub held: Option<Held>,
    /// The plan is slow, so text that it can't concern waits no longer.
    is_streaming: bool,
    ended: Option<Instant>,
}

#[derive(Clone, Copy)]
pub struct Held {
    since: Instant,
    pub content: Content,
    has_new_value: bool,
}

impl Phase {
    pub fn awaiting(awaited: Awaited) -> Self {
        Self {
            awaited,
            held: None,
            is_streaming: false,
            ended: None,
        }
    }
}

pub fn step(mut phase: Phase, input: Input, reads: Reads, now: Instant) -> (Phase, Action) {
    match input {
        Input::Text(content, has_new_value) => {
            let held = phase.held.get_or_insert(Held {
                since: now,
                content,
                has_new_value,
            });
            held.content = held.content.max(content);
            held.has_new_value |= has_new_value;
        }
        Input::Ended { .. } => phase.ended = phase.ended.or(Some(now)),
        _ => {}
    }
    // An apply writes its state again and again, so that one is never known for good.
    if reads.awaited == ReadStatus::Done && phase.awaited != Awaited::NewState {
        phase.awaited = Awaited::Nothing;
    }
    let Some(held) = phase.held else {
        return (phase, Action::Keep);
    };
    let is_last_chance = matches!(input, Input::Full | Input::Ended { .. });
    let action = match phase.awaited {
        Awaited::Nothing => Action::Release(Treatment::Plain),
        _ if held.content == Content::Valueless => Action::Release(Treatment::SuspectReached),
        Awaited::InnerRun
            if is_last_chance || input == Input::Prompt || now - held.since >= BEFORE_ENGINE =>
        {
            Action::Release(Treatment::SuspectReached)
        }
        Awaited::InnerRun => Action::Keep,
        Awaited::OwnState => beside_a_program(input, reads.awaited),
        // An import writes its state only at its end, however long it is silent before.
        Awaited::ImportedState if input == Input::Idle => {
            in_an_apply(held, Input::Tick, reads.awaited, now)
        }
        Awaited::NewState | Awaited::ImportedState => in_an_apply(held, input, reads.awaited, now),
        Awaited::Plan { .. } if reads.awaited == ReadStatus::Running => {
            match is_last_chance || input == Input::Prompt {
                true => Action::Wait,
                false => Action::Keep,
            }
        }
        _ if is_last_chance => without_the_record(phase, held, input, reads, now),
        _ => before_the_record(phase, held, input, reads.prior_state, now),
    };
    if let Action::Release(_) | Action::GiveUp(_) = action {
        phase.is_streaming |= held.content == Content::Progress;
        phase.held = None;
    }
    (phase, action)
}

/// The state is pulled while the program runs. Whatever becomes of that, no text is withheld.
fn beside_a_program(input: Input, state: ReadStatus) -> Action {
    match (state, input) {
        (ReadStatus::Running, Input::Full | Input::Ended { .. }) => Action::Wait,
        (ReadStatus::Running, Input::Text(..) | Input::Tick | Input::Idle) => Action::Keep,
        _ => Action::Release(Treatment::SuspectAll),
    }
}

/// The plan, or the state that is being printed, may still come.
fn before_the_record(
    phase: Phase,
    held: Held,
    input: Input,
    state: ReadStatus,
    now: Instant,
) -> Action {
    let waited = now - held.since;
    let patience = match held.content {
        Content::Progress if held.has_new_value => PATIENCE_FOR_ID,
        _ if phase.is_streaming => Duration::ZERO,
        _ => PATIENCE,
    };
    let is_due = waited >= patience || input == Input::Prompt;
    match (held.content, state) {
        (Content::Body, _) => Action::Keep,
        (_, ReadStatus::Done) if is_due => Action::Release(Treatment::SuspectReached),
        // A progress line shows ids from the state, which no look gives away.
        (Content::Progress, ReadStatus::NotAsked) if waited >= BEFORE_PULL => {
            Action::Ask(RecordKind::PriorState)
        }
        (Content::Progress, _) if input != Input::Prompt => Action::Keep,
        _ if is_due => Action::Release(Treatment::SuspectAll),
        _ => Action::Keep,
    }
}

/// It has not come, and the text can be held no longer. The prior state is the next best.
fn without_the_record(
    phase: Phase,
    held: Held,
    input: Input,
    reads: Reads,
    now: Instant,
) -> Action {
    let has_failed = input == Input::Ended { has_failed: true };
    let is_overdue = has_failed
        && phase
            .ended
            .is_some_and(|ended| now - ended >= AFTER_FAILURE);
    let shows_state = held.content >= Content::Progress;
    let lacks_plan = held.content == Content::Body
        && (phase.awaited == Awaited::Plan { is_needed: true }
            || reads.awaited != ReadStatus::NotAsked);
    match reads.prior_state {
        ReadStatus::Done if lacks_plan => Action::GiveUp(RecordKind::Plan),
        ReadStatus::Done => Action::Release(Treatment::SuspectReached),
        ReadStatus::NotAsked => Action::Ask(RecordKind::PriorState),
        ReadStatus::Running if !is_overdue => Action::Wait,
        ReadStatus::Refused if shows_state && input == (Input::Ended { has_failed: false }) => {
            Action::Ask(RecordKind::PriorStateWithPrompts)
        }
        _ if shows_state => Action::GiveUp(RecordKind::PriorState),
        _ => Action::Release(Treatment::SuspectAll),
    }
}

/// The state is written before the final errors and outputs. Behind a wrapper those may not be
/// recognised, so other text waits a moment to see whether the apply ends.
fn in_an_apply(held: Held, input: Input, new_state: ReadStatus, now: Instant) -> Action {
    let may_go_on = matches!(input, Input::Text(..) | Input::Tick);
    match (held.content, input) {
        (Content::Body, _) if may_go_on => Action::Keep,
        (Content::Message, _) if may_go_on && now - held.since < PATIENCE => Action::Keep,
        (Content::Body, _) | (Content::Message, Input::Ended { .. }) => match new_state {
            _ if !held.has_new_value => Action::Release(Treatment::Plain),
            ReadStatus::Done => Action::Release(Treatment::Plain),
            ReadStatus::NotAsked => Action::Ask(RecordKind::NewState),
            ReadStatus::Running => Action::Wait,
            ReadStatus::Refused | ReadStatus::Failed => Action::GiveUp(RecordKind::NewState),
        },
        _ => Action::Release(Treatment::SuspectReached),
    }
}
