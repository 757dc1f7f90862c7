-- Format 2. A column that is added here needs a default, which is what the
-- runs of format 1 get.

-- The order of `tabstep ls`.
CREATE INDEX runs_by_age ON runs (coalesce(imported_at, started_at));

-- For search: the text that a frame shows and the frame before it does not.
-- It is NULL in a run of format 1 until the first search fills it in.
ALTER TABLE frames ADD COLUMN new_text TEXT;
CREATE INDEX frames_without_text ON frames (run_id) WHERE new_text IS NULL;

-- Set where cached tokens had no price of their own.
ALTER TABLE runs ADD COLUMN cost_is_upper_bound INTEGER NOT NULL DEFAULT 0;
ALTER TABLE steps ADD COLUMN cost_is_upper_bound INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN cost_is_upper_bound INTEGER NOT NULL DEFAULT 0;

-- A branch has its own goal and outcome. The status, summary, agent and checks
-- of a run repeat those of the branch that was last live.
ALTER TABLE branches ADD COLUMN continues INTEGER NOT NULL DEFAULT 0; -- in place of fork_step
ALTER TABLE branches ADD COLUMN task TEXT NOT NULL DEFAULT ''; -- a follow-up task, or ''
ALTER TABLE branches ADD COLUMN expects TEXT; -- JSON
ALTER TABLE branches ADD COLUMN settings TEXT; -- JSON
ALTER TABLE branches ADD COLUMN status TEXT NOT NULL DEFAULT ''; -- '' if it was left, or is unknown
ALTER TABLE branches ADD COLUMN summary TEXT NOT NULL DEFAULT '';
ALTER TABLE branches ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE branches ADD COLUMN checks TEXT; -- JSON
ALTER TABLE branches ADD COLUMN input_tokens INTEGER;
ALTER TABLE branches ADD COLUMN output_tokens INTEGER;
ALTER TABLE branches ADD COLUMN cost_usd REAL;
ALTER TABLE branches ADD COLUMN cost_is_upper_bound INTEGER NOT NULL DEFAULT 0;
ALTER TABLE branches ADD COLUMN started_at TEXT;
ALTER TABLE branches ADD COLUMN ended_at TEXT;
ALTER TABLE branches ADD COLUMN notes TEXT; -- JSON

-- Format 1 kept one outcome, that of the branch that was last live. The others
-- stay unknown. What each branch spent is on its steps.
UPDATE branches SET (status, summary, agent, checks, ended_at) =
  (SELECT status, summary, agent, checks, ended_at FROM runs WHERE id = branches.run_id)
WHERE id = (SELECT branch FROM runs WHERE id = branches.run_id);
UPDATE branches SET (input_tokens, output_tokens, cost_usd) =
  (SELECT sum(input_tokens), sum(output_tokens), sum(cost_usd) FROM steps WHERE run_id = branches.run_id AND branch = branches.id);

CREATE TRIGGER ended_branches_keep_their_outcome BEFORE UPDATE ON branches
WHEN OLD.ended_at IS NOT NULL AND (NEW.status, NEW.ended_at) IS NOT (OLD.status, OLD.ended_at)
BEGIN SELECT RAISE(ABORT, 'a branch that has ended keeps its outcome'); END;

-- Format 1 said what a tape lacks, and a console message's level, only in words.
ALTER TABLE runs ADD COLUMN tape_status TEXT NOT NULL DEFAULT '';
UPDATE runs SET tape_status = CASE tape_gaps
  WHEN 'no tape was kept' THEN 'none'
  WHEN 'a recording from another tool has no tape' THEN 'none'
  WHEN 'media was left out, as the tape passed half its size limit' THEN 'no_media'
  WHEN 'the tape reached its size limit, so later responses are missing' THEN 'full'
  WHEN 'the run was exported without its tape' THEN 'not_exported'
  ELSE '' END;

ALTER TABLE events ADD COLUMN level TEXT NOT NULL DEFAULT '';
DROP TRIGGER events_never_change;
UPDATE events SET level = CASE WHEN text GLOB 'error: Uncaught *' THEN 'uncaught' WHEN text GLOB 'error*' THEN 'error' ELSE 'warning' END
WHERE kind = 'console' AND (text GLOB 'error*' OR text GLOB 'warn*');
CREATE TRIGGER events_never_change BEFORE UPDATE ON events
WHEN NEW.masked <= OLD.masked OR
  (NEW.id, NEW.run_id, NEW.kind, NEW.step, NEW.branch, NEW.at) IS NOT
  (OLD.id, OLD.run_id, OLD.kind, OLD.step, OLD.branch, OLD.at)
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

-- The device, locale, permissions and certificates that a fork must match.
ALTER TABLE runs ADD COLUMN browser TEXT; -- JSON

-- The events that mark a step. The query in runs.go must repeat this condition.
CREATE INDEX events_with_problems ON events (run_id, step)
WHERE level = 'uncaught' OR kind = 'request' AND (status >= 400 OR text GLOB 'net::*');

-- How long a running step waited for the operator.
ALTER TABLE steps ADD COLUMN held_ns INTEGER NOT NULL DEFAULT 0;
