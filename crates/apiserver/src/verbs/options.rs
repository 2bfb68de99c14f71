//! The options of writes, from the query and the headers.

use shakedown_objects::{Path, Problems, Value, object};

use super::Call;
use crate::error::{ApiError, Result, Subject};
use crate::http::{body, header};
use crate::operation::WriteOptions;
use crate::resource::Codec;

const MAX_MANAGER_BYTES: usize = 128;

pub(super) fn check_dry_run(dry_run: &Value, problems: &mut Problems) {
    if dry_run.texts().any(|stage| stage != "All") {
        problems.not_supported(&Path::new("dryRun"), dry_run, &["All"]);
    }
}

impl Call<'_> {
    /// `kind` is `CreateOptions`, `UpdateOptions` or `PatchOptions`; `problems` are those that the verb has found.
    pub fn write_options(&self, kind: &str, mut problems: Problems) -> Result<WriteOptions> {
        let manager = self.query.text("fieldManager");
        if manager.len() > MAX_MANAGER_BYTES {
            problems.too_long(&Path::new("fieldManager"), MAX_MANAGER_BYTES);
        }
        let is_unprintable =
            |character: char| character != ' ' && (character.is_control() || character.is_whitespace());
        for (position, character) in
            manager.char_indices().filter(|(_, character)| is_unprintable(*character))
        {
            let detail = format!("invalid character U+{:04X} (at position {position})", u32::from(character));
            problems.invalid(&Path::new("fieldManager"), manager, detail);
        }
        let dry_run: Value = self.query.all("dryRun").collect();
        check_dry_run(&dry_run, &mut problems);
        let validation = self.query.text("fieldValidation").into();
        problems.one_of(&Path::new("fieldValidation"), &validation, &["", "Ignore", "Strict", "Warn"]);
        ApiError::unless_valid(Subject::options(kind), &problems)?;

        let program = header(self.request, "user-agent").split('/').next().unwrap_or("");
        let manager =
            if manager.is_empty() { &program[..program.len().min(MAX_MANAGER_BYTES)] } else { manager };
        let given = object! {
            "dryRun" => Some(&dry_run).filter(|stages| !stages.is_empty()),
            "fieldManager" => self.query.get("fieldManager"),
            "fieldValidation" => self.query.get("fieldValidation"),
        };
        Ok(WriteOptions {
            dry_run: !dry_run.is_empty(),
            manager: manager.into(),
            given,
            is_collective: false,
        })
    }

    /// Warns of unknown and repeated fields, or refuses them, as `fieldValidation` says.
    pub fn validate_fields(
        &self,
        complaints: Vec<String>,
        refuse: impl FnOnce(String) -> ApiError,
    ) -> Result<()> {
        match self.query.text("fieldValidation") {
            "Strict" if !complaints.is_empty() => {
                return Err(refuse(format!("strict decoding error: {}", complaints.join(", "))));
            }
            "Ignore" => {}
            // YAML's complaint has a heading, and then a line for each key.
            _ => self.warnings.extend(complaints.iter().flat_map(|complaint| {
                complaint.trim_start_matches("yaml: unmarshal errors:\n").lines().map(str::trim)
            })),
        }
        Ok(())
    }

    /// The request's body, as the object that its path names.
    pub fn body(&self, codec: &Codec) -> Result<Value> {
        let (mut object, complaints) = body::read(self.request, codec)?;
        self.validate_fields(complaints, |cause| body::unfit(codec, cause))?;
        self.check_identity(&mut object)?;
        Ok(object)
    }
}
