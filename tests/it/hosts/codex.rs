use std::fs;

use serde_json::{Value, json};

use super::{TASK, assert_ended, assert_summary_has, fire, turns};
use crate::status::needs;
use crate::support::mcp::Client;
use crate::support::transcript::Transcript;
use crate::support::{Home, Run};

const PATCH: &str = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** Add File: ./tax.py\n+c\n*** End Patch";

/// Writes a rollout file as Codex does.
pub struct Rollout<'a> {
    home: &'a Home,
    pub file: Transcript,
}

impl<'a> Rollout<'a> {
    pub fn new(home: &'a Home, mut meta: Value) -> Self {
        let mut file = home.transcript();
        file.path = home.write(
            format!(".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{}.jsonl", file.id),
            "",
        );
        meta["id"] = json!(file.id);
        meta["cwd"] = json!(file.cwd);
        meta["git"] = json!({"branch": "tax"});
        let rollout = Self { home, file };
        rollout.line("session_meta", meta);
        rollout
    }

    fn line(&self, kind: &str, payload: Value) -> &Self {
        let line =
            json!({"timestamp": chrono::Utc::now().to_rfc3339(), "type": kind, "payload": payload});
        self.file.append(format!("{line}\n"));
        self
    }

    fn event(&self, payload: Value) -> &Self {
        self.line("event_msg", payload)
    }

    fn item(&self, item: Value) -> &Self {
        self.event(json!({"type": "item_completed", "item": item}))
    }

    fn for_model(&self, role: &str, text: &str) -> &Self {
        self.line(
            "response_item",
            json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
        )
    }

    fn steers(&self, text: &str) -> &Self {
        self.for_model("user", text)
            .item(json!({"type": "UserMessage", "content": [{"type": "text", "text": text}]}))
    }

    pub fn user(&self, text: &str) -> &Self {
        self.event(json!({"type": "task_started", "turn_id": "turn"})).steers(text)
    }

    fn says(&self, text: &str) -> &Self {
        self.item(json!({"type": "AgentMessage", "content": [{"type": "Text", "text": text}]}))
            .for_model("assistant", text)
    }

    fn answers(&self, text: &str) -> &Self {
        self.says(text).event(json!({"type": "task_complete", "last_agent_message": text}))
    }

    pub fn calls(&self, tool: &str, input: Value) -> &Self {
        self.line(
            "response_item",
            json!({"type": "function_call", "call_id": tool, "name": tool, "arguments": input.to_string()}),
        )
    }

    fn calls_with_text(&self, tool: &str, input: &str) -> &Self {
        self.line(
            "response_item",
            json!({"type": "custom_tool_call", "call_id": tool, "name": tool, "input": input}),
        )
    }

    fn output(&self, tool: &str, text: &str) -> &Self {
        self.line(
            "response_item",
            json!({"type": "function_call_output", "call_id": tool, "output": text}),
        )
    }

    fn ran(&self, id: &str, command: &str, code: i32) -> &Self {
        self.item(json!({"type": "CommandExecution", "id": id, "command": ["/bin/bash", "-lc", command], "exit_code": code}))
    }

    fn fire(&self, hook: &str, event: &str, fields: Value) -> Value {
        fire(self.home, (&self.file.id, &self.file.path), hook, event, fields)
    }

    fn import(&self) -> Value {
        self.home.import(&self.file)
    }
}

fn rollout(home: &Home) -> Rollout<'_> {
    Rollout::new(home, json!({"source": "cli"}))
}

#[test]
fn a_heartbeat_turn_does_not_finish_open_work() {
    let home = Home::new();
    let beat = "<heartbeat>\n<automation_id>ci</automation_id>\n\
        <instructions>Watch the nightly build and report changes</instructions>\n</heartbeat>";
    let rollout = rollout(&home);
    rollout.user(TASK).ran("check", "pytest", 1).answers("One test fails.");
    rollout.fire("prompt-submit", "UserPromptSubmit", json!({"prompt": beat}));
    rollout.user(beat).ran("look", "gh run list", 0).answers("Nothing new.");
    rollout.fire("stop-turn", "Stop", json!({"last_assistant_message": "Nothing new."}));
    rollout.fire("outcome", "SessionEnd", json!({"reason": "other"}));
    let session = rollout.import();
    assert_eq!([&session["working_on"], &session["reason"]], [TASK, "the last check failed"]);

    let session = rollout.user("fix it").ran("again", "pytest", 0).answers("Fixed.").import();
    assert_eq!(session["outcome"], "completed");
}

