package carrier

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"errors"
)

// Frames are sealed as QUIC seals packets (RFC 9001). Each direction has a secret, which the TLS session exports. The
// secret gives an AES-GCM key and a mask, and a frame's nonce is its number under that mask. The number is not sent,
// so a frame that is repeated, left out or out of order does not open. Nor does one whose length was changed.
const (
	dialersLabel   = "EXPORTER-farside frames of the dialer"
	listenersLabel = "EXPORTER-farside frames of the listener"

	secretSize, keySize, nonceSize, tagSize = sha256.Size, 16, 12, 16

	// Both ends take the next secret after so many bytes, tags included, so that no message need announce it.
	// RFC 8446, section 5.5, allows AES-GCM 90 times as many.
	keyLife = 1 << 32
)

var errForged = errors.New("a frame failed its authentication: it was changed on its way")

// A sealer seals or opens the frames of one direction, in their order.
type sealer struct {
	secret      []byte
	aead        cipher.AEAD
	mask        uint64 // for the first bytes of nonce
	nonce       [nonceSize]byte
	frames      uint64 // under this key
	bytes, life uint64
}

func newSealer(s *Session, label string) (*sealer, error) {
	state := s.ConnectionState()
	secret, err := state.ExportKeyingMaterial(label, nil, secretSize)
	if err != nil {
		return nil, err
	}
	k := &sealer{secret: secret, life: keyLife}
	return k, k.changeKey()
}

// changeKey also replaces the secret, so that earlier keys cannot be found from it.
func (k *sealer) changeKey() error {
	material, err := hkdf.Expand(sha256.New, k.secret, "next key", secretSize+keySize+nonceSize)
	if err != nil {
		return err
	}
	defer clear(material)
	block, err := aes.NewCipher(material[secretSize:][:keySize])
	if err != nil {
		return err
	}
	aead, err := cipher.NewGCM(block)
	if err != nil {
		return err
	}
	copy(k.secret, material)
	copy(k.nonce[:], material[secretSize+keySize:])
	k.aead, k.mask, k.frames, k.bytes = aead, binary.LittleEndian.Uint64(k.nonce[:]), 0, 0
	return nil
}

// advance readies the key and the nonce for the next frame, which has the given size when sealed.
func (k *sealer) advance(size int) error {
	if k.bytes >= k.life {
		if err := k.changeKey(); err != nil {
			return err
		}
	}
	binary.LittleEndian.PutUint64(k.nonce[:], k.mask^k.frames)
	k.frames, k.bytes = k.frames+1, k.bytes+uint64(size)
	return nil
}

// seal works in place. The last tagSize bytes are room for the tag.
func (k *sealer) seal(b []byte) error {
	if err := k.advance(len(b)); err != nil {
		return err
	}
	k.aead.Seal(b[:0], k.nonce[:], b[:len(b)-tagSize], nil)
	return nil
}

// open works in place.
func (k *sealer) open(b []byte) ([]byte, error) {
	if err := k.advance(len(b)); err != nil {
		return nil, err
	}
	payload, err := k.aead.Open(b[:0], k.nonce[:], b, nil)
	if err != nil {
		return nil, errForged
	}
	return payload, nil
}
