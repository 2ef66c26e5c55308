package capi_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// line turns a message into a pattern, in which ADDRESS and NUMBER stand for any.
func line(message string) string {
	return strings.NewReplacer("ADDRESS", `0x[0-9a-f]+`, "NUMBER", `\d+`, "FOLDER", `/\S+`).Replace(regexp.QuoteMeta(message))
}

func (s scenarios) testMisuse(t *testing.T) {
	const (
		notSymmetric = " ADDRESS is not symmetric: it is neither a global nor from shmem_malloc"
		freed        = " ADDRESS is in a heap block that was freed (use after free)"
		noContext    = ": ADDRESS is not a context: it or its team was destroyed, or it was never made"
		noTeam       = ": ADDRESS is not a team: it was destroyed, or never made"
	)
	for mistake, message := range map[string]string{
		"pe":                        "shmem_long_p: PE 2 is outside a job of 2 PEs",
		"negative pe":               "shmem_long_atomic_inc: PE -1 is outside a job of 2 PEs",
		"pe of nothing":             "shmem_putmem: PE 2 is outside a job of 2 PEs",
		"invalid team":              "shmem_team_sync: the team is SHMEM_TEAM_INVALID, which a split gives to the PEs that it leaves out",
		"destroyed team":            "shmem_team_my_pe" + noTeam,
		"context as team":           "shmem_team_sync" + noTeam,
		"destroy world":             "shmem_team_destroy: the world and host teams cannot be destroyed",
		"invalid context":           "shmem_ctx_long_p: the context is SHMEM_CTX_INVALID",
		"destroyed context":         "shmem_ctx_quiet" + noContext,
		"context of destroyed team": "shmem_ctx_long_g" + noContext,
		"pe of context":             "shmem_ctx_long_p: PE 2 is outside the context's team of 2 PEs",
		"misaligned atomic":         "shmem_long_atomic_add: dest ADDRESS is misaligned: it must be a multiple of 8",
		"misaligned wait":           "shmem_int_wait_until: ivar ADDRESS is misaligned: it must be a multiple of 4",
		"misaligned signal":         "shmem_putmem_signal: sig_addr ADDRESS is misaligned: it must be a multiple of 8",
		"stack":                     "shmem_long_put: dest" + notSymmetric,
		"malloc":                    "shmem_long_g: source" + notSymmetric,
		"null":                      "shmem_long_p: dest is NULL",
		"null source":               "shmem_long_put: source is NULL",
		"constant":                  "shmem_long_p: dest ADDRESS is a constant, and cannot be written",
		"library":                   "shmem_getmem: source ADDRESS is not symmetric: it is in FOLDER/libc.so.6, and only the executable's own globals are",
		"pointer":                   "shmem_long_p: dest ADDRESS is not symmetric: it is in another PE's memory, as from shmem_ptr",
		"overrun":                   "shmem_long_put: dest passes the end of its heap block: 32 bytes at offset 8 of 32",
		"past the end":              "shmem_long_p: dest ADDRESS is in no live heap block: it is past the end of one, or used after free",
		"strided overrun":           "shmem_long_iget: source passes the end of its heap block: 40 bytes at offset 0 of 32",
		"collective overrun":        "shmem_long_fcollect: dest passes the end of its heap block: 64 bytes at offset 0 of 32",
		"wait overrun":              "shmem_long_test_all: ivar passes the end of its heap block: 40 bytes at offset 0 of 32",
		"globals overrun":           "shmem_getmem: source passes the end of the program's globals: 1099511627776 bytes where NUMBER are left",
		"overflow":                  "shmem_long_put: 2305843009213693953 elements of 8 bytes overflow",
		"stride":                    "shmem_long_iput: the stride dst is 0, so blocks of length 1 overlap",
		"overlapping blocks":        "shmem_long_ibget: the stride sst is -1, so blocks of length 2 overlap",
		"strided underrun":          "shmem_long_iget: source passes the start of its heap block: 24 bytes back from offset 16",
		"reversed overrun":          "shmem_long_ibput: dest passes the end of its heap block: 16 bytes at offset 24 of 32",
		"globals underrun":          "shmem_long_iput: dest passes the start of the program's globals: 8589934592 bytes back from ADDRESS",
		"collective underrun":       "shmem_long_alltoalls: dest passes the start of its heap block: 8 bytes back from offset 0",
		"least stride":              "shmem_long_iget: 3 strides of -9223372036854775808 elements overflow",
		"use after free":            "shmem_long_p: dest" + freed,
		"use after large free":      "shmem_long_g: source" + freed,
		"double free":               "shmem_free: ADDRESS was freed already (double free)",
		"free inside":               "shmem_free: ADDRESS is 8 bytes into a heap block, not at its start",
		"free global":               "shmem_free: ADDRESS is not from the symmetric heap",
		"comparison":                "shmem_long_test: 42 is not a comparison",
		"signal operation":          "shmem_putmem_signal: 42 is not a signal operation",
		"lock":                      "shmem_clear_lock: this PE does not hold the lock",
		"lock twice":                "shmem_set_lock: this PE holds the lock already",
		"root":                      "shmem_long_broadcast: root 2 is outside a team of 2",
		"active set":                "shmem_barrier: the active set (start 0, log stride 1, size 2) is outside a job of 2 PEs",
		"outside active set":        "shmem_barrier: this PE is not in the active set (start 0, log stride 0, size 1)",
	} {
		if mistake == "pointer" && testjob.OverHosts() {
			continue // there is no pointer to misuse
		}
		t.Run(mistake, func(t *testing.T) { s.run(t, 2, "misuse "+mistake).WantFailure(t, line("shmem: PE 1: "+message)) })
	}
}

func (s scenarios) testMismatch(t *testing.T) {
	sizes := [2]string{"shmem_malloc: sizes differ: 64 bytes here, 128 on PE 1", "shmem_malloc: sizes differ: 128 bytes here, 64 on PE 0"}
	for mistake, byPE := range map[string][2]string{
		"sizes": sizes, "sizes after a free": sizes,
		"blocks": {
			"shmem_free: blocks differ: allocation NUMBER here, allocation NUMBER on PE 1",
			"shmem_free: blocks differ: allocation NUMBER here, allocation NUMBER on PE 0",
		},
		"lengths": {
			"shmem_long_sum_reduce: lengths differ: 1 elements here, 2 on PE 1",
			"shmem_long_sum_reduce: lengths differ: 2 elements here, 1 on PE 0",
		},
		"finalize": {
			"shmem_finalize: collective calls differ: Finalize here, Barrier on PE 1",
			"shmem_barrier_all: collective calls differ: Barrier here, Finalize on PE 0",
		},
	} {
		t.Run(mistake, func(t *testing.T) {
			s.run(t, 2, "mismatch "+mistake).WantFailure(t, line("shmem: PE 0: "+byPE[0])+"|"+line("shmem: PE 1: "+byPE[1]))
		})
	}
}

func (s scenarios) testNotRunning(t *testing.T) {
	for mistake, message := range map[string]string{
		"p": "shmem_long_p: called before shmem_init", "barrier": "shmem_barrier_all: called before shmem_init",
		"malloc": "shmem_malloc: called before shmem_init", "my_pe": "shmem_my_pe: called before shmem_init",
		"after": "shmem_long_p: called after shmem_finalize",
	} {
		s.run(t, 3, "not_running "+mistake).WantFailure(t, line("shmem: PE NUMBER: "+message))
	}
}
