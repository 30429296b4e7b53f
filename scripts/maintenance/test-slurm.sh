#!/usr/bin/env bash
# Usage: scripts/maintenance/test-slurm.sh
#
# Tests scripts/slurm-sweep.sh on a real Slurm cluster of one node, made from Debian's packages.
# Run it as root, after scripts/build.sh.
#
# The cluster runs in its own namespaces. Its only network is loopback, and its daemons end when this script does.
set -euo pipefail
# shellcheck source=scripts/maintenance/help.sh
source "$(dirname "$0")/help.sh"
root=$(realpath "$(dirname "$0")/../..")

if [[ ${1-} != inside ]]; then
    # shellcheck source=scripts/packages.sh
    source "$root/scripts/packages.sh"
    install_missing slurmctld slurmd slurm-client munge iproute2
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    unshare --net --uts --pid --mount-proc --kill-child "$root/scripts/maintenance/test-slurm.sh" inside "$work"
    exit
fi

work=$2
cd "$work"
chmod 755 .

fail() {
    tail -n 20 ./*.log >&2
    echo "FAILED: $1" >&2
    exit 1
}

await() {
    for _ in $(seq 600); do
        if "$@" 2>/dev/null; then return; fi
        sleep 0.2
    done
    fail "this never held: $*"
}

start_cluster() {
    hostname localhost
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo # getaddrinfo finds nothing while 127.0.0.1 is the only address.
    export SLURM_CONF=$work/slurm.conf
    cat >"$SLURM_CONF" <<END
ClusterName=aclbench
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
END
    mkdir state spool
    mungekey --create --keyfile=munge.key
    munged --foreground --socket="$work/munge.socket" --key-file="$work/munge.key" --pid-file="$work/munge.pid" \
        --seed-file="$work/munge.seed" 2>munged.log &
    await test -S munge.socket
    slurmctld -D >slurmctld.log 2>&1 &
    slurmd -D >slurmd.log 2>&1 &
    await node_is_idle
    if ss -Hltn | grep -v ' 127\.0\.0\.1:'; then fail "a daemon listens beyond loopback"; fi
}

node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
ids_of() { grep -o '"id":"[0-9a-f]*"' "$1/results.jsonl" | sort; }
submit() { "$root/scripts/slurm-sweep.sh" "$@"; }

start_cluster
sweep=(--case '{op: permute, shape: [2, 3, 1..9], perm: all, padding: edge}' --backend cpu --threads 1 --no-time)
"$root/build/aclbench" run "${sweep[@]}" --out whole >/dev/null

echo "Four shards merge into the cases of one whole run."
submit --shards 4 --out "my 100%a sweep" --wait -- "${sweep[@]}" || fail "the sweep did not pass"
diff <(ids_of whole) <(ids_of "my 100%a sweep/merged") || fail "the cases differ"

echo "A cancelled shard is named, and the same command completes it."
submit --shards 3 --out cancelled --shard-sbatch --hold -- "${sweep[@]}"
array=$(squeue --noheader --name=aclbench --format=%F)
scancel "${array}_2"
scontrol release "${array}_1,${array}_3"
await queue_is_empty
grep 'missing shard 2/3' cancelled/logs/merge.log || fail "the merge did not name the missing shard"
submit --shards 3 --out cancelled --wait -- "${sweep[@]}" >/dev/null || fail "the second submission did not pass"
diff <(ids_of whole) <(ids_of cancelled/merged) || fail "the cases differ"

echo "A failing case still reaches the merged report, and the exit status."
status=0
submit --shards 2 --out failing --wait -- "${sweep[@]}" \
    --case '{op: permute, shape: [4, 4], perm: [1, 0], expect_status: invalid}' >/dev/null || status=$?
[[ $status == 1 && -s failing/merged/report.html ]] || fail "exit status $status"

echo "Passed on $(sinfo --version)."
