//! Help, man pages and shell completions.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support;

fn printed(folder: &Path, args: &[&str]) -> String {
    let output = support::playsim(folder).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_command_has_a_man_page_and_an_example() {
    let folder = TempDir::new().unwrap();
    printed(folder.path(), &["man", "--output", "man1"]);
    let help = printed(folder.path(), &["--help"]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(commands.contains(&"inventory"), "{help}");
    let overview = printed(folder.path(), &["man"]);
    for name in commands {
        assert!(overview.contains(&format!("playsim-{name}(1)").replace('-', r"\-")), "{overview}");
        assert!(folder.path().join(format!("man1/playsim-{name}.1")).is_file(), "{name} has no page");
        assert!(
            printed(folder.path(), &[name, "--help"]).contains(&format!("  playsim {name} ")),
            "{name} has no example"
        );
    }
}

#[test]
fn each_shell_gets_the_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(printed(&support::fixtures(), &["completions", shell]).contains("ansible-version"), "{shell}");
    }
}

#[test]
fn bash_completes_a_flag() {
    let typed =
        "COMP_WORDS=(playsim inventory --gra); COMP_CWORD=2; _playsim playsim --gra inventory; echo ${COMPREPLY[@]}";
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("typed"), printed(folder.path(), &["completions", "bash"]) + typed).unwrap();
    let output = Command::new("bash").arg(folder.path().join("typed")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--graph\n");
}
