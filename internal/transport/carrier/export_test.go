package carrier

// KeyLives returns after how many bytes the channel's two keys change.
func (c *Channel) KeyLives() (out, in uint64) { return c.out.life, c.in.life }
