package recorder

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// typing returns the frame after some steps of filling a form beside prose, as a browser delivers it.
func typing(t testing.TB, width, height, step int) *session.Frame {
	page := runtest.Page{Width: width, Height: height, Fields: make([]string, height/40)}
	for i := range step {
		page.Fields[i%len(page.Fields)] = fmt.Sprintf("Ada Lovelace %d", i*7919)
	}
	return fromPNG(t, page.Frame(session.FrameID(step+1)))
}

func fromPNG(t testing.TB, frame *session.Frame) *session.Frame {
	encoded, err := frame.Picture.PNG()
	check(t, err)
	frame.Picture = session.PictureFromPNG(encoded)
	return frame
}

func pngSize(t testing.TB, frame *session.Frame) int {
	encoded, err := frame.Picture.PNG()
	check(t, err)
	return len(encoded)
}

func finishedStep(id session.StepID) *session.Step {
	return &session.Step{
		ID: id, Parent: id - 1, Branch: 1, Status: session.OK, DecidedBy: session.ByOperator,
		Action: session.Action{Kind: session.Type, Target: "E12", Value: "Ada Lovelace", Reason: "the name field is empty"},
		Target: &session.Target{
			Element:  session.Element{Ref: "E12", Role: "textbox", Name: "Full name", Box: session.Box{X: 10, Y: 420, Width: 300, Height: 22}},
			Selector: "#name", FrameURL: "http://shop.test/checkout",
		},
		Reason: "the name field is empty", Result: `Typed into textbox "Full name". Its value changed.`, URL: "http://shop.test/checkout",
		Changed: 0.001, Before: session.FrameID(id), After: session.FrameID(id + 1),
		Created: runtest.At(1), Started: runtest.At(2), Ended: runtest.At(3),
	}
}

func storedSize(t testing.TB, library *Library) int {
	check(t, library.db.Erase(t.Context()))
	info, err := os.Stat(library.Path())
	check(t, err)
	return int(info.Size())
}

func chainOf(t testing.TB, library *Library, run string, hash schema.Hash) []schema.Blob {
	chain, err := library.db.Chain(t.Context(), run, hash, "")
	check(t, err)
	return chain
}

func TestAFormFillingRunTakesAFifthOfItsPNGsInBoundedChains(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	empty := storedSize(t, library)
	recorder := record(t, library, liveRun("run1"))
	var frames []*session.Frame
	pngBytes := 0
	for step := range maxChainLength + 4 {
		frame := typing(t, 640, 360, step)
		frames, pngBytes = append(frames, frame), pngBytes+pngSize(t, frame)
		check(t, recorder.Commit(t.Context(), session.Change{Frames: frames[step:], Steps: []*session.Step{finishedStep(session.StepID(step + 1))}}))
	}
	if size := storedSize(t, library) - empty; size > pngBytes/5 {
		t.Errorf("the record takes %d bytes, and its PNGs %d", size, pngBytes)
	}
	view := openView(t, library, "run1")
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(frames)) {
		got, err := view.Frame(t.Context(), frames[i].ID)
		check(t, err)
		runtest.SameFrame(t, got, frames[i])
		row, err := library.db.Frame(t.Context(), "run1", frames[i].ID)
		check(t, err)
		if length := max(len(chainOf(t, library, "run1", row.Picture)), len(chainOf(t, library, "run1", row.Page))); length > maxChainLength {
			t.Errorf("frame %d is %d blobs deep", row.ID, length)
		}
	}
}

func TestNoFrameTakesMoreThanItsPNG(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	photo := image.NewRGBA(image.Rect(0, 0, 200, 150))
	for i := range photo.Pix {
		photo.Pix[i] = byte(i/800+random.IntN(8)) | byte(i%4/3*0xff)
	}
	var pictures []*session.Picture
	add := func(picture image.Image) {
		var encoded bytes.Buffer
		check(t, png.Encode(&encoded, picture))
		pictures = append(pictures, session.PictureFromPNG(encoded.Bytes()))
	}
	add(photo)
	photo.Pix[4000]++
	add(photo)
	pictures = append(pictures, runtest.Dither())
	add(image.NewGray(image.Rect(0, 0, 1, 1)))
	add(photo)
	pictures = append(pictures, session.PictureFromPNG([]byte("not a picture")), pictures[0], pictures[0])

	library := openLibrary(t, t.TempDir())
	recorder := record(t, library, liveRun("run1"))
	for i, picture := range pictures {
		frame := &session.Frame{ID: session.FrameID(i + 1), Picture: picture}
		check(t, recorder.Commit(t.Context(), session.Change{Frames: []*session.Frame{frame}}))
		row, err := library.db.Frame(t.Context(), "run1", frame.ID)
		check(t, err)
		chain := chainOf(t, library, "run1", row.Picture)
		if size := len(chain[len(chain)-1].Data); size > pngSize(t, frame) {
			t.Errorf("frame %d takes %d bytes, and its PNG %d", frame.ID, size, pngSize(t, frame))
		}
		got, err := library.reader("run1").frame(t.Context(), frame.ID)
		check(t, err)
		if _, broken := picture.Pixels(); broken == nil {
			runtest.SameFrame(t, got, frame)
		} else if _, err := got.Picture.Pixels(); err == nil {
			t.Error("a broken picture has become whole")
		}
	}
}

func TestBulkIsStoredOnce(t *testing.T) {
	const size = 100_000
	bulk := func(seed byte) []byte {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
		return data
	}
	library := openLibrary(t, t.TempDir())
	empty := storedSize(t, library)
	recorder := record(t, library, liveRun("run1"))
	first, second := base64.StdEncoding.EncodeToString(bulk(1)), base64.StdEncoding.EncodeToString(bulk(2))
	wire := []byte(second + "\xff\x00" + first + `","` + second + first[:size/100])
	for id := range session.TurnID(3) {
		check(t, recorder.Commit(t.Context(), session.Change{
			Turns: []*session.Turn{{ID: id + 1, Wire: wire, Sent: []session.Part{{Image: bulk(1)}, {Text: "and"}, {Image: bulk(2)}, {Image: bulk(1)}}}},
			Tape:  []session.TapeEntry{{Body: bulk(3)}, {Body: bytes.Repeat([]byte("<p>again</p>"), size)}},
		}))
	}
	if stored := storedSize(t, library) - empty; stored > 3*size+size/4 {
		t.Errorf("three pieces of %d bytes take %d", size, stored)
	}
	turn, err := recorder.Turn(t.Context(), 2)
	check(t, err)
	if !bytes.Equal(turn.Wire, wire) || !bytes.Equal(turn.Sent[2].Image, bulk(2)) {
		t.Error("the turn came back changed")
	}
}
