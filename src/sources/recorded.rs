//! Getting hold of what the engine has recorded: the state and saved plans.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind};
use std::path::{self, Path};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::collector::Sources;
use super::marked::{self, add_store_marks};
use super::other_states::{RemoteState, outputs_of};
use super::schema_marks::{self, has_schema, may_lack_marks};
use crate::hidden::Hidden;
use crate::limits::STATE_BYTES;
use crate::locking::lock;
use crate::policy::Report;
use crate::policy::providers::{self, REMOTE_STATE};
use crate::process::program::NotFound;
use crate::terraform::{
    Address, DEFAULT_WORKSPACE, Helper, HelperFailure, Object, PlanFile, PromptAccess, Record,
    Role, ShownJson, State, StateLocation, json_in, lists_workspace, workspace,
};
use crate::{files, notice};

/// A local state is rewritten in place, so a read during another run's apply can be torn.
const TORN_READ_TRIES: u32 = 5;
const TORN_READ_PAUSE: Duration = Duration::from_millis(100);
const JUST_WRITTEN: Duration = Duration::from_secs(1);

/// Reads with helper calls that have this access to the user.
#[derive(Clone, Copy)]
pub struct RecordReader<'a> {
    pub sources: &'a Sources,
    pub access: PromptAccess,
    /// Shows what a credential helper asks.
    pub show: &'a dyn Fn(&[u8]),
}

/// A saved plan, or a state that was named in its place.
pub enum SavedFile {
    Plan(PlanFile),
    State(Hidden<String>),
    /// The engine's `show -json` of a file that could not be read directly.
    Shown(Hidden<String>),
}

impl SavedFile {
    pub fn record(&self) -> Result<Record<'_>> {
        match self {
            Self::Plan(plan) => plan.record(),
            Self::State(text) => State::parse(text.expose())?.record(),
            Self::Shown(text) => ShownJson::parse(json_in(text.expose()))?.record(),
        }
    }

    pub fn is_plan(&self) -> bool {
        match self {
            Self::Plan(_) => true,
            Self::State(_) => false,
            Self::Shown(text) => {
                ShownJson::parse(json_in(text.expose())).is_ok_and(|shown| shown.is_plan())
            }
        }
    }

    pub fn has_failed(&self) -> bool {
        match self {
            Self::Plan(plan) => plan.has_failed(),
            Self::State(_) => false,
            Self::Shown(text) => {
                ShownJson::parse(json_in(text.expose())).is_ok_and(|shown| shown.errored)
            }
        }
    }

    /// `None` unless the file is there, and is a plan in the known format.
    pub fn plan_in(path: &Path) -> Result<Option<PlanFile>> {
        let file = path
            .is_file()
            .then(|| File::open(path))
            .and_then(io::Result::ok);
        let plan = file
            .map(|file| PlanFile::read(BufReader::new(file)))
            .transpose();
        Ok(plan.with_context(|| cannot_read_plan(path))?.flatten())
    }
}

pub fn cannot_read_plan(path: &Path) -> String {
    format!("can't read the plan in {}", files::shown(path))
}

pub fn is_younger_than(path: &Path, age: Duration) -> bool {
    let modified = fs::metadata(path).and_then(|file| file.modified());
    modified.is_ok_and(|time| time.elapsed().unwrap_or_default() <= age)
}

type Use<'u, T> = &'u dyn Fn(Record) -> Result<T>;

