package recorder

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"slices"
	"sync"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/internal/tiles"
	"github.com/tabstep/tabstep/session"
)

const (
	// maxChainCost bounds the bytes that are moved to reach any one blob of a
	// chain, as a multiple of a whole picture's size.
	maxChainCost = 5
	// maxTextChainCost is the same bound for text, in bytes.
	maxTextChainCost = 8 << 20
	// bestDeflateRatio is the most that a PNG's compression can achieve.
	bestDeflateRatio = 1032
)

// link is the newest blob of a chain, and what it takes to decode it.
type link struct {
	hash         schema.Hash
	length, cost int
}

// pictureChain codes each picture against the one before.
type pictureChain struct {
	link
	pixels *image.RGBA
	buffer []byte
}

// add appends the picture's blob to change, unless it is the last one again.
func (c *pictureChain) add(zstd *compressor, picture *session.Picture, change *schema.Change) (schema.Hash, error) {
	pixels, err := picture.Pixels()
	if err == nil && c.pixels != nil && pixels.Rect == c.pixels.Rect && bytes.Equal(pixels.Pix, c.pixels.Pix) {
		return c.hash, nil
	}
	var blob schema.Blob
	if err != nil || pixels.Rect.Empty() {
		// What cannot be decoded is kept as it came, for the viewer to report.
		pixels = nil
	} else if blob, err = c.patch(zstd, pixels); err != nil {
		return "", err
	}
	if pixels == nil || len(blob.Data) > len(pixels.Pix)/4/bestDeflateRatio {
		encoded, err := picture.PNG()
		if err != nil {
			return "", fmt.Errorf("encode a frame's image: %w", err)
		}
		if pixels == nil || len(encoded) < len(blob.Data) {
			blob, c.link = newBlob(encodingPNG, "", append([]byte{}, encoded...)), link{}
			if pixels != nil {
				c.cost = 2 * len(pixels.Pix) // a PNG is the slowest link to decode
			}
		}
	}
	c.hash, c.pixels = blob.Hash, pixels
	change.Blobs = append(change.Blobs, blob)
	return blob.Hash, nil
}

func (c *pictureChain) patch(zstd *compressor, pixels *image.RGBA) (schema.Blob, error) {
	patch := tiles.Diff(c.pixels, pixels, c.buffer)
	if !patch.Whole && (c.length >= maxChainLength || c.cost+patch.Cost > maxChainCost*len(pixels.Pix)) {
		patch = tiles.Diff(nil, pixels, patch.Data)
	}
	if patch.Whole {
		c.link = link{}
	}
	c.length, c.cost, c.buffer = c.length+1, c.cost+patch.Cost, patch.Data
	data, err := zstd.compress(patch.Data, nil)
	return newBlob(encodingTiles, c.hash, data), err
}

// textChain compresses each text with the one before as its dictionary.
type textChain struct {
	link
	text []byte
}

// add appends the text's blob to change, unless it is the last one again.
func (c *textChain) add(zstd *compressor, text []byte, change *schema.Change) (schema.Hash, error) {
	if c.hash != "" && bytes.Equal(text, c.text) {
		return c.hash, nil
	}
	if c.length >= maxChainLength || c.cost+len(text) > maxTextChainCost {
		*c = textChain{}
	}
	data, err := zstd.compress(text, c.text)
	if err != nil {
		return "", err
	}
	blob := newBlob(encodingZstd, c.hash, data)
	*c = textChain{link{blob.Hash, c.length + 1, c.cost + len(text)}, text}
	change.Blobs = append(change.Blobs, blob)
	return blob.Hash, nil
}

// cursor decodes the blobs of one kind. It keeps the last, since readers mostly go forward.
type cursor[T any] struct {
	mutex sync.Mutex
	hash  schema.Hash
	value T
}

// seek returns a blob's content. decode gets the rest of its chain, and the
// content that this is coded against, which it must not change.
func (c *cursor[T]) seek(ctx context.Context, r *reader, hash schema.Hash, decode func(T, []schema.Blob) (T, error)) (T, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var base, none T
	chain, err := r.db.Chain(ctx, r.run, hash, c.hash)
	if err != nil || hash == "" {
		return none, err
	}
	if len(chain) == 0 {
		return c.value, nil
	}
	for _, blob := range chain {
		if err := verify(blob); err != nil {
			return none, r.damaged(err)
		}
	}
	if chain[0].Base != "" {
		base = c.value
	}
	value, err := decode(base, chain)
	if err != nil {
		return none, r.damaged(err)
	}
	c.hash, c.value = hash, value
	return value, nil
}

func (r *reader) decodeText(text []byte, chain []schema.Blob) (_ []byte, err error) {
	for _, blob := range chain {
		if blob.Encoding != encodingZstd {
			return nil, unknownEncoding(blob)
		}
		if text, err = r.zstd.expand(blob.Data, text, nil); err != nil {
			return nil, err
		}
	}
	return text, nil
}

func (r *reader) decodePicture(base *session.Picture, chain []schema.Blob) (_ *session.Picture, err error) {
	if chain[0].Encoding == encodingPNG {
		if base, chain = session.PictureFromPNG(chain[0].Data), chain[1:]; len(chain) == 0 {
			return base, nil
		}
	}
	var pixels *image.RGBA
	if base != nil {
		if pixels, err = base.Pixels(); err != nil {
			return nil, err
		}
		pixels = &image.RGBA{Pix: slices.Clone(pixels.Pix), Stride: pixels.Stride, Rect: pixels.Rect}
	}
	var patch []byte
	for _, blob := range chain {
		if blob.Encoding != encodingTiles {
			return nil, unknownEncoding(blob)
		}
		if patch, err = r.zstd.expand(blob.Data, nil, patch); err != nil {
			return nil, err
		}
		if pixels, err = tiles.Apply(pixels, patch); err != nil {
			return nil, err
		}
	}
	return session.PictureFromImage(pixels), nil
}

func unknownEncoding(blob schema.Blob) error {
	return fmt.Errorf("blob %s has the unexpected encoding %q", blob.Hash, blob.Encoding)
}
