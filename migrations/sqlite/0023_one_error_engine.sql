-- Errors have new fingerprints. The upgrade indexes the evidence again.
DELETE FROM failures;

-- The error fixes that the rules made are retired, unless somebody vouched for them. Ratings that
-- add up to 0 leave no other trace on the row.
UPDATE learnings SET curated = 1 WHERE origin = 'rule' AND kind = 'error_fix' AND rating = 0
  AND id IN (SELECT id FROM shown WHERE rating NOTNULL);
