//! The secrets of one run. Learning never unmasks, but for a part that a plan shows to be public.

pub mod ledger;
pub mod secret;
