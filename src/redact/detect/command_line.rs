//! The passwords among the words of a command.

use crate::policy::{Argument, Guess, PASSWORD_FLAGS, Placement, Policy};
use crate::syntax::{may_be_flag, range_in};

#[derive(Clone, Default)]
pub struct CommandLine {
    /// The row of `PASSWORD_FLAGS` for the program that was last named.
    row: Option<usize>,
    /// What the last word said of the next.
    awaited: Option<(Argument, String)>,
}

impl CommandLine {
    /// Reads the next word, and says what part of it is secret.
    pub fn read(&mut self, policy: &Policy, word: &str) -> Option<Guess> {
        if let Some((argument, key)) = self.awaited.take().filter(|_| !word.starts_with('-')) {
            return secret_in(policy, argument, &key, word, 0);
        }
        let name = word.rsplit('/').next().unwrap_or(word);
        let named = PASSWORD_FLAGS
            .iter()
            .position(|(programs, ..)| programs.split(' ').any(|program| program == name));
        self.row = named.or(self.row);
        let row = self.row.map(|row| PASSWORD_FLAGS[row]).into_iter();
        let mut flags = row
            .flat_map(|(_, flags, argument, _)| flags.split(' ').map(move |flag| (flag, argument)));
        let is_it = |flag: &str| {
            word.strip_prefix(flag).is_some_and(|rest| {
                !flag.starts_with("--") || rest.is_empty() || rest.starts_with('=')
            })
        };
        match flags.find(|(flag, _)| is_it(flag)) {
            Some((flag, argument)) if word != flag => {
                let start = flag.len() + usize::from(flag.starts_with("--"));
                return secret_in(policy, argument, "password", word, start);
            }
            Some((_, argument)) if argument != Argument::Attached => {
                self.awaited = Some((argument, "password".into()))
            }
            None if may_be_flag(word) && policy.guesses_under(word) => {
                self.awaited = Some((Argument::Following, word.to_owned()));
            }
            _ => {}
        }
        None
    }

    pub fn is_awaiting(&self) -> bool {
        self.awaited.is_some()
    }
}

fn secret_in(
    policy: &Policy,
    argument: Argument,
    key: &str,
    word: &str,
    mut start: usize,
) -> Option<Guess> {
    if argument == Argument::AfterUser {
        start += word[start..].find(':')? + 1;
    }
    let value = range_in(word, word[start..].trim_matches(['\'', '"']));
    let guess = policy.guess(key, &word[value.clone()], Placement::Value)?;
    Some(Guess {
        range: value.start + guess.range.start..value.end,
        ..guess
    })
}
