package archive

import (
	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

// upgradeVersion1 does for an archive what the database's second migration does.
func upgradeVersion1(run *intake.Run) {
	run.CompleteOutline()
	// These are the words that version 1 wrote, whatever later versions say.
	run.TapeStatus = map[string]session.TapeStatus{
		"no tape was kept":                                                session.TapeNone,
		"a recording from another tool has no tape":                       session.TapeNone,
		"media was left out, as the tape passed half its size limit":      session.TapeNoMedia,
		"the tape reached its size limit, so later responses are missing": session.TapeFull,
		"the run was exported without its tape":                           session.TapeNotExported,
	}[run.TapeGaps]
}
