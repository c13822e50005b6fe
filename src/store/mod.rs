//! The secrets of one run. Learning never unmasks, but for a part that a plan shows to be public.

pub mod forms;
pub mod known;
pub mod ledger;
pub mod secret;
pub mod sharing;
