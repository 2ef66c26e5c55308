// Package must turns errors into panics, for tests and the programs that they run.
package must

// Do panics if err is not nil.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Get returns v, or panics if err is not nil.
func Get[T any](v T, err error) T {
	Do(err)
	return v
}