#[test]
fn a_plan_carried_out_in_a_fresh_context_takes_over_from_the_planner() {
    let home = Home::new();
    let plan = "# Tax for carts\n\n1. Add a field.";
    let (planner, other) = (rollout(&home), rollout(&home));
    for (session, plan) in [(&planner, plan), (&other, "# Faster search")] {
        session.user(TASK).item(json!({"type": "Plan", "text": plan}));
        session.event(json!({"type": "task_complete"})).import();
    }
    let prompt = format!("A previous agent produced the plan below to do the task.\n\n{plan}");
    let later = rollout(&home).user(&prompt).import();
    assert_eq!(later["working_on"], "Tax for carts");
    assert_eq!(later["supersedes"], json!([planner.file.id]));
}

#[test]
fn a_brief_fetched_from_a_script_links_the_session_that_then_edits() {
    let home = Home::new();
    let thread = home.transcript();
    home.import(thread.user(TASK).edits("cart.py"));
    let fetch = json!({"type": "McpToolCall", "id": "mcp", "server": "orion-hook", "tool": "brief",
        "arguments": {"id": &thread.id[..8]}, "status": "completed"});
    let later = rollout(&home);
    later.user("Pick up yesterday's thread").item(fetch);
    later.calls_with_text("apply_patch", PATCH).output("apply_patch", "Success.");
    assert_eq!(later.import()["supersedes"], json!([thread.id]));
}

#[test]
fn the_task_is_the_title_whatever_leads_up_to_it() {
    for lead in [
        "/plan ",
        "# Open tabs:\n- a.py\n\n## My request:\n",
        "<system_instruction>Be brief.</system_instruction>\n",
    ] {
        let home = Home::new();
        assert_eq!(rollout(&home).user(&format!("{lead}{TASK}")).import()["working_on"], TASK);
    }
    let home = Home::new();
    let goal = json!({"type": "thread_goal_updated", "goal": {"objective": TASK}});
    assert_eq!(rollout(&home).event(goal).says("Looking.").import()["working_on"], TASK);
}

#[test]
fn the_older_format_gives_words_files_and_checks() {
    let home = Home::new();
    let patched = json!({"output": "Success.", "metadata": {"exit_code": 0}}).to_string();
    let session = rollout(&home)
        .for_model("user", "<environment_context>shop</environment_context>")
        .event(json!({"type": "user_message", "message": TASK}))
        .event(json!({"type": "agent_message", "message": "Looking.", "phase": "commentary"}))
        .calls_with_text("apply_patch", PATCH)
        .output("apply_patch", &patched)
        .calls("shell", json!({"command": ["bash", "-lc", "pytest -q"]}))
        .output("shell", "Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 1\n")
        .event(json!({"type": "agent_message", "message": "Tax is added."}))
        .import();
    assert_ended(&session, "completed", "carried out");
    assert_eq!((&session["working_on"], &session["branch"]), (&json!(TASK), &json!("tax")));
    assert_summary_has(&session, "tax.py, cart.py");
    assert_summary_has(&session, "`pytest -q` passed");
    assert_eq!(
        turns(&home),
        [&format!("person: {TASK}"), "agent: Looking.", "agent: Tax is added."]
    );
}

#[test]
fn a_slow_command_fails_in_a_later_poll_and_a_later_reading() {
    let home = Home::new();
    let rollout = rollout(&home);
    rollout.user(TASK).calls("exec_command", json!({"cmd": "pytest -q"}));
    let running =
        rollout.output("exec_command", "Process running with session ID 7\nOutput:\n").import();
    assert_summary_has(&running, "stopped at `pytest -q`");
    rollout.calls("write_stdin", json!({"session_id": 7}));
    rollout
        .output("write_stdin", "Process exited with code 1\nOutput:\n1 failed")
        .answers("Tax is added.");
    assert_ended(&rollout.import(), "abandoned", "check failed");
}

