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
