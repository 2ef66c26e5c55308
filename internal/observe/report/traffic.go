package report

import "fmt"

// maxSide is the most rows that a heat map shows.
const maxSide = 256

type matrix [maxSide][maxSide]float64

// A traffic counts what goes between groups of consecutive PEs. A group is one PE while they all fit.
type traffic struct {
	group int
	bytes matrix // by the group that the bytes leave, and the one that they reach
	calls matrix // by the caller's group, and the target's
}

func (t *traffic) include(rank int) {
	for rank >= t.group*maxSide {
		t.group *= 2
		t.bytes.halve()
		t.calls.halve()
	}
}

// halve merges each two rows and each two columns. No cell moves to one that is yet to move.
func (m *matrix) halve() {
	for row := range m {
		for column, value := range m[row] {
			m[row][column] = 0
			m[row/2][column/2] += value
		}
	}
}

func (s *Summary) addTraffic(caller, target int, bytes, calls float64, isInward bool) {
	t, from, to := &s.traffic, caller, target
	t.calls[from/t.group][to/t.group] += calls
	if isInward {
		from, to = to, from
	}
	t.bytes[from/t.group][to/t.group] += bytes
	if from != to {
		s.pes[from].sent += bytes
		s.pes[to].received += bytes
	}
}

// rows returns the square that is in use.
func (m *matrix) rows(side int) [][]float64 {
	rows := make([][]float64, side)
	for i := range rows {
		rows[i] = m[i][:side]
	}
	return rows
}

// busiest returns the groups between which most bytes went, apart from those that stayed within a PE.
func (s *Summary) busiest() (from, to int, most float64) {
	for row, cells := range s.traffic.bytes.rows(s.groups()) {
		for column, bytes := range cells {
			if row == column {
				bytes = min(bytes, s.among(row))
			}
			if bytes > most {
				from, to, most = row, column, bytes
			}
		}
	}
	return from, to, most
}

// among returns the bytes that a group's members sent to each other, which are all that they sent and no other group got.
func (s *Summary) among(group int) (bytes float64) {
	first, end := s.members(group)
	if end-first == 1 {
		return 0
	}
	for _, p := range s.pes[first:end] {
		bytes += p.sent
	}
	for column, left := range s.traffic.bytes[group] {
		if column != group {
			bytes -= left
		}
	}
	return bytes
}

// shareWithinPEs returns how much of the traffic PEs had with themselves.
func (s *Summary) shareWithinPEs() float64 {
	var all, sent float64
	for _, cells := range s.traffic.bytes.rows(s.groups()) {
		for _, bytes := range cells {
			all += bytes
		}
	}
	for i := range s.pes {
		sent += s.pes[i].sent
	}
	return ratio(all-sent, all)
}

func (s *Summary) groups() int { return (len(s.pes) + s.traffic.group - 1) / s.traffic.group }

// members returns the ranks of a group, from first up to but without end.
func (s *Summary) members(group int) (first, end int) {
	return group * s.traffic.group, min((group+1)*s.traffic.group, len(s.pes))
}

func (s *Summary) groupName(group int) string {
	first, end := s.members(group)
	if end-first == 1 {
		return fmt.Sprintf("PE %d", first)
	}
	return fmt.Sprintf("PEs %d–%d", first, end-1)
}
