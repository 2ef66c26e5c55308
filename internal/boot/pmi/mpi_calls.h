/* Looks at whichever MPI this process has loaded, so that Farside links none. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct mpi {
    int initialized, finalized, links_pmix;
    char version[16384]; /* twice the largest MPI_MAX_LIBRARY_VERSION_STRING, MPICH's */
};

/* An MPI's libraries for other languages depend on its main one, so any of them will do. */
static int note_library(struct dl_phdr_info *loaded, size_t size, void *path) {
    (void)size;
    const char *name = strrchr(loaded->dlpi_name, '/');
    return name && !strncmp(name, "/libmpi", strlen("/libmpi")) && snprintf(path, PATH_MAX, "%s", loaded->dlpi_name);
}

/* Python and Java keep the symbols of what they load out of the global scope. */
static void *mpi_symbol(const char *name) {
    char path[PATH_MAX];
    void *library = dl_iterate_phdr(note_library, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *symbol = dlsym(library ? library : RTLD_DEFAULT, name);
    if (library) dlclose(library);
    dlerror(); /* or the program would take the failure for its own */
    return symbol;
}

/* Every MPI declares these three alike, and allows them before MPI_Init and after MPI_Finalize. */
static void describe_mpi(struct mpi *mpi) {
    int (*initialized)(int *) = mpi_symbol("PMPI_Initialized");
    if (!initialized) return;
    int (*finalized)(int *) = mpi_symbol("PMPI_Finalized");
    int (*version)(char *, int *) = mpi_symbol("PMPI_Get_library_version");
    int length;
    initialized(&mpi->initialized);
    if (finalized) finalized(&mpi->finalized);
    if (version) version(mpi->version, &length);
    mpi->links_pmix = mpi_symbol("PMIx_Init") != NULL;
}

/* Where Open MPI 5 has PMIx_Init store the process's name: in opal_process_info, after two 32-bit numbers. */
static void *open_mpi_5_name(void) {
    char *info = mpi_symbol("opal_process_info");
    return info ? info + 8 : NULL;
}
