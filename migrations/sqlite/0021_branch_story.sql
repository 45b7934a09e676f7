-- A briefing now tells of a branch's finished sessions too.
DROP INDEX sessions_branch;
CREATE INDEX sessions_branch ON sessions (project_key, branch, last_heartbeat);
