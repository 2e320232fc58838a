//! `pixhook completions`: the script that lets a shell complete commands and flags.

use super::output;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> anyhow::Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "pixhook", &mut script);
    output::write_line(String::from_utf8(script)?.trim_end())
}
