package recorder

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/tabstep/tabstep/internal/schema"
)

// The encodings of a blob. They are part of the format.
const (
	encodingPlain  = "plain"        // the bytes as they are
	encodingPNG    = "png"          // a picture
	encodingTiles  = "tiles+zstd"   // a picture, as a patch to its base
	encodingZstd   = "zstd"         // bytes, with the base's as the dictionary
	encodingSealed = "zstd+aes-gcm" // bytes, named by a keyed hash
)

const (
	hashSize = 16
	// maxChainLength bounds the blobs that must be decoded to reach any one.
	maxChainLength = 48
	// maxDecodedSize keeps a damaged blob from exhausting memory.
	maxDecodedSize = 1 << 30
	dictionaryID   = 1
)

// newBlob names a blob by all that determines its content.
func newBlob(encoding string, base schema.Hash, data []byte) schema.Blob {
	digest := sha256.New()
	digest.Write([]byte(encoding + " " + string(base) + " "))
	digest.Write(data)
	return schema.Blob{Hash: hashOf(digest.Sum(nil)), Encoding: encoding, Base: base, Data: data}
}

func hashOf(digest []byte) schema.Hash { return schema.Hash(hex.EncodeToString(digest[:hashSize])) }

// verify makes sure that an unsealed blob is what was stored.
func verify(blob schema.Blob) error {
	if newBlob(blob.Encoding, blob.Base, blob.Data).Hash != blob.Hash {
		return fmt.Errorf("blob %s does not match its hash", blob.Hash)
	}
	return nil
}

// compressor wraps zstd, whose state is too costly to build for each blob. It
// is safe for concurrent use.
type compressor struct {
	encoding, decoding sync.Mutex
	encoders           map[bool]*zstd.Encoder // by whether it takes a dictionary
	decoder            *zstd.Decoder
}

// compress returns data compressed against dictionary, which may be empty.
func (c *compressor) compress(data, dictionary []byte) ([]byte, error) {
	c.encoding.Lock()
	defer c.encoding.Unlock()
	primed := len(dictionary) > 0
	if c.encoders[primed] == nil {
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		if err != nil {
			return nil, err
		}
		if c.encoders == nil {
			c.encoders = map[bool]*zstd.Encoder{}
		}
		c.encoders[primed] = encoder
	}
	if primed {
		if err := c.encoders[primed].ResetWithOptions(nil, zstd.WithEncoderDictRaw(dictionaryID, dictionary)); err != nil {
			return nil, err
		}
	}
	return c.encoders[primed].EncodeAll(data, nil), nil
}

// expand undoes compress, and appends to buffer[:0].
func (c *compressor) expand(data, dictionary, buffer []byte) (expanded []byte, err error) {
	c.decoding.Lock()
	defer c.decoding.Unlock()
	if c.decoder == nil {
		if c.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxDecodedSize)); err != nil {
			return nil, err
		}
	}
	if len(dictionary) > 0 {
		if err := c.decoder.ResetWithOptions(nil, zstd.WithDecoderDictRaw(dictionaryID, dictionary)); err != nil {
			return nil, err
		}
	}
	return c.decoder.DecodeAll(data, buffer[:0])
}
