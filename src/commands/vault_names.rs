//! `playsim vault-names`

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use playsim_engine::playbook::check_variable_name;
use playsim_engine::source::{Diagnostic, World};
use playsim_engine::vault_names::{FILE, Listed, VaultNames, digest};

use super::Failure;
use super::init::project_files;
use crate::args::{CodeArgs, RunArgs, SecretArgs};
use crate::report::diagnostic;
use crate::report::output::{self, OutputFile, Readers};
use crate::report::style::counted;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim vault-names --ask-vault-pass")]
pub struct VaultNamesArgs {
    #[command(flatten)]
    secrets: SecretArgs,
    #[command(flatten)]
    code: CodeArgs,
}

impl VaultNamesArgs {
    pub fn run(self, world: Arc<dyn World>) -> Result<ExitCode, Failure> {
        let is_own = |path: &Path| std::fs::read_to_string(path).is_ok_and(|text| VaultNames::is_written(&text));
        let file =
            OutputFile::replacing(Path::new(FILE), |path| (!is_own(path)).then_some("it is no list of vault names"))?;
        let loader =
            RunArgs { secrets: self.secrets, code: self.code, ..RunArgs::default() }.open_loader(world.clone())?;
        let (mut earlier, mut all) = (VaultNames::load(Vec::new(), &*world).unwrap_or_default(), VaultNames::default());
        let mut locked = Vec::new();
        for name in project_files(&*world) {
            let path = world.cwd().join(&name);
            let Some(stored) = world.read(&path).ok().filter(|stored| playsim_engine::vault::is_encrypted(stored))
            else {
                continue;
            };
            let digest = digest(&stored);
            if let Err(problem) = loader.bytes(&path) {
                // Whoever has its password may have listed it.
                match earlier.listed.remove(&name).filter(|listed| listed.digest == digest) {
                    Some(listed) => drop(all.listed.insert(name, listed)),
                    None => locked.push(problem),
                }
                continue;
            }
            // A certificate or a template has no names, and its text must not be taken for some.
            let is_data = [".yml", ".yaml", ".json", ""]
                .contains(&playsim_engine::source::extension_of(name.rsplit('/').next().unwrap_or(&name)));
            let is_delivered = name.split('/').any(|folder| folder == "files" || folder == "templates");
            let table = loader.scoped_vars_file(&path).ok().filter(|_| is_data && !is_delivered);
            let Some(table) = table else { continue };
            let names =
                table.keys().map(|name| name.as_str()).filter(|name| check_variable_name(name, &loader).is_ok());
            all.listed.insert(name, Listed { digest, names: names.map(Into::into).collect(), location: None });
        }
        if all.listed.is_empty() {
            return Err(locked
                .into_iter()
                .next()
                .unwrap_or_else(|| Diagnostic::error("there is no vault of variables here"))
                .into());
        }
        file.write(Readers::Anyone, |out| out.write_all(all.written().as_bytes()))?;
        for problem in locked {
            diagnostic::print(&Diagnostic::warning(problem.message).help("it is not listed"), &*world);
        }
        output::print(format!("Wrote the names of {} to {FILE}.\n", counted(all.listed.len(), "vault")))?;
        Ok(ExitCode::SUCCESS)
    }
}
