package carrier

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
)

// A Fingerprint names a PE's key. It is all of the key that leaves the process.
type Fingerprint [sha256.Size]byte

// An Identity is a key that one PE makes for one job.
type Identity struct {
	Fingerprint Fingerprint
	certificate tls.Certificate
}

// NewIdentity makes a key, in a certificate whose serial number tells the PE's rank.
func NewIdentity(rank int) (*Identity, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // each process would spend a millisecond on Ed25519's tables
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{SerialNumber: big.NewInt(int64(rank) + 1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	return &Identity{sha256.Sum256(der), tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}}, nil
}

// Certificate returns the key for TLS.
func (id *Identity) Certificate() tls.Certificate { return id.certificate }

// Trust reports whether a key is that of the given PE of the job. The rank is the peer's
// own claim: never negative, but perhaps beyond the job.
type Trust func(rank int, key Fingerprint) bool

var errStranger = errors.New("it does not have the job's key for that PE")

// rankIn is negative if the serial number is no rank at all.
func rankIn(c *x509.Certificate) int {
	if c.SerialNumber.BitLen() > 31 {
		return -1
	}
	return int(c.SerialNumber.Int64()) - 1
}

func (id *Identity) config(trust Trust) *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{id.certificate},
		MinVersion:   tls.VersionTLS13,
		// There is no authority to ask. Both ends pin the other's certificate instead.
		InsecureSkipVerify: true,
		ClientAuth:         tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if c := state.PeerCertificates; len(c) != 1 || rankIn(c[0]) < 0 || !trust(rankIn(c[0]), sha256.Sum256(c[0].Raw)) {
				return errStranger
			}
			return nil
		},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}
}
