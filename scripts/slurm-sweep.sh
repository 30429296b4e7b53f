#!/usr/bin/env bash
# Submits a sweep to Slurm as a job array of shards, and a dependent job that merges them.
set -euo pipefail

usage() {
    cat <<'END'
Usage: slurm-sweep.sh --shards N --out DIR [OPTION]... -- ARGUMENTS of `aclbench run`

  --shards N             The number of parts to split the sweep into
  --out DIR              The folder for the shards, their logs and the merged run. Every node must see it
  --sbatch OPTION        Pass an option to the shards and to the merge, such as --account=ml. Repeatable
  --shard-sbatch OPTION  Pass an option only to the shards, such as --gres=gpu:1 or --exclusive. Repeatable
  --wait                 Wait for the merge, print its tables, and exit with its verdict

ACLBENCH names the program (default: this checkout's build, else aclbench on PATH).
If shards were cancelled or ran out of time, repeat the command to run the missing cases.
END
}

refuse() {
    echo "slurm-sweep.sh: $1; see --help" >&2
    exit 2
}

# Slurm runs a copy of this file for each job, with one of these two words first.
case ${1-} in
    shard-job)
        program=$2 out=$3 shards=$4
        shift 4
        exec "$program" run "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out/shard-$SLURM_ARRAY_TASK_ID" --resume
        ;;
    merge-job)
        exec "$2" report "$3"/shard-*/results.jsonl --out "$3/merged" --check
        ;;
esac

shards='' out='' both_options=() shard_options=() merge_options=()
while (($# > 0)) && [[ $1 != -- ]]; do
    [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
        -h | --help) usage && exit ;;
        --wait) merge_options=(--wait) && shift && continue ;;
        --shards) shards=${2-} ;;
        --out) out=${2-} ;;
        --sbatch) both_options+=("${2-}") ;;
        --shard-sbatch) shard_options+=("${2-}") ;;
        *) refuse "unknown option '$1' (those of aclbench go after --)" ;;
    esac
    shift 2 || refuse "$1 needs a value"
done
[[ $shards =~ ^[1-9][0-9]*$ ]] || refuse "--shards needs a number from 1"
[[ -n $out ]] || refuse "--out is missing"
(($# > 1)) || refuse "the arguments of 'aclbench run' are missing after --"
shift
[[ ! -e $out/merged ]] || refuse "$out/merged exists already; choose another --out"

built=$(dirname "$0")/../build/aclbench
[[ -x $built ]] || built=aclbench
program=$(command -v "${ACLBENCH:-$built}") || refuse "cannot find ${ACLBENCH:-aclbench}"
mkdir -p -- "$out/logs"
program=$(realpath -- "$program")
out=$(realpath -- "$out")
logs=${out//%/%%}/logs # Slurm reads % in a log's name as a pattern.

array=$(sbatch --parsable --job-name=aclbench --array="1-$shards" --output="$logs/shard-%a.log" --open-mode=append \
    "${both_options[@]}" "${shard_options[@]}" "$0" shard-job "$program" "$out" "$shards" "$@") ||
    refuse "Slurm did not take the job array"
array=${array%%;*}
echo "Job array $array runs $shards shards. The merged run will be in $out/merged." >&2

# After any end, not only success: a shard that finds a fault exits with 1, and the merge names the missing ones.
rm -f -- "$out/logs/merge.log"
if sbatch --job-name=aclbench-merge --dependency="afterany:$array" --output="$logs/merge.log" \
    "${both_options[@]}" "${merge_options[@]}" "$0" merge-job "$program" "$out" >&2; then
    ((${#merge_options[@]} > 0)) || exit 0
elif ((${#merge_options[@]} == 0)); then
    refuse "Slurm did not take the job that merges the shards"
fi

# sbatch exits with 0 for a job that was cancelled while pending, so the verdict comes from the merged run itself.
if [[ ! -e $out/merged/results.jsonl ]]; then
    [[ ! -e $out/logs/merge.log ]] || cat -- "$out/logs/merge.log" >&2
    echo "slurm-sweep.sh: the shards were not merged; the same command runs what is missing" >&2
    exit 2
fi
exec "$program" report "$out/merged" --check
