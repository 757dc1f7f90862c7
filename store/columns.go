package store

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/tabstep/tabstep/internal/plainjson"
)

// A table lists the columns that hold one kind of record. fields returns
// pointers into a record, in that order, so one list serves reads and writes.
type table[R any] struct {
	name    string
	columns string
	fields  func(*R) []any
}

// insert returns an INSERT of the run's id, as ?1, and the record's fields.
func (t table[R]) insert() string {
	return "INSERT INTO " + t.name + " (run_id, " + t.columns + ") VALUES (?1" + t.placeholders() + ")"
}

func (t table[R]) placeholders() string {
	return strings.Repeat(", ?", strings.Count(t.columns, ",")+1)
}

// upsert is like insert, but replaces a record that has the same id.
func (t table[R]) upsert() string { return t.insert() + t.replacing("run_id, id") }

// replacing returns an upsert's clause that replaces every column but the first, the id.
func (t table[R]) replacing(key string) string {
	var assignments []string
	for _, column := range strings.Split(t.columns, ",")[1:] {
		column = strings.TrimSpace(column)
		assignments = append(assignments, column+" = excluded."+column)
	}
	return " ON CONFLICT (" + key + ") DO UPDATE SET " + strings.Join(assignments, ", ")
}

// put runs statement for each record, with the run's id and the record's fields.
func (t table[R]) put(tx *sql.Tx, statement, run string, records []R) error {
	if len(records) == 0 {
		return nil
	}
	prepared, err := tx.Prepare(statement)
	if err != nil {
		return err
	}
	defer func() { _ = prepared.Close() }()
	for i := range records {
		if _, err := prepared.Exec(append([]any{run}, t.fields(&records[i])...)...); err != nil {
			return err
		}
	}
	return nil
}

// all returns the records that the rest of a SELECT picks.
func (t table[R]) all(tx *sql.Tx, rest string, args ...any) (records []R, err error) {
	err = t.each(tx, func(record R) { records = append(records, record) }, rest, args...)
	return records, err
}

// each is like all, but hands the records over one by one.
func (t table[R]) each(tx *sql.Tx, visit func(R), rest string, args ...any) error {
	rows, err := tx.Query("SELECT "+t.columns+" FROM "+t.name+" "+rest, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	var record, zero R
	for fields := t.fields(&record); rows.Next(); record = zero {
		if err := rows.Scan(fields...); err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		visit(record)
	}
	return rows.Err()
}

// timeLayout has a fixed width, so that times sort as text.
const timeLayout = "2006-01-02T15:04:05.000000000Z"

// timeColumn keeps a time as UTC text, and the zero time as NULL.
type timeColumn struct{ time *time.Time }

func (c timeColumn) Value() (driver.Value, error) {
	if c.time.IsZero() {
		return nil, nil
	}
	if year := c.time.UTC().Year(); year < 0 || year > 9999 {
		return nil, fmt.Errorf("the year %d is out of range", year)
	}
	return c.time.UTC().Format(timeLayout), nil
}

func (c timeColumn) Scan(value any) error {
	text, ok := value.(string)
	if !ok {
		return nil
	}
	parsed, err := time.Parse(time.RFC3339Nano, text)
	*c.time = parsed.Local()
	return err
}

// jsonColumn keeps what target points to as JSON text, and nil as NULL.
type jsonColumn struct{ target any }

func (c jsonColumn) Value() (driver.Value, error) {
	text, err := plainjson.Marshal(c.target)
	if err != nil || string(text) == "null" {
		return nil, err
	}
	return string(text), nil
}

func (c jsonColumn) Scan(value any) error {
	text, ok := value.(string)
	if !ok {
		return nil
	}
	// With encoding/json, this was over half the time of opening a long run.
	return fastjson.Unmarshal([]byte(text), c.target)
}

// integerColumn spares database/sql its way through text to a named integer type.
type integerColumn[N ~int | ~int64] struct{ number *N }

func integer[N ~int | ~int64](number *N) integerColumn[N] { return integerColumn[N]{number} }

func (c integerColumn[N]) Value() (driver.Value, error) { return int64(*c.number), nil }

func (c integerColumn[N]) Scan(value any) error {
	number, _ := value.(int64)
	*c.number = N(number)
	return nil
}