#[test]
fn calls_made_from_a_script_count_and_a_killed_one_is_named() {
    let home = Home::new();
    let rollout = rollout(&home);
    let script = r#"await tools.apply_patch(p); await tools.exec_command({cmd: "git commit -m \"Add tax\""});
        await tools.exec_command({"cmd":"pytest -q"})"#;
    rollout.user(TASK).calls_with_text("exec", script);
    let changes = json!({home.project.join("cart.py").to_str().unwrap(): {"type": "update"}});
    rollout.item(
        json!({"type": "FileChange", "id": "exec-1", "status": "completed", "changes": changes}),
    );
    let killed = rollout.ran("exec-2", "git commit -m \"Add tax\"", 0).import();
    for words in ["cart.py", "Add tax", "stopped at `pytest -q`"] {
        assert_summary_has(&killed, words);
    }
    rollout
        .ran("exec-3", "pytest -q", 0)
        .output("exec", "Script completed")
        .answers("Tax is added.");
    assert_ended(&rollout.ran("exec-4", "npm run dev", 143).import(), "completed", "carried out");
}

#[test]
fn each_way_to_stop_has_its_reason() {
    let home = Home::new();
    let aborted = json!({"type": "turn_aborted", "reason": "interrupted"});
    assert_ended(
        &rollout(&home).user(TASK).event(aborted.clone()).import(),
        "abandoned",
        "interrupted",
    );

    let refused = rollout(&home);
    refused.user(TASK).calls("exec_command", json!({"cmd": "rm -r build"}));
    refused.output("exec_command", "Wall time: 2 seconds\naborted by user").event(aborted);
    assert_ended(&refused.import(), "abandoned", "refused");

    let failed = json!({"type": "task_complete", "error": {"message": "Quota exceeded"}});
    assert_ended(&rollout(&home).user(TASK).event(failed).import(), "error", "Quota exceeded");

    let listed = rollout(&home);
    let plan = json!([{"step": "Add rates", "status": "completed"}, {"step": "Round totals", "status": "pending"}]);
    listed
        .user(TASK)
        .calls("update_plan", json!({"plan": plan}))
        .output("update_plan", "Plan updated");
    assert_summary_has(&listed.answers("Rates are in.").import(), "Round totals");
}

#[test]
fn a_patch_that_a_policy_rejects_is_no_edit_and_no_refusal() {
    let home = Home::new();
    let rollout = rollout(&home);
    rollout.user(TASK).calls_with_text("apply_patch", PATCH);
    let session = rollout
        .output("apply_patch", "patch rejected: read-only; rejected by user approval settings")
        .import();
    assert_ended(&session, "abandoned", "cut off");
    assert!(!session["summary"].as_str().unwrap().contains("cart.py"), "{session}");
}

#[test]
fn a_plan_is_open_until_it_is_approved_although_stop_tells_of_an_answer() {
    let home = Home::new();
    let rollout = rollout(&home);
    rollout.fire("prompt-submit", "UserPromptSubmit", json!({"prompt": TASK}));
    rollout
        .user(TASK)
        .item(json!({"type": "Plan", "text": "Add a table of rates."}))
        .answers("Here it is.");
    rollout.fire("stop-turn", "Stop", json!({"last_assistant_message": "Here it is."}));
    rollout.fire("outcome", "SessionEnd", json!({"reason": "other"}));
    assert_ended(&home.show(&rollout.file.id), "abandoned", "plan");

    rollout
        .user("Implement the plan.")
        .calls_with_text("apply_patch", PATCH)
        .output("apply_patch", "Success.");
    let session = rollout.answers("Tax is added.").import();
    assert_ended(&session, "completed", "carried out");
    assert_eq!(session["working_on"], TASK);
}

#[test]
fn typing_exit_changes_neither_the_title_nor_the_verdict() {
    let home = Home::new();
    let rollout = rollout(&home);
    rollout.user(TASK).calls_with_text("apply_patch", PATCH).output("apply_patch", "Success.");
    rollout.answers("Tax is added.").fire(
        "prompt-submit",
        "UserPromptSubmit",
        json!({"prompt": "exit"}),
    );
    let session = rollout
        .user("exit")
        .event(json!({"type": "turn_aborted", "reason": "interrupted"}))
        .import();
    assert_ended(&session, "completed", "carried out");
    assert_eq!(session["working_on"], TASK);
}

