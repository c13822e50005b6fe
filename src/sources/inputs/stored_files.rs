//! The files that the configuration reads and whose names say secret, such as `secrets.dec.yaml`.

use crate::config::{ReadFile, Trace};
use crate::files;
use crate::inventory::Origin;
use crate::policy::{Candidate, Claim, Policy, Report, StoreEntry};

/// Reports each as an entry of a store, and gives the traces of their texts.
pub fn report_stored_files(read: &[ReadFile], report: &mut Report) -> Vec<Trace> {
    let mut traces = Vec::new();
    for file in read.iter().filter(|file| !file.is_template) {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        let text = file.text.text().unwrap_or_default();
        if Policy::is_file_of_secrets(&name, text) {
            let origin = Origin::from(format!("the file {}", files::shown(&file.path)));
            let claim = Claim::Stored(StoreEntry::default());
            report
                .candidates
                .push(Candidate::new(claim, origin, &name, text));
            traces.extend(file.text.traces());
        }
    }
    traces.retain(|trace| *trace != Trace::NONE);
    traces
}
