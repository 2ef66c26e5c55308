package shmem

import "context"

// WaitUntilAll blocks until each element of the caller's own copy of a has
// compared with v as asked. Use [Array.Slice] to wait on part of an array.
//
// Elements for which skip is true are left out. Skip is nil, or as long as a.
//
// OpenSHMEM: shmem_wait_until_all.
func WaitUntilAll[T Integer](a *Array[T], skip []bool, cmp Cmp, v T) {
	_ = allOf("WaitUntilAll", a, skip, cmp, v).waitAll(context.Background())
}

// WaitUntilAllContext is [WaitUntilAll] that gives up with ctx's error when ctx is done.
func WaitUntilAllContext[T Integer](ctx context.Context, a *Array[T], skip []bool, cmp Cmp, v T) error {
	return allOf("WaitUntilAllContext", a, skip, cmp, v).waitAll(ctx)
}

// TestAll reports whether [WaitUntilAll] would return at once.
//
// OpenSHMEM: shmem_test_all.
func TestAll[T Integer](a *Array[T], skip []bool, cmp Cmp, v T) bool {
	return allOf("TestAll", a, skip, cmp, v).testAll()
}

// WaitUntilAllVector is [WaitUntilAll] with a value for each element.
//
// OpenSHMEM: shmem_wait_until_all_vector.
func WaitUntilAllVector[T Integer](a *Array[T], skip []bool, cmp Cmp, values []T) {
	_ = eachOf("WaitUntilAllVector", a, skip, cmp, values).waitAll(context.Background())
}

// WaitUntilAllVectorContext is [WaitUntilAllVector] that gives up with ctx's error when ctx is done.
func WaitUntilAllVectorContext[T Integer](ctx context.Context, a *Array[T], skip []bool, cmp Cmp, values []T) error {
	return eachOf("WaitUntilAllVectorContext", a, skip, cmp, values).waitAll(ctx)
}

// TestAllVector is [TestAll] with a value for each element.
//
// OpenSHMEM: shmem_test_all_vector.
func TestAllVector[T Integer](a *Array[T], skip []bool, cmp Cmp, values []T) bool {
	return eachOf("TestAllVector", a, skip, cmp, values).testAll()
}

// WaitUntilAny blocks until an element compares with v as asked, and returns
// its index. Repeated calls take turns among the elements that do. If all are
// skipped, it returns -1. The arguments are as in [WaitUntilAll].
//
// OpenSHMEM: shmem_wait_until_any.
func WaitUntilAny[T Integer](a *Array[T], skip []bool, cmp Cmp, v T) int {
	i, _ := allOf("WaitUntilAny", a, skip, cmp, v).waitAny(context.Background())
	return i
}

// WaitUntilAnyContext is [WaitUntilAny] that gives up with ctx's error when ctx is done.
func WaitUntilAnyContext[T Integer](ctx context.Context, a *Array[T], skip []bool, cmp Cmp, v T) (int, error) {
	return allOf("WaitUntilAnyContext", a, skip, cmp, v).waitAny(ctx)
}

// TestAny is [WaitUntilAny] that returns -1 instead of blocking.
//
// OpenSHMEM: shmem_test_any.
func TestAny[T Integer](a *Array[T], skip []bool, cmp Cmp, v T) int {
	return allOf("TestAny", a, skip, cmp, v).testAny()
}

// WaitUntilAnyVector is [WaitUntilAny] with a value for each element.
//
// OpenSHMEM: shmem_wait_until_any_vector.
func WaitUntilAnyVector[T Integer](a *Array[T], skip []bool, cmp Cmp, values []T) int {
	i, _ := eachOf("WaitUntilAnyVector", a, skip, cmp, values).waitAny(context.Background())
	return i
}

// WaitUntilAnyVectorContext is [WaitUntilAnyVector] that gives up with ctx's error when ctx is done.
func WaitUntilAnyVectorContext[T Integer](ctx context.Context, a *Array[T], skip []bool, cmp Cmp, values []T) (int, error) {
	return eachOf("WaitUntilAnyVectorContext", a, skip, cmp, values).waitAny(ctx)
}

// TestAnyVector is [TestAny] with a value for each element.
//
// OpenSHMEM: shmem_test_any_vector.
func TestAnyVector[T Integer](a *Array[T], skip []bool, cmp Cmp, values []T) int {
	return eachOf("TestAnyVector", a, skip, cmp, values).testAny()
}

// WaitUntilSome blocks until an element compares with v as asked, and appends
// the indices of all that do to indices. If all are skipped, it appends none.
// The other arguments are as in [WaitUntilAll].
//
// OpenSHMEM: shmem_wait_until_some.
func WaitUntilSome[T Integer](a *Array[T], skip []bool, cmp Cmp, v T, indices []int) []int {
	indices, _ = allOf("WaitUntilSome", a, skip, cmp, v).waitSome(context.Background(), indices)
	return indices
}

// WaitUntilSomeContext is [WaitUntilSome] that gives up with ctx's error when ctx is done.
func WaitUntilSomeContext[T Integer](ctx context.Context, a *Array[T], skip []bool, cmp Cmp, v T, indices []int) ([]int, error) {
	return allOf("WaitUntilSomeContext", a, skip, cmp, v).waitSome(ctx, indices)
}

// TestSome is [WaitUntilSome] that appends nothing instead of blocking.
//
// OpenSHMEM: shmem_test_some.
func TestSome[T Integer](a *Array[T], skip []bool, cmp Cmp, v T, indices []int) []int {
	return allOf("TestSome", a, skip, cmp, v).testSome(indices)
}

// WaitUntilSomeVector is [WaitUntilSome] with a value for each element.
//
// OpenSHMEM: shmem_wait_until_some_vector.
func WaitUntilSomeVector[T Integer](a *Array[T], skip []bool, cmp Cmp, values []T, indices []int) []int {
	indices, _ = eachOf("WaitUntilSomeVector", a, skip, cmp, values).waitSome(context.Background(), indices)
	return indices
}

// WaitUntilSomeVectorContext is [WaitUntilSomeVector] that gives up with ctx's error when ctx is done.
func WaitUntilSomeVectorContext[T Integer](ctx context.Context, a *Array[T], skip []bool, cmp Cmp, values []T, indices []int) ([]int, error) {
	return eachOf("WaitUntilSomeVectorContext", a, skip, cmp, values).waitSome(ctx, indices)
}

// TestSomeVector is [TestSome] with a value for each element.
//
// OpenSHMEM: shmem_test_some_vector.
func TestSomeVector[T Integer](a *Array[T], skip []bool, cmp Cmp, values []T, indices []int) []int {
	return eachOf("TestSomeVector", a, skip, cmp, values).testSome(indices)
}