#[test]
fn only_what_the_person_typed_is_theirs() {
    let home = Home::new();
    let rollout = rollout(&home);
    rollout
        .for_model("developer", "Never use tabs.")
        .for_model("user", "# AGENTS.md instructions\nAlways use make.");
    rollout.user(&format!(
        "# Context from my IDE setup:\n\nAlways use yarn\n\n## My request for Codex:\n{TASK}"
    ));
    rollout
        .steers("Round half up")
        .steers("<subagent_notification>No, use npm</subagent_notification>");
    rollout.answers("Tax is added.").event(json!({"type": "task_started", "turn_id": "own"}));
    rollout.item(json!({"type": "CommandExecution", "id": "1", "source": "user_shell", "command": ["pytest"], "exit_code": 1}));
    assert_eq!(rollout.import()["outcome"], "completed");
    assert_eq!(
        turns(&home),
        [&format!("person: {TASK}"), "person: Round half up", "agent: Tax is added."]
    );
}

#[test]
fn a_scripted_run_is_a_scripts_until_a_person_resumes_it() {
    let home = Home::new();
    let rollout = Rollout::new(&home, json!({"source": "exec"}));
    rollout.user("No, use pnpm, not npm").answers("Done.").import();
    rollout
        .event(json!({"type": "task_started", "turn_id": "2", "turn_attribution": {"turn_trigger": "user"}}));
    rollout.steers(TASK).import();
    assert_eq!(
        turns(&home),
        ["script: No, use pnpm, not npm", "agent: Done.", &format!("person: {TASK}")]
    );
    assert!(home.list(&["learnings"]).is_empty());
}

#[test]
fn a_subagent_is_no_session_and_leaves_its_parents_alone() {
    let home = Home::new();
    let (parent, child) =
        (rollout(&home), Rollout::new(&home, json!({"source": {"subagent": "review"}})));
    parent.user(TASK).fire("prompt-submit", "UserPromptSubmit", json!({"prompt": TASK}));
    child.user("Review the rounding of every total").answers("It is fine.");
    let mut fields = json!({"agent_id": child.file.id, "transcript_path": child.file.path, "prompt": "Review it all"});
    parent.fire("prompt-submit", "UserPromptSubmit", fields.clone());
    fields["tool_name"] = json!("Bash");
    parent.fire("pre-tool", "PreToolUse", fields);
    home.ok(&["import", child.file.path.to_str().unwrap()]);
    home.hook("outcome", json!({"sessionId": parent.file.id}));
    assert_eq!(home.column(&["sessions"], "working_on"), [TASK]);
    assert_eq!(turns(&home), [format!("person: {TASK}")]);
}

#[test]
fn a_subagent_that_only_its_own_header_ties_to_a_session_is_imported_with_it() {
    let home = Home::new();
    let parent = rollout(&home);
    parent.user(TASK).answers("It is under way.");
    let spawn = json!({"thread_spawn": {"parent_thread_id": parent.file.id}});
    let child = Rollout::new(&home, json!({"source": {"subagent": spawn}}));
    child.user("Round every total").answers("They are rounded.");
    for _ in 0..2 {
        home.ok(&["import"]);
        assert_eq!(
            turns(&home)[2..],
            ["subagent: Round every total", "subagent: They are rounded."]
        );
    }
    assert_eq!(home.column(&["sessions"], "working_on"), [TASK]);
}

#[test]
fn a_choice_and_a_compactions_summary_are_kept() {
    let home = Home::new();
    let rollout = rollout(&home);
    let question = json!({"questions": [{"id": "store", "question": "Which store?"}]});
    let answer = json!({"answers": {"store": {"answers": ["Redis"]}}}).to_string();
    let output =
        json!({"type": "function_call_output", "call_id": "request_user_input", "output": answer});
    rollout.user(TASK).calls("request_user_input", question).line("response_item", output);
    rollout.line("compacted", json!({"message": "Tax goes to Redis"}));
    home.ok(&["import"]);
    assert_eq!(
        turns(&home)[1..],
        ["choice: Asked: Which store? Answered: Redis", "summary: Tax goes to Redis"]
    );
}

