/* integrate CELLS FILE: pi by the midpoint rule, with the cells shared among the ranks. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc != 3) MPI_Abort(MPI_COMM_WORLD, 2);

  long cells = atol(argv[1]);
  double part = 0, sum;
  for (long cell = rank; cell < cells; cell += ranks) {
    double x = (cell + 0.5) / cells;
    part += 4 / (1 + x * x) / cells;
  }
  MPI_Reduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);

  if (rank == 0) {
    FILE *result = fopen(argv[2], "w");
    if (!result) MPI_Abort(MPI_COMM_WORLD, 1);
    fprintf(result, "%ld,%d,%.2e\n", cells, ranks, fabs(sum - M_PI));
    fclose(result);
  }
  return MPI_Finalize();
}
