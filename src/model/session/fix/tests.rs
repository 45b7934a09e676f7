use super::*;
use crate::model::session::evidence::error_lines;
use Did::*;

#[derive(Clone, Copy)]
enum Did {
    Ran(&'static str),
    Failed(&'static str, &'static str),
    Edited(&'static str),
}

fn row(did: &Did) -> Evidence {
    let (kind, text, result, output) = match *did {
        Ran(line) => (EvidenceKind::Command, line, RunResult::Passed, ""),
        Failed(line, output) => (EvidenceKind::Command, line, RunResult::Failed, output),
        Edited(path) => (EvidenceKind::Write, path, RunResult::Passed, ""),
    };
    let errors = error_lines(&Redacted::new(output));
    let row = serde_json::json!({
        "line": 1, "kind": kind, "text": text, "result": result, "errors": errors,
    });
    serde_json::from_value(row).unwrap()
}

fn error(output: &str) -> Option<ErrorSignature> {
    ErrorSignature::of(&error_lines(&Redacted::new(output))?)
}

fn fix(failed: &str, output: &str, later: &[Did]) -> Option<Fix> {
    Fix::find(failed, &error(output)?, &later.iter().map(row).collect::<Vec<_>>())
}

fn steps(fix: Option<Fix>) -> Vec<String> {
    fix.expect("a fix").steps.iter().map(|step| step.to_string()).collect()
}

const NO_MODULE: &str = "Error: Cannot find module 'left-pad'";

#[test]
fn errors_that_share_only_noise_are_different() {
    for noise in [
        "2026-03-02 09:14:07 INFO loading the error templates from disk",
        "[info] optional plugin not found, going on",
        r#"{"level":"info","msg":"retry on error is enabled"}"#,
        "# example.com/shop/cart",
        "# example.com/shop/errors [example.com/shop/errors.test]",
        "FAIL\texample.com/shop/cart [build failed]",
        "--- FAIL: TestCheckout/empty_basket (0.01s)",
        "web:test: FAIL src/basket.test.ts > adds the tax",
        "warning: unknown key colour in settings",
        "ERROR telemetry endpoint is invalid",
    ] {
        let one = error(&format!("{noise}\ncart.go:3:2: undefined: taxRate")).unwrap();
        let other = error(&format!("{noise}\ncart.go:9:1: missing return value")).unwrap();
        assert!(!one.matches(&other) && one.matches(&one), "{noise}");
    }
    assert!(error("FAIL\texample.com/shop/cart\t0.2s\nFAIL").is_none());
    let long_log = format!("start\nrejects an invalid basket\n{}done", "next step\n".repeat(40));
    assert!(error(&long_log).is_none() && error("Summary: 0 error(s)").is_none());
    let push =
        |why| error(&format!(" ! [rejected] {why}\nerror: failed to push some refs")).unwrap();
    assert!(push("a -> a (fetch first)").matches(&push("b -> b (fetch first)")));
    assert!(!push("a -> a (fetch first)").matches(&push("a -> a (already exists)")));
    let refused = |port| error(&format!("Error: connect ECONNREFUSED 127.0.0.1:{port}")).unwrap();
    assert!(!refused(5432).matches(&refused(6379)) && refused(40007).matches(&refused(51234)));
}

#[test]
fn an_error_is_the_same_wherever_it_is_met() {
    for (one, other) in [
        (
            "error: Cannot find module '@shop/core' from '/a/web/cart.ts'",
            "api:test: error: Cannot find module '@shop/core' from '/b/api/tax.ts'",
        ),
        ("bash: python: command not found", "/bin/bash: line 1: python: command not found"),
        (
            "a.ts(3,1): error TS2307: Cannot find module 'zod'",
            "b.ts(9,4): error TS2307: Cannot find module 'zod'",
        ),
        (
            "FAIL a.test.js\n  Cannot find module 'zod' from 'a.js'",
            "FAIL b.test.js\n  Cannot find module 'zod' from 'b.js'",
        ),
        ("E   KeyError: 'rate'", "FAILED test_tax.py::test_vat - KeyError: 'rate'"),
    ] {
        assert!(error(one).unwrap().matches(&error(other).unwrap()), "{one}");
    }
}

#[test]
fn a_corrected_command_is_a_fix() {
    for (failed, output, passed) in [
        ("python app.py", "python: command not found", "python3 app.py"),
        ("docker-compose up", "zsh: command not found: docker-compose", "docker compose up"),
        ("timeout 9 make", "zsh: command not found: timeout", "make"),
        ("pytest", "pytest: command not found", ".venv/bin/pytest"),
        ("pytest", "ModuleNotFoundError: No module named 'shop'", "uv run pytest"),
        ("pytest", "ModuleNotFoundError: No module named 'shop'", "PYTHONPATH=src pytest"),
        ("npm install", "npm ERR! ERESOLVE unable to resolve", "npm install --legacy-peer-deps"),
        ("npm run test", "npm error Missing script: \"test\"", "npm run test:unit"),
        ("docker compose up", "no configuration file", "docker compose -f ops/compose.yml up"),
        ("git push", "fatal: The current branch has no upstream branch", "git push -u origin tax"),
        ("ls && hg log --oneline", "hg log: option --oneline not recognized", "hg log -T short"),
        ("grep -P a b.txt", "grep: invalid option -P", "grep -E a b.txt"),
        (
            "git add web/a.ts",
            "fatal: pathspec 'web/a.ts' did not match",
            "cd /shop && git add web/a.ts",
        ),
    ] {
        let found = fix(failed, output, &[Ran("pwd"), Ran(passed)]);
        assert!(found.is_some_and(|fix| fix.change.is_some() && fix.steps.is_empty()), "{failed}");
    }
}

#[test]
fn doing_less_or_something_else_or_using_force_is_no_fix() {
    for (failed, passed) in [
        ("pytest", "pytest -q"),
        ("pytest", "pytest tests/test_cart.py"),
        ("pytest", "pytest -x tests/a.py tests/b.py"),
        ("pytest", "pytest -k cart"),
        ("pytest", "cd /shop && pytest"),
        ("pytest", "pip install pytest"),
        ("cargo test", "cargo build"),
        ("cargo test --all-features", "cargo test"),
        ("npm run check -- --write", "npm run check"),
        ("npm test", "npm test -- -u"),
        ("mypy src", "ruff src"),
        ("npm install left", "npm install right"),
        ("gh pr view 12", "gh pr view 123"),
        ("git push", "git push --force"),
        ("git commit -m tax", "SKIP=lint git commit -m tax"),
        ("git tag v1", "git tag -d v1 && git tag v1"),
        ("make deploy", "sudo make deploy"),
        ("ls docs", "mkdir docs && ls docs"),
    ] {
        let found = fix(failed, "error: the basket is wrong: --write", &[Ran(passed)]);
        assert!(found.is_none(), "{passed}: {found:?}");
    }
    let guarded = "error: blocked by the release policy";
    assert!(fix("./ship", guarded, &[Ran("./ship --channel beta")]).is_none());
}

#[test]
fn what_follows_an_outage_is_no_fix() {
    for outage in [
        "error: RPC failed; curl 56 Recv failure: Connection reset by peer",
        "fatal: the remote end hung up unexpectedly",
        "npm ERR! network request failed, reason: read ECONNRESET",
        "dial tcp 10.0.0.1:443: i/o timeout",
        "HTTP 503: Service Unavailable",
    ] {
        assert!(fix("git fetch", outage, &[Ran("git fetch --depth 1")]).is_none(), "{outage}");
    }
}

#[test]
fn an_argument_that_needed_quotes_is_recalled_for_its_like() {
    let no_match = |path: &str| format!("(eval):1: no matches found: {path}");
    for (path, passed) in [
        ("app/[id]/view.tsx", "git add 'app/[id]/view.tsx' b.ts && git commit -m Tax"),
        ("app/[id]/view.tsx", r"git add app/\[id\]/view.tsx"),
        ("app/(shop)/[id]/view.tsx", "git add \"app/(shop)/[id]/view.tsx\""),
    ] {
        let found = fix(&format!("git add {path}"), &no_match(path), &[Edited("a"), Ran(passed)]);
        let (found, past) = (found.expect(passed), error(&no_match(path)).unwrap());
        let helps = |program: &str, path: &str| {
            let error = error(&no_match(path)).unwrap();
            found.helps_with(&format!("{program} {path}"), &error, &past, |_| false)
        };
        assert!(helps("git add", path) && helps("cat", "pages/[slug].vue"), "{passed}");
        assert!(helps("pip install", "shop[dev]") && !helps("rm", "dist/*.map"), "{passed}");
    }
}

#[test]
fn another_folder_is_recalled_only_for_a_path_that_is_there() {
    let unmatched = |path: &str| format!("fatal: pathspec '{path}' did not match any files");
    let later = [Ran("cd /shop && git add web/a.ts")];
    let found = fix("git add web/a.ts", &unmatched("web/a.ts"), &later).unwrap();
    let past = error(&unmatched("web/a.ts")).unwrap();
    let helps = |path: &str| {
        let exists = |path: &Path| path == Path::new("/shop/api/b.ts");
        found.helps_with("git add", &error(&unmatched(path)).unwrap(), &past, exists)
    };
    assert!(helps("api/b.ts") && !helps("api/typo.ts"));
}

#[test]
fn a_failed_cd_is_mended_by_the_command_and_not_by_an_edit() {
    for output in
        ["bash: cd: web: No such file or directory", "(eval):cd:1: no such file or directory: web"]
    {
        for passed in ["npm test", "cd /shop/web && npm test | tail"] {
            let found = fix("cd web && npm test", output, &[Edited("src/cart.ts"), Ran(passed)]);
            let found = found.expect(output);
            assert!(matches!(found.change, Some(Change::Folder(_))) && !found.has_edits);
        }
    }
}

#[test]
fn installing_what_was_missing_is_a_fix_even_with_sudo() {
    for (output, install) in [
        (
            "./app: error while loading shared libraries: libpq.so.5: cannot open shared object file",
            "sudo apt-get install -y libpq5",
        ),
        (
            "/sandbox/db.c:1:10: fatal error: pq.h: No such file or directory",
            "sudo dnf install libpq-devel",
        ),
        ("/usr/bin/ld: cannot find -lpq", "sudo apt-get update && sudo apt-get install libpq-dev"),
    ] {
        assert_eq!(steps(fix("make", output, &[Ran(install), Ran("make")])), [install]);
    }
    let later = [Ran("sudo chown dev /srv"), Ran("make")];
    assert!(fix("make", "mkdir: /srv/shop: Permission denied", &later).is_none());
}

#[test]
fn only_steps_that_may_have_helped_are_named() {
    let later = [
        Ran("npm ls left-pad"),
        Ran("node -e 'require(\"left-pad\")'"),
        Ran("git commit -am Tax"),
        Failed("npm instal", "Unknown command: instal"),
        Ran("npm install"),
        Ran("npm run lint"),
        Ran("npm test"),
    ];
    assert_eq!(steps(fix("npm test", NO_MODULE, &later)), ["npm install"]);
    let many = [Ran("./a"), Ran("./b"), Ran("./c"), Ran("./d"), Ran("npm test")];
    assert!(fix("npm test", NO_MODULE, &many).is_none());
    let stashed = [Ran("git stash && npm test && git stash pop")];
    assert!(fix("npm test", NO_MODULE, &stashed).is_none());
}

#[test]
fn a_step_gets_no_credit_for_what_an_edit_may_have_done() {
    assert!(fix("npm test", NO_MODULE, &[Edited("a.js"), Ran("npm test")]).is_none());
    let later = [Edited("src/a.ts"), Ran("npm run build"), Ran("npm test")];
    assert!(fix("npm test", "TypeError: rate is no function", &later).is_none());
    assert!(fix("npm test", "src/a.ts(1,1): error TS2304: Cannot find name 'x'", &later).is_none());
    assert!(fix("npm test", NO_MODULE, &later).unwrap().has_edits);
    let other_error = Failed("npm test", "Error: Cannot find module 'zod'");
    let later = [Edited("a.js"), other_error, Ran("npm install zod"), Ran("npm test")];
    assert!(fix("npm test", NO_MODULE, &later).is_none());
}

#[test]
fn switching_a_check_off_or_running_another_is_no_fix() {
    for (failed, passed) in [
        ("./gradlew build", "./gradlew build -x test"),
        ("ruff check .", "ruff check . --exit-zero"),
        ("mvn package", "mvn package -DskipTests"),
        ("pytest", "PYTEST_ADDOPTS='--deselect a.py' pytest"),
        ("cd api && npm test", "cd web && npm test"),
    ] {
        assert!(fix(failed, NO_MODULE, &[Ran(passed)]).is_none(), "{passed}");
    }
    let after = |passed| fix("cd api && npm test", NO_MODULE, &[Ran("npm ci"), Ran(passed)]);
    assert!(after("cd web && npm test").is_none() && after("cd /shop/api && npm test").is_some());
    let asks = "error: the tests cannot run without --runInBand";
    assert!(fix("jest", asks, &[Ran("jest --runInBand")]).is_some());
    let elsewhere = "error: could not find `Cargo.toml` in `/shop/web`";
    assert!(fix("cd web && cargo test", elsewhere, &[Ran("cd api && cargo test")]).is_some());
}

#[test]
fn a_step_that_has_nothing_to_do_with_the_error_is_left_out() {
    let after = |one, other| fix("npm test", NO_MODULE, &[Ran(one), Ran(other), Ran("npm test")]);
    for stray in ["rm -rf data/uploads", "mv notes.md docs", "dropdb shop"] {
        assert_eq!(steps(after(stray, "npm install")), ["npm install"]);
    }
    assert_eq!(steps(after("ls", "rm -rf data/uploads && npm install")), ["npm install"]);
    assert_eq!(steps(after("rm -rf node_modules", "npm ci")), ["rm -rf node_modules", "npm ci"]);
    assert!(after("ls", "rm -rf data/uploads").is_none());
}
