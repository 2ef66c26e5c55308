package launch

// statusRaces is what Go's and C's own race detectors exit with.
const statusRaces = 66

// finishCheck judges the rest of the records. The PEs must be gone.
func (s *supervisor) finishCheck() {
	if s.checker == nil {
		return
	}
	summary := s.checker.Finish()
	if summary == "" {
		return
	}
	s.verdict.note(summary)
	if s.verdict.status == 0 {
		s.verdict.status = statusRaces
	}
}
