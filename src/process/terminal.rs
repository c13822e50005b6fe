//! Reading an answer from stdin.

use std::io::{self, stdin, stdout};
use std::os::fd::AsFd;
use std::time::Duration;

use crossterm::terminal;
use filedescriptor::POLLIN;
use rustix::io::Errno;

const CTRL_C: u8 = 0x03;
const CTRL_D: u8 = 0x04;
const BACKSPACE: u8 = 0x08;
const CTRL_U: u8 = 0x15;
const DELETE: u8 = 0x7f;

/// A reader that has gone away is no reason to stop.
pub fn show_prompt(text: &str) {
    let _ = super::pump::write_all(stdout().as_fd(), text.as_bytes());
}

#[derive(PartialEq)]
pub enum Piped {
    Text,
    Ended,
    NothingYet,
}

/// What a stdin that is no terminal has to give within `wait`. Nothing is read.
pub fn peek_at_stdin(wait: Duration) -> Piped {
    match super::pump::ready([stdin().as_fd()], POLLIN, Some(wait)) {
        [false] => Piped::NothingYet,
        _ if rustix::io::ioctl_fionread(stdin()).is_ok_and(|bytes| bytes > 0) => Piped::Text,
        _ => Piped::Ended,
    }
}

/// One byte at a time, because what follows the answer is the engine's to read.
fn next_byte() -> Option<u8> {
    let mut byte = [0];
    let read = rustix::io::retry_on_intr(|| rustix::io::read(stdin(), &mut byte));
    (read == Ok::<usize, Errno>(1)).then_some(byte[0])
}

/// `None` at the end of the input.
pub fn read_line() -> Option<String> {
    let first = next_byte()?;
    let line = std::iter::once(first).chain(std::iter::from_fn(next_byte));
    Some(
        String::from_utf8_lossy(&line.take_while(|&byte| byte != b'\n').collect::<Vec<_>>())
            .into_owned(),
    )
}

/// Shows `prompt` and reads a line without echo. `None` if the user gives up.
pub fn read_hidden_line(prompt: &str) -> io::Result<Option<String>> {
    terminal::enable_raw_mode()?;
    show_prompt(prompt);
    let mut typed = Vec::new();
    let answer = loop {
        match next_byte() {
            None | Some(CTRL_C | CTRL_D) => break None,
            Some(b'\r' | b'\n') => break Some(String::from_utf8_lossy(&typed).into_owned()),
            Some(BACKSPACE | DELETE) => {
                while typed.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {}
            }
            Some(CTRL_U) => typed.clear(),
            Some(byte) => typed.push(byte),
        }
    };
    terminal::disable_raw_mode()?;
    show_prompt("\n");
    Ok(answer)
}
