//! How `--help` groups the commands, and an example for each.

use clap::Command;
use strum::VariantArray;

use crate::hook::Hook;

const GROUPS: [(&str, &[&str]); 6] = [
    (
        "Every day",
        &["browse", "status", "threads", "resume", "brief", "search", "read", "learnings", "recap"],
    ),
    ("Looking back", &["sessions", "blame", "show", "commands", "symbols", "stats", "report"]),
    ("Setting up", &["install", "import", "doctor", "uninstall", "completions", "man"]),
    ("Your data", &["projects", "forget", "export", "sync", "migrate"]),
    ("Workers", &["workers", "relay"]),
    ("Run by agents", &["mcp", "process-turn"]),
];

/// Command lines after `orion-hook`. Each also stands under the commands that it begins with.
const EXAMPLES: &[&str] = &[
    "browse",
    "browse --all retry limit",
    "status --line",
    "threads --mine",
    "threads close 3f2a91c4",
    "threads reopen 3f2a91c4",
    "resume --host codex",
    "resume 3f2a91c4",
    "brief 3f2a91c4",
    "search why did we drop redis",
    "read 3f2a91c4 --around 120",
    "learnings --suggested",
    "learnings add \"Prices are in cents\" --pin",
    "learnings accept 7be01d55",
    "learnings retire 7be01d55",
    "learnings review",
    "learnings discover",
    "learnings write",
    "learnings edit 7be01d55 \"Prices are in whole cents\"",
    "learnings pin 7be01d55",
    "learnings unpin 7be01d55",
    "learnings guard 7be01d55 --command \"pip install\"",
    "learnings unguard 7be01d55",
    "learnings rate 7be01d55 -3",
    "recap --since yesterday",
    "sessions --file src/cart.py --since 7d",
    "blame src/cart.py:40-52",
    "show 3f2a91c4",
    "commands --limit 5",
    "symbols Cart.total",
    "stats --all --since 4w",
    "report --output report.html",
    "install --host claude --dry-run",
    "import",
    "doctor",
    "uninstall --host codex",
    "completions zsh",
    "man ~/.local/share/man/man1",
    "projects",
    "projects share",
    "projects unshare",
    "projects merge ~/old-shop ~/shop",
    "forget --before 2025-01-01 --dry-run",
    "export --all --output backup.jsonl",
    "sync",
    "migrate postgresql://orion@db.example.com/orion",
    "workers list",
    "workers computers",
    "workers start \"Run the tests and mend what fails\"",
    "workers send 3f2a91c4 \"Now update the changelog\"",
    "workers read 3f2a91c4",
    "workers wait",
    "workers attach 3f2a91c4",
    "workers mute 3f2a91c4",
    "workers end 3f2a91c4",
    "relay",
    "mcp",
    "process-turn",
];

const TEMPLATE: &str = "{about}\n\n{usage-heading} {usage}\n{after-help}\nOptions:\n{options}";

pub fn complete(mut program: Command) -> Command {
    let mut overview =
        "Without a command, it shows which sessions need you, and what is open here.\n".to_owned();
    for (heading, names) in GROUPS {
        overview += &group(&program, heading, names);
        for name in names {
            program = program.mut_subcommand(name, |command| with_examples(command, name));
        }
    }
    let hooks: Vec<&str> = Hook::VARIANTS.iter().map(|hook| hook.as_str()).collect();
    overview += &group(&program, "Hooks", &hooks);
    program.after_help(overview).help_template(TEMPLATE)
}

fn group(program: &Command, heading: &str, names: &[&str]) -> String {
    let width = names.iter().map(|name| name.len()).max().unwrap_or(0).max("process-turn".len());
    let mut text = format!("\n{heading}:\n");
    for name in names {
        let about = program.find_subcommand(name).and_then(Command::get_about);
        text += &format!("  {name:width$}  {}\n", about.cloned().unwrap_or_default());
    }
    text
}

/// `path` is the command's name, after those of the commands above it.
fn with_examples(command: Command, path: &str) -> Command {
    let mut text = "Example:".to_owned();
    for example in EXAMPLES {
        if format!("{example} ").starts_with(&format!("{path} ")) {
            text += &format!("\n  orion-hook {example}");
        }
    }
    command.after_help(text).mut_subcommands(|below| {
        let path = format!("{path} {}", below.get_name());
        with_examples(below, &path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::definition;

    fn assert_has_example(command: &Command) {
        let help = command.get_after_help().cloned().unwrap_or_default().to_string();
        assert!(help.contains("orion-hook "), "{} has no example", command.get_name());
        command.get_subcommands().filter(|below| !below.is_hide_set()).for_each(assert_has_example);
    }

    #[test]
    fn every_command_is_in_a_group_and_has_an_example() {
        assert_has_example(&definition().after_help("orion-hook "));
    }

    #[test]
    fn every_example_parses() {
        for example in EXAMPLES {
            let words = shlex::split(&format!("orion-hook {example}")).expect(example);
            definition().try_get_matches_from(words).expect(example);
        }
    }
}
