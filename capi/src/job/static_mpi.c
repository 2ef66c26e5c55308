/* A program exports only the symbols that one of its libraries names. With these
 * names, the core can look at an MPI that is linked statically. */
#define WEAK __attribute__((weak, visibility("default")))
extern int PMPI_Initialized(int *) WEAK, PMPI_Finalized(int *) WEAK, PMPI_Get_library_version(char *, int *) WEAK;

__attribute__((used)) static void *const named[] = {PMPI_Initialized, PMPI_Finalized, PMPI_Get_library_version};
