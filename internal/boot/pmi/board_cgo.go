//go:build cgo

package pmi

func (c *pmixClient) post(key, value string) error {
	return c.do("put", func() error { return pmixPublish(key, value) })
}

func (c *pmixClient) meet() error { return c.do("fence", pmixFence) }

func (c *pmixClient) read(rank int, key string) (value string, err error) {
	err = c.do("get", func() (err error) {
		value, err = pmixGet(uint32(rank), key)
		return err
	})
	return value, err
}
