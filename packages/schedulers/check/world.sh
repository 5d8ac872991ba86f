# shellcheck shell=bash
# The body of a trial job: prints the size of MPI's world, as each of two ranks sees it.

type mpicc >/dev/null 2>&1 || exit 77
mpicc -x c -o world - <<'C'
#include <mpi.h>
#include <stdio.h>
int main(void) {
  int size;
  MPI_Init(NULL, NULL);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  printf("world of %d\n", size);
  return MPI_Finalize();
}
C
$MUSTER_MPIRUN ./world | tee seen
[[ $(<seen) == *'world of 2'*'world of 2'* ]]
