# shellcheck shell=bash

# Prints the host of each rank, where Muster chose the nodes.
muster_rank_hosts() {
  local slots rank
  read -r -a slots <<<"$MUSTER_SLOTS"
  for ((rank = 0; rank < MUSTER_RANKS; rank++)); do
    echo "${slots[rank * ${#slots[@]} / MUSTER_RANKS]%%/*}"
  done
}

# muster_mpi [LAUNCHER]: settles MUSTER_MPIRUN, and muster_launcher as its words.
muster_mpi() {
  local hosts=$MUSTER_TASK_FILES.hosts name
  export MUSTER_MPIRUN=${1:-$MUSTER_MPIRUN}

  if [[ ${MUSTER_SLOTS-} ]]; then
    muster_rank_hosts >"$hosts"
    export OMPI_MCA_orte_default_hostfile=$hosts PRTE_MCA_prte_default_hostfile=$hosts
    export HYDRA_HOST_FILE=$hosts I_MPI_HYDRA_HOST_FILE=$hosts
    # A packed allocation counts as one Slurm task, however many ranks its jobs have.
    export OMPI_MCA_ras=^slurm,tm PRTE_MCA_ras=^slurm,pbs
    # Each job on a node would bind its ranks to the same first cores.
    export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  fi

  # Open MPI hands other nodes only the variables that it is told to.
  read -r -a muster_launcher <<<"$MUSTER_MPIRUN"
  if ((MUSTER_NODES > 1)) && [[ $("${muster_launcher[0]}" --version 2>&1) =~ Open\ ?(MPI|RTE) ]]; then
    for name in $(compgen -e); do
      [[ $name =~ ^(_|HOSTNAME|TMPDIR|CUDA_VISIBLE_DEVICES|(OMPI|PRTE|SSH|SLURMD?|PBS)_.*)$ ]] || MUSTER_MPIRUN+=" -x $name"
    done
    read -r -a muster_launcher <<<"$MUSTER_MPIRUN"
  fi
}
