-- The evidence on which a thread was closed, as a sentence.
ALTER TABLE sessions ADD COLUMN closed_because TEXT;
