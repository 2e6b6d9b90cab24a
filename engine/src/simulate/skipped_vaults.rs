//! What to give with `-e` where a skipped vault could change a play's hosts.

use std::sync::Arc;

use super::Simulation;
use crate::catalog;
use crate::jinja::{Evaluator, Memo, Step, StepKind};
use crate::playbook::Play;
use crate::standing::Standing;
use crate::value::{Cause, CauseKind, Fault, Name, Value};
use crate::vars::{HostScope, ResolutionCache, Stage};

impl Simulation<'_, '_> {
    /// Notes each variable that `hosts` reads and a vault could override. `unknown` is why the hosts are unknown;
    /// if that is a variable which only a vault could define, the cause that comes back names it.
    pub(super) fn name_vault_variables(&self, play: &Play, unknown: Option<Arc<Cause>>) -> Option<Arc<Cause>> {
        let (loader, given) = (&self.input.loader, &self.input.extra_vars);
        let Some((raw, location)) = play.spec.setting("hosts").filter(|_| loader.vault.skip) else { return unknown };
        let (stage, cache) = (Stage::new(self.input, &self.store, Some(&self.play), None), ResolutionCache::default());
        let (scope, mut memo) = (HostScope::new(&stage, &cache, None), Memo::disabled());
        let mut evaluator = Evaluator::new(self.environment, &scope, &mut memo);
        evaluator.watch();
        drop(evaluator.render(&raw));
        let (mut reads, mut named) = (Vec::new(), None);
        collect_reads(&evaluator.take_steps(), &mut reads);
        reads.retain(|(name, _)| catalog::internal_variables(loader.dialect).all(|own| own != name.as_str()));
        for (name, is_unknown) in reads {
            // Only a later file of extra variables can override one that is given.
            let extra = given.iter().rev().take_while(|table| !table.contains_key(&name));
            let is_given = given.iter().any(|table| table.contains_key(&name));
            let files = self.play.files.iter().map(|file| &file.table).filter(|_| !is_given);
            let Some((vault, _)) = extra.chain(files).find_map(|table| loader.vault_behind(table)) else { continue };
            let (variable, vault) = (name.as_str(), loader.show(vault));
            if is_unknown {
                let description = format!("the variable {variable}, which the skipped vault {vault} may set");
                named.get_or_insert(Cause::at(CauseKind::Prompt(variable.into()), description, Some(location)));
            } else {
                loader
                    .relies
                    .on(Standing::VaultKeepsHosts { variable: variable.into(), vault: vault.to_string().into() });
            }
        }
        unknown.map(|cause| named.filter(|_| cause.kind == CauseKind::Vault).unwrap_or(cause))
    }
}

/// Each variable that was read, with whether it is unknown. What a variable is made from comes before it.
fn collect_reads(steps: &[Step], reads: &mut Vec<(Name, bool)>) {
    for step in steps {
        collect_reads(&step.steps, reads);
        if let StepKind::Variable { name, .. } = step.kind {
            reads.push((name, matches!(step.outcome, Ok(Value::Unknown(_)) | Err(Fault::Unknown(_)))));
        }
    }
}
