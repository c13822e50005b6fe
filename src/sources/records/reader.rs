//! Getting hold of what the engine has recorded: the state and saved plans.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{self, Path};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;

use super::calls::EngineCalls;
use super::marked;
use super::pulled_state::pull;
use crate::files;
use crate::hidden::Hidden;
use crate::limits::{HELD_JSON_BYTES, STATE_BYTES};
use crate::locking::lock;
use crate::policy::{Gap, GapKind, Report};
use crate::sources::collector::Sources;
use crate::sources::other_states::RemoteState;
use crate::sources::saved_file::{SavedFile, cannot_read_plan};
use crate::sources::schema_marks::{self, add_store_marks, has_schema, may_lack_marks};
use crate::terraform::{
    HelperFailure, Object, Record, Role, Schemas, ShownJson, State, json_in, workspace,
};

/// A local state is rewritten in place, so a read during an apply can be torn.
const TORN_READ_TRIES: u32 = 5;
const TORN_READ_PAUSE: Duration = Duration::from_millis(100);
const JUST_WRITTEN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct RecordReader<'a>(pub EngineCalls<'a>);

fn is_younger_than(path: &Path, age: Duration) -> bool {
    let modified = fs::metadata(path).and_then(|file| file.modified());
    modified.is_ok_and(|time| time.elapsed().unwrap_or_default() <= age)
}

pub fn cannot_read_state(path: &Path) -> String {
    format!("can't read the state in {}", files::shown(path))
}

type Use<'u, T> = &'u dyn Fn(Record) -> Result<T>;

