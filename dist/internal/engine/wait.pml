/*
 * A model of Engine.Wait (engine.go), for the model checker Spin. The tests of package dist run it.
 *
 * Each PE sends some messages and waits, twice. Handlers send too, also while their PE is in a tally. A frame has one
 * message, and takes any time to arrive. Spin checks that Wait returns only when every message of its
 * phase has been handled, that none is handled a phase early, and that no run gets stuck or goes on for ever.
 *
 * It leaves out what only delays frames: full rings, the brake, the news of a write, and a third PE on the way.
 *
 * N is the number of PEs, and MESSAGES the most that they send in all. Each of these gives the model a fault for Spin to find:
 *
 *	ONE_TALLY  compares the frames made and handled in the same tally
 *	NO_STAMPS  handles a frame though its sender has finished more tallies
 */

#define PHASES 2

#define AT(rank, phase) (PHASES * (rank) + (phase))

byte sent;
byte unhandled[PHASES];
/* These are on their way. An early frame's stamp is higher than its target's. */
byte frames[PHASES * N], early[PHASES * N];

bit stamp[N]; /* the number of tallies that a PE has finished, modulo 2 */
bool isAhead[N]; /* it has left a tally that another PE is still in */
/* A tally's sums, by the stamp of the PEs that are in it. */
byte arrived[2], left[2], sumMade[2], sumHandled[2];

inline send() {
	sent++; gathered++; unhandled[phase]++
}

inline flush() {
	select(to : 0 .. N - 1);
	gathered--; made++;
	if
#ifndef NO_STAMPS
	:: isAhead[me] && stamp[to] != stamp[me] -> early[AT(to, phase)]++
#endif
	:: else -> frames[AT(to, phase)]++
	fi;
	to = 0
}

inline handle(ofPhase) {
	assert(ofPhase == phase);
	frames[AT(me, ofPhase)]--; unhandled[ofPhase]--; handled++;
	do
	:: sent < MESSAGES -> send()
	:: break
	od
}

inline leaveTally() {
#ifdef ONE_TALLY
	handledByAll = sumHandled[stamp[me]];
#endif
	isOver = sumMade[stamp[me]] == handledByAll;
	handledByAll = sumHandled[stamp[me]];
	left[stamp[me]]++;
	isAhead[me] = true;
	if
	:: left[stamp[me]] == N ->
		arrived[stamp[me]] = 0; left[stamp[me]] = 0; sumMade[stamp[me]] = 0; sumHandled[stamp[me]] = 0;
		for (to : 0 .. N - 1) { isAhead[to] = false }
	:: else
	fi;
	stamp[me] = 1 - stamp[me];
	for (to : 0 .. PHASES - 1) {
		frames[AT(me, to)] = frames[AT(me, to)] + early[AT(me, to)];
		early[AT(me, to)] = 0
	};
	to = 0
}

mtype = { sending, waiting, inTally };

active [N] proctype PE() {
	byte me = _pid, phase, to;
	byte gathered, made, handled, handledByAll, idleTallies;
	bool isOver;
	mtype state = sending;
	do
	:: atomic { state == sending && sent < MESSAGES -> send() }
	:: atomic { state == sending -> state = waiting }
	:: atomic { gathered > 0 -> flush() }
	:: atomic { frames[AT(me, 0)] > 0 -> handle(0) }
	:: atomic { frames[AT(me, 1)] > 0 -> handle(1) }
	:: atomic { /* is idle, though frames may be on their way to it */
		state == waiting && gathered == 0 ->
		arrived[stamp[me]]++;
		sumMade[stamp[me]] = sumMade[stamp[me]] + made;
		sumHandled[stamp[me]] = sumHandled[stamp[me]] + handled;
		state = inTally
	}
	:: atomic {
		state == inTally && arrived[stamp[me]] == N ->
		/* Once the work is over, two tallies may have begun before that. The next has the last counts, and the fourth confirms them. */
		if
		:: unhandled[phase] == 0 -> idleTallies++; assert(idleTallies <= 4)
		:: else
		fi;
		leaveTally();
		if
		:: isOver -> assert(unhandled[phase] == 0); isOver = false; idleTallies = 0; phase++; state = sending
		:: else -> state = waiting
		fi;
		if
		:: phase == PHASES -> break
		:: else
		fi
	}
	od
}
