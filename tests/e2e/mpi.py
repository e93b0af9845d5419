"""An MPI program, and what lets its ranks meet on one machine."""

MPI_ON_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "HYDRA_IFACE": "lo",
    "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo"}
RING = """#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d %d %d\\n", rank, sum, getppid());
    return MPI_Finalize();
}
"""
PMI2_RING = """#include <pmi2.h>
#include <stdio.h>
int main(void)
{
    int spawned, size, rank, app, length;
    char key[32], value[32];
    PMI2_Init(&spawned, &size, &rank, &app);
    sprintf(key, "%d", rank);
    PMI2_KVS_Put(key, key);
    PMI2_KVS_Fence();
    sprintf(key, "%d", (rank + 1) % size);
    PMI2_KVS_Get(NULL, PMI2_ID_NULL, key, value, sizeof value, &length);
    printf("%d %s\\n", rank, value);
    return PMI2_Finalize();
}
"""
