# Benchmarks beside Open MPI, from Debian's openmpi-bin and libopenmpi-dev.

PEER_CC ?= /usr/bin/oshcc
PEER_RUN ?= /usr/bin/oshrun --allow-run-as-root --oversubscribe --mca memory ^patcher
MPI_CC ?= /usr/bin/mpicc.openmpi
MPI_RUN ?= /usr/bin/mpirun.openmpi --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader
REPEAT ?= 5
PES ?= 16

comma := ,
space := $() $()
BENCH := $(BUILD)/bench
COMPARE := $(BENCH)/compare -repeat $(REPEAT)
RUN := $(BUILD)/bin/farside run
PEER := Open MPI=timeout 120 $(PEER_RUN)
JAVA_TOOLS = $(if $(or $(JDK),$(JAVA_HOME)),$(or $(JDK),$(JAVA_HOME))/bin/)
RUN_JAVA = $(RUN) -n 2 $(JAVA_TOOLS)java -cp $(BENCH)/java:$(BUILD)/share/java/farside.jar
# ROWS=PREFIX,... picks rows of the sweep. The name basic stands for these.
BASIC := $(subst $(space),$(comma),$(strip $(file < internal/tools/bench/basic.txt)))
PICKED = $(subst basic,$(BASIC),$(ROWS))

.PHONY: bench bench-atomics bench-crowded bench-dist bench-java bench-mpi bench-sweep

bench bench-java bench-hosts: ROWS = basic

bench: all $(BENCH)/compare $(BENCH)/sweep $(BENCH)/c-sweep $(BENCH)/peer-sweep
	@$(COMPARE) -peer '$(PEER) -np 2 $(BENCH)/peer-sweep $(PICKED)' 'Go=$(RUN) -n 2 $(BENCH)/sweep $(PICKED)' 'C=$(RUN) -n 2 $(BENCH)/c-sweep $(PICKED)'

# Every family of calls, at many sizes, through each binding, and then from two threads.
bench-sweep: all $(BENCH)/compare $(BENCH)/sweep $(BENCH)/c-sweep $(BENCH)/peer-sweep $(BENCH)/java/Sweep.class
	@$(COMPARE) -worst-first -peer '$(PEER) -np 2 $(BENCH)/peer-sweep $(PICKED)' 'C=$(RUN) -n 2 $(BENCH)/c-sweep $(PICKED)' \
		$(foreach package,shmem upc access,'Go $(package)=$(RUN) -n 2 $(BENCH)/sweep -package $(package) $(PICKED)') 'Java=$(RUN_JAVA) Sweep $(PICKED)'
	@$(COMPARE) -worst-first -peer '$(PEER) --bind-to none -np 2 $(BENCH)/peer-sweep -threads $(PICKED)' \
		'C, 2 threads=$(RUN) -n 2 $(BENCH)/c-sweep -threads $(PICKED)' 'Go, 2 threads=$(RUN) -n 2 $(BENCH)/sweep -threads $(PICKED)'

# The sweep's collectives, beside Open MPI's MPI.
COLLECTIVES := barrier,broadcast,sum,fcollect,collect,alltoall/
bench-mpi: all $(BENCH)/compare $(BENCH)/sweep $(BENCH)/c-sweep $(BENCH)/mpi
	@$(COMPARE) -worst-first -peer 'MPI=timeout 120 $(MPI_RUN) -np 2 $(BENCH)/mpi $(COLLECTIVES)' \
		'Go=$(RUN) -n 2 $(BENCH)/sweep $(COLLECTIVES)' 'C=$(RUN) -n 2 $(BENCH)/c-sweep $(COLLECTIVES)'

# Package dist beside plain Go, which needs no peer. ON='-n 4 --virtual-hosts 2' picks another job.
ON ?= -n 2
bench-dist: all
	@$(RUN) $(ON) ./bench/dist $(subst $(comma), ,$(ROWS))

# More PEs than cores: the empty job, then the barrier.
bench-crowded: all $(BENCH)/compare $(BENCH)/empty $(BENCH)/c-empty $(BENCH)/peer-empty $(BENCH)/sweep $(BENCH)/c-sweep $(BENCH)/peer-sweep
	@$(COMPARE) -whole empty_job -peer '$(PEER) -np $(PES) $(BENCH)/peer-empty' \
		'Go=$(RUN) -n $(PES) $(BENCH)/empty' 'C=$(RUN) -n $(PES) $(BENCH)/c-empty'
	@$(COMPARE) -peer '$(PEER) -np $(PES) $(BENCH)/peer-sweep barrier' \
		'Go=$(RUN) -n $(PES) $(BENCH)/sweep barrier' 'C=$(RUN) -n $(PES) $(BENCH)/c-sweep barrier'

# Java beside Open MPI's C.
bench-java: all $(BENCH)/compare $(BENCH)/peer-sweep $(BENCH)/java/Sweep.class
	@$(COMPARE) -peer '$(PEER) -np 2 $(BENCH)/peer-sweep $(PICKED)' 'Java=$(RUN_JAVA) Sweep $(PICKED)'

# Packages access and upc beside sync/atomic and C11. It needs no Open MPI.
bench-atomics: $(BENCH)/atomics $(BENCH)/c11-atomics
	@$(BENCH)/atomics -c $(BENCH)/c11-atomics

$(BENCH)/c11-atomics: bench/atomics/c/atomics.c
	@mkdir -p $(@D)
	$(CC) -O2 $(WARNINGS) -o $@ $<

$(BENCH)/atomics $(BENCH)/compare $(BENCH)/empty $(BENCH)/overlap $(BENCH)/sweep: FORCE
	$(GO) build -o $@ ./bench/$(@F)

$(BENCH)/c-%: bench/c/%.c $(BUILD)/lib/libfarside.so
	@mkdir -p $(@D)
	$(CC) -O2 $(WARNINGS) -pthread -Icapi/include -I$(GENERATED)/include -o $@ $< -L$(BUILD)/lib -lfarside '-Wl,-rpath,$$ORIGIN/../lib'

$(BENCH)/peer-%: bench/c/%.c
	@command -v $(PEER_CC) >/dev/null || { echo "$(PEER_CC) is missing: install openmpi-bin and libopenmpi-dev"; exit 1; }
	@mkdir -p $(@D)
	$(PEER_CC) -O2 $(WARNINGS) -pthread -o $@ $<

$(BENCH)/java/%.class: bench/java/%.java | all
	$(JAVA_TOOLS)javac -Xlint:all $(WERROR) -cp $(BUILD)/share/java/farside.jar -d $(@D) $<

$(BENCH)/mpi: bench/c/mpi.c bench/c/sweep.h
	@mkdir -p $(@D)
	$(MPI_CC) -O2 $(WARNINGS) -o $@ $<

$(BENCH)/c-sweep $(BENCH)/peer-sweep: bench/c/sweep.h
