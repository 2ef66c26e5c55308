package pmi

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>

// Every MPI declares these three alike, and allows them before MPI_Init and after MPI_Finalize.
struct mpi {
	int initialized, finalized, links_pmix;
	char version[16384]; // twice the largest MPI_MAX_LIBRARY_VERSION_STRING, MPICH's
};

static void describe_mpi(struct mpi *mpi) {
	int (*initialized)(int *) = dlsym(RTLD_DEFAULT, "PMPI_Initialized");
	int (*finalized)(int *) = dlsym(RTLD_DEFAULT, "PMPI_Finalized");
	int (*version)(char *, int *) = dlsym(RTLD_DEFAULT, "PMPI_Get_library_version");
	if (!initialized || !finalized || !version) return;
	int length;
	initialized(&mpi->initialized);
	finalized(&mpi->finalized);
	version(mpi->version, &length);
	mpi->links_pmix = dlsym(RTLD_DEFAULT, "PMIx_Init") != 0;
}
*/
import "C"

func loadedMPI() mpi {
	var m C.struct_mpi
	C.describe_mpi(&m)
	return mpi{
		version:     C.GoString(&m.version[0]),
		initialized: m.initialized != 0, finalized: m.finalized != 0, linksPMIx: m.links_pmix != 0,
	}
}