impl<'a> RecordReader<'a> {
    fn helper(&self) -> Result<Helper<'a>> {
        let Sources {
            engine,
            requests,
            is_cancelled,
            ..
        } = self.sources;
        let engine = engine
            .as_ref()
            .map_err(|missing| NotFound(missing.0.clone()))?;
        Ok(Helper {
            engine,
            access: self.access,
            timeout: requests.helper_timeout,
            is_cancelled,
            show: self.show,
        })
    }

    fn ask(&self, name: &str, more: &[OsString]) -> Result<String> {
        // Older engines reject variables here, so they are passed only where they are needed.
        let (helper, passes_variables) =
            (self.helper()?, self.sources.project.reads_variables_early);
        let call = more
            .first()
            .map_or(name.to_owned(), |flag| format!("{name} {}", flag.display()));
        let mut command = self.sources.invocation.derive(
            helper.engine,
            name,
            |flag| passes_variables && flag.is_variable(),
            more,
        );
        let _feeding = self.sources.hand_on_input(&mut command, passes_variables)?;
        helper.ask(&call, command)
    }

    /// Adds the marks that the record lacks. `is_thorough` consults the schemas even where it seems to
    /// lack none.
    pub fn complete(&self, record: &mut Record, is_thorough: bool) {
        add_store_marks(record);
        let folder = self.sources.invocation.folder();
        let ask = || self.ask("providers schema", &["-json".into()]);
        // Without its providers, the engine can't print a resource either.
        let is_tofu = self.sources.is_tofu();
        match schema_marks::add(
            record,
            folder,
            |object, version| may_lack_marks(object, version, is_tofu),
            ask,
        ) {
            Err(_) if self.sources.is_cancelled.load(Ordering::SeqCst) => {}
            Err(error) => notice::warn(format_args!(
                "{error}, so only what the state itself marks is masked; run init"
            )),
            Ok(()) if is_thorough => {
                _ = schema_marks::add(record, folder, |object, _| has_schema(object), ask)
            }
            Ok(()) => {}
        }
    }

    pub fn report(&self, mut record: Record) -> Result<Report> {
        self.complete(&mut record, false);
        self.report_complete(&record)
    }

    pub fn report_complete(&self, record: &Record) -> Result<Report> {
        let Sources {
            receivers,
            project,
            invocation,
            held,
            ..
        } = self.sources;
        let mut report = marked::report(record, receivers, &project.variables)?;
        let is_supplier = |object: &&Object| {
            providers::type_suggests_secret(object.resource_type()) || object.kind == REMOTE_STATE
        };
        let suppliers = record
            .objects
            .iter()
            .filter(|object| object.role == Role::State)
            .filter(is_supplier);
        lock(held)
            .extend(suppliers.map(|object| Address::parse(&object.address).in_module().to_owned()));
        let shows_all = invocation.is(&["show", "state show", "state pull", "console"]);
        self.report_other_states(
            RemoteState::recorded(record, receivers, shows_all)?,
            &mut report,
        );
        Ok(report)
    }

    pub fn report_other_states(&self, references: Vec<RemoteState>, report: &mut Report) {
        let folder = self.sources.invocation.folder();
        let read = |location: &StateLocation| match location
            .backend
            .file_of(&location.workspace, folder)
        {
            Some(path) => outputs_of(
                &State::parse(&files::read(&path, STATE_BYTES)?.to_str_lossy())?.record()?,
            ),
            None => outputs_of(
                &ShownJson::parse(json_in(&location.ask(
                    &self.helper()?,
                    folder,
                    "output -json",
                )?))?
                .record()?,
            ),
        };
        self.sources.other_states.report(references, &read, report);
    }

    pub fn state<T>(&self, then: Use<T>) -> Result<T> {
        match self
            .sources
            .project
            .backend
            .local_path(&self.sources.invocation)
        {
            Some(path) => self.local_state(&path, then),
            None => self.pulled_state(then).context("can't read the state"),
        }
    }

    /// The state that a run which began at `started` has left behind.
    pub fn final_state<T>(&self, started: SystemTime, then: Use<T>) -> Result<T> {
        let invocation = &self.sources.invocation;
        let errored = invocation.folder().join("errored.tfstate");
        let age = started.elapsed().unwrap_or_default() + JUST_WRITTEN;
        let is_local = self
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

    fn local_state<T>(&self, path: &Path, then: Use<T>) -> Result<T> {
        let describe = || format!("can't read the state in {}", files::shown(path));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_locked = path.with_file_name(format!(".{name}.lock.info")).exists();
        for tries_left in (0..TORN_READ_TRIES).rev() {
            let bytes = match files::read(path, STATE_BYTES) {
                Err(error) if error.kind() == ErrorKind::NotFound => break,
                bytes => bytes.with_context(describe)?,
            };
            let text = bytes.to_str_lossy();
            let may_be_torn = tries_left > 0 && (is_locked || is_younger_than(path, JUST_WRITTEN));
            match State::parse(&text) {
                Ok(state) if state.is_readable() => {
                    return state.record().and_then(then).with_context(describe);
                }
                Ok(_) => return self.unreadable_state(path, then).with_context(describe),
                Err(_) if text.trim().is_empty() && !(may_be_torn && is_locked) => break,
                Err(_) if may_be_torn => thread::sleep(TORN_READ_PAUSE),
                Err(error) => return Err(error.context(describe())),
            }
        }
        then(Record::default())
    }

    /// `state pull` decrypts only the backend's own file.
    fn unreadable_state<T>(&self, path: &Path, then: Use<T>) -> Result<T> {
        let Sources {
            project,
            invocation,
            ..
        } = self.sources;
        match project
            .backend
            .file_of(&workspace(invocation), invocation.folder())
        {
            Some(own) if own == path => self.pulled_state(then),
            _ => then(self.shown(path)?.record()?),
        }
    }

    fn pulled_state<T>(&self, then: Use<T>) -> Result<T> {
        let Sources {
            project,
            invocation,
            requests,
            ..
        } = self.sources;
        let workspace = workspace(invocation);
        // Reading a workspace that is missing would create it.
        if requests.is_own_command
            && workspace != DEFAULT_WORKSPACE
            && !lists_workspace(&self.ask("workspace list", &[])?, &workspace)
        {
            notice::warn("the selected workspace does not exist, so it has no state to read");
            return then(Record::default());
        }
        let answer = match self.ask("state pull", &[]) {
            // `output` does not check the version that the configuration requires.
            Err(error)
                if HelperFailure::is_about_the_version(&error) && invocation.is(&["output"]) =>
            {
                StateLocation {
                    backend: project.backend.clone(),
                    workspace,
                }
                .ask(&self.helper()?, invocation.folder(), "state pull")?
            }
            answer => answer?,
        };
        match json_in(&answer) {
            "" => then(Record::default()),
            text => then(State::parse(text)?.record()?),
        }
    }

    fn shown(&self, path: &Path) -> Result<SavedFile> {
        let answer = self.ask("show", &["-json".into(), path::absolute(path)?.into()])?;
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
    let mut record = state
        .map_or_else(|| ShownJson::parse(text)?.record(), |state| state.record())
        .ok()?;
    add_store_marks(&mut record);
    marked::report(&record, &sources.receivers, &sources.project.variables).ok()
}
