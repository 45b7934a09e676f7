-- How many of these migrations the database has had. `version` stays 1 for release 0.1.0.
ALTER TABLE orion_schema ADD COLUMN IF NOT EXISTS migrations integer;
