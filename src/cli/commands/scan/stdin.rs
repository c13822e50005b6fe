//! What `scan -` is given: a text, or a saved plan.

use std::fs::File;
use std::io::{Chain, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::cli::input::{self, STDIN};
use crate::files;
use crate::limits::STATE_BYTES;
use crate::terraform::PlanFile;

/// Enough to tell a zip.
const HEAD_BYTES: u64 = 8;

pub enum Stdin {
    /// What has been read of it, and the rest.
    Text(Chain<Cursor<Vec<u8>>, File>),
    Plan(Arc<PlanFile>),
}

impl Stdin {
    /// A plan is a zip, which is read from its end. So it is held in memory, and no file gets its secrets.
    pub fn open() -> Result<Self> {
        let file = input::open(Path::new(STDIN))?;
        let mut bytes = Vec::new();
        (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
        if infer::archive::is_zip(&bytes) {
            bytes = files::read_from(bytes.chain(&file), 0, STATE_BYTES)?;
            if let Some(plan) = PlanFile::read(Cursor::new(&bytes))? {
                return Ok(Self::Plan(Arc::new(plan)));
            }
        }
        Ok(Self::Text(Cursor::new(bytes).chain(file)))
    }
}
