package check_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

// The model's own tests have more patterns, which would be slow here.
func TestMemoryStaysWithinEightTimesWhatIsTouched(t *testing.T) {
	t.Parallel()
	const pes, size = 3, 2 << 20
	program := testjob.CompileWith(t, "cc", "--check", "-O1", "testdata/memory.c")
	peak := func(pattern string) (sum int) {
		for field := range strings.FieldsSeq(testjob.Run(t, pes, program, pattern, fmt.Sprint(size)).Output(t)) {
			sum += must.Get(strconv.Atoi(field))
		}
		return sum
	}
	idle := peak("none") - pes*size
	for _, pattern := range []string{"sparse", "polled_flags", "strides", "recursion"} {
		if used := peak(pattern) - idle; used > 8*pes*size {
			t.Errorf("%s takes %d bytes to touch %d", pattern, used, pes*size)
		}
	}
}
