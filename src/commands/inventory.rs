//! `playsim inventory`

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use playsim_engine::inventory::GroupId;
use playsim_engine::source::World;

use super::Failure;
use crate::args::RunArgs;
use crate::report::diagnostic;

#[derive(clap::Args)]
pub struct InventoryArgs {
    #[command(flatten)]
    run: RunArgs,
}

impl InventoryArgs {
    pub fn run(self, world: Arc<dyn World>) -> Result<ExitCode, Failure> {
        let input = self.run.open(world)?;
        diagnostic::print_warnings(&input.loader);
        for &host in input.inventory.members(GroupId::ALL) {
            writeln!(anstream::stdout(), "{}", diagnostic::inert(&input.inventory.host(host).name))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
