-- A project is known by its remote, else its first commit. NULL: format 1 named this folder, by its path alone.
ALTER TABLE projects ADD COLUMN first_commit TEXT;

-- Scopes that turned out to be one project. Their facts keep the name that they were written with.
CREATE TABLE former_scopes (
    name TEXT PRIMARY KEY,
    scope TEXT NOT NULL
) WITHOUT ROWID;
