-- Salted hashes of the values that were masked in a session, as JSON, to know them when repeated.
CREATE TABLE secrets (session_id TEXT PRIMARY KEY, hashes TEXT NOT NULL);
