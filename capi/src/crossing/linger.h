/* Slurm, Hydra and mpirun kill every PE once one has failed, so a failing PE gives the others time to flush their output. */
#ifndef FARSIDE_LINGER_H
#define FARSIDE_LINGER_H

#pragma GCC visibility push(hidden)

/* Keeps this host's PEs in outstay_neighbours until this one is there too or gone, or the handlers' time is up. */
void detain_neighbours(void);

/* Sleeps for so many milliseconds first, which is all that other hosts get, and the PEs that have yet to notice the end. */
void outstay_neighbours(int at_least);

#pragma GCC visibility pop

#endif
