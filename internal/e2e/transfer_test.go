package e2e

import (
	"bytes"
	"image/png"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func (u *user) pixels(step session.StepID, which string) []byte {
	encoded := []byte(u.ok("show", "last", "--step", strconv.Itoa(int(step)), "--frame", which, "-o", "-"))
	must(png.DecodeConfig(bytes.NewReader(encoded)))
	return must(session.PictureFromPNG(encoded).Pixels()).Pix
}

func TestAnExportedRunLivesOnElsewhere(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ok("demo", "--approve", "none")
	u.ok("fork", "last", "--at", "10", "--approve", "none")
	original := u.show("last")

	t.Run("as an archive, with the same steps and pixels", func(t *testing.T) {
		colleague, archive := newUser(t), u.dir+"/run.tabstep"
		u.ok("export", "last", "-o", archive)
		id := strings.TrimSpace(colleague.ok("import", archive))
		equal(t, "the id of a second import", strings.TrimSpace(colleague.ok("import", archive)), id)
		copied := colleague.show(id)
		if !reflect.DeepEqual(copied.Steps, original.Steps) || !reflect.DeepEqual(copied.Branches, original.Branches) || len(copied.Branches) != 2 {
			t.Fatalf("imported %+v\nexported %+v", copied, original)
		}
		for _, step := range original.Steps {
			for which, frame := range map[string]session.FrameID{"before": step.Before, "after": step.After} {
				if frame != 0 && !bytes.Equal(colleague.pixels(step.ID, which), u.pixels(step.ID, which)) {
					t.Errorf("the pixels %s step %d differ", which, step.ID)
				}
			}
		}
		contains(t, colleague.start("fork", id, "--at", "10").exits(2).stderr.String(), "export it again with --tape")
		contains(t, newUser(t).ok("replay", archive), `click button "Place order"`)
	})

	t.Run("as an archive with its tape, which can be forked", func(t *testing.T) {
		colleague, archive := newUser(t), u.dir+"/taped.tabstep"
		contains(t, u.start("export", "last", "--tape", "-o", archive).exits(0).stderr.String(), "cookies")
		colleague.ok("import", archive)
		contains(t, colleague.ok("fork", "last", "--at", "10", "--approve", "none", "--expect-text", "Order 1042 placed"), "exact")
	})

	t.Run("as a script that passes on a live shop", func(t *testing.T) {
		colleague, script := newUser(t), u.dir+"/path.json"
		u.ok("export", "last", "--format", "script", "-o", script)
		shop := colleague.start("demo", "--serve")
		colleague.until("the shop is up", func() bool { return strings.HasSuffix(shop.stdout.String(), "\n") })
		colleague.ok("run", "--url", strings.TrimSpace(shop.stdout.String()), "--script", script, "--approve", "none", "--expect-text", "Order 1042 placed")
	})
}
