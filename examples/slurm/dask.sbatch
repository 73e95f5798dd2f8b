#!/bin/bash
# Runs a Python program with a Dask cluster of its own, which has a worker for each Slurm task.
#   sbatch dask.sbatch restore.py denoise mosaic.vrt clean.tif
#SBATCH --nodes=2 --ntasks-per-node=4 --gpus-per-task=1 --cpus-per-task=16 --mem-per-cpu=2G
#SBATCH --requeue --open-mode=append
set -eu
memory=$((${SLURM_MEM_PER_CPU:?give sbatch --mem-per-cpu} * SLURM_CPUS_PER_TASK))MiB

# Each start has its own file and ports, so that it never finds another job's scheduler or a dead one.
export SCHEDULER_FILE=$PWD/scheduler-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}.json
trap 'kill $(jobs -p) 2>/dev/null || true; rm -f "$SCHEDULER_FILE"; wait' EXIT
dask scheduler --scheduler-file "$SCHEDULER_FILE" --port 0 --no-dashboard --dashboard-address localhost:0 &
scheduler=$!

# In Slurm 22.05, srun does not inherit --cpus-per-task from sbatch.
srun --cpus-per-task "$SLURM_CPUS_PER_TASK" dask worker --scheduler-file "$SCHEDULER_FILE" \
  --nworkers 1 --nthreads "$SLURM_CPUS_PER_TASK" --memory-limit "$memory" --no-dashboard &
workers=$!

python "$@" &
program=$!

# The job ends with the first of the three, since the program would wait for ever for a lost cluster.
wait -n || true
kill "$scheduler" "$program" 2>/dev/null || true
# The workers leave when their scheduler does. Slurm kills any that remain after the script.
timeout 15 tail --pid "$workers" --follow /dev/null || true
wait "$program"
