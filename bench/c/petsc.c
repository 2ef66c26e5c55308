/* Times PETSc's ghost exchanges, under the names that bench/halo gives to Farside's.
 *
 * Usage: petsc [PREFIX,...] */
#include <petscdmda.h>
#include <stdbool.h>

#define CALL(call) PetscCallAbort(PETSC_COMM_WORLD, call)

static const char *prefixes = "";
static int rank, ranks;

static bool is_picked(const char *name) {
    for (const char *p = prefixes;; p++) {
        size_t length = strcspn(p, ",");
        if (strncmp(name, p, length) == 0 && (!name[length] || !strstr(name, "100MB"))) return true;
        if (!*(p += length)) return false;
    }
}

/* With no scatter, from is a ghosted vector. */
static void measure(const char *name, int bytes, VecScatter scatter, Vec from, Vec to) {
    int calls = PetscMin(20000000 / bytes + 2, 5000);
    double best = INFINITY;
    for (int round = 0; round < 5; round++) {
        MPI_Barrier(PETSC_COMM_WORLD);
        double began = MPI_Wtime();
        for (int i = 0; i < calls; i++) {
            CALL(scatter ? VecScatterBegin(scatter, from, to, INSERT_VALUES, SCATTER_FORWARD) : VecGhostUpdateBegin(from, INSERT_VALUES, SCATTER_FORWARD));
            CALL(scatter ? VecScatterEnd(scatter, from, to, INSERT_VALUES, SCATTER_FORWARD) : VecGhostUpdateEnd(from, INSERT_VALUES, SCATTER_FORWARD));
        }
        MPI_Barrier(PETSC_COMM_WORLD);
        best = PetscMin(best, MPI_Wtime() - began);
    }
    if (rank == 0) printf("%s %.1f\n", name, best * 1e9 / calls);
}

/* DMGlobalToLocal would also copy the whole box, and take far longer. This scatter moves only the rim. */
static VecScatter scatter_to_rim(DM grid, Vec global, Vec local) {
    ISLocalToGlobalMapping mapping;
    const PetscInt *indices;
    PetscInt lo, hi, cells, ghosts = 0, *from, *to;
    CALL(DMGetLocalToGlobalMapping(grid, &mapping));
    CALL(ISLocalToGlobalMappingGetIndices(mapping, &indices));
    CALL(VecGetOwnershipRange(global, &lo, &hi));
    CALL(VecGetSize(local, &cells));
    CALL(PetscMalloc1(cells, &from));
    CALL(PetscMalloc1(cells, &to));
    for (PetscInt i = 0; i < cells; i++) {
        if (indices[i] >= lo && indices[i] < hi) continue;
        from[ghosts] = indices[i];
        to[ghosts++] = i;
    }
    CALL(ISLocalToGlobalMappingRestoreIndices(mapping, &indices));
    IS sources, places;
    VecScatter scatter;
    CALL(ISCreateGeneral(PETSC_COMM_SELF, ghosts, from, PETSC_OWN_POINTER, &sources));
    CALL(ISCreateGeneral(PETSC_COMM_SELF, ghosts, to, PETSC_OWN_POINTER, &places));
    CALL(VecScatterCreate(global, sources, local, places, &scatter));
    CALL(ISDestroy(&sources));
    CALL(ISDestroy(&places));
    return scatter;
}

static void time_grid(const char *name, int bytes, int side, int width) {
    if (!is_picked(name)) return;
    const DMBoundaryType none = DM_BOUNDARY_NONE;
    const PetscInt any = PETSC_DECIDE;
    DM grid;
    Vec global, local;
    if (strstr(name, "2d")) CALL(DMDACreate2d(PETSC_COMM_WORLD, none, none, DMDA_STENCIL_BOX, side, side, any, any, 1, width, NULL, NULL, &grid));
    else CALL(DMDACreate3d(PETSC_COMM_WORLD, none, none, none, DMDA_STENCIL_BOX, side, side, side, any, any, any, 1, width, NULL, NULL, NULL, &grid));
    CALL(DMSetUp(grid));
    CALL(DMCreateGlobalVector(grid, &global));
    CALL(DMCreateLocalVector(grid, &local));
    CALL(VecSet(global, 1));
    VecScatter scatter = scatter_to_rim(grid, global, local);
    measure(name, bytes, scatter, global, local);
    CALL(VecScatterDestroy(&scatter));
    CALL(VecDestroy(&local));
    CALL(VecDestroy(&global));
    CALL(DMDestroy(&grid));
}

static void time_vector(const char *kind, const char *size, int bytes) {
    char name[32];
    snprintf(name, sizeof name, "%s/%s", kind, size);
    if (!is_picked(name)) return;
    PetscInt owned = bytes / 2, ghosts = bytes / 8, *indices;
    CALL(PetscMalloc1(ghosts, &indices));
    for (PetscInt i = 0; i < ghosts; i++) {
        indices[i] = (rank + 1) % ranks * owned + i;
        if (strcmp(kind, "sparse") == 0) indices[i] += 3 * i + (PetscInt)((uint32_t)i * 2654435761u >> 30);
    }
    Vec vector;
    CALL(VecCreateGhost(PETSC_COMM_WORLD, owned, PETSC_DECIDE, ghosts, indices, &vector));
    CALL(VecSet(vector, 1));
    measure(name, bytes, NULL, vector, NULL);
    CALL(VecDestroy(&vector));
    CALL(PetscFree(indices));
}

int main(int argc, char **argv) {
    if (argc > 1) prefixes = argv[1];
    CALL(PetscInitializeNoArguments());
    MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
    MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
    time_grid("grid2d/1kB", 1000, 125, 1);
    time_grid("grid2d/10kB", 10000, 1250, 1);
    time_grid("grid2d/100kB", 100000, 3125, 4);
    time_grid("grid3d/1kB", 1000, 11, 1);
    time_grid("grid3d/10kB", 10000, 35, 1);
    time_grid("grid3d/100kB", 100000, 112, 1);
    time_grid("grid3d/1MB", 1000000, 250, 2);
    time_grid("grid3d/10MB", 10000000, 250, 20);
    const char *sizes[] = {"1kB", "10kB", "100kB", "1MB", "10MB", "100MB"};
    for (int kind = 0; kind < 2; kind++)
        for (int i = 0, bytes = 1000; i < 6; i++, bytes *= 10) time_vector(kind ? "sparse" : "band", sizes[i], bytes);
    return PetscFinalize();
}
