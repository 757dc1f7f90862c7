package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/tabstep/tabstep/internal/schema"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	// format is the number of migrations, kept in the file's user_version.
	format = 2
	// applicationID is "tbst", which tells our files from other SQLite files.
	applicationID = 0x74627374
)

func (db *database) migrate() error {
	var version, application, tables int
	err := db.writer.QueryRow(`SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`).Scan(&version, &application, &tables)
	switch {
	case err != nil:
		return err
	case version < 0 || application != applicationID && (tables > 0 || version > 0):
		return schema.Faultf(ErrDamaged, "%s is another program's database: move it away, or set TABSTEP_HOME to another folder", db.path)
	case version > format:
		return schema.Faultf(ErrNewer, "the database %s is in format %d, and this tabstep reads up to %d: "+
			"upgrade tabstep, or set TABSTEP_HOME to another folder", db.path, version, format)
	case version == format:
		return nil
	case version == 0:
		// Both settings stay with the file; the first must precede any page.
		if _, err := db.writer.Exec(`PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL`); err != nil {
			return err
		}
	}
	return db.write(context.Background(), func(tx *sql.Tx) error { return upgrade(tx, version) })
}

func upgrade(tx *sql.Tx, from int) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	for _, name := range names[from:format] {
		script, err := migrations.ReadFile(name)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(string(script)); err != nil {
			return fmt.Errorf("apply %s: %w", name, err)
		}
	}
	if _, err := tx.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, format)); err != nil {
		return err
	}
	return stamp(tx)
}

func stamp(tx *sql.Tx) error {
	_, err := tx.Exec(fmt.Sprintf(`PRAGMA application_id = %d`, applicationID))
	return err
}