#[test]
fn a_request_for_permission_waits_and_an_interrupt_ends_the_wait() {
    let home = Home::new();
    let rollout = rollout(&home);
    let request = json!({"tool_name": "Bash", "tool_input": {"command": "make", "description": "It needs the network"}});
    assert_eq!(rollout.fire("notify", "PermissionRequest", request), Value::Null);
    assert_eq!(home.column(&["sessions"], "state"), ["waiting"]);
    assert_eq!(needs(&home), ["permission: make"]);
    rollout.fire("notify", "Interrupt", json!({}));
    assert_eq!(home.column(&["sessions"], "state"), ["idle"]);
    assert_eq!(needs(&home), ["idle"]);
}

#[test]
fn status_shows_a_question_and_a_limit_of_which_no_hook_tells() {
    let home = Home::new();
    let rollout = rollout(&home);
    rollout.fire("prompt-submit", "UserPromptSubmit", json!({"prompt": TASK}));
    let question = json!({"questions": [{"id": "store", "question": "Which store?"}]});
    rollout.user(TASK).calls("request_user_input", question);
    assert_eq!(needs(&home), ["answer: Which store?"]);
    rollout.output("request_user_input", r#"{"answers": {"store": {"answers": ["Redis"]}}}"#);
    assert_eq!(needs(&home), ["working"]);
    rollout.event(json!({"type": "task_complete", "error": {"message": "Usage limit reached"}}));
    assert_eq!(needs(&home), ["error: Usage limit reached"]);
}

#[test]
fn a_brief_has_the_plan_the_error_and_the_options() {
    let home = Home::new();
    let rollout = rollout(&home);
    let question = json!({"question": "Round where?", "options": [{"label": "Total"}]});
    rollout
        .user(TASK)
        .item(json!({"type": "Plan", "text": "Add a table of rates."}))
        .answers("Here it is.")
        .user("Implement the plan.")
        .calls("exec_command", json!({"cmd": "pytest"}))
        .output("exec_command", "Process exited with code 1\nOutput:\n107 != 108")
        .calls("request_user_input", json!({"questions": [question]}))
        .import();
    let brief = crate::brief::brief(&home, &rollout.file.id);
    assert_eq!(brief["plan"], json!({"text": "Add a table of rates.", "approved": true}));
    assert_eq!(brief["failing_checks"][0]["error"], "Exit code 1\n107 != 108");
    assert_eq!(brief["question"], "Round where?\n- Total");
}

#[test]
fn commands_and_files_become_evidence() {
    let home = Home::new();
    let rollout = rollout(&home);
    rollout.user(TASK).ran("look", "sed -n 1,80p cart.py", 0).ran("check", "pytest", 1);
    rollout.calls_with_text("apply_patch", PATCH).output("apply_patch", "Exit code: 0\nOutput:\n");
    rollout.calls("exec_command", json!({"cmd": "git push"}));
    rollout.output("exec_command", "Command blocked by PreToolUse hook: no pushes").import();
    assert_eq!(
        crate::evidence::outline(&home),
        [
            "command passed sed -n 1,80p cart.py",
            "read passed cart.py",
            "command failed pytest",
            "write passed cart.py",
            "write passed tax.py",
            "command refused git push"
        ]
    );
}

#[test]
fn a_thread_that_goes_on_in_another_file_keeps_its_earlier_turns() {
    let home = Home::new();
    let first = Rollout::new(&home, json!({"source": "cli"}));
    first.user(TASK).answers("Tax is added.");
    home.import(&first.file);

    let id = first.file.id.clone();
    let name = format!("rollout-2026-01-02T04-00-00-{id}_{}.jsonl", uuid::Uuid::new_v4());
    let path = home.write(format!(".codex/sessions/2026/01/02/{name}"), "");
    let next =
        Rollout { home: &home, file: Transcript { id: id.clone(), path, ..home.transcript() } };
    next.line("session_meta", json!({"id": id, "cwd": home.project, "source": "cli"}));
    next.user("Round it to cents").answers("It is rounded.");
    for _ in 0..2 {
        home.ok(&["import"]);
        assert_eq!(home.turns(), [TASK, "Tax is added.", "Round it to cents", "It is rounded."]);
    }
}

#[test]
fn a_shared_server_adds_a_learning_to_the_project_of_the_session_that_calls() {
    let home = Home::new();
    for name in ["shop", "blog"] {
        let folder = home.write(format!("{name}/README.md"), "").with_file_name("");
        home.hook("session-register", json!({"sessionId": name, "projectDir": folder}));
    }
    let mut server = home.command(&["mcp"]);
    server.current_dir(home.root.join("blog"));
    let arguments = json!({"content": "Prices are in cents"});
    let reply = Client::connect(server).call_for("shop", "learning_add", arguments);
    assert!(!reply.is_error, "{}", reply.text);
    let listed = |name| {
        Run::of(home.command(&["learnings"]).current_dir(home.root.join(name)), "").ok().stdout
    };
    assert!(listed("shop").contains("cents") && !listed("blog").contains("cents"));
}

#[test]
fn what_import_copied_from_another_agent_is_not_stored_again() {
    let home = Home::new();
    let copy = rollout(&home);
    for (turn, prompt) in [(1, "Never use zanzibar in this repo"), (2, "Bill zanzibar")] {
        let turn = format!("external-import-turn-{turn}");
        copy.event(json!({"type": "task_started", "turn_id": turn}));
        copy.event(json!({"type": "user_message", "message": prompt}));
        copy.answers("[external_agent_tool_result]\nzanzibar\n[/external_agent_tool_result]");
    }
    assert!(home.ok(&["import"]).contains("Skipped 1 transcript: a copy of another agent's"));
    assert!(home.list(&["sessions"]).is_empty());

    assert_eq!(copy.user(TASK).answers("Done.").import()["working_on"], TASK);
    assert!(!crate::forget::is_on_disk(&home, "zanzibar"));
}

#[test]
fn a_rename_is_the_title_though_the_rollout_gains_no_line() {
    let home = Home::new();
    let (rollout, mut index) = (rollout(&home), String::new());
    let mut name = |id: &str, name: &str| {
        index += &format!("{}\n", json!({"id": id, "thread_name": name}));
        home.write(".codex/session_index.jsonl", &index);
    };
    let id = &rollout.file.id;
    name(id, &TASK[..20]);
    assert_eq!(rollout.user(TASK).answers("Done.").import()["working_on"], TASK);

    name(id, "Sales levy");
    name("another", id);
    home.ok(&["import"]);
    assert_eq!(home.column(&["sessions"], "working_on"), ["Sales levy"]);
    name(id, "VAT");
    rollout.fire("outcome", "SessionEnd", json!({"reason": "other"}));
    assert_eq!(home.column(&["sessions"], "working_on"), ["VAT"]);
}

#[test]
fn the_resume_command_follows_a_rollout_into_the_archive_and_back() {
    let home = Home::new();
    let rollout = rollout(&home);
    rollout.user(TASK).import();
    let (id, path) = (&rollout.file.id, &rollout.file.path);
    let archived = home.root.join(".codex/archived_sessions").join(path.file_name().unwrap());
    fs::rename(path, home.write(&archived, "")).unwrap();
    for _ in 0..2 {
        let command = format!("codex unarchive {id} && codex resume {id}");
        assert_eq!(home.column(&["threads"], "resume"), [json!(command)]);
        home.ok(&["import"]);
    }
    fs::rename(archived, path).unwrap();
    assert_eq!(home.column(&["threads"], "resume"), [json!(format!("codex resume {id}"))]);
}

#[test]
fn a_compressed_rollout_is_read_once_and_a_damaged_one_is_named() {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};
    for was_read_before in [false, true] {
        let home = Home::new();
        let rollout = rollout(&home);
        rollout.user(TASK);
        if was_read_before {
            rollout.import();
        }
        let path = &rollout.answers("Done.").file.path;
        let packed = compress_to_vec(&fs::read(path).unwrap()[..], CompressionLevel::Fastest);
        fs::remove_file(path).unwrap();
        let file = home.write(path.with_added_extension("zst"), &packed);
        home.ok(&["import"]);
        home.ok(&["import", file.to_str().unwrap()]);
        assert_eq!(turns(&home), [format!("person: {TASK}"), "agent: Done.".into()]);

        home.write(path.with_file_name("rollout-cut.jsonl.zst"), &packed[..packed.len() / 2]);
        assert!(home.run(&["import"]).stderr.contains("rollout-cut.jsonl.zst"));
    }
}
