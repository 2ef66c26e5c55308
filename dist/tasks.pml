/*
 * A model of how Tasks finds its end (tasks.go), for the model checker Spin. models_test.go runs it.
 *
 * It allows more than the code does: a PE may give any part of its stack to any other, unasked, and
 * frames arrive in any order and in any parts. Spin checks that PE 0 ends the call only when no
 * task is left anywhere, and that no run gets stuck before that.
 *
 * It leaves out the notes that ask for tasks, and those that spread the end.
 *
 * N is the number of PEs, and MOST_TASKS the most tasks at a time. A PE gives only while it is owed at most
 * MOST_OWED, which keeps the model finite, though its runs may be of any length. With GAVE_NOTE
 * the model has a fault for Spin to find: a note that follows a gift makes the debt, in place of the gift itself.
 */

byte stack[N], parent[N], debt[N], owed[N];
bool inTree[N], isOver;
byte tasks; /* in stacks and on their way */

/* These are on their way. */
byte gifts[N * N], notes[N * N]; /* by N * giver + taker */
byte paid[N];                    /* by the PE that is paid */

inline owe(to, amount) {
	if
	:: inTree[me] -> paid[to] = paid[to] + amount
	:: else -> parent[me] = to; debt[me] = amount; inTree[me] = true
	fi
}

proctype PE(byte me) {
	byte other, part;
	do
	:: atomic { /* runs a task, which may add two */
		stack[me] > 0 ->
		if
		:: stack[me]--; tasks--
		:: tasks < MOST_TASKS -> stack[me]++; tasks++
		fi
	}
	:: atomic { /* gives */
		stack[me] > 1 && owed[me] <= MOST_OWED ->
		select(other : 1 .. N - 1);
		select(part : 1 .. stack[me] - 1);
		other = N * me + (me + other) % N;
		stack[me] = stack[me] - part;
		gifts[other] = gifts[other] + part;
#ifdef GAVE_NOTE
		notes[other]++; owed[me]++;
#else
		owed[me] = owed[me] + part;
#endif
		other = 0; part = 0
	}
	:: atomic { /* is paid */
		paid[me] > 0 -> assert(owed[me] > 0); paid[me]--; owed[me]--
	}
	:: atomic { /* leaves the tree */
		inTree[me] && stack[me] == 0 && owed[me] == 0 ->
		inTree[me] = false;
		if
		:: me == 0 -> assert(tasks == 0); isOver = true
		:: else -> paid[parent[me]] = paid[parent[me]] + debt[me]
		fi;
		parent[me] = 0; debt[me] = 0
	}
	:: isOver -> break
	od
}

/* A link hands the gifts of one PE to another. */
proctype Link(byte giver, me) {
	byte part;
	do
	:: atomic {
		gifts[N * giver + me] > 0 ->
		select(part : 1 .. gifts[N * giver + me]);
		gifts[N * giver + me] = gifts[N * giver + me] - part;
		stack[me] = stack[me] + part;
#ifndef GAVE_NOTE
		owe(giver, part);
#endif
		part = 0
	}
	:: atomic {
		notes[N * giver + me] > 0 && gifts[N * giver + me] == 0 ->
		notes[N * giver + me]--;
		owe(giver, 1)
	}
	:: isOver -> break
	od
}

init {
	byte i, j;
	atomic {
		for (i : 0 .. N - 1) {
			inTree[i] = true;
			if
			:: i > 0 -> parent[i] = (i - 1) / 2; debt[i] = 1; owed[parent[i]]++
			:: else
			fi;
			if /* brings a task, or none */
			:: tasks < MOST_TASKS -> stack[i]++; tasks++
			:: skip
			fi;
			run PE(i);
			for (j : 0 .. N - 1) {
				if
				:: i != j -> run Link(i, j)
				:: else
				fi
			}
		}
	}
}
