//! A tfsafe below `exec` and the outer one share their secrets.
//!
//! `exec` opens a `Listener`, and puts stand-ins for `terraform` and `tofu` on its program's PATH. Each
//! tfsafe that the program starts finds that socket as its `OuterRun`. It learns the outer secrets once, and
//! tells its own before it prints anything. So in `echo "$(terraform output -raw word)"`, the shell gets the
//! real word, and `exec` masks it.

mod inner_runs;
mod listener;
mod outer_run;
mod stand_ins;

pub use self::inner_runs::InnerRuns;
pub use self::listener::Listener;
pub use self::outer_run::{Answer, Message, OuterRun};
pub use self::stand_ins::is_stand_in;
