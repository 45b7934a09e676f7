-- Whose session it is. Earlier releases left this computer's own sessions without a name.
ALTER TABLE sessions ADD COLUMN person TEXT;

-- The pid namespace in which `pid` means something.
ALTER TABLE sessions ADD COLUMN pid_namespace INTEGER;