impl RecordReader<'_> {
    /// Adds the marks that the record lacks. `is_thorough` consults the schemas even where it seems to
    /// lack none.
    pub fn add_marks(&self, record: &mut Record, is_thorough: bool) -> Result<()> {
        add_store_marks(record);
        let (folder, is_tofu) = (self.0.sources.invocation.folder(), self.0.sources.is_tofu());
        let ask = || self.ask_for_schemas();
        let lacks_marks = |object: &Object, version| may_lack_marks(object, version, is_tofu);
        schema_marks::add(record, folder, lacks_marks, ask)?;
        if is_thorough {
            let _ = schema_marks::add(record, folder, |object, _| has_schema(object), ask);
        }
        Ok(())
    }

    /// What the providers of these resource types call sensitive.
    pub fn schemas(&self, kinds: &[&str]) -> Result<Schemas> {
        Schemas::load_for_types(kinds, self.0.sources.invocation.folder(), || {
            self.ask_for_schemas()
        })
    }

    /// The schemas of the providers in `record`.
    pub fn schemas_of(&self, record: &Record) -> Result<Schemas> {
        let objects = record.objects.iter().filter(|one| has_schema(one));
        let providers = BTreeSet::from_iter(objects.map(|object| object.provider.as_str()));
        let folder = self.0.sources.invocation.folder();
        Schemas::load(&Vec::from_iter(providers), folder, || {
            self.ask_for_schemas()
        })
    }

    /// `providers schema` reads the state to find the providers. It fails if the running apply is
    /// rewriting that file just then, so that failure is retried.
    fn ask_for_schemas(&self) -> Result<String> {
        let ask = || self.0.ask("providers schema", &["-json".into()]);
        for _ in 1..TORN_READ_TRIES {
            match ask() {
                Err(error) if HelperFailure::is_about_a_torn_state(&error) => {}
                answer => return answer,
            }
        }
        ask()
    }

    pub fn report(&self, mut record: Record) -> Result<Report> {
        self.mark_and_report(&mut record, false)
    }

    pub fn mark_and_report(&self, record: &mut Record, is_thorough: bool) -> Result<Report> {
        let Sources {
            receivers,
            invocation,
            blocks_with_unknowns,
            is_cancelled,
            other_states,
            recorded_text,
            ..
        } = self.0.sources;
        let marking = self.add_marks(record, is_thorough);
        let shows_all = invocation.is(&["show", "state show", "state pull", "console"]);
        other_states.add(RemoteState::recorded(record, receivers, shows_all)?);
        let mut report = marked::report(record, self.0.sources);
        if let Err(error) = marking
            && !is_cancelled.load(Ordering::SeqCst)
        {
            let cause = anyhow!(
                "{error}, so only what the state itself records as sensitive is masked; run init"
            );
            report.gaps.push(Gap::new(GapKind::Schema, cause));
        }
        let has_unknowns = |object: &&Object| object.sides().any(|side| !side.unknown.is_empty());
        let changing = record.objects.iter().filter(has_unknowns);
        if record
            .objects
            .iter()
            .any(|object| object.role == Role::Change)
        {
            *lock(blocks_with_unknowns) = Some(
                changing
                    .map(|object| object.address.unkeyed().to_owned())
                    .collect(),
            );
        }
        recorded_text.add(record, invocation.applies());
        Ok(report)
    }

    pub fn state<T>(&self, then: Use<T>) -> Result<T> {
        match self
            .0
            .sources
            .project
            .backend
            .local_path(&self.0.sources.invocation)
        {
            Some(path) => self.local_state(&path, then),
            None => self.pulled_state(then).context("can't read the state"),
        }
    }

    /// The state that a run which began at `started` has left behind.
    pub fn final_state<T>(&self, started: SystemTime, then: Use<T>) -> Result<T> {
        let invocation = &self.0.sources.invocation;
        let errored = invocation.folder().join("errored.tfstate");
        let age = started.elapsed().unwrap_or_default() + JUST_WRITTEN;
        let is_local = self
            .0
            .sources
            .project
            .backend
            .local_path(invocation)
            .is_some();
        match invocation.path("state-out").filter(|_| is_local) {
            _ if errored.is_file() && is_younger_than(&errored, age) => {
                self.local_state(&errored, then)
            }
            Some(path) => self.local_state(&path, then),
            None => self.state(then),
        }
    }

    /// What a local state tells with no call to the engine. An encrypted one tells nothing.
    pub fn report_at_hand(&self, path: &Path) -> Result<Report> {
        let report = |mut record: Record| {
            add_store_marks(&mut record);
            Ok(marked::report(&record, self.0.sources))
        };
        Ok(self.readable_state(path, &report)?.unwrap_or_default())
    }

    fn local_state<T>(&self, path: &Path, then: Use<T>) -> Result<T> {
        match self.readable_state(path, then)? {
            Some(result) => Ok(result),
            None => self
                .unreadable_state(path, then)
                .with_context(|| cannot_read_state(path)),
        }
    }

    /// `None` if only the engine can read it.
    fn readable_state<T>(&self, path: &Path, then: Use<T>) -> Result<Option<T>> {
        let Sources {
            invocation,
            collect_options,
            ..
        } = self.0.sources;
        // An engine that follows would find a pipe used up.
        let read = if collect_options.is_own_command() && invocation.path("state").is_some() {
            files::read_named
        } else {
            files::read
        };
        let describe = || cannot_read_state(path);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_locked = path.with_file_name(format!(".{name}.lock.info")).exists();
        for tries_left in (0..TORN_READ_TRIES).rev() {
            let bytes = match read(path, STATE_BYTES) {
                Err(error) if error.kind() == ErrorKind::NotFound => break,
                bytes => bytes.with_context(describe)?,
            };
            let text = bytes.to_str_lossy();
            let may_be_torn = tries_left > 0 && (is_locked || is_younger_than(path, JUST_WRITTEN));
            match State::parse(&text) {
                Ok(state) if state.is_readable() => {
                    let file = Some(files::shown(path));
                    return state
                        .record()
                        .and_then(|record| then(Record { file, ..record }))
                        .map(Some)
                        .with_context(describe);
                }
                Ok(_) => return Ok(None),
                Err(_) if text.trim().is_empty() && !(may_be_torn && is_locked) => break,
                Err(_) if may_be_torn => thread::sleep(TORN_READ_PAUSE),
                Err(error) => return Err(error.context(describe())),
            }
        }
        then(Record::default()).map(Some)
    }

    /// `state pull` decrypts only the backend's own file.
    fn unreadable_state<T>(&self, path: &Path, then: Use<T>) -> Result<T> {
        let Sources {
            project,
            invocation,
            ..
        } = self.0.sources;
        match project
            .backend
            .file_of(&workspace(invocation), invocation.folder())
        {
            Some(own) if own == path => self.pulled_state(then),
            _ => then(self.shown(path)?.record()?),
        }
    }

    fn pulled_state<T>(&self, then: Use<T>) -> Result<T> {
        match pull(self.0)? {
            Some(answer) => then(State::parse(json_in(&answer))?.record()?),
            None => then(Record::default()),
        }
    }

    fn shown(&self, path: &Path) -> Result<SavedFile> {
        let answer = self
            .0
            .ask("show", &["-json".into(), path::absolute(path)?.into()])?;
        let is_shown =
            ShownJson::parse(json_in(&answer)).is_ok_and(|shown| shown.is_state_or_plan());
        ensure!(
            is_shown,
            "the output of `show -json` is not a state or plan; run it to see what it says"
        );
        Ok(SavedFile::Shown(Hidden::new(answer)))
    }

    /// `None` if the file is missing or empty.
    pub fn saved(&self, path: &Path) -> Result<Option<SavedFile>> {
        match fs::metadata(path) {
            Ok(file) if file.is_file() && file.len() > 0 => {}
            Ok(file) if !file.is_file() && !file.is_dir() => {
                bail!("{}: it is not a regular file", cannot_read_plan(path))
            }
            _ => return Ok(None),
        }
        if let Some(plan) = SavedFile::plan_in(path)? {
            return Ok(Some(SavedFile::Plan(plan)));
        }
        let text =
            files::decode(&files::read(path, STATE_BYTES).with_context(|| cannot_read_plan(path))?);
        if State::parse(&text).is_ok_and(|state| state.is_readable()) {
            return Ok(Some(SavedFile::State(Hidden::new(text))));
        }
        self.shown(path)
            .map(Some)
            .with_context(|| cannot_read_plan(path))
    }
}

/// What a text says of itself, if it is a state or any JSON in which the engine flags values.
pub fn report_on_json(sources: &Sources, text: &str) -> Option<Report> {
    let state = State::parse(text).ok().filter(State::is_readable);
    match state.map_or_else(
        || Ok(ShownJson::parse(text)?.record()),
        |state| state.record(),
    ) {
        Ok(mut record) => {
            add_store_marks(&mut record);
            Some(marked::report(&record, sources))
        }
        Err(_) if text.len() > HELD_JSON_BYTES => Some(
            Gap::new(
                GapKind::Record,
                anyhow!("a JSON document in the output is too large to be read"),
            )
            .into(),
        ),
        Err(error) if text.contains("\"terraform_version\"") => Some(
            Gap::new(
                GapKind::Record,
                error.context("can't read a state or plan in the output"),
            )
            .into(),
        ),
        Err(_) => None,
    }
}
