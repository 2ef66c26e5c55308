package atom

// Inline returns f(). The inliner charges a function for the branches that its
// type rules out, but next to nothing for a literal that it passes here. Once
// that function is inlined, the literal has one caller, and is inlined too.
//
// The inliner takes a nested Inline for recursion, and stops. So f must not
// lead to another, and each layer of this package has a copy of its own.
func Inline[T any](f func() T) T { return f() }

func inlineLoop[T any](f func() T) T { return f() }
func inlineStep[T any](f func() T) T { return f() }
func inlineCast[T any](f func() T) T { return f() }
