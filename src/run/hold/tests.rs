//! Each row is a moment in milliseconds, an input, the readings of the prior state and of what is
//! awaited, and the action that must follow.

use std::time::{Duration, Instant};

use super::step::Action::{self, *};
use super::step::Content::*;
use super::step::Input::{self, *};
use super::step::ReadStatus::*;
use super::step::Treatment::*;
use super::step::{Awaited, Phase, ReadStatus, Reads, RecordKind, step};

const PLAN: Awaited = Awaited::Plan { is_needed: false };
const SUCCESS: Input = Ended { has_failed: false };
const FAILURE: Input = Ended { has_failed: true };

#[track_caller]
fn play(awaited: Awaited, rows: &[(u64, Input, ReadStatus, ReadStatus, Action)]) {
    let (start, mut phase) = (Instant::now(), Phase::awaiting(awaited));
    for (index, &(time, input, prior_state, awaited, expected)) in rows.iter().enumerate() {
        let reads = Reads {
            prior_state,
            awaited,
        };
        let (next, action) = step(phase, input, reads, start + Duration::from_millis(time));
        phase = next;
        assert_eq!(action, expected, "row {index}");
    }
}

#[test]
#[rustfmt::skip]
fn a_quick_plan_holds_its_progress_lines_and_needs_no_pull() {
    play(PLAN, &[
        (0, Text(Progress, true), NotAsked, NotAsked, Keep),
        (900, Text(Body, false), NotAsked, Running, Keep),
        (9000, Tick, NotAsked, Running, Keep),
        (9001, SUCCESS, NotAsked, Running, Wait),
        (9002, SUCCESS, NotAsked, Done, Release(Plain)),
    ]);
}

