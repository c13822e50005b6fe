//! Says which ranges of one text are out of the reach of the downstream secrets.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::ByteSlice;

use super::suspects::Suspects;
use crate::inventory::Rule;
use crate::run::context::RunContext;
use crate::syntax::Address;

/// The ranges that it takes and gives are those of its text.
pub struct Reachability<'a> {
    suspects: &'a Suspects,
    context: &'a RunContext,
    text: &'a [u8],
    /// Where the settings stand in the text, in order.
    settings: OnceCell<Vec<Range<usize>>>,
}

impl<'a> Reachability<'a> {
    pub fn new(suspects: &'a Suspects, context: &'a RunContext, text: &'a [u8]) -> Self {
        Self {
            suspects,
            context,
            text,
            settings: OnceCell::new(),
        }
    }

    /// Whether it is certain that no secret at all can reach `path` of this instance.
    pub fn is_unreached(&self, address: &Address, path: &[&str]) -> bool {
        self.suspects
            .is_unreached(&self.context.sources, address, path)
    }

    /// What is unreached in `range`, which stands at `path`: all of it, or some of the settings in it.
    pub fn unreached(
        &self,
        range: Range<usize>,
        address: &Address,
        path: &[&str],
    ) -> Vec<Range<usize>> {
        if self.is_unreached(address, path) {
            return vec![range];
        }
        self.unreached_settings(range, address, path)
    }

    /// The settings in `range` that can't have got to `path`.
    pub fn unreached_settings(
        &self,
        range: Range<usize>,
        address: &Address,
        path: &[&str],
    ) -> Vec<Range<usize>> {
        let RunContext {
            sources, masker, ..
        } = self.context;
        let mut settings = self.settings_in(range).to_vec();
        settings.retain(|setting| {
            let setting = self.text[setting.clone()].to_str_lossy();
            // An encoded one is in none of the texts that could rule it out.
            let is_plain = masker.inspect(|inventory| inventory.known.is_secret(&setting));
            is_plain && !self.suspects.may_bring(sources, address, path, &setting)
        });
        settings
    }

    pub fn settings_in(&self, range: Range<usize>) -> &[Range<usize>] {
        let find = || {
            self.context
                .masker
                .find_downstream(self.text, Rule::Setting)
        };
        let all = self.settings.get_or_init(find);
        let rest = &all[all.partition_point(|one| one.start < range.start)..];
        &rest[..rest.partition_point(|one| one.start < range.end)]
    }

    /// A variable that is not declared secret comes from no secret.
    pub fn is_unreached_variable(&self, name: &str) -> bool {
        !self.context.sources.project.variables.is_declared(name)
    }
}