#[test]
#[rustfmt::skip]
fn progress_lines_wait_one_second_and_then_stream() {
    play(PLAN, &[
        (0, Text(Progress, false), Done, NotAsked, Keep),
        (999, Tick, Done, NotAsked, Keep),
        (1000, Tick, Done, NotAsked, Release(SuspectReached)),
        (1001, Text(Progress, false), Done, NotAsked, Release(SuspectReached)),
        (1002, Text(Body, false), Done, NotAsked, Keep),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_terragrunts_helpers_print_waits_three_seconds_for_the_engine() {
    play(Awaited::InnerRun, &[
        (0, Text(Valueless, false), Done, Running, Release(SuspectReached)),
        (1, Text(Message, false), Done, Running, Keep),
        (3000, Idle, Done, Running, Keep),
        (3001, Tick, Done, Running, Release(SuspectReached)),
        (3002, Text(Message, false), Done, Running, Keep),
        (3003, Tick, Done, Done, Release(Plain)),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_programs_text_waits_for_the_pull_but_its_prompt_does_not_and_nothing_is_withheld() {
    play(Awaited::OwnState, &[
        (0, Text(Message, false), Running, Running, Keep),
        (30_000, Idle, Running, Running, Keep),
        (30_001, Prompt, Running, Running, Release(SuspectAll)),
        (30_002, Text(Message, false), Running, Running, Keep),
        (40_000, FAILURE, Running, Running, Wait),
        (60_000, FAILURE, Failed, Failed, Release(SuspectAll)),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_remote_state_is_pulled_after_three_seconds() {
    play(PLAN, &[
        (0, Text(Progress, false), NotAsked, NotAsked, Keep),
        (2999, Idle, NotAsked, NotAsked, Keep),
        (3000, Tick, NotAsked, NotAsked, Ask(RecordKind::PriorState)),
        (9000, Tick, Running, NotAsked, Keep),
        (9001, Tick, Done, NotAsked, Release(SuspectReached)),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_line_with_a_new_id_waits_five_seconds_each_time() {
    play(PLAN, &[
        (0, Text(Progress, true), Done, NotAsked, Keep),
        (4999, Text(Progress, false), Done, NotAsked, Keep),
        (5000, Tick, Done, NotAsked, Release(SuspectReached)),
        (5001, Text(Progress, true), Done, NotAsked, Keep),
        (10_000, Tick, Done, NotAsked, Keep),
        (10_001, Tick, Done, NotAsked, Release(SuspectReached)),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_message_waits_one_second_and_needs_no_state() {
    play(PLAN, &[
        (0, Text(Valueless, false), NotAsked, NotAsked, Release(SuspectReached)),
        (0, Text(Message, false), NotAsked, NotAsked, Keep),
        (999, Tick, NotAsked, NotAsked, Keep),
        (1000, Tick, NotAsked, NotAsked, Release(SuspectAll)),
        (1001, FAILURE, NotAsked, NotAsked, Keep),
    ]);
}

#[test]
#[rustfmt::skip]
fn after_a_failure_the_backend_has_three_seconds() {
    for (content, outcome) in [(Message, Release(SuspectAll)), (Progress, GiveUp(RecordKind::PriorState))] {
        play(PLAN, &[
            (0, Text(content, false), NotAsked, NotAsked, Keep),
            (100, FAILURE, NotAsked, NotAsked, Ask(RecordKind::PriorState)),
            (3099, FAILURE, Running, NotAsked, Wait),
            (3100, FAILURE, Running, NotAsked, outcome),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn after_a_success_the_backend_has_all_its_time_and_may_then_ask_the_user() {
    play(Awaited::PriorState, &[
        (0, Text(Body, false), Running, Running, Keep),
        (1, Prompt, Running, Running, Keep),
        (2, SUCCESS, Running, Running, Wait),
        (50_000, SUCCESS, Running, Running, Wait),
        (50_001, SUCCESS, Refused, Refused, Ask(RecordKind::PriorStateWithPrompts)),
        (50_002, SUCCESS, Failed, Failed, GiveUp(RecordKind::PriorState)),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_body_without_its_plan_is_suspected_or_a_gap() {
    for (is_needed, plan, outcome) in [
        (false, NotAsked, Release(SuspectReached)),
        (false, Failed, GiveUp(RecordKind::Plan)),
        (true, NotAsked, GiveUp(RecordKind::Plan)),
    ] {
        play(Awaited::Plan { is_needed }, &[
            (0, Text(Body, false), Done, plan, Keep),
            (60_000, Idle, Done, plan, Keep),
            (60_001, SUCCESS, Done, plan, outcome),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn a_full_queue_is_emptied_and_the_plan_still_awaited() {
    play(PLAN, &[
        (0, Text(Progress, false), Done, NotAsked, Keep),
        (1, Full, Done, NotAsked, Release(SuspectReached)),
        (2, Text(Body, false), Done, Running, Keep),
        (3, Tick, Done, Done, Release(Plain)),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_prompt_takes_all_before_it_along() {
    play(PLAN, &[
        (0, Text(Progress, true), NotAsked, NotAsked, Keep),
        (1, Prompt, NotAsked, NotAsked, Release(SuspectAll)),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_end_of_an_apply_waits_for_the_new_state_only_if_it_has_a_new_value() {
    play(Awaited::NewState, &[
        (0, Text(Progress, true), Done, NotAsked, Release(SuspectReached)),
        (1, Text(Body, false), Done, NotAsked, Keep),
        (2, Idle, Done, NotAsked, Release(Plain)),
        (3, Text(Body, true), Done, NotAsked, Keep),
        (4, FAILURE, Done, NotAsked, Ask(RecordKind::NewState)),
        (50_000, FAILURE, Done, Running, Wait),
        (50_001, FAILURE, Done, Failed, GiveUp(RecordKind::NewState)),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_imports_id_waits_for_its_state_through_any_silence() {
    play(Awaited::ImportedState, &[
        (0, Text(Body, true), Done, NotAsked, Keep),
        (50_000, Idle, Done, NotAsked, Keep),
        (50_001, SUCCESS, Done, NotAsked, Ask(RecordKind::NewState)),
        (50_002, SUCCESS, Done, Done, Release(Plain)),
    ]);
}

#[test]
#[rustfmt::skip]
fn other_text_in_an_apply_waits_one_second_for_its_end() {
    play(Awaited::NewState, &[
        (0, Text(Message, true), Done, NotAsked, Keep),
        (999, Tick, Done, NotAsked, Keep),
        (1000, Tick, Done, NotAsked, Release(SuspectReached)),
        (1001, Text(Message, true), Done, NotAsked, Keep),
        (1002, Text(Progress, true), Done, NotAsked, Release(SuspectReached)),
        (1003, Text(Message, true), Done, NotAsked, Keep),
        (1004, SUCCESS, Done, NotAsked, Ask(RecordKind::NewState)),
        (1005, SUCCESS, Done, Done, Release(Plain)),
    ]);
}

#[test]
fn whatever_happens_no_new_value_is_plain_before_its_record_is_read() {
    let mut random = fastrand::Rng::with_seed(18);
    let texts = [Valueless, Message, Progress, Body].map(|content| Text(content, true));
    let inputs = [&texts[..], &[Tick, Idle, Prompt, Full, SUCCESS, FAILURE]].concat();
    for awaited in [
        PLAN,
        Awaited::Plan { is_needed: true },
        Awaited::PriorState,
        Awaited::NewState,
        Awaited::ImportedState,
        Awaited::OwnState,
    ] {
        let (mut now, mut phase) = (Instant::now(), Phase::awaiting(awaited));
        for _ in 0..10_000 {
            let reads = Reads {
                prior_state: random
                    .choice([NotAsked, Running, Done, Refused, Failed])
                    .unwrap(),
                awaited: random.choice([NotAsked, Running, Refused, Failed]).unwrap(),
            };
            let input = *random.choice(&inputs).unwrap();
            now += Duration::from_millis(random.u64(..2000));
            let (next, action) = step(phase, input, reads, now);
            phase = next;
            assert_ne!(action, Release(Plain));
            let is_left = action == Keep && phase.held.is_some();
            assert!(!(is_left && matches!(input, Full | Ended { .. })));
        }
    }
}
